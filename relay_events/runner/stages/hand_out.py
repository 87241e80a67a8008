"""Readies a taken lane's branch for the person: all of the agent's work is on it, and no folder of Relay's holds it."""

from collections.abc import Callable
from dataclasses import dataclass

from relay_events.aggregates.lane import Lane
from relay_events.application.lanes import by_hand
from relay_events.errors import RelayError
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.branches import LaneBranches
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.changes.steps import span
from relay_events.runner.changes.taken_branch import TakenBranch
from relay_events.runner.job import Job
from relay_events.runner.services import Bases, ResultWriter
from relay_events.runner.stages.build import BuildRun
from relay_events.runner.worktrees.pool import WorktreePool
from relay_events.runner.worktrees.workspace import Workspace


@dataclass
class HandOut:
    """Does the task `hand_out`. It needs no runner: a terminal calls it where none is running."""

    snapshots: Snapshots
    writer: ResultWriter
    bases: Bases
    commit_sync: CommitSync
    branches: LaneBranches
    taken_branch: TakenBranch
    pool: WorktreePool
    new_build: Callable[[Job, Workspace], BuildRun]

    def hand_out(self, job: Job) -> None:
        number = int(job.task.key)
        with self.pool.hold(f"lane-{number}") as workspace:
            lane = self.snapshots.get(Lane, number)
            if not (taken := lane.waits.taken) or taken.head:
                return
            if missing := self.commit_sync.why_missing(lane):
                raise RelayError("commits_missing", missing)
            self.pool.unfinished_in(workspace).secure()
            if lane.build.head is None or not self.commit_sync.fetch_missing(number, lane.build.head):
                self.branches.clear_for(lane)
                self.writer.record(by_hand.record_start, number, self.bases.newest_tip())
            self.branches.take_up(self.snapshots.get(Lane, number))
            self._keep_unfinished(job, self.snapshots.get(Lane, number), workspace)
            self.pool.record_saved(workspace, self.pool.release(workspace))
            lane = self.snapshots.get(Lane, number)
            remote = self.taken_branch.publish(lane, taken.branch)
            self.writer.record(by_hand.record_handed_out, number, span(lane)[1], remote)

    def _keep_unfinished(self, job: Job, lane: Lane, workspace: Workspace) -> None:
        """Commit what an interrupted builder wrote, as its own step. Work that would conflict is only saved."""
        unfinished, head = self.pool.unfinished_in(workspace), span(lane)[1]
        if not (run := unfinished.interrupted_run) or ((merged := unfinished.onto(head)) and merged.conflicts):
            return
        self.pool.open_at(workspace, head, lane.branch)
        unfinished.resume(run, head, lane.branch)
        if work := self.new_build(job, workspace).commit(lane, None)[0]:
            self.commit_sync.share(job, lane.number, work.commit)
            self.writer.record(by_hand.record_kept, lane.number, run, work)
        unfinished.secure()
