"""The bridge from Relay's threads to nats-py: one private thread owns the event loop and the connection."""

import asyncio
import concurrent.futures
import contextlib
import queue
import re
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import nats.errors
from nats.aio.client import Client
from nats.js.errors import APIError

from relay_events.errors import RelayError
from relay_events.log.nats.address import Address

T = TypeVar("T")

REQUEST_SECONDS = 2.0
PATIENCE_SECONDS = 4.0
ELECTION_SECONDS = 15.0
RETRY_SECONDS = 0.1
FAULTS = (nats.errors.Error, OSError)
_OUT_OF_SPACE = (10002, 10023, 10028, 10047)
_STORE_FAILED = 10077
_NO_PEERS = 10005


class Connection:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.breaks = 0
        """Grows whenever the connection is lost: what answers next may not be the server that we knew."""
        self._starting = threading.Lock()
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None
        self._client: Client | None = None
        self._connecting: asyncio.Task[None] | None = None
        self._failures = 0
        self._problem = ""
        self._rejection = (0, "")

    def submit(self, work: Coroutine[Any, Any, T]) -> concurrent.futures.Future[T]:
        """Start a coroutine on the connection's thread."""
        with self._starting:
            return asyncio.run_coroutine_threadsafe(work, self._loop())

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine on the connection's thread and wait for it. It must have a deadline of its own."""
        # A queue, as a chain of futures would take a tenth of an append.
        done = queue.SimpleQueue[asyncio.Task[T]]()
        tasks: list[asyncio.Task[T]] = []

        def start() -> None:
            tasks.append(loop.create_task(work))
            tasks[0].add_done_callback(done.put)

        with self._starting:
            loop = self._loop()
            loop.call_soon_threadsafe(start)
        try:
            return done.get().result()
        except asyncio.CancelledError:
            raise self.unreachable("the connection was closed") from None
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(lambda: tasks[0].cancel())
            raise

    def call(self, request: Callable[[Client], Awaitable[T]], seconds: float = REQUEST_SECONDS) -> T:
        """Make a request that is safe to repeat, giving each try `seconds`. Fails only with a RelayError."""
        return self.run(self.persist(request, seconds))

    async def persist(self, request: Callable[[Client], Awaitable[T]], seconds: float = REQUEST_SECONDS) -> T:
        """`call`, for coroutines."""
        began = time.monotonic()
        while True:
            client = await self.client()
            try:
                async with asyncio.timeout(seconds):
                    return await request(client)
            except FAULTS as error:
                if refusal := self.refusal(error):
                    raise refusal from error
                # A cluster answers nothing while it elects a leader.
                if time.monotonic() - began > (ELECTION_SECONDS if self.clustered else PATIENCE_SECONDS):
                    raise self.unreachable(f"JetStream is not answering ({_describe(error)})") from error
            await asyncio.sleep(RETRY_SECONDS)

    async def client(self) -> Client:
        """The connected client. It reconnects by itself, and is replaced only if a server turned it away."""
        deadline, failures = time.monotonic() + PATIENCE_SECONDS, self._failures
        if self._client is None or self._connecting is None or (self._connecting.done() and self._client.is_closed):
            self._connecting, self._client = self._connect()
        client, connecting = self._client, self._connecting
        while not (connecting.done() and client.is_connected):
            if connecting.done() and (error := connecting.exception()):
                self._connecting = None
                raise self.unreachable(_describe(error))
            if self._failures - failures > max(len(client.servers), 1) or time.monotonic() > deadline:
                # A rejected login also breaks the connection, and the first says more than the second.
                when, why = self._rejection
                raise self._refused(why) if when > failures else self.unreachable(self._problem or "no answer")
            await asyncio.sleep(0.005)
        return client

    @property
    def clustered(self) -> bool:
        return self._client is not None and len(self._client.servers) > 1

    def unreachable(self, cause: str) -> RelayError:
        return RelayError(
            "store_unreachable",
            f"NATS at {self.address} cannot be reached: {cause}. "
            "Check `store`, and that the server is running with JetStream, then try again.",
        )

    def refusal(self, error: Exception) -> RelayError | None:
        """The error to report, if asking again would not help."""
        if isinstance(error, TimeoutError) and "permissions violation" in self._problem.lower():
            problem, self._problem = self._problem, ""
            return self._refused(problem)
        if isinstance(error, nats.errors.MaxPayloadError):
            return self._refused("its max_payload is below the 1 MB that Relay needs")
        if not isinstance(error, APIError):
            return None
        cause = _describe(error)
        no_room = error.err_code == _STORE_FAILED and ("exceeded" in cause or "space" in cause)
        if no_room or error.err_code in _OUT_OF_SPACE:
            return RelayError(
                "store_full", f"NATS at {self.address} has no room: {cause}. Give JetStream more storage and try again."
            )
        # A cluster that has just started has a leader before it knows its peers.
        forming = error.err_code == _NO_PEERS and "storage" not in cause
        return self._refused(cause) if error.code == 400 and not forming else None

    def close(self) -> None:
        with self._starting:
            if self._running is not None:
                loop, thread = self._running
                asyncio.run_coroutine_threadsafe(self._wind_up(), loop).result()
                loop.call_soon_threadsafe(loop.stop)
                thread.join()
                loop.close()
                self._running = None

    def _loop(self) -> asyncio.AbstractEventLoop:
        if self._running is None:
            loop = asyncio.new_event_loop()
            self._running = loop, threading.Thread(target=loop.run_forever, name="nats", daemon=True)
            self._running[1].start()
        return self._running[0]

    def _connect(self) -> tuple[asyncio.Task[None], Client]:
        options: dict[str, Any] = {
            **self.address.options(),
            "name": "relay",
            "connect_timeout": REQUEST_SECONDS,
            "max_reconnect_attempts": -1,
            "reconnect_time_wait": 0.25,
            "ping_interval": 5,
            "error_cb": self._note_failure,
            "disconnected_cb": self._note_break,
        }
        client = Client()
        self.breaks += 1
        return asyncio.create_task(client.connect(**options)), client

    async def _note_failure(self, error: Exception) -> None:
        self._failures += 1
        self._problem = _describe(error)
        if re.search("(?i)authorization|authentication|certificate|secure connection", self._problem):
            self._rejection = self._failures, self._problem

    async def _note_break(self) -> None:
        self.breaks += 1

    async def _wind_up(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            with contextlib.suppress(*FAULTS):
                await asyncio.wait_for(client.close(), 1)
        # nats-py swallows a cancellation here and there, so it may take more than one.
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=0.05)

    def _refused(self, cause: str) -> RelayError:
        return RelayError(
            "store_refused",
            f"NATS at {self.address} and Relay could not agree: {cause}. "
            "Check the login, NATS_CREDS and NATS_CA, and the server's configuration against deploy/nats/.",
        )


def _describe(error: BaseException) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "the connection was refused"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return str(getattr(error, "description", None) or error).removeprefix("nats: ") or type(error).__name__
