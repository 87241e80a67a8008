"""The track as it stood at any event. It is read-only."""

import threading
from contextlib import ExitStack

from aiohttp import web

from chatops.web import lane_progress, record
from chatops.web.visit import Visit, threaded
from relay_events.audit.replay import Replay
from relay_events.bootstrap import Relay
from relay_events.projections.views import Views

EVENTS_TOLD = 60
SENTENCES_SHOWN = 6


class Replayer:
    """Keeps each project's last replay, so that sliding forward costs only the events in between."""

    def __init__(self) -> None:
        self._sliders: dict[str, _Slider] = {}

    def route(self, app: web.Application) -> web.RouteDef:
        app.on_cleanup.append(self._close)
        return web.get("/replay", threaded(self._page))

    def _page(self, visit: Visit) -> web.Response:
        slider = self._sliders.setdefault(str(visit.relay.journal.folder), _Slider())
        return slider.page(visit)

    async def _close(self, _: web.Application) -> None:
        for slider in self._sliders.values():
            slider.held.close()


class _Slider:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._replay: Replay | None = None
        self.held = ExitStack()

    def page(self, visit: Visit) -> web.Response:
        last = visit.relay.views.progress().position
        at = last if (asked := visit.number("at")) is None else min(max(asked, 1), last)
        with self._lock:
            views = visit.relay.views if at == last else self._views_at(visit.relay, at)
            events = list(views.events(after=views.progress().position - EVENTS_TOLD))
            told, cards = list(record.told(events))[::-1], views.hand()
            return visit.page(
                "replay.html",
                at=at,
                last=last,
                moment=events[-1]["at"] if events else None,
                told=told[:SENTENCES_SHOWN],
                lanes=lane_progress.current(views)[: lane_progress.LANES_SHOWN],
                cards=cards,
                opened=next((card for card in cards if card["id"] == visit.query.get("card")), None),
                read_only=True,
                rules=[rule for rule in views.rules() if rule["state"] == "active"],
            )

    def _views_at(self, relay: Relay, position: int) -> Views:
        """A replay cannot go back, nor past the end that the log had when it began."""
        replay = self._replay
        if replay is None or not replay.advance(position) or replay.progress().position < position:
            self.held.close()
            replay = self._replay = self.held.enter_context(Replay(relay.journal.commits()))
            replay.advance(position)
        return replay
