"""Keeps to one runner per project. A second process follows it, and takes over when it has gone.

On one machine a file lock says whether it has gone; between machines, heartbeats. Only the epoch on the log decides.
"""

import hashlib
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import structlog
from filelock import FileLock, Timeout

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.landing import Landing
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.project import Project, RunnerStarted
from relay_events.allowance import Allowance
from relay_events.application import leadership
from relay_events.application.unit_of_work import Application
from relay_events.errors import RelayError
from relay_events.log.journal import Journal
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import Task
from relay_events.pushed import Pushed
from relay_events.runner.base_watcher import BaseWatcher
from relay_events.runner.checkpoints import Checkpoints
from relay_events.runner.landing.other_projects import OtherProjects
from relay_events.runner.log_waiter import LogWaiter
from relay_events.runner.scheduler import Scheduler
from relay_events.runner.services import STORE_IS_AWAY, Bases, Machine, ResultWriter
from relay_events.runner.tasks import Tasks
from relay_events.runner.workers.dispatcher import check_settings
from relay_events.runner.worktrees.runner_lock import LOCK, is_locked, is_run
from relay_events.sandbox.tree import reap

if TYPE_CHECKING:
    from relay_events.log.nats.presence import Presence

FOLLOWING_SECONDS = 0.5
CLEARING_SECONDS = 5
"""Clearing up that is still due when the log has stood still this long is failing, and nobody waits for it."""
log = structlog.get_logger()


def has_runner(snapshots: Snapshots, journal: Journal, machine: Machine, writer: ResultWriter) -> bool:
    """Whether this process or another runs the project."""
    return writer.epoch is not None or is_run(snapshots, journal, machine.folder)


@dataclass
class _Seat:
    """Claims this machine and state folder. One process at a time may use its worktrees."""

    app: Application
    machine: Machine
    bases: Bases
    presence: "Presence | None"

    def __post_init__(self) -> None:
        self._lock = FileLock(self.machine.folder / LOCK)
        self._name: str | None = None
        self.held = ExitStack()

    def is_free(self, last: Project) -> bool:
        """Whether `take_over` is worth a try. Any thread may ask."""
        return not is_locked(self.machine.folder) if self._name is None else self._has_gone(last)

    def take_over(self, last: Project) -> int | None:
        """Return the new epoch, if the last runner has gone and no other process was quicker."""
        presence = self.presence
        try:
            if not self._lock.is_locked:
                self.held.enter_context(self._lock.acquire(blocking=False))
                self._name = self._read_name()
                reap(self.machine.tag)
        except Timeout:
            return None
        if not self._has_gone(last):
            return None
        self.app.journal.check_signed_head()
        started = RunnerStarted(
            epoch=last.epoch + 1,
            host=socket.gethostname(),
            base=self.bases.current.branch,
            seat=self._name,
            process=presence.own.process if presence else None,
        )
        return started.epoch if self.app.do(RELAY, leadership.take_over, started, self.machine.key) else None

    def _has_gone(self, last: Project) -> bool:
        if not (self.presence and last.running and last.seat != self._name):
            return True
        return self.presence.silent(last.process, self.presence.silence())

    def _read_name(self) -> str:
        """Name this seat by chance, since containers share paths, and by its host, since disks get copied."""
        path = self.machine.folder / "seat"
        if not path.exists():
            path.write_text(secrets.token_hex(16))
        return hashlib.sha256(path.read_bytes() + socket.gethostname().encode()).hexdigest()[:16]


@dataclass
class Leader:
    """Makes this process the runner, or has it stand by."""

    app: Application
    machine: Machine
    writer: ResultWriter
    bases: Bases
    pushed: Pushed
    base_watcher: BaseWatcher
    other_projects: OtherProjects
    tasks: Tasks
    new_scheduler: Callable[["Presence | None"], Scheduler]

    def work(
        self,
        stop: threading.Event,
        *,
        until_idle: bool,
        while_leading: Callable[[], AbstractContextManager[object]] = nullcontext,
        allowance: Allowance | None = None,
    ) -> None:
        """Lead or follow until `stop`, or with `until_idle` until nothing can move without a person.

        `while_leading` starts what only the runner's process may run, such as the Slack bot, once for each term.
        """
        check_settings(self.app.journal, self.app.settings, self.machine)
        self.app.follower.catch_up()
        self.bases.current.tip()
        with self._presence() as presence:
            seat = _Seat(self.app, self.machine, self.bases, presence)
            with seat.held:
                while epoch := self._stand_by(seat, stop, until_idle):
                    try:
                        runner = self.new_scheduler(presence)
                        with self._publishing():
                            self._lead(runner, epoch, stop, until_idle, while_leading, allowance or Allowance())
                        return
                    except RelayError as error:
                        if error.code in STORE_IS_AWAY and stop.is_set():
                            return
                        if error.code != "superseded":
                            raise
                        log.warning(error.message)

    def _presence(self) -> AbstractContextManager["Presence | None"]:
        """Start heartbeats on NATS alone. Loading nats-py takes longer than a short run on the local store."""
        if not self.app.journal.remote:
            return nullcontext()
        from relay_events.log.nats.presence import Presence

        def silence() -> float:
            return self.pushed.settings().workers.silence_seconds

        return Presence(self.app.journal.connection, activity=self.machine.activity, silence=silence)

    def _publishing(self) -> AbstractContextManager[None]:
        if not self.app.journal.remote:
            return nullcontext()
        from relay_events.log.nats.publisher import Publisher

        return Publisher(self.app.journal, self.app.masker).publishing()

    def _stand_by(self, seat: _Seat, stop: threading.Event, until_idle: bool) -> int | None:
        """Follow the runner until this process has taken over from it. None when there is no more to wait for."""
        waiter, followed, obstacle, head, moved_at = None, None, None, None, 0.0
        with ExitStack() as stack:
            while not stop.is_set():
                if head != (head := self.app.follower.catch_up(sync=False)):
                    moved_at = time.monotonic()
                last = self.app.snapshots.find(Project, "this") or Project()
                try:
                    if epoch := seat.take_over(last):
                        return epoch
                    obstacle = None
                except RelayError as error:
                    if error.code not in STORE_IS_AWAY:
                        raise
                    if obstacle != (obstacle := error.code):
                        log.warning("This Relay cannot start to run the project, and keeps trying", cause=error.message)
                if waiter is None:
                    waiter = stack.enter_context(LogWaiter(self.app.journal, stop))
                    waiter.wake()  # For what came before it listened.
                if not obstacle and followed != last.epoch:
                    followed = last.epoch
                    log.info("Another Relay is running this project, so this one follows it", host=last.host)
                if until_idle and self._settled(still=time.monotonic() - moved_at > CLEARING_SECONDS):
                    break
                waiter.sleep(FOLLOWING_SECONDS if until_idle or obstacle else None, partial(seat.is_free, last))
        return None

    def _lead(
        self,
        runner: Scheduler,
        epoch: int,
        stop: threading.Event,
        until_idle: bool,
        while_leading: Callable[[], AbstractContextManager[object]],
        allowance: Allowance,
    ) -> None:
        log.info("This Relay runs the project", epoch=epoch)
        self.writer.closing.clear()
        self.writer.epoch = epoch
        checkpoints = Checkpoints(self.app, self.machine.key)
        try:
            with (
                self.pushed.following(allowance.fetch_pause),
                checkpoints.signing(epoch),
                while_leading(),
                self.base_watcher.watching(),
                self.other_projects.following(),
            ):
                runner.run(stop, allowance.limits, until_idle=until_idle)
        finally:
            self.writer.epoch = None
        if self.app.journal.remote:
            # Without this the next runner only waits a little longer.
            with suppress(RelayError):
                self.app.do(RELAY, leadership.step_down, epoch)
        checkpoints.sign(epoch)

    def _settled(self, *, still: bool) -> bool:
        """Whether, as a follower sees it, nothing is due but tasks that something outside Relay holds up."""
        if self.other_projects.can_move():
            return False
        now = self.app.clock().timestamp()
        due = [task for task in self.app.views.due(now) if not (still and task.name in ("tidy", "close_forks"))]
        moving = any(not self._is_held(task) for task in due)
        return not moving and self.app.views.next_due(now, reminders=False) is None

    def _is_held(self, task: Task) -> bool:
        if task.noun == "landing":
            return any(
                self.app.snapshots.get(Lane, n).waits.held for n in self.app.snapshots.get(Landing, task.key).concerns
            )
        if task.name == "follow":
            return self.app.views.lane(int(task.key))["state"] != "running"
        if self.tasks.group_of(task) == "forge":
            return True
        lane = self.tasks.lane_for(task)
        return lane is not None and bool(lane.waits.held if task.stream == lane.stream else lane.awaited_resource)
