"""Gives an ended lane's worktree back and puts its refs away, here and on the remote, once its work is safe."""

import threading
from dataclasses import dataclass

from relay_events.aggregates.lane import Lane
from relay_events.application.lanes import landings, manual_edits
from relay_events.git.repo import Repo
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.branches import LaneBranches
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.job import Job
from relay_events.runner.services import ResultWriter
from relay_events.runner.worktrees.cleanup import CLASH_REFS
from relay_events.runner.worktrees.pool import WorktreePool


@dataclass
class LaneTidier:
    """Does the task `tidy`."""

    repo: Repo
    snapshots: Snapshots
    writer: ResultWriter
    commit_sync: CommitSync
    branches: LaneBranches
    pool: WorktreePool

    def __post_init__(self) -> None:
        self._ended: list[tuple[Lane, str | None]] = []
        self._finishing = threading.Lock()

    def tidy(self, job: Job) -> None:
        lane = self.snapshots.get(Lane, job.task.key)
        self.commit_sync.delete_refs(lane)
        if any(check.stage == "land" and check.result == "failed" for check in lane.proof.checks):
            self.repo.delete_ref(f"{CLASH_REFS}/{lane.number}")
        with self.pool.hold(f"lane-{lane.number}") as workspace:
            saved = self.pool.release(workspace)
        # Lanes that end meanwhile share the next call. If it fails, their tasks are simply still due.
        self._ended.append((lane, saved))
        with self._finishing:
            if ended := [self._ended.pop(0) for _ in range(len(self._ended))]:
                self._finish(ended)

    def _finish(self, ended: list[tuple[Lane, str | None]]) -> None:
        """Retire the lanes' branches. A train ends at once, so they share one change of refs and one commit."""
        lanes = [lane for lane, _ in ended]
        for lane in () if self.branches.retire_untouched(lanes) else lanes:
            if why_it_stays := self.branches.retire(lane):
                self.writer.record(manual_edits.record_note, lane.number, why_it_stays)
        self.writer.record(landings.record_tidied, [(lane.number, saved) for lane, saved in ended])
