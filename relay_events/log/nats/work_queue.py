"""The ids of runs that want a worker. A message is only a hint: a worker must still claim its run on the log."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import NoStreamResponseError, NotFoundError

from relay_events.log.commit import digest
from relay_events.log.nats.connection import PATIENCE_SECONDS, Connection
from relay_events.log.nats.streams import replicated

CLAIM_SECONDS = 10
"""A message that was taken but not acknowledged goes to another worker after this long."""
KEPT_SECONDS = 86_400


class WorkQueue:
    """There is one line for runs that anyone may take (`None`), and one for each worker that runs are pinned to."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._stream = f"RELAY_WORK_{connection.address.project}"
        self._subjects = f"relay.{connection.address.project}.work"

    def put(self, run: str, line: str | None) -> None:
        """Putting a run in again leaves one message for it."""

        async def publish(client: Client) -> None:
            try:
                await client.jetstream().publish(f"{self._subjects}.{_token(line)}.{run}", run.encode())
            except NoStreamResponseError:
                await self._create(line, client)
                raise

        self._connection.call(publish, PATIENCE_SECONDS)

    def join(self, lines: Sequence[str | None]) -> None:
        for line in lines:
            self._connection.call(partial(self._create, line), PATIENCE_SECONDS)

    @contextmanager
    def taken(self, line: str | None) -> Iterator[str | None]:
        """The next run in the line, if there is one. It leaves the queue unless the block fails."""
        message = self._connection.call(partial(self._next, line), PATIENCE_SECONDS)
        yield message.data.decode(errors="replace") if message else None
        if message:
            self._connection.call(lambda client: client.publish(message.reply, b"+ACK"))

    async def _next(self, line: str | None, client: Client) -> Msg | None:
        inbox = await client.subscribe(client.new_inbox())
        try:
            request = json.dumps({"batch": 1, "no_wait": True}).encode()
            await client.publish(f"$JS.API.CONSUMER.MSG.NEXT.{self._stream}.{_token(line)}", request, inbox.subject)
            with suppress(TimeoutError):
                message = await inbox.next_msg(1)
                # Only a stored message has a reply subject. Status 404 says that the line is empty.
                if message.reply:
                    return message
                if (message.headers or {}).get(api.Header.STATUS) == "404":
                    return None
        finally:
            await inbox.unsubscribe()
        await self._create(line, client)
        return None

    async def _create(self, line: str | None, client: Client) -> None:
        """Whatever is missing, so that an administrator may delete the queue at any time."""
        jetstream = client.jetstream()
        with suppress(NotFoundError):
            await jetstream.consumer_info(self._stream, _token(line))
            return
        try:
            await jetstream.stream_info(self._stream)
        except NotFoundError:
            await replicated(lambda replicas: jetstream.add_stream(self._settings(replicas)))
        await jetstream.add_consumer(
            self._stream,
            durable_name=_token(line),
            filter_subject=f"{self._subjects}.{_token(line)}.*",
            ack_policy=api.AckPolicy.EXPLICIT,
            ack_wait=CLAIM_SECONDS,
        )

    def _settings(self, replicas: int) -> api.StreamConfig:
        return api.StreamConfig(
            name=self._stream,
            subjects=[f"{self._subjects}.>"],
            retention=api.RetentionPolicy.WORK_QUEUE,
            max_msgs_per_subject=1,
            max_age=KEPT_SECONDS,
            num_replicas=replicas,
        )


def _token(line: str | None) -> str:
    """A worker's name may hold anything, and a subject may not."""
    return "any" if line is None else digest(line.encode(errors="replace"))[:16]
