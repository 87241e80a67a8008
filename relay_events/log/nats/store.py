"""The store on NATS: one commit is one message, guarded by the stream's last sequence. See docs/log.md."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from nats.aio.client import Client
from nats.js import api
from nats.js.errors import APIError
from pydantic_core import from_json

from relay_events.errors import RelayError
from relay_events.log.commit import Commit
from relay_events.log.nats import streams
from relay_events.log.nats.client import Denied
from relay_events.log.nats.connection import RETRY_SECONDS, Connection
from relay_events.log.nats.link import FAULTS, REQUEST_SECONDS
from relay_events.log.nats.watcher import watch
from relay_events.log.store import diverged

APPEND_SECONDS = 30.0
PULL_SECONDS = 15.0
# Up to this many messages are quicker to ask for by number than through a consumer.
FEW = 16
_EXPECTED = api.Header.EXPECTED_LAST_SEQUENCE.value


class JetStreamStore:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._address = connection.address
        self._may_consume = True
        self.last_seen = 0
        """The stream's last sequence, as far as watching has shown."""

    def append(self, commits: Sequence[Commit]) -> bool:
        return self._connection.run(self._append(commits))

    def read(self, after: int) -> Iterator[bytes]:
        last, batch = self._connection.call(partial(self._tail, after))
        while batch is None and after < last:
            after, pulled = self._connection.call(partial(self._batch, after, last), PULL_SECONDS)
            yield from pulled
        yield from batch or ()

    def watch(self, changed: Callable[[], object]) -> None:
        def note(last: int) -> None:
            self.last_seen = last
            changed()

        self._connection.submit(watch(self._connection, note))

    def close(self) -> None:
        self._connection.close()

    def verify(self) -> bool:
        """Whether the stream exists. Raises if it has lost a message, or is set up so that it could."""
        info = self._connection.call(partial(streams.describe, address=self._address))
        if info is None:
            return False
        if unsafe := streams.unsafe_settings(info.config, self._address):
            raise RelayError(
                "unsafe_stream",
                f"The stream {self._address.stream} is not set up to keep a log: look at its {', '.join(unsafe)}. "
                'Have the NATS administrator set it as "The stream" in docs/log.md says.',
            )
        if lost := info.state.last_seq - info.state.messages:
            raise diverged(f"{lost} of its {info.state.last_seq} commits have been removed")
        return True

    async def _tail(self, after: int, client: Client) -> tuple[int, list[bytes] | None]:
        """The last sequence, and the messages after `after` if they are few."""
        last = await streams.message(client, self._address)
        if last is None or last[0] <= after:
            return after, []
        if last[0] - after > FEW:
            return last[0], None
        return last[0], [*await self._by_number(after, last[0] - 1, client), last[1]]

    async def _batch(self, after: int, last: int, client: Client) -> tuple[int, list[bytes]]:
        """The next messages and their last sequence. A read-only login has no consumer, which could write."""
        if self._may_consume:
            try:
                return await streams.pull(client, self._address, after)
            except Denied:
                self._may_consume = False
        last = min(last, after + 2 * FEW)
        return last, await self._by_number(after, last, client)

    async def _by_number(self, after: int, last: int, client: Client) -> list[bytes]:
        asked = (streams.message(client, self._address, seq) for seq in range(after + 1, last + 1))
        return [found[1] for found in await asyncio.gather(*asked) if found]

    async def _append(self, commits: Sequence[Commit]) -> bool:
        if commits[0].seq == 1:
            await self._connection.persist(self._create, PULL_SECONDS)
        for commit in commits:
            if not await self._publish(commit):
                return False
        return True

    async def _create(self, client: Client) -> None:
        if await streams.describe(client, self._address) is None:
            add = client.jetstream().add_stream
            await streams.replicated(lambda replicas: add(streams.settings(self._address, replicas)))

    async def _publish(self, commit: Commit) -> bool:
        """Send the same bytes for the same slot until we know who has it. At most one copy can land."""
        began = time.monotonic()
        in_doubt = False
        while True:
            try:
                client = await self._connection.client()
            except RelayError:
                if not in_doubt:
                    raise
            else:
                try:
                    if await self._offer(client, commit):
                        return True
                    if slot := await streams.message(client, self._address, commit.seq):
                        return slot[1] == commit.raw
                    if not in_doubt:
                        # Our only copy was turned away: another is on its way in, or the stream has shrunk.
                        return False
                except FAULTS as error:
                    if not in_doubt and (refusal := self._connection.refusal(error)):
                        raise refusal from error
                    in_doubt = True
                    self._connection.unanswered(began)
            if time.monotonic() - began > APPEND_SECONDS:
                raise RelayError(
                    "outcome_unknown",
                    f"NATS at {self._address} stopped answering during a write, which may or may not be stored. "
                    "When it is back, look at `relay log` before doing this again.",
                )
            await asyncio.sleep(RETRY_SECONDS)

    async def _offer(self, client: Client, commit: Commit) -> bool:
        # No Nats-Msg-Id: with one, clusters have acknowledged retries that they did not store.
        headers = {_EXPECTED: str(commit.seq - 1)}
        # A plain request, as building the library's `PubAck` takes a fiftieth of an append.
        reply = await client.request(self._address.subject, commit.raw, REQUEST_SECONDS, headers=headers)
        ack = from_json(reply.data)
        if error := ack.get("error"):
            if error.get("err_code") in streams.WRONG_SEQUENCE:
                return False
            APIError.from_error(error)  # It raises.
        if ack.get("seq") != commit.seq:
            raise ConnectionError(f"commit {commit.seq} was acknowledged as {ack.get('seq')}")
        return True
