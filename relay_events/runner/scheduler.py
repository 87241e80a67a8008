"""Runs the runner's loop: asks what is due, starts it, and asks again whenever the log moves."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from relay_events.aggregates.project import Project
from relay_events.application import leadership
from relay_events.application.unit_of_work import Application
from relay_events.errors import RelayError
from relay_events.projections.views import Task
from relay_events.runner.job import Job, Postponed, stop_abandoned
from relay_events.runner.log_waiter import LONGEST_SLEEP, LogWaiter
from relay_events.runner.services import STORE_IS_AWAY, ResultWriter
from relay_events.runner.tasks import TaskGroup, Tasks
from relay_events.runner.testing.benches import Benches
from relay_events.runner.undo_windows import UndoWindows
from relay_events.runner.worktrees.cleanup import Cleanup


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
    cleanup: Cleanup
    tasks: Tasks
    windows: UndoWindows
    do: Callable[[Job], Postponed | None]

    def __post_init__(self) -> None:
        self._jobs: dict[object, tuple[Job, Future[Postponed | None]]] = {}
        self._parked: dict[object, _Parked] = {}
        self._train_was: list[Task] = []

    def run(self, stop: threading.Event, *, until_idle: bool) -> None:
        """Work until told to stop or, with `until_idle`, until nothing can move without a person."""
        self.benches.prune()
        self.benches.forget_failures()
        self.cleanup.sweep()
        # The groups of `_capacity` set the limits; this one only reuses threads.
        with (
            LogWaiter(self.app.journal, stop, self.writer.closing.set) as waiter,
            ThreadPoolExecutor(4096, "relay-job") as threads,
        ):
            try:
                while not stop.is_set():
                    seconds = LONGEST_SLEEP
                    try:
                        now = self._step(threads, waiter)
                        if until_idle and self._idle(now):
                            break
                        seconds = self._sleep_seconds(now)
                    except RelayError as error:
                        if error.code not in STORE_IS_AWAY:
                            raise
                    waiter.sleep(seconds)
            finally:
                self.writer.closing.set()
                for job, _ in self._jobs.values():
                    job.stop.set()
        self.benches.clear_away()
        self.cleanup.sweep()

    def _step(self, threads: ThreadPoolExecutor, waiter: LogWaiter) -> float:
        self._collect()
        self.app.follower.catch_up(sync=False)
        project = self.app.snapshots.get(Project, "this")
        project.check_epoch(self.writer.epoch or 0)
        if project.settings_digest != self.app.settings().digest:
            self.writer.record(leadership.record_settings)
        stop_abandoned(self.app.snapshots, (job for job, _ in self._jobs.values()))
        now = self.app.clock().timestamp()
        self.windows.release_overdue(now)
        due = self.app.views.due(now)
        self._unpark(due)
        busy = Counter(self.tasks.group_of(job.task) for job, _ in self._jobs.values())
        for task in due:
            slot, group = _slot(task), self.tasks.group_of(task)
            parked = self._parked.get(slot)
            if (
                slot in self._jobs
                or busy[group] >= self._capacity(group)
                or (parked and parked.until > time.monotonic())
            ):
                continue
            if task.name == "close_forks" and any(job.task.stream == task.stream for job, _ in self._jobs.values()):
                continue
            busy[group] += 1
            job = Job(task, tries=parked.tries if parked else 0)
            self._jobs[slot] = job, threads.submit(self.do, job)
            self._jobs[slot][1].add_done_callback(lambda _: waiter.wake())
        return now

    def _collect(self) -> None:
        """Free finished jobs' slots. Only here, before the projections are read, so what is due is never stale."""
        for slot, (job, future) in list(self._jobs.items()):
            if future.done():
                del self._jobs[slot]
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

    def _capacity(self, group: TaskGroup) -> int:
        settings = self.app.settings()
        agents, tests = settings.parallel, self.benches.size + 2
        # Workers bring benches of their own.
        tests += agents if settings.workers.enabled else 0
        return {"agents": agents, "talk": agents, "tests": tests, "chores": 64, "train": 1, "forge": 1}[group]

    def _idle(self, now: float) -> bool:
        waits = any(parked.soon or parked.until <= time.monotonic() for parked in self._parked.values())
        return not (self._jobs or waits or self.app.views.next_due(now, reminders=False))

    def _sleep_seconds(self, now: float) -> float:
        next_due = self.app.views.next_due(now)
        return LONGEST_SLEEP if next_due is None else min(next_due - now, LONGEST_SLEEP)


def _outcome(future: Future[Postponed | None]) -> Postponed | None:
    """Return a job's result. A task that lost the store on its way is still due."""
    try:
        return future.result()
    except RelayError as error:
        if error.code not in STORE_IS_AWAY:
            raise
        return Postponed(LONGEST_SLEEP, soon=True)


def _slot(task: Task) -> object:
    """Name a task's slot. Tasks that share one never run at once: a lane has one worktree, the base one train."""
    if task.name == "land":
        return "train"
    if task.name in ("follow", "tell_ticket"):
        return task.stream, task.name
    return task.stream if task.noun == "lane" else task
