"""Decides where a task is done: by a worker, or here once this machine has the commits that it needs."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import structlog

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.landing import Landing
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.run import Run
from relay_events.application import runs, task_failures, workers
from relay_events.application.lanes import results
from relay_events.errors import Refused, RelayError
from relay_events.git.program import GitError
from relay_events.git.repo import Repo
from relay_events.log.journal import Journal
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import Task
from relay_events.runner.changes.branches import LaneBranches
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.job import Job, Postponed
from relay_events.runner.services import CurrentSettings, DueTasks, Machine, ResultWriter
from relay_events.runner.tasks import Tasks

if TYPE_CHECKING:
    from relay_events.log.nats.presence import Presence

LOOK_SECONDS = 0.1
LONGEST_WAIT = 5
log = structlog.get_logger()


def check_settings(journal: Journal, settings: CurrentSettings, machine: Machine) -> None:
    """Refuse workers without a log and a remote that every machine can reach, and runs without a sandbox."""
    if settings().workers.enabled and not journal.remote:
        raise Refused("workers_need_nats", 'Workers need a shared log. Set store = "nats://host:4222" in relay.toml.')
    if settings().workers.enabled and not settings().land.remote:
        raise Refused("workers_need_remote", 'Workers get code from a git remote. Set remote = "origin" under [land].')
    machine.sandbox.check()


@dataclass
class Dispatcher:
    """Gives a job to a worker, or does it here."""

    repo: Repo
    snapshots: Snapshots
    journal: Journal
    settings: CurrentSettings
    writer: ResultWriter
    due: DueTasks
    commit_sync: CommitSync
    branches: LaneBranches
    tasks: Tasks
    presence: "Presence | None"

    def dispatch(self, job: Job) -> Postponed | None:
        task = job.task
        lane = self.tasks.lane_for(task)
        lanes = self._train_lanes() if task.name == "land" else [lane] if lane else []
        try:
            if task.noun == "lane" and self.branches.take_up_all(lanes):
                return None
            if lane and self._goes_to_worker(task, lane):
                return self._delegate(job, lane)
            gathered = len(lanes) > 1 and self.repo.has_all(each.build.head for each in lanes if each.build.head)
            # A train goes on without a lane that is blocked, and a card's task has its own way to say that it failed.
            blocked = [each for each in lanes if not self._ready(job, each, gathered)]
            if blocked and task.noun == "lane":
                return None
        except (GitError, Refused) as error:
            return self._record_wait(job, lanes, "remote", f"Waits for the remote: {error.message}")
        return self.tasks.perform(job)

    def _delegate(self, job: Job, lane: Lane) -> Postponed | None:
        wanted = f"the worker {lane.worker}" if lane.worker else "a worker"
        if not (self.presence and self.settings().workers.enabled and self.settings().land.remote):
            needs = "Workers need enabled = true under [workers], a store on NATS and a remote under [land]."
            return self._record_wait(job, [lane], "worker", f"Waits for {wanted}. {needs}")
        for run in self.snapshots.live(Run):
            if run.started.queued and runs.task_of(run) == job.task:
                return self._follow(job, run.key, self.presence)
        if not (room := self._capacity(self.presence, lane.worker)):
            if not self.presence.has_heard_all:
                return Postponed(LOOK_SECONDS, soon=True)
            return self._record_wait(job, [lane], "worker", f"Waits for {wanted}. `relay worker` starts one.")
        if missing := self.commit_sync.why_missing(lane):
            self.writer.record(task_failures.block, lane.number, "commits_missing", missing)
            return Postponed(LONGEST_WAIT)
        # A retry may follow a worker's complaint that the remote has lost the commit.
        if lane.build.steps and lane.build.head and (lane.build.pushed != lane.build.head or lane.effort.retries):
            self.commit_sync.push(lane.number, lane.build.head)
            self.writer.record(workers.record_pushed, lane.number, lane.build.head, None)
        assert self.writer.epoch is not None
        key = self.writer.record(workers.queue, job.task, lane.number, self.writer.epoch, room)
        return self._follow(job, key, self.presence) if key else Postponed(1, soon=True)

    def _goes_to_worker(self, task: Task, lane: Lane) -> bool:
        """Whether a worker does the task. A pinned lane's agents never run here, not even for a read-back."""
        group = self.tasks.group_of(task)
        if lane.worker and group in ("agents", "talk"):
            return True
        return self.settings().workers.enabled and (group == "agents" or task.name == "check")

    def _train_lanes(self) -> list[Lane]:
        """List the next train's lanes. One that a stopped runner left half done needs only its own commits."""
        for landing in self.snapshots.live(Landing):
            return [self.snapshots.get(Lane, landing.concerns[-1])]
        return self.due.ready_lanes()

    def _ready(self, job: Job, lane: Lane, gathered: bool) -> bool:
        """Fetch what another machine made, and push what could not be pushed at the time."""
        if lane.landing:
            self.commit_sync.fetch_missing(lane.number, self.snapshots.get(Landing, lane.landing).intent.new)
            return True
        if self.tasks.group_of(job.task) == "talk":
            return True
        if job.task.name == "investigate":
            self.commit_sync.fetch_missing(lane.number, self.snapshots.get(Decision, job.task.key).raised.commit)
        if not gathered and (missing := self.commit_sync.why_missing(lane)):
            self.writer.record(task_failures.block, lane.number, "commits_missing", missing)
            return False
        if lane.awaited_resource:
            self.writer.record(workers.resume, lane.number)
        if lane.build.steps and lane.build.head and lane.build.pushed != lane.build.head:
            self.commit_sync.share_head(job, lane.number, lane.build.head)
        return True

    def _capacity(self, presence: "Presence", pinned_to: str | None) -> int:
        alive = presence.workers(self.settings().workers.silence_seconds)
        return sum(beat.parallel for beat in alive if (beat.worker == pinned_to if pinned_to else not beat.only_pinned))

    def _follow(self, job: Job, key: str, presence: "Presence") -> Postponed | None:
        """Keep the run in the queue until it is claimed, and take it back if its worker falls silent."""
        from relay_events.log.nats.work_queue import WorkQueue

        queue, put_at = WorkQueue(self.journal.connection), 0.0
        while (run := self.snapshots.get(Run, key)).live:
            silence = self.settings().workers.silence_seconds
            if run.claimed:
                if presence.silent(run.claimed.process, silence):
                    log.warning("A worker fell silent, so its run goes to another", worker=run.claimed.worker, run=key)
                    self.writer.record(workers.take_back, run)
            elif not self._capacity(presence, run.started.pinned_to):
                self.writer.record(workers.take_back, run)
            elif time.monotonic() > put_at:
                try:
                    queue.put(key, run.started.pinned_to)
                except RelayError as error:
                    log.warning("A run could not be queued", run=key, cause=error.message)
                    return Postponed(_backoff(job), soon=True)
                put_at = time.monotonic() + silence
            if job.stop.wait(LOOK_SECONDS):
                return None
        # A lane keeps its own time after such an outcome; a card does not.
        if run.finished and run.finished.outcome in ("rate_limit", "crashed") and job.task.noun != "lane":
            return Postponed(results.backoff_seconds(job.tries, None), soon=True)
        return None

    def _record_wait(
        self, job: Job, lanes: list[Lane], waits_for: Literal["worker", "remote"], reason: str
    ) -> Postponed:
        for lane in lanes:
            # Git words each failure a little differently, and a wait is worth one event.
            if lane.live and lane.waits.held != reason and not (lane.awaited_resource == waits_for == "remote"):
                self.writer.record(workers.strand, lane.number, waits_for, reason, None)
        return Postponed(_backoff(job))


def _backoff(job: Job) -> float:
    return min(0.5 + job.tries / 20, LONGEST_WAIT)
