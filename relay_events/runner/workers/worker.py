"""Runs a worker's loop: takes a run from the queue, claims it on the log, and does it as the runner would."""

import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import structlog
from filelock import FileLock, Timeout

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.run import Run, RunClaimed, RunFinished
from relay_events.application import runs, task_failures, workers
from relay_events.application.lanes import manual_edits
from relay_events.application.unit_of_work import Application
from relay_events.errors import Refused, RelayError
from relay_events.git.program import GitError
from relay_events.log.nats.presence import Presence
from relay_events.log.nats.work_queue import WorkQueue
from relay_events.runner.changes.branches import LaneBranches
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.job import Job, stop_abandoned
from relay_events.runner.log_waiter import BUSY_SLEEP, LogWaiter
from relay_events.runner.services import STORE_IS_AWAY, Bases, CurrentSettings, Machine, ResultWriter
from relay_events.runner.tasks import Tasks
from relay_events.runner.testing.benches import Benches
from relay_events.runner.worktrees.cleanup import Cleanup
from relay_events.runner.worktrees.pool import WorktreePool
from relay_events.sandbox.sandbox import Sandbox
from relay_events.sandbox.tree import reap
from relay_events.stopping import Stopped, heeding

LOOK_SECONDS = 0.1
log = structlog.get_logger()


@dataclass
class Worker:
    """Does queued runs for the project's server."""

    app: Application
    machine: Machine
    writer: ResultWriter
    bases: Bases
    benches: Benches
    commit_sync: CommitSync
    branches: LaneBranches
    pool: WorktreePool
    cleanup: Cleanup
    tasks: Tasks
    sandbox_for: Callable[[CurrentSettings], Sandbox]
    only_pinned: bool

    def __post_init__(self) -> None:
        assert self.machine.worker is not None
        self._name, self._parallel, connection = self.machine.worker, self.machine.parallel, self.app.journal.connection
        self._lines = [self._name] if self.only_pinned else [self._name, None]
        self._queue = WorkQueue(connection)
        self._presence = Presence(connection, self._name, self._parallel, self.only_pinned, self.machine.activity)
        self._jobs: dict[Future[None], Job] = {}
        self._tidied: set[str] = set()
        self._worked_in: set[str] = set()

    def work(self, stop: threading.Event) -> None:
        try:
            held = FileLock(self.machine.folder / "worker.lock").acquire(blocking=False)
        except Timeout:
            cause = f"A worker called {self._name} is running here already."
            raise Refused("worker_running", f"{cause} Give this one another --name.") from None
        with held:
            reap(self.machine.tag)
            self.bases.current.tip(fetch=True)
            self._queue.join(self._lines)
            self.benches.prune()
            self.cleanup.sweep()
            with self._presence, LogWaiter(self.app.journal, stop, self.writer.closing.set) as waiter:
                log.info("Ready for runs", worker=self._name, parallel=self._parallel)
                with suppress(Stopped), heeding(stop):
                    self._loop(stop, waiter)
            self.benches.clear_away()

    def _loop(self, stop: threading.Event, waiter: LogWaiter) -> None:
        with ThreadPoolExecutor(4096, "relay-job") as threads:
            try:
                while not stop.is_set():
                    try:
                        seconds = self._step(threads, waiter)
                    except RelayError as error:
                        if error.code not in STORE_IS_AWAY:
                            raise
                        seconds = BUSY_SLEEP
                    waiter.sleep(seconds)
            finally:
                self.writer.closing.set()
                for job in self._jobs.values():
                    job.stop.set()

    def _step(self, threads: ThreadPoolExecutor, waiter: LogWaiter) -> float:
        """Returns how long to sleep. The queue is asked only while the log shows a run that this worker may take."""
        for future in [future for future in self._jobs if future.done()]:
            del self._jobs[future]
            future.result()
        self.app.follower.catch_up(sync=False)
        stop_abandoned(self.app.snapshots, self._jobs.values())
        self._tidy(threads)
        offered = {run.started.pinned_to for run in self.app.snapshots.live(Run) if run.open_to(self._name)}
        lines = [line for line in self._lines if line in offered] if len(self._jobs) < self._parallel else []
        for line in lines:
            if run := self._claim(line):
                job = Job(runs.task_of(run), run=run.key)
                # An abandoned run of the same lane may still be leaving its worktree.
                earlier = [future for future, other in self._jobs.items() if _folder(other) == _folder(job)]
                future = threads.submit(self._do, job, run.concerns[0], earlier)
                future.add_done_callback(lambda _: waiter.wake())
                self._jobs[future] = job
                self._worked_in.add(_folder(job))
                return 0
        return LOOK_SECONDS if lines else BUSY_SLEEP

    def _claim(self, line: str | None) -> Run | None:
        run = None
        self.machine.sandbox = self.sandbox_for(self.app.settings)
        self.machine.sandbox.check()
        claimed = RunClaimed(worker=self._name, host=socket.gethostname(), process=self._presence.own.process)
        try:
            with self._queue.taken(line) as key:
                if key:
                    self.writer.record(workers.claim, key, claimed)
                    run = self.app.snapshots.find(Run, key)
        except RelayError as error:
            # A claim stands even if the queue never hears of it.
            if error.code not in STORE_IS_AWAY:
                raise
        doing = {job.run for job in self._jobs.values()}
        return run if run and run.live and run.claimed == claimed and run.key not in doing else None

    def _do(self, job: Job, number: int, earlier: list[Future[None]]) -> None:
        ending = RunFinished(outcome="stopped")
        wait(earlier)
        log.info("Run started", run=job.run, task=job.task.name, lane=number)
        try:
            if missing := self.commit_sync.retry(job, number, partial(self._fetch_missing, number)):
                self.writer.record(task_failures.block, number, "commits_missing", missing, job.run)
            else:
                ending = RunFinished(outcome="crashed" if self.tasks.perform(job) else "done")
        except Stopped:
            pass
        finally:
            # A read-back closes no run by itself, and one left open would be waited for as long as this worker lives.
            if self.app.snapshots.get(Run, job.run_id).live:
                self.writer.record(runs.finish, job.run_id, ending)
        run = self.app.snapshots.get(Run, job.run_id)
        finished = None if run.abandoned else run.finished
        log.info("Run ended", run=job.run, lane=number, outcome=finished.outcome if finished else "abandoned")
        if not finished and (lane := self.app.snapshots.get(Lane, number)).outcome.tidied:
            with suppress(GitError):
                self.commit_sync.delete_refs(lane)

    def _fetch_missing(self, number: int) -> str | None:
        """Fetch the lane's commits, and the base too, since owners are read from it."""
        self.bases.current.tip(fetch=True)
        return self.commit_sync.why_missing(self.app.snapshots.get(Lane, number))

    def _tidy(self, threads: ThreadPoolExecutor) -> None:
        snapshots, busy = self.app.snapshots, self._tidied | set(map(_folder, self._jobs.values()))
        live = {"lane": snapshots.live_keys(Lane), "fork": snapshots.live_keys(Decision)}
        for name in self.pool.owners() | self._worked_in:
            kind, key = name.split("-")[:2]
            if kind in live and key not in live[kind] and name not in busy:
                self._tidied.add(name)
                self._worked_in.discard(name)
                threads.submit(self._release, name, int(key) if kind == "lane" else None)

    def _release(self, name: str, number: int | None) -> None:
        try:
            self.cleanup.forget_conversations()
            with self.pool.hold(name) as workspace:
                self.pool.record_saved(workspace, self.pool.release(workspace))
            if number and (why_it_stays := self.branches.retire(self.app.snapshots.get(Lane, number))):
                self.writer.record(manual_edits.record_note, number, f"On the worker {self._name}: {why_it_stays}")
        except (RelayError, OSError) as error:
            log.warning("A worktree could not be removed", worktree=name, cause=str(error))


def _folder(job: Job) -> str:
    """Name the worktree in which the job works."""
    task = job.task
    return f"lane-{task.key}" if task.noun == "lane" else f"{task.name}-{task.key}-{task.detail}"
