"""The bridge from Relay's threads to nats-py: one private thread owns the event loop and the client."""

import asyncio
import contextlib
import random
import re
import threading
import time
from typing import Any
from urllib.parse import urlsplit

import nats.errors

from relay_events.log.nats.address import Address
from relay_events.log.nats.client import PromptClient
from relay_events.waking import Signal

REQUEST_SECONDS = 2.0
SILENT_SECONDS = 3.5
BUSY_BYTES = 1 << 18
"""A server that has sent this much is not silent: on a slow line, answers wait behind a large batch."""
FAULTS = (nats.errors.Error, OSError)


class Link:
    """One client, which a server's projects share if they have the same servers and login."""

    def __init__(self) -> None:
        self.users: list[Address] = []
        self.turn = threading.Lock()
        """Held while work is handed to the loop, and while the loop ends."""
        self.breaks = self.failures = 0
        self.broken = Signal()
        self.problem = ""
        self.rejection = (0, "")
        self.deaf = False
        """Whether the login may not listen for answers."""
        self.client: PromptClient | None = None
        self.connecting: asyncio.Task[None] | None = None
        self._answered_at, self._received = 0.0, 0
        self._left: dict[str, float] = {}
        """When each server was last left. The latest is tried last."""
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None

    def loop(self) -> asyncio.AbstractEventLoop:
        if self._running is None:
            loop = asyncio.new_event_loop()
            self._running = loop, threading.Thread(target=loop.run_forever, name="nats", daemon=True)
            self._running[1].start()
        return self._running[0]

    def connect(self, address: Address) -> tuple[PromptClient, asyncio.Task[None]]:
        """The client reconnects by itself, and is replaced if a server turned it away or Relay has moved on."""
        if self.client is None or self.connecting is None or (self.connecting.done() and self.client.is_closed):
            servers = random.sample(address.servers, len(address.servers))
            options: dict[str, Any] = {
                **address.options(),
                "servers": sorted(servers, key=lambda server: self._left.get(urlsplit(server).netloc, 0)),
                "dont_randomize": True,
                "name": "relay",
                "connect_timeout": REQUEST_SECONDS,
                "max_reconnect_attempts": -1,
                "reconnect_time_wait": 0.25,
                "ping_interval": 5,
                "error_cb": self._note_failure,
                "disconnected_cb": self._note_break,
            }
            self.client = PromptClient()
            self.breaks += 1
            self.note_answer()
            self.connecting = asyncio.create_task(self.client.connect(**options))
        return self.client, self.connecting

    def note_answer(self) -> None:
        self._answered_at, self._received = time.monotonic(), self.client.stats["in_bytes"] if self.client else 0

    def move_on(self, address: Address, waiting_since: float) -> None:
        """Leave a server that has long answered nobody, if there are others.

        One that is cut off from its peers keeps its clients. From one that has vanished, nats-py would wait another
        half minute for the end of TLS.
        """
        now, client = time.monotonic(), self.client
        if client and client.stats["in_bytes"] - self._received > BUSY_BYTES:
            self.note_answer()
        silent = now - max(waiting_since, self._answered_at) > SILENT_SECONDS
        if silent and len(address.servers) > 1 and client and self.connecting and self.connecting.done():
            if url := client.connected_url:
                self._left[url.netloc] = now
            self.client = None
            self._closing = asyncio.create_task(_close(client))
            self.connect(address)
            self.broken.tell()

    def leave(self, address: Address, tasks: set[asyncio.Task[Any]]) -> None:
        """End one user's tasks, and with the last user everything."""
        with self.turn:
            self.users = [each for each in self.users if each is not address]
            if self._running is None:
                return
            loop, thread = self._running
            asyncio.run_coroutine_threadsafe(_cancel(tasks) if self.users else self._wind_up(), loop).result()
            if not self.users:
                loop.call_soon_threadsafe(loop.stop)
                thread.join()
                loop.close()
                self._running = None

    async def _note_failure(self, error: Exception) -> None:
        self.failures += 1
        self.problem = problem = describe(error)
        if re.search("(?i)authorization|authentication|certificate|secure connection", problem):
            self.rejection = self.failures, problem
        if self.client and (denied := re.search('permissions violation for publish to "(.*?)"', problem)):
            self.client.note_denial(denied[1])
        self.deaf |= 'permissions violation for subscription to "_inbox.' in problem

    async def _note_break(self) -> None:
        self.breaks += 1
        self.deaf = False
        self.broken.tell()

    async def _wind_up(self) -> None:
        client, self.client = self.client, None
        if client is not None:
            await _close(client)
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            await _cancel(others)


async def _close(client: PromptClient) -> None:
    with contextlib.suppress(*FAULTS):
        await asyncio.wait_for(client.close(), 1)


async def _cancel(tasks: set[asyncio.Task[Any]]) -> None:
    """nats-py swallows a cancellation here and there, so it may take more than one."""
    while left := [task for task in tasks if not task.done()]:
        for task in left:
            task.cancel()
        await asyncio.wait(left, timeout=0.05)


def describe(error: BaseException) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "the connection was refused"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return str(getattr(error, "description", None) or error).removeprefix("nats: ") or type(error).__name__
