"""Where a task is done: by a worker, or here once this machine has the commits that it needs."""

import time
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
from relay_events.projections.views import Task
from relay_events.runner.changes import branches, commit_sync
from relay_events.runner.job import Job, Later
from relay_events.runner.tasks import ACTIONS, perform
from relay_events.runner.testing.benches import Benches
from relay_events.runner.workplace import Workplace

if TYPE_CHECKING:
    from relay_events.log.nats.presence import Presence

LOOK_SECONDS = 0.1
LONGEST_WAIT = 5
log = structlog.get_logger()


def check_settings(place: Workplace) -> None:
    """Workers need a log and a repository that every machine can reach. Any run needs its sandbox."""
    if place.settings.workers.enabled and not place.app.journal.remote:
        raise Refused("workers_need_nats", 'Workers need a shared log. Set store = "nats://host:4222" in relay.toml.')
    if place.settings.workers.enabled and not place.settings.land.remote:
        raise Refused("workers_need_remote", 'Workers get code from a git remote. Set remote = "origin" under [land].')
    place.sandbox.check()


def lane_for(place: Workplace, task: Task) -> Lane | None:
    """The lane whose commits the task needs."""
    number = None if ACTIONS[task.name].pool in ("chores", "forge") else place.lane_of(task)
    return place.snapshots.get(Lane, number) if number else None


class Dispatcher:
    def __init__(self, presence: "Presence | None") -> None:
        self._presence = presence

    def __call__(self, place: Workplace, benches: Benches, job: Job) -> Later | None:
        task = job.task
        lane = lane_for(place, task)
        lanes = _passengers(place) if task.name == "land" else [lane] if lane else []
        try:
            if task.noun == "lane" and branches.take_up_all(place, lanes):
                return None
            if lane and _travels(place, task, lane):
                return self._delegate(place, job, lane)
            gathered = len(lanes) > 1 and place.repo.has_all(each.build.head for each in lanes if each.build.head)
            # A train goes on without a lane that is blocked, and a card's task has its own way to say that it failed.
            blocked = [each for each in lanes if not _ready(place, job, each, gathered)]
            if blocked and task.noun == "lane":
                return None
        except (GitError, Refused) as error:
            return _strand(place, job, lanes, "remote", f"Waits for the remote: {error.message}")
        return perform(place, benches, job)

    def _delegate(self, place: Workplace, job: Job, lane: Lane) -> Later | None:
        wanted = f"the worker {lane.worker}" if lane.worker else "a worker"
        if not (self._presence and place.settings.workers.enabled and place.settings.land.remote):
            needs = "Workers need enabled = true under [workers], a store on NATS and a remote under [land]."
            return _strand(place, job, [lane], "worker", f"Waits for {wanted}. {needs}")
        for run in place.snapshots.live(Run):
            if run.started.queued and runs.task_of(run) == job.task:
                return _follow(place, job, run.key, self._presence)
        if not (room := _room(place, self._presence, lane.worker)):
            if not self._presence.has_heard_all:
                return Later(LOOK_SECONDS, soon=True)
            return _strand(place, job, [lane], "worker", f"Waits for {wanted}. `relay worker` starts one.")
        if missing := commit_sync.why_missing(place, lane):
            place.record(task_failures.block, lane.number, "commits_missing", missing)
            return Later(LONGEST_WAIT)
        # A retry may follow a worker's complaint that the remote has lost the commit.
        if lane.build.steps and lane.build.head and (lane.build.pushed != lane.build.head or lane.effort.retries):
            commit_sync.push(place, lane.number, lane.build.head)
            place.record(workers.record_pushed, lane.number, lane.build.head, None)
        assert place.epoch is not None
        key = place.record(workers.queue, job.task, lane.number, place.epoch, room)
        return _follow(place, job, key, self._presence) if key else Later(1, soon=True)


def _travels(place: Workplace, task: Task, lane: Lane) -> bool:
    """A pinned lane's agents never run here, not even to read an answer back."""
    pool = ACTIONS[task.name].pool
    if lane.worker and pool in ("agents", "talk"):
        return True
    return place.settings.workers.enabled and (pool == "agents" or task.name == "check")


def _passengers(place: Workplace) -> list[Lane]:
    """The lanes of the next train. One that a stopped runner left half done needs only its own commits."""
    for landing in place.snapshots.live(Landing):
        return [place.snapshots.get(Lane, landing.concerns[-1])]
    return place.ready_lanes()


def _ready(place: Workplace, job: Job, lane: Lane, gathered: bool) -> bool:
    """Fetch what another machine made, and push what could not be pushed at the time."""
    if lane.landing:
        commit_sync.gather(place, lane.number, place.snapshots.get(Landing, lane.landing).intent.new)
        return True
    if ACTIONS[job.task.name].pool == "talk":
        return True
    if job.task.name == "investigate":
        commit_sync.gather(place, lane.number, place.snapshots.get(Decision, job.task.key).raised.commit)
    if not gathered and (missing := commit_sync.why_missing(place, lane)):
        place.record(task_failures.block, lane.number, "commits_missing", missing)
        return False
    if lane.awaited_resource:
        place.record(workers.resume, lane.number)
    if lane.build.steps and lane.build.head and lane.build.pushed != lane.build.head:
        commit_sync.share_head(place, job, lane.number, lane.build.head)
    return True


def _room(place: Workplace, presence: "Presence", pinned_to: str | None) -> int:
    alive = presence.workers(place.settings.workers.silence_seconds)
    return sum(beat.parallel for beat in alive if (beat.worker == pinned_to if pinned_to else not beat.only_pinned))


def _follow(place: Workplace, job: Job, key: str, presence: "Presence") -> Later | None:
    """Keep the run in the queue until it is claimed, and take it back if its worker falls silent."""
    from relay_events.log.nats.work_queue import WorkQueue

    queue, put_at = WorkQueue(place.app.journal.connection), 0.0
    while (run := place.snapshots.get(Run, key)).live:
        silence = place.settings.workers.silence_seconds
        if run.claimed:
            if presence.silent(run.claimed.process, silence):
                log.warning("A worker fell silent, so its run goes to another", worker=run.claimed.worker, run=key)
                place.record(workers.take_back, run)
        elif not _room(place, presence, run.started.pinned_to):
            place.record(workers.take_back, run)
        elif time.monotonic() > put_at:
            try:
                queue.put(key, run.started.pinned_to)
            except RelayError as error:
                log.warning("A run could not be queued", run=key, cause=error.message)
                return Later(_backoff(job), soon=True)
            put_at = time.monotonic() + silence
        if job.stop.wait(LOOK_SECONDS):
            return None
    # A lane keeps its own time after such an outcome; a card does not.
    if run.finished and run.finished.outcome in ("rate_limit", "crashed") and job.task.noun != "lane":
        return Later(results.backoff_seconds(job.tries, None), soon=True)
    return None


def _strand(
    place: Workplace, job: Job, lanes: list[Lane], waits_for: Literal["worker", "remote"], reason: str
) -> Later:
    for lane in lanes:
        # Git words each failure a little differently, and a wait is worth one event.
        if lane.live and lane.waits.held != reason and not (lane.awaited_resource == waits_for == "remote"):
            place.record(workers.strand, lane.number, waits_for, reason, None)
    return Later(_backoff(job))


def _backoff(job: Job) -> float:
    return min(0.5 + job.tries / 20, LONGEST_WAIT)
