"""One runner per project. A second process follows it, and takes over when it has gone.

On one machine a file lock says whether it has gone; between machines, heartbeats. Only the epoch on the log decides.
"""

import hashlib
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from typing import TYPE_CHECKING

import structlog
from filelock import FileLock, Timeout

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.landing import Landing
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.project import Project, RunnerStarted
from relay_events.application import leadership
from relay_events.errors import RelayError
from relay_events.projections.views import Task
from relay_events.runner.landing import drops
from relay_events.runner.log_watcher import Watch
from relay_events.runner.scheduler import Runner
from relay_events.runner.workers.dispatcher import Dispatcher, check_settings, lane_for
from relay_events.runner.workplace import STORE_IS_AWAY, Workplace
from relay_events.sandbox.tree import reap

if TYPE_CHECKING:
    from relay_events.log.nats.presence import Presence

FOLLOWING_SECONDS = 0.5
CLEARING_SECONDS = 5
"""Clearing up that is still due when the log has stood still this long is failing, and nobody waits for it."""
_LOCK = "runner.lock"
log = structlog.get_logger()


def work(
    place: Workplace,
    stop: threading.Event,
    *,
    until_idle: bool,
    while_leading: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> None:
    """Lead or follow until `stop`, or with `until_idle` until nothing can move without a person.

    `while_leading` starts what only the runner's process may run, such as the Slack bot, once for each term.
    """
    check_settings(place)
    place.app.follower.catch_up()
    place.base.tip()
    with _presence(place) as presence:
        seat = _Seat(place, presence)
        with seat.held:
            while epoch := _stand_by(place, seat, stop, until_idle):
                try:
                    _lead(place, Runner(place, Dispatcher(presence)), epoch, stop, until_idle, while_leading)
                    return
                except RelayError as error:
                    if error.code in STORE_IS_AWAY and stop.is_set():
                        return
                    if error.code != "superseded":
                        raise
                    log.warning(error.message)


def has_runner(place: Workplace) -> bool:
    """Whether some process runs the project. Of one on another machine, only the log can tell."""
    if place.epoch is not None or (
        place.app.journal.remote and (place.snapshots.find(Project, "this") or Project()).running
    ):
        return True
    try:
        with FileLock(place.folder / _LOCK, blocking=False):
            return False
    except Timeout:
        return True


def _presence(place: Workplace) -> AbstractContextManager["Presence | None"]:
    """Loading nats-py takes longer than a short run on the local store."""
    if not place.app.journal.remote:
        return nullcontext()
    from relay_events.log.nats.presence import Presence

    return Presence(place.app.journal.connection)


class _Seat:
    """This machine and state folder. One process at a time may use its worktrees."""

    def __init__(self, place: Workplace, presence: "Presence | None") -> None:
        self._place, self._presence = place, presence
        self._lock = FileLock(place.folder / _LOCK)
        self.held = ExitStack()

    def take_over(self, last: Project) -> int | None:
        """The new epoch, if the last runner has gone and no other process was quicker."""
        place, presence = self._place, self._presence
        try:
            if not self._lock.is_locked:
                self.held.enter_context(self._lock.acquire(blocking=False))
                self._name = self._read_name()
                reap(place.tag)
        except Timeout:
            return None
        elsewhere = last.running and last.seat != self._name
        if presence and elsewhere and not presence.silent(last.process, place.settings.workers.silence_seconds):
            return None
        started = RunnerStarted(
            epoch=last.epoch + 1,
            host=socket.gethostname(),
            base=place.base.branch,
            seat=self._name,
            process=presence.own.process if presence else None,
        )
        try:
            return started.epoch if place.app.do(RELAY, leadership.take_over, started) else None
        except RelayError as error:
            if error.code not in STORE_IS_AWAY:
                raise
            return None

    def _read_name(self) -> str:
        """Random, since containers share paths; and with the host's name, since disks get copied."""
        path = self._place.folder / "seat"
        if not path.exists():
            path.write_text(secrets.token_hex(16))
        return hashlib.sha256(path.read_bytes() + socket.gethostname().encode()).hexdigest()[:16]


def _stand_by(place: Workplace, seat: _Seat, stop: threading.Event, until_idle: bool) -> int | None:
    """Follow the runner until this process has taken over from it. None when there is no more to wait for."""
    followed, head, moved_at = None, None, 0.0
    with ExitStack() as stack:
        while not stop.is_set():
            if head != (head := place.app.follower.catch_up(sync=False)):
                moved_at = time.monotonic()
            last = place.snapshots.find(Project, "this") or Project()
            if epoch := seat.take_over(last):
                return epoch
            if followed is None:
                watch = stack.enter_context(Watch(place.app.journal, stop))
            if followed != last.epoch:
                followed = last.epoch
                log.info("Another Relay is running this project, so this one follows it", host=last.host)
            if until_idle and _settled(place, still=time.monotonic() - moved_at > CLEARING_SECONDS):
                break
            watch.nap(FOLLOWING_SECONDS)
    return None


def _lead(
    place: Workplace,
    runner: Runner,
    epoch: int,
    stop: threading.Event,
    until_idle: bool,
    while_leading: Callable[[], AbstractContextManager[object]],
) -> None:
    log.info("This Relay runs the project", epoch=epoch)
    place.closing.clear()
    place.epoch = epoch
    try:
        with while_leading(), drops.watching(place):
            runner.run(stop, until_idle=until_idle)
    finally:
        place.epoch = None
    if place.app.journal.remote:
        # Without this the next runner only waits a little longer.
        with suppress(RelayError):
            place.app.do(RELAY, leadership.step_down, epoch)


def _settled(place: Workplace, *, still: bool) -> bool:
    """As a follower sees it: nothing is due, but for tasks that something outside Relay holds up."""
    now = place.app.clock().timestamp()
    due = [task for task in place.views.due(now) if not (still and task.name in ("tidy", "close_forks"))]
    moving = any(not _is_held(place, task) for task in due)
    return not moving and place.views.next_due(now, reminders=False) is None


def _is_held(place: Workplace, task: Task) -> bool:
    if task.noun == "landing":
        return any(place.snapshots.get(Lane, n).waits.held for n in place.snapshots.get(Landing, task.key).concerns)
    if task.name == "follow":
        return place.views.lane(int(task.key))["state"] != "running"
    lane = lane_for(place, task)
    return lane is not None and bool(lane.waits.held if task.stream == lane.stream else lane.awaited_resource)
