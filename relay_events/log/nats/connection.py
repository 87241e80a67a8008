"""One project's requests to NATS: patient, and failing only with an error that a person can read."""

import asyncio
import concurrent.futures
import queue
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import nats.errors
from nats.js.errors import APIError

from relay_events.errors import Refused, RelayError
from relay_events.log.nats.address import Address
from relay_events.log.nats.client import Denied, PromptClient
from relay_events.log.nats.link import FAULTS, REQUEST_SECONDS, Link, describe

T = TypeVar("T")
Links = dict[object, Link]

PATIENCE_SECONDS = 4.0
ELECTION_SECONDS = 15.0
RETRY_SECONDS = 0.1
PROJECTS_AT_FULL_PACE = 2
_OUT_OF_SPACE = (10002, 10023, 10028, 10047)
_STORE_FAILED = 10077
_NO_PEERS = 10005
_READING = ("$JS.API.STREAM.INFO.", "$JS.API.STREAM.MSG.GET.")


class Connection:
    def __init__(self, address: Address, links: Links | None = None) -> None:
        """Connections that are given the same `links` share their clients."""
        self.address = address
        key = frozenset(address.servers), frozenset(address.login.items())
        self._link = Link() if links is None else links.setdefault(key, Link())
        self._tasks: set[asyncio.Task[Any]] = set()
        self._joined = False
        self.broken = self._link.broken
        """Tells when the connection is lost."""

    @property
    def breaks(self) -> int:
        """Grows whenever the connection is lost: what answers next may not be the server that we knew."""
        return self._link.breaks

    @property
    def slowness(self) -> float:
        """How many times as long a poll waits, so that many projects together ask no more than a few."""
        return max(1, len(self._link.users) / PROJECTS_AT_FULL_PACE)

    def submit(self, work: Coroutine[Any, Any, T]) -> concurrent.futures.Future[T]:
        """Start a coroutine on the connection's thread."""

        async def owned() -> T:
            return await self._start(work)

        with self._link.turn:
            return asyncio.run_coroutine_threadsafe(owned(), self._loop())

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine on the connection's thread and wait for it. It must have a deadline of its own."""
        # A queue, as a chain of futures would take a tenth of an append.
        done = queue.SimpleQueue[asyncio.Task[T]]()
        tasks: list[asyncio.Task[T]] = []

        def start() -> None:
            tasks.append(self._start(work))
            tasks[0].add_done_callback(done.put)

        with self._link.turn:
            loop = self._loop()
            loop.call_soon_threadsafe(start)
        try:
            return done.get().result()
        except asyncio.CancelledError:
            raise self.unreachable("the connection was closed") from None
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(lambda: tasks[0].cancel())
            raise

    def call(self, request: Callable[[PromptClient], Awaitable[T]], seconds: float = REQUEST_SECONDS) -> T:
        """Make a request that is safe to repeat, giving each try `seconds`. Fails only with a RelayError."""
        return self.run(self.persist(request, seconds))

    async def persist(self, request: Callable[[PromptClient], Awaitable[T]], seconds: float = REQUEST_SECONDS) -> T:
        """`call`, for coroutines."""
        began = time.monotonic()
        while True:
            client = await self.client()
            try:
                async with asyncio.timeout(seconds):
                    answer = await request(client)
                self._link.note_answer()
                return answer
            except FAULTS as error:
                if refusal := self.refusal(error):
                    raise refusal from error
                self.unanswered(began)
                # A cluster answers nothing while it elects a leader.
                if time.monotonic() - began > (ELECTION_SECONDS if self.clustered else PATIENCE_SECONDS):
                    raise self.unreachable(f"JetStream is not answering ({describe(error)})") from error
            await asyncio.sleep(RETRY_SECONDS)

    def unanswered(self, since: float) -> None:
        """Say that a request has failed again, so that the next try may go to another server."""
        self._link.move_on(self.address, since)

    async def client(self) -> PromptClient:
        """The connected client."""
        link, began = self._link, time.monotonic()
        failures, (client, connecting) = link.failures, link.connect(self.address)
        while not (connecting.done() and client.is_connected):
            if connecting.done() and (error := connecting.exception()):
                link.connecting = None if link.connecting is connecting else link.connecting
                raise self.unreachable(describe(error))
            waited = time.monotonic() - began
            if link.failures - failures > max(len(client.servers), 1) or waited > PATIENCE_SECONDS:
                self.unanswered(began)
                # A rejected login also breaks the connection, and the first says more than the second.
                when, why = link.rejection
                raise self._refused(why) if when > failures else self.unreachable(link.problem or "no answer")
            await asyncio.sleep(0.005 + min(waited / 2, RETRY_SECONDS))
            if link.client is not client:
                client, connecting = link.connect(self.address)
        return client

    @property
    def clustered(self) -> bool:
        client = self._link.client
        return len(self.address.servers) > 1 or (client is not None and len(client.servers) > 1)

    def unreachable(self, cause: str) -> RelayError:
        return RelayError(
            "store_unreachable",
            f"NATS at {self.address} cannot be reached: {cause}. "
            "Check `store`, and that the server is running with JetStream, then try again.",
        )

    def refusal(self, error: Exception) -> RelayError | None:
        """The error to report, if asking again would not help."""
        if isinstance(error, TimeoutError) and self._link.deaf:
            return self._refused("a permissions violation for subscribing to _INBOX.>")
        if isinstance(error, Denied):
            return self._refused(str(error)) if error.subject.startswith(_READING) else self._read_only(error)
        if isinstance(error, nats.errors.MaxPayloadError):
            return self._refused("its max_payload is below the 1 MB that Relay needs")
        if not isinstance(error, APIError):
            return None
        cause = describe(error)
        no_room = error.err_code == _STORE_FAILED and ("exceeded" in cause or "space" in cause)
        if no_room or error.err_code in _OUT_OF_SPACE:
            return RelayError(
                "store_full", f"NATS at {self.address} has no room: {cause}. Give JetStream more storage and try again."
            )
        # A cluster that has just started has a leader before it knows its peers.
        forming = error.err_code == _NO_PEERS and "storage" not in cause
        return self._refused(cause) if error.code == 400 and not forming else None

    def close(self) -> None:
        self._link.leave(self.address, self._tasks)
        self._joined = False

    def _loop(self) -> asyncio.AbstractEventLoop:
        if not self._joined:
            self._joined = True
            self._link.users.append(self.address)
        return self._link.loop()

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def _read_only(self, error: Denied) -> RelayError:
        return Refused(
            "read_only",
            f"This login may only read {self.address.project} on NATS ({error}), so nothing was changed. "
            "To change anything, use the login `relay`, as `relay team join relay.json` does.",
        )

    def _refused(self, cause: str) -> RelayError:
        return RelayError(
            "store_refused",
            f"NATS at {self.address} and Relay could not agree: {cause}. "
            "Check the login (`relay team join` saves one), NATS_CREDS and NATS_CA, "
            "and the server's configuration against deploy/nats/.",
        )
