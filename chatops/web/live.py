"""Server-sent events. They only say that a log, an activity or the runner has changed. The page then redraws."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from aiohttp import web

from chatops.web.routing import relay_of, signed_in, visible
from chatops.web.visit import is_running
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.projections.shapes import Json
from relay_events.waking import Signal

NAP_SECONDS = 1.0
ELSEWHERE_SECONDS = 2.0
"""Other projects' cards are on the page too. Their logs are looked at this often."""
HEARTBEAT_SECONDS = 20.0


class Streams:
    """Has one watcher for all open pages of a project, and none while no page is open."""

    def __init__(self) -> None:
        self._watchers: dict[Relay, _Watcher] = {}
        self._closing = Signal()

    def route(self, app: web.Application) -> web.RouteDef:
        app.on_shutdown.append(self._close)
        return web.get("/events", self._stream, allow_head=False)

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        relay, loop = relay_of(request), asyncio.get_running_loop()
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
        await response.prepare(request)
        others = [each for each in await asyncio.to_thread(visible, request) if each is not relay]
        moved, over, sent, sent_at = asyncio.Event(), asyncio.Event(), None, 0.0
        with (
            suppress(ConnectionError),  # The page was closed.
            self._watched(relay) as watcher,
            watcher.changed.heard(moved.set),
            self._closing.heard(over.set),
            self._closing.heard(moved.set),
        ):
            while not over.is_set() and relay in relay.projects and signed_in(request):
                moved.clear()
                news = watcher.news | ({"elsewhere": await asyncio.to_thread(_progress, others)} if others else {})
                if news != sent or loop.time() > sent_at + HEARTBEAT_SECONDS - 1:
                    sent, sent_at = news, loop.time()
                    await response.write(f"data: {json.dumps(news)}\n\n".encode())
                with suppress(TimeoutError):
                    await asyncio.wait_for(moved.wait(), ELSEWHERE_SECONDS if others else HEARTBEAT_SECONDS)
        return response

    @contextmanager
    def _watched(self, relay: Relay) -> Iterator["_Watcher"]:
        watcher = self._watchers[relay] = self._watchers.get(relay) or _Watcher(relay)
        try:
            yield watcher
        finally:
            if not len(watcher.changed):
                self._watchers.pop(relay).task.cancel()

    async def _close(self, _: web.Application) -> None:
        self._closing.tell()


class _Watcher:
    def __init__(self, relay: Relay) -> None:
        self._relay, self._synced = relay, False
        self.news: Json = {"position": 0, "problem": None, "running": False}
        self.changed = Signal()
        self.task = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        moved, loop = asyncio.Event(), asyncio.get_running_loop()

        def wake() -> None:
            with suppress(RuntimeError):  # The server has stopped.
                loop.call_soon_threadsafe(moved.set)

        with ExitStack() as listening:
            with suppress(RelayError):  # Each look then says what is wrong with the log.
                listening.enter_context(self._relay.journal.moved.heard(wake))
            while True:
                moved.clear()
                before, self.news = self.news, await asyncio.to_thread(self._look)
                if self.news != before or self._relay not in self._relay.projects:
                    self.changed.tell()
                with suppress(TimeoutError):
                    await asyncio.wait_for(moved.wait(), NAP_SECONDS)

    def _look(self) -> Json:
        relay = self._relay
        try:
            head = relay.follower.catch_up(sync=not self._synced or relay.journal.fault is not None)
            news: Json = {"position": head.position, "problem": None, "running": is_running(relay)}
            more = {
                "doing": relay.views.activities(),
                "trouble": relay.projects.problem(relay) or relay.settings_problem,
            }
        except RelayError as error:
            return self.news | {"problem": error.message}
        self._synced = True
        return news | {name: value for name, value in more.items() if value}


def _progress(relays: list[Relay]) -> int:
    """A number that changes when any of these logs moves, or a project's trouble comes or goes."""
    total = 0
    for relay in relays:
        with suppress(RelayError):
            total += 2 * relay.journal.head().position + bool(relay.projects.problem(relay))
    return total
