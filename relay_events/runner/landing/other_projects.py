"""Follows the logs of the projects that lanes wait for, and records on this log what becomes of their lanes."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import structlog

from relay_events.aggregates.lane import Lane
from relay_events.application.lanes import elsewhere
from relay_events.application.others import OtherProject
from relay_events.application.unit_of_work import Application
from relay_events.errors import RelayError
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import behind
from relay_events.runner.services import ResultWriter
from relay_events.runner.worktrees.runner_lock import is_run
from relay_events.waking import Errand, rounds

GATHER_SECONDS = 0.2
"""Few commits matter, so one look serves all that come within this time."""
LONGEST_PAUSE = 60
log = structlog.get_logger()


@dataclass
class OtherProjects:
    """Looks when this log or an awaited one moves. Only while one cannot be read does it look by the clock."""

    app: Application
    writer: ResultWriter

    def __post_init__(self) -> None:
        self._looking = threading.Lock()
        self._listening: dict[str, ExitStack] = {}
        self._seen: dict[str, object] = {}
        self._failing: dict[str, tuple[float, float]] = {}
        """When to try each project again that could not be read, and the pause before that."""

    @contextmanager
    def following(self) -> Iterator[None]:
        """The first look comes before the runner's first task, so nothing lands on a lane that was reverted."""
        others, errand = self.app.others, Errand("relay-others", lambda: self._look(errand), after=GATHER_SECONDS)

        def glance() -> None:
            if any(at <= time.monotonic() for at, _ in self._failing.copy().values()):
                errand.ask()

        try:
            with self.app.journal.moved.heard(errand.ask), others.watched(errand.ask), rounds.heard(glance):
                self._look(errand)
                yield
        finally:
            errand.end()
            with suppress(RelayError):  # The runner's last commit may have ended a wait, and the errand not seen it.
                self._leave_all_but(self._waiting())
            for project in list(self._listening):
                self._forget(project)

    def can_move(self) -> bool:
        """Whether an awaited lane has news for this log, or is on its way with no need of a person."""
        for project, lanes in self._waiting().items():
            with suppress(RelayError):
                if project not in self._failing:
                    there = self.app.others.named(project)
                    # A runner's last commit comes before its end, so it is asked after first.
                    is_at_work = _is_at_work(there, self.app.clock())
                    there.follower.catch_up(sync=project not in self._listening)
                    found = ((lane, elsewhere.look(self.app.others, there, lane)) for lane in lanes)
                    if any(elsewhere.news(*each) for each in found) or (is_at_work and _is_moving(there, lanes)):
                        return True
        return False

    def _look(self, errand: Errand) -> None:
        # If this log is away or has another runner, the scheduler sees to it.
        with self._looking, suppress(RelayError):
            self.app.follower.catch_up(sync=False)
            self._record_served()
            waiting = self._waiting()
            self._leave_all_but(waiting)
            for project, lanes in waiting.items():
                if self._failing.get(project, (0, 0))[0] <= time.monotonic():
                    self._look_at(project, lanes, errand)

    def _leave_all_but(self, awaited: Iterable[str]) -> None:
        for project in {*self._listening, *self._failing} - set(awaited):
            elsewhere.announce(self.app.others, project, waits=False)
            self._forget(project)

    def _look_at(self, project: str, lanes: list[Lane], errand: Errand) -> None:
        others = self.app.others
        try:
            there = others.named(project)
            if project not in self._listening:
                self._listening[project] = ExitStack()
                self._listening[project].enter_context(there.journal.moved.heard(errand.ask))
            if self._seen.get(project) == self._stamp(there):
                return
            # A mirror alone releases nothing: the lane may have been reverted since.
            there.follower.catch_up()
            stamp, found = self._stamp(there), [elsewhere.look(others, there, lane) for lane in lanes]
            self._failing.pop(project, None)
            elsewhere.announce(others, project)
        except (RelayError, OSError) as error:
            if project not in self._failing:
                log.warning("A project that lanes wait for cannot be read", other=project, cause=str(error))
            pause = min(self._failing.get(project, (0, 0.5))[1] * 2, LONGEST_PAUSE)
            self._forget(project)
            self._failing[project] = time.monotonic() + pause, pause
            stamp, found = None, [elsewhere.lost(project, lane) for lane in lanes]
        for lane, findings in zip(lanes, found, strict=True):
            if elsewhere.news(lane, findings):
                self.writer.record(elsewhere.record, lane.number, lane.waits.elsewhere, findings)
        self._seen[project] = stamp

    def _stamp(self, there: OtherProject) -> object:
        """All that a look depends on."""
        return (
            there.views.progress(),
            there.journal.head(),
            self.app.views.waits_elsewhere(),
            self.app.views.waiting_on(),
        )

    def _waiting(self) -> dict[str, list[Lane]]:
        waiting: dict[str, list[Lane]] = {}
        for project, lane in dict.fromkeys((wait.project, wait.lane) for wait in self.app.views.waits_elsewhere()):
            waiting.setdefault(project, []).append(self.app.snapshots.get(Lane, lane))
        return waiting

    def _forget(self, project: str) -> None:
        self._listening.pop(project, ExitStack()).close()
        self._seen.pop(project, None)
        self._failing.pop(project, None)

    def _record_served(self) -> None:
        """Tell every clone, through the log, which projects are served beside this one."""
        served = self.app.others.served()
        if served is not None and served != self.app.views.of_project("served"):
            self.writer.record(elsewhere.record_served, served)


def _is_at_work(there: OtherProject, now: datetime) -> bool:
    """A runner on another machine may have crashed, so a log that has stood still for a whole stage has none."""
    if not is_run(Snapshots(there.views.database), there.journal, there.folder):
        return False
    last = next(there.views.events(after=there.views.progress().position - 1), None)
    longest = timedelta(minutes=there.settings().limits.stage_minutes)
    return last is not None and now - datetime.fromisoformat(last["at"]) < longest


def _is_moving(there: OtherProject, lanes: list[Lane]) -> bool:
    views = there.views
    answered = (lane for card in views.live_cards() if card["status"] != "open" for lane in card["lanes"])
    running = (row["lane"] for row in views.current_lanes() if row["state"] == "running")
    awaited = {
        each.other.lane for lane in lanes for each in lane.waits.open_elsewhere if each.other.project == there.project
    }
    return not awaited.isdisjoint(behind([*answered, *running], views.waiting_on()))
