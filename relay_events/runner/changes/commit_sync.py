"""Carries lanes' commits between machines through the git remote, when the log is on NATS.

Each commit gets a ref that is named after it, so a late push adds a ref and can overwrite none.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import TypeVar

import structlog

from relay_events.aggregates.lane import Lane
from relay_events.application import workers
from relay_events.git.program import GitError
from relay_events.git.refs import loose_target
from relay_events.git.repo import Repo
from relay_events.log.journal import Journal
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.leaks import LeakGuard
from relay_events.runner.job import Job
from relay_events.runner.services import Bases, CurrentSettings, Machine, ResultWriter

T = TypeVar("T")

LONGEST_WAIT = 30
log = structlog.get_logger()


@dataclass
class CommitSync:
    """Pushes and fetches lanes' commits for other machines."""

    repo: Repo
    snapshots: Snapshots
    journal: Journal
    settings: CurrentSettings
    machine: Machine
    writer: ResultWriter
    bases: Bases
    leaks: LeakGuard

    def remote_of(self) -> str | None:
        return self.settings().land.remote if self.journal.remote else None

    def push(self, lane: int, commit: str) -> None:
        if remote := self.remote_of():
            state = self.snapshots.get(Lane, lane)
            self.leaks.check_push(state, commit, state.build.pushed)
            self.repo.remotes.push(remote, f"{commit}:{self._refs(lane)}/{commit}")

    def share(self, job: Job, lane: int, commit: str) -> bool:
        """Push a commit before the log names it. A worker waits for the remote; the runner can go on without."""
        if self.machine.worker:
            self.retry(job, lane, partial(self.push, lane, commit))
            return True
        try:
            self.push(lane, commit)
        except GitError as error:
            log.warning("A standby on another machine would lack this commit", lane=lane, cause=error.message)
            return False
        return self.remote_of() is not None

    def share_head(self, job: Job, lane: int, head: str) -> None:
        if self.share(job, lane, head):
            self.writer.record(workers.record_pushed, lane, head, job.run)

    def fetch_missing(self, lane: int, commit: str | None) -> bool:
        """Fetch the lane's commits if this one is missing, and say whether it is here now."""
        if commit is None or self.repo.resolve(commit):
            return True
        if self.settings().land.remote:
            self.bases.current.tip(fetch=True)
        self._fetch(lane)
        return self.repo.resolve(commit) is not None

    def why_missing(self, lane: Lane) -> str | None:
        """Fetch the lane's head. If work cannot go on without it, return a sentence for the lane's author."""
        starts_afresh = not lane.build.steps and lane.phase in ("plan", "build")
        on_its_branch = lane.build.head and loose_target(self.repo.common_dir, f"refs/heads/{lane.branch}")
        if on_its_branch == lane.build.head or self.fetch_missing(lane.number, lane.build.head) or starts_afresh:
            return None
        where = f"the worker {self.machine.worker}" if self.machine.worker else "the machine that runs the project now"
        why = "the remote does not have it" if self.remote_of() else "no remote shares it"
        return (
            f"Its last commit, {(lane.build.head or '')[:12]}, is not on {where}, and {why}. "
            f"Fetch the branch {lane.branch} from the machine that built it and retry, or cancel the lane."
        )

    def delete_refs(self, lane: Lane) -> None:
        """Take an ended lane's refs off the remote, once its work is here."""
        if lane.build.head and (remote := self.remote_of()):
            self._fetch(lane.number)
            self.repo.remotes.delete_refs(remote, self._refs(lane.number))

    def retry(self, job: Job, lane: int, attempt: Callable[[], T]) -> T:
        """Try until the remote answers or the job is stopped. Meanwhile the lane says what it waits for."""
        for tries in count():
            job.check_stop()
            try:
                result = attempt()
            except GitError as error:
                if not tries:
                    log.warning("Waiting for the remote", lane=lane, cause=error.message)
                    reason = f"The worker {self.machine.worker} waits for the remote: {error.message}"
                    self.writer.record(workers.strand, lane, "remote", reason, job.run)
                job.stop.wait(min(2 ** min(tries, 10) / 2, LONGEST_WAIT))
            else:
                if tries:
                    self.writer.record(workers.resume, lane, job.run)
                return result
        raise AssertionError

    def _fetch(self, lane: int) -> None:
        if remote := self.remote_of():
            self.repo.remotes.fetch(remote, f"+{self._refs(lane)}/*:{self._refs(lane)}/*")

    def _refs(self, lane: int) -> str:
        return f"refs/relay/lanes/{self.journal.connection.address.project}/{lane}"
