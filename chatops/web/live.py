"""Server-sent events. They only say that the log, an activity or the runner has changed. The page then redraws."""

import asyncio
import json
from contextlib import suppress

from aiohttp import web

from chatops.web.visit import is_running, signed_in
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError

NAP_SECONDS = 1.0
HEARTBEAT_SECONDS = 20.0


class LogWatcher:
    """One watcher for all open pages, and none while no page is open."""

    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._listeners: set[asyncio.Event] = set()
        self._watcher: asyncio.Task[None] | None = None
        self._problem: str | None = None
        self._position = 0
        self._running = False
        self._doing: dict[int, str] = {}
        self._closing = False

    def attach(self, app: web.Application) -> None:
        app.router.add_get("/events", self._stream, allow_head=False)
        app.on_shutdown.append(self._close)

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
        await response.prepare(request)
        self._listeners.add(moved := asyncio.Event())
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            while not self._closing and signed_in(request):
                moved.clear()
                news: dict[str, object] = {"position": self._position, "problem": self._problem}
                news |= {"running": self._running, **({"doing": self._doing} if self._doing else {})}
                await response.write(f"data: {json.dumps(news)}\n\n".encode())
                with suppress(TimeoutError):
                    await asyncio.wait_for(moved.wait(), HEARTBEAT_SECONDS)
        except ConnectionError:
            pass  # The page was closed.
        finally:
            self._listeners.discard(moved)
        return response

    async def _watch(self) -> None:
        follower, head = self._relay.follower, None
        while self._listeners and not self._closing:
            try:
                head = await (
                    asyncio.to_thread(follower.wait, head, NAP_SECONDS)
                    if head
                    else asyncio.to_thread(follower.catch_up)
                )
                self._tell(head.position, None, await asyncio.to_thread(is_running, self._relay))
            except RelayError as error:
                head = None
                self._tell(self._position, error.message, self._running)
                await asyncio.sleep(NAP_SECONDS)

    def _tell(self, position: int, problem: str | None, running: bool) -> None:
        now = position, problem, running, self._relay.views.activities()
        if now != (self._position, self._problem, self._running, self._doing):
            self._position, self._problem, self._running, self._doing = now
            self._wake()

    def _wake(self) -> None:
        for listener in self._listeners:
            listener.set()

    async def _close(self, _: web.Application) -> None:
        self._closing = True
        self._wake()
