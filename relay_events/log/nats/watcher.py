"""Learning that a stream has grown: a subscription to its subject, with a slow poll behind it."""

import asyncio
import concurrent.futures
import contextlib
import threading

from nats.aio.client import Client
from nats.aio.msg import Msg

from relay_events.errors import RelayError
from relay_events.log.nats import streams
from relay_events.log.nats.connection import Connection

POLL_SECONDS = 2.0
SOONEST_SECONDS = 0.02


class StreamWatcher:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._changed = threading.Condition()
        self._last = 0
        self._watching: concurrent.futures.Future[None] | None = None

    def wait(self, after: int, timeout: float) -> bool:
        with self._changed:
            if self._watching is None or self._watching.done():
                self._watching = self._connection.submit(self._watch())
            return self._changed.wait_for(lambda: self._last > after, timeout)

    async def _watch(self) -> None:
        rung = asyncio.Event()
        listening: Client | None = None

        async def ring(_: Msg) -> None:
            rung.set()

        async def look(client: Client) -> None:
            nonlocal listening
            if client is not listening:
                await client.subscribe(self._connection.address.subject, cb=ring)
                listening = client
            last = await streams.message(client, self._connection.address)
            with self._changed:
                self._last = last[0] if last else 0
                self._changed.notify_all()

        pause = POLL_SECONDS
        while True:
            # The bell can ring before the message is stored, so after a ring we look again, less and less often.
            pause = SOONEST_SECONDS if rung.is_set() else min(pause * 3, POLL_SECONDS)
            rung.clear()
            with contextlib.suppress(RelayError):
                await self._connection.persist(look)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await rung.wait()
