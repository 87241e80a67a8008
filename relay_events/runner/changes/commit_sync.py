"""Carries lanes' commits between machines through the git remote, when the log is on NATS.

Each commit gets a ref that is named after it, so a late push adds a ref and can overwrite none.
"""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import TypeVar

import structlog

from relay_events.aggregates.lane import Lane
from relay_events.application import workers
from relay_events.git.program import GitError
from relay_events.runner.changes.leaks import check_push
from relay_events.runner.job import Job
from relay_events.runner.workplace import Workplace

T = TypeVar("T")

LONGEST_WAIT = 30
log = structlog.get_logger()


def remote_of(place: Workplace) -> str | None:
    return place.settings.land.remote if place.app.journal.remote else None


def push(place: Workplace, lane: int, commit: str) -> None:
    if remote := remote_of(place):
        check_push(place, commit, place.snapshots.get(Lane, lane).build.pushed)
        place.repo.remotes.push(remote, f"{commit}:{_refs(place, lane)}/{commit}")


def share(place: Workplace, job: Job, lane: int, commit: str) -> bool:
    """Push a commit before the log names it. A worker waits for the remote; the runner can go on without."""
    if place.worker:
        insist(place, job, lane, partial(push, place, lane, commit))
        return True
    try:
        push(place, lane, commit)
    except GitError as error:
        log.warning("A standby on another machine would lack this commit", lane=lane, cause=error.message)
        return False
    return remote_of(place) is not None


def share_head(place: Workplace, job: Job, lane: int, head: str) -> None:
    if share(place, job, lane, head):
        place.record(workers.record_pushed, lane, head, job.run)


def gather(place: Workplace, lane: int, commit: str | None) -> bool:
    """Fetch the lane's commits if this one is missing, and say whether it is here now."""
    if commit is None or place.repo.resolve(commit):
        return True
    if place.settings.land.remote:
        place.base.tip(fetch=True)
    _fetch(place, lane)
    return place.repo.resolve(commit) is not None


def why_missing(place: Workplace, lane: Lane) -> str | None:
    """Gather the lane's head. If work cannot go on without it, a sentence for the lane's author."""
    if gather(place, lane.number, lane.build.head) or (not lane.build.steps and lane.phase in ("plan", "build")):
        return None
    where = f"the worker {place.worker}" if place.worker else "the machine that runs the project now"
    why = "the remote does not have it" if remote_of(place) else "no remote shares it"
    return (
        f"Its last commit, {(lane.build.head or '')[:12]}, is not on {where}, and {why}. "
        f"Fetch the branch {lane.branch} from the machine that built it and retry, or cancel the lane."
    )


def withdraw(place: Workplace, lane: Lane) -> None:
    """Take an ended lane's refs off the remote, once its work is here."""
    if not (lane.build.head and (remote := remote_of(place))):
        return
    _fetch(place, lane.number)
    place.repo.remotes.delete_refs(remote, _refs(place, lane.number))


def insist(place: Workplace, job: Job, lane: int, attempt: Callable[[], T]) -> T:
    """Try until the remote answers or the job is stopped. Meanwhile the lane says what it waits for."""
    for tries in count():
        job.check_stop()
        try:
            result = attempt()
        except GitError as error:
            if not tries:
                log.warning("Waiting for the remote", lane=lane, cause=error.message)
                reason = f"The worker {place.worker} waits for the remote: {error.message}"
                place.record(workers.strand, lane, "remote", reason, job.run)
            job.stop.wait(min(2 ** min(tries, 10) / 2, LONGEST_WAIT))
        else:
            if tries:
                place.record(workers.resume, lane, job.run)
            return result
    raise AssertionError


def _fetch(place: Workplace, lane: int) -> None:
    if remote := remote_of(place):
        place.repo.remotes.fetch(remote, f"+{_refs(place, lane)}/*:{_refs(place, lane)}/*")


def _refs(place: Workplace, lane: int) -> str:
    return f"refs/relay/lanes/{place.app.journal.connection.address.project}/{lane}"
