"""The settings of the log's stream, and reading from it."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import TypeVar

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import APIError, NotFoundError

from relay_events.log.commit import MAX_BYTES
from relay_events.log.nats.address import Address
from relay_events.log.nats.link import REQUEST_SECONDS

T = TypeVar("T")
Stored = tuple[int, bytes]

PULL_MESSAGES = 2000
PULL_BYTES = 4 << 20
WRONG_SEQUENCE = (10071, 10164)
_NOT_CLUSTERED = 10074


async def replicated(create: Callable[[int], Awaitable[T]]) -> T:
    """Create something with three replicas, or with one where there is no cluster."""
    try:
        return await create(3)
    except APIError as error:
        if error.err_code != _NOT_CLUSTERED:
            raise
    return await create(1)


def settings(address: Address, replicas: int) -> api.StreamConfig:
    return api.StreamConfig(
        name=address.stream,
        subjects=[address.subject],
        storage=api.StorageType.FILE,
        discard=api.DiscardPolicy.NEW,
        num_replicas=replicas,
        deny_delete=True,
        deny_purge=True,
    )


def unsafe_settings(config: api.StreamConfig, address: Address) -> list[str]:
    """Those under which the stream could lose a commit, or take in something else."""
    safe = {
        "subjects": config.subjects == [address.subject],
        "storage": config.storage == api.StorageType.FILE,
        "retention": config.retention == api.RetentionPolicy.LIMITS,
        "max_age": not config.max_age,
        "max_msgs": (config.max_msgs or 0) <= 0,
        "max_msgs_per_subject": (config.max_msgs_per_subject or 0) <= 0,
        "max_bytes": (config.max_bytes or 0) <= 0 or config.discard == api.DiscardPolicy.NEW,
        "max_msg_size": not 0 < (config.max_msg_size or 0) < MAX_BYTES + 1024,
        "deny_delete": config.deny_delete,
        "deny_purge": config.deny_purge,
        "allow_rollup_hdrs": not config.allow_rollup_hdrs,
        "allow_msg_ttl": not config.allow_msg_ttl,
        "no_ack": not config.no_ack,
        "sources": not config.sources,
    }
    return [name for name, is_safe in safe.items() if not is_safe]


async def describe(client: Client, address: Address) -> api.StreamInfo | None:
    try:
        return await client.jetstream().stream_info(address.stream)
    except NotFoundError:
        return None


async def message(client: Client, address: Address, seq: int | None = None) -> Stored | None:
    """One message, by default the last. The leader answers; a direct get could come from a stale replica."""
    try:
        found = await client.jetstream().get_msg(address.stream, seq, None if seq else address.subject)
    except NotFoundError:
        return None
    return found.seq or 0, found.data or b""


async def pull(client: Client, address: Address, after: int) -> tuple[int, list[bytes]]:
    """The next batch and its last sequence. Each has a consumer of its own, so a restart leaves nothing to mend."""
    # A cluster may give the consumer to a server that has just died. Short tries soon reach a live one.
    jetstream = client.jetstream(timeout=REQUEST_SECONDS)
    consumer = await jetstream.add_consumer(
        address.stream,
        deliver_policy=api.DeliverPolicy.BY_START_SEQUENCE,
        opt_start_seq=after + 1,
        ack_policy=api.AckPolicy.NONE,
        inactive_threshold=10,
        mem_storage=True,
        num_replicas=1,
    )
    messages: list[Msg] = []
    ended = asyncio.Event()

    async def take(received: Msg) -> None:
        # Only a stored message has a reply subject; any other says that there is no more for now.
        if received.reply:
            messages.append(received)
        if not received.reply or len(messages) == PULL_MESSAGES:
            ended.set()

    inbox = await client.subscribe(client.new_inbox(), cb=take)
    try:
        request = json.dumps({"batch": PULL_MESSAGES, "max_bytes": PULL_BYTES, "no_wait": True}).encode()
        await client.publish(f"$JS.API.CONSUMER.MSG.NEXT.{address.stream}.{consumer.name}", request, inbox.subject)
        await ended.wait()
    finally:
        await inbox.unsubscribe()
    await client.publish(f"$JS.API.CONSUMER.DELETE.{address.stream}.{consumer.name}", reply=inbox.subject)
    if not messages or messages[-1].metadata.sequence.consumer != len(messages):
        raise ConnectionError("messages went missing on the way")
    return messages[-1].metadata.sequence.stream, [each.data for each in messages]
