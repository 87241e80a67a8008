"""The copy of the log's events that other programs read. An event's position is its sequence in the stream."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription
from nats.js import api
from nats.js.errors import APIError, NoStreamResponseError, NotFoundError

from relay_events.errors import RelayError
from relay_events.log.commit import MAX_BYTES, Entry, parse, to_line
from relay_events.log.journal import Journal
from relay_events.log.nats.connection import PATIENCE_SECONDS
from relay_events.log.nats.link import FAULTS, REQUEST_SECONDS
from relay_events.log.nats.streams import WRONG_SEQUENCE, replicated

WINDOW = 64
"""So many events are on their way at once. The stream takes each only after the one before it."""
WINDOW_BYTES = 1 << 20
COMMIT_HEADER = "Relay-Log"
_NO_STREAM = 10059


class _Event(NamedTuple):
    entry: Entry
    commit: str
    """`seq:hash`. The hash covers all that came before, so one message shows whether the stream is this log's."""


class PublicStream:
    """Keeps no position of its own: the stream's end says where to go on, so any process can."""

    def __init__(self, journal: Journal, masked: Callable[[Entry], Entry], deleted: Callable[[], object]) -> None:
        """`deleted` is called when somebody deletes the stream."""
        self._journal, self._connection, self._masked, self._deleted = journal, journal.connection, masked, deleted
        project = self._connection.address.project
        self.name, self._subjects = f"RELAY_EVENTS_{project}", f"relay.{project}.events"
        self._listening: tuple[Client, Subscription] | None = None
        self.remade = 0

    def end(self) -> int:
        """The last position that the stream holds. One that is missing, or is not this log's, is made anew."""
        while True:
            last = self._connection.call(self._open, PATIENCE_SECONDS)
            if self._agrees(last):
                # Another runner may have published what this machine has yet to see.
                return min(last, self._journal.head().position)
            self._journal.sync()  # It is this machine that is wrong, if the log has been replaced under it.
            if not self._agrees(last):
                self._connection.call(self._delete, PATIENCE_SECONDS)
                self.remade += 1

    def extend(self, after: int) -> int | None:
        """Publish the next few events. Gives the last one's position, or None if the stream ends elsewhere."""
        window, size = [], 0
        for event in islice(self._events(after), WINDOW):
            window.append((event, body := self._body(event.entry)))
            if (size := size + len(body)) > WINDOW_BYTES:
                break
        send = partial(self._send, window)
        return after + len(window) if not window or self._connection.call(send, 2 * PATIENCE_SECONDS) else None

    def close(self) -> None:
        if self._listening:
            with suppress(RelayError, *FAULTS):
                self._connection.submit(self._listening[1].unsubscribe())

    def _events(self, after: int) -> Iterator[_Event]:
        for commit in map(parse, self._journal.commits(self._journal.query(lambda file: file.seq_before(after + 1)))):
            name = f"{commit.seq}:{commit.hash}"
            yield from (_Event(entry, name) for entry in commit.events if entry["position"] > after)

    def _body(self, entry: Entry) -> bytes:
        body = to_line(self._masked(entry))
        return body if len(body) <= MAX_BYTES else to_line({**entry, "data": None})

    def _agrees(self, last: int) -> bool:
        """Whether the stream is a copy of this log, by the last event that both should have."""
        head = self._journal.head().position
        if not (position := min(last, head)):
            return not last
        message = self._connection.call(partial(self._message, position))
        if message is None:
            return last <= head  # An administrator may limit how much it keeps.
        own = next(self._events(position - 1), None)  # A mirror can be lost at any time.
        with suppress(ValueError, LookupError, TypeError):
            found = (message.headers or {})[COMMIT_HEADER], json.loads(message.data or b"")["position"]
            return own is not None and found == (own.commit, position)
        return False

    async def _open(self, client: Client) -> int:
        jetstream = client.jetstream(timeout=REQUEST_SECONDS)
        try:
            info = await jetstream.stream_info(self.name)
        except NotFoundError:
            info = await replicated(lambda replicas: jetstream.add_stream(self._settings(replicas)))
        if self._listening is None or self._listening[0] is not client:
            notices = f"$JS.EVENT.ADVISORY.STREAM.DELETED.{self.name}"
            self._listening = client, await client.subscribe(notices, cb=self._note_deletion)
        return info.state.last_seq

    async def _note_deletion(self, _: Msg) -> None:
        self._deleted()

    def _settings(self, replicas: int) -> api.StreamConfig:
        return api.StreamConfig(
            name=self.name,
            subjects=[f"{self._subjects}.>"],
            storage=api.StorageType.FILE,
            num_replicas=replicas,
            deny_delete=True,
            deny_purge=True,
        )

    async def _message(self, position: int, client: Client) -> api.RawStreamMsg | None:
        try:
            return await client.jetstream().get_msg(self.name, position)
        except NotFoundError as error:
            if error.err_code == _NO_STREAM:
                self._deleted()
            return None

    async def _delete(self, client: Client) -> None:
        with suppress(NotFoundError):
            await client.jetstream().delete_stream(self.name)

    async def _send(self, window: list[tuple[_Event, bytes]], client: Client) -> bool:
        publish = partial(client.jetstream().publish, timeout=PATIENCE_SECONDS, stream=self.name)

        async def send(event: _Event, body: bytes) -> bool:
            position = event.entry["position"]
            headers = {api.Header.EXPECTED_LAST_SEQUENCE.value: str(position - 1), COMMIT_HEADER: event.commit}
            try:
                return (await publish(f"{self._subjects}.{event.entry['type']}", body, headers=headers)).seq == position
            except NoStreamResponseError:
                return False
            except APIError as error:
                if error.err_code in WRONG_SEQUENCE:
                    return False
                raise

        for result in await asyncio.gather(*(send(*each) for each in window), return_exceptions=True):
            if isinstance(result, BaseException):
                raise result
            if not result:
                return False
        return True
