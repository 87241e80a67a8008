"""Runs the runner's loop: asks what is due, starts it, and asks again whenever the log moves."""

import contextvars
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from relay_events.aggregates.project import Project
from relay_events.allowance import RunLimit, Share
from relay_events.application import leadership
from relay_events.application.unit_of_work import Application
from relay_events.errors import RelayError
from relay_events.projections.views import Task
from relay_events.runner.job import Job, Postponed, stop_abandoned
from relay_events.runner.landing.other_projects import OtherProjects
from relay_events.runner.log_waiter import BUSY_SLEEP, LogWaiter
from relay_events.runner.services import STORE_IS_AWAY, ResultWriter
from relay_events.runner.tasks import TaskGroup, Tasks
from relay_events.runner.testing.benches import Benches
from relay_events.runner.undo_windows import UndoWindows
from relay_events.runner.worktrees.cleanup import Cleanup
from relay_events.runner.worktrees.pool import WorktreePool
from relay_events.settings import Settings

GATHER_SECONDS = 0.05
"""Most commits are a job's own, and its end follows. A look at each would only take the job's turn on the processor."""


@dataclass(frozen=True)
class _Parked:
    task: Task
    until: float
    soon: bool
    tries: int


@dataclass
class Scheduler:
    """Starts each due task in a thread, within the limit of its group."""

    app: Application
    writer: ResultWriter
    benches: Benches
    pool: WorktreePool
    cleanup: Cleanup
    tasks: Tasks
    windows: UndoWindows
    other_projects: OtherProjects
    settings_version: Callable[[], object]
    do: Callable[[Job], Postponed | None]

    def __post_init__(self) -> None:
        self._jobs: dict[object, tuple[Job, Future[Postponed | None]]] = {}
        self._parked: dict[object, _Parked] = {}
        self._train_was: list[Task] = []
        self._shares: dict[str, Share] = {}
        self._threads: dict[object, int] = {}
        self._has_workers = False

    def run(self, stop: threading.Event, limits: Mapping[str, RunLimit], *, until_idle: bool) -> None:
        """Work until told to stop or, with `until_idle`, until nothing can move without a person."""
        self.benches.prune()
        self.benches.forget_failures()
        self.cleanup.sweep()
        # The groups of `_capacity` set the limits; this one only reuses threads.
        with (
            LogWaiter(self.app.journal, stop, self.writer.closing.set) as waiter,
            ExitStack() as shares,
            ThreadPoolExecutor(4096, "relay-job") as threads,
        ):
            self._shares = {
                group: shares.enter_context(limit.share(partial(self._running, group), waiter.wake))
                for group, limit in limits.items()
            }
            try:
                while not stop.is_set():
                    sleep = partial(waiter.sleep, BUSY_SLEEP)
                    try:
                        settings = self.settings_version()
                        # Asked first, so that the step sees whatever another project has freed by then.
                        expects = until_idle and self.other_projects.can_move()
                        now = self._step(threads, waiter)
                        if until_idle and not expects and self._idle(now):
                            break
                        next_due = self.app.views.next_due(now)
                        seconds = self._sleep_seconds(now, next_due, expects=expects)
                        news, gather = partial(self._has_news, settings, next_due), GATHER_SECONDS * bool(self._jobs)
                        sleep = partial(waiter.sleep, seconds, news, gather=gather)
                    except RelayError as error:
                        if error.code not in STORE_IS_AWAY:
                            raise
                    sleep()
            finally:
                self.writer.closing.set()
                for job, _ in self._jobs.values():
                    job.stop.set()
        self.benches.clear_away()
        self.cleanup.sweep()

    def _step(self, threads: ThreadPoolExecutor, waiter: LogWaiter) -> float:
        self._collect()
        self.app.follower.catch_up(sync=False)
        settings = self.app.settings()
        self._has_workers = settings.workers.enabled
        for share in self._shares.values():
            share.parallel = settings.parallel
        project = self.app.snapshots.get(Project, "this")
        project.check_epoch(self.writer.epoch or 0)
        if project.settings_digest != settings.digest:
            self.writer.record(leadership.record_settings)
        stop_abandoned(self.app.snapshots, (job for job, _ in self._jobs.values()))
        now = self.app.clock().timestamp()
        for lane in self.windows.release_overdue(now):
            threads.submit(contextvars.copy_context().run, self.pool.make_room, lane)
        due = [task for task in self.app.views.due(now) if task.name != "release" or self.windows.has_passed(task.key)]
        self._unpark(due)
        busy = Counter(self.tasks.group_of(job.task) for job, _ in self._jobs.values())
        queued: set[str] = set()
        for task in due:
            slot, group = _slot(task), self.tasks.group_of(task)
            parked = self._parked.get(slot)
            if (
                slot in self._jobs
                or group in queued
                or busy[group] >= self._capacity(group, settings)
                or (parked and parked.until > time.monotonic())
            ):
                continue
            if task.name == "close_forks" and any(job.task.stream == task.stream for job, _ in self._jobs.values()):
                continue
            start = partial(self._start, Job(task, tries=parked.tries if parked else 0), threads, waiter)
            if not self._runs_here(group):
                start()
            elif not self._shares[group].take(start):
                queued.add(group)
            busy[group] += 1
        for name, share in self._shares.items():
            share.pass_on(waits=name in queued)
        return now

    def _start(self, job: Job, threads: ThreadPoolExecutor, waiter: LogWaiter) -> None:
        def do() -> Postponed | None:
            self._threads[slot] = threading.get_ident()
            return self.do(job)

        slot = _slot(job.task)
        self._jobs[slot] = job, threads.submit(contextvars.copy_context().run, do)
        self._jobs[slot][1].add_done_callback(lambda _: waiter.wake())

    def _runs_here(self, group: str) -> bool:
        """Whether such tasks count towards the server's limit. Workers' runs take nothing from this machine."""
        return group in self._shares and not (group == "agents" and self._has_workers)

    def _running(self, group: str) -> int:
        """Count runs for the server's limit. One whose result waits for the log must not hold up other projects."""
        jobs = self._jobs.copy().items() if self._runs_here(group) else ()
        return sum(
            self.tasks.group_of(job.task) == group and self._threads.get(slot) not in self.writer.waiting
            for slot, (job, future) in jobs
            if not future.done()
        )

    def _collect(self) -> None:
        """Free finished jobs' slots. Only here, before the projections are read, so what is due is never stale."""
        for slot, (job, future) in list(self._jobs.items()):
            if future.done():
                del self._jobs[slot]
                self._threads.pop(slot, None)
                self._parked.pop(slot, None)
                if later := _outcome(future):
                    self._parked[slot] = _Parked(job.task, time.monotonic() + later.seconds, later.soon, job.tries + 1)

    def _unpark(self, due: list[Task]) -> None:
        """End a wait when its task is no longer due, and the train's when another lane is ready."""
        train = [task for task in due if task.name == "land" and task.noun == "lane"]
        if "train" not in self._jobs:
            if set(train) - set(self._train_was):
                self._parked.pop("train", None)
            self._train_was = train
        if self._parked:
            tasks, slots = set(due), {_slot(task) for task in due}
            self._parked = {s: p for s, p in self._parked.items() if p.task in tasks or (s == "train" and s in slots)}

    def _capacity(self, group: TaskGroup, settings: Settings) -> int:
        agents, tests = settings.parallel, self.benches.size + 2
        # Workers bring benches of their own.
        tests += agents if settings.workers.enabled else 0
        return {"agents": agents, "talk": agents, "tests": tests, "chores": 64, "train": 1, "forge": 1}[group]

    def _idle(self, now: float) -> bool:
        waits = any(parked.soon or parked.until <= time.monotonic() for parked in self._parked.values())
        return not (self._is_busy() or waits or self.windows.are_open or self.app.views.next_due(now, reminders=False))

    def _is_busy(self) -> bool:
        return bool(self._jobs) or any(share.asked_at is not None for share in self._shares.values())

    def _sleep_seconds(self, now: float, next_due: float | None, *, expects: bool) -> float | None:
        """None if only news can make a task due."""
        waits = [max(parked.until - time.monotonic(), BUSY_SLEEP) for parked in self._parked.values()]
        waits += [BUSY_SLEEP] if expects or self._is_busy() or self.windows.are_open else []
        waits += [] if next_due is None else [min(next_due - now, threading.TIMEOUT_MAX)]
        return min(waits, default=None)

    def _has_news(self, settings: object, next_due: float | None) -> bool:
        """Whether the settings were edited, or the clock has jumped past a deadline."""
        overdue = next_due is not None and self.app.clock().timestamp() >= next_due
        return overdue or self.settings_version() != settings


def _outcome(future: Future[Postponed | None]) -> Postponed | None:
    """Return a job's result. A task that lost the store on its way is still due."""
    try:
        return future.result()
    except RelayError as error:
        if error.code not in STORE_IS_AWAY:
            raise
        return Postponed(BUSY_SLEEP, soon=True)


def _slot(task: Task) -> object:
    """Name a task's slot. Tasks that share one never run at once: a lane has one worktree, the base one train."""
    if task.name == "land":
        return "train"
    if task.name in ("follow", "tell_ticket"):
        return task.stream, task.name
    return task.stream if task.noun == "lane" else task
