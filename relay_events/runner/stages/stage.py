"""Runs the agent of a lane's phase in the lane's worktree."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

from relay_events.agents.agent import AgentOutcome
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import BranchUpdated
from relay_events.aggregates.records import Work
from relay_events.aggregates.run import RunFinished
from relay_events.aggregates.terms import AgentStage, Usage
from relay_events.application.lanes import results
from relay_events.application.lanes.results import AgentResult
from relay_events.git.repo import Repo
from relay_events.policy import handoff
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.branches import LaneBranches
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.changes.conflicts import newer_base
from relay_events.runner.changes.losses import find_losses
from relay_events.runner.changes.steps import span
from relay_events.runner.job import Job
from relay_events.runner.services import Bases, CurrentSettings, EvidenceKeeper, Machine, ResultWriter
from relay_events.runner.stages.agent_run import AgentRunner
from relay_events.runner.stages.build import BuildRun
from relay_events.runner.stages.request import RequestBuilder
from relay_events.runner.stages.walkthrough import walkthrough
from relay_events.runner.testing.app import AppFailed, AppRunner
from relay_events.runner.testing.trial import unrunnable
from relay_events.runner.worktrees.pool import WorktreePool
from relay_events.runner.worktrees.shell import SetupFailed
from relay_events.runner.worktrees.unfinished import UnfinishedWork
from relay_events.runner.worktrees.workspace import Workspace
from relay_events.sandbox import scratch
from relay_events.settings import Role
from relay_events.stopping import Stopped


@dataclass
class StageRunner:
    """Does the tasks from `plan` to `second`."""

    repo: Repo
    snapshots: Snapshots
    settings: CurrentSettings
    machine: Machine
    writer: ResultWriter
    bases: Bases
    unfinished_in: Callable[[Workspace], UnfinishedWork]
    new_build: Callable[[Job, Workspace], BuildRun]
    commit_sync: CommitSync
    branches: LaneBranches
    pool: WorktreePool
    requests: RequestBuilder
    agents: AgentRunner
    apps: AppRunner
    evidence: EvidenceKeeper

    def run_stage(self, job: Job) -> None:
        lane = self.snapshots.get(Lane, job.task.key)
        budget = handoff.budget(lane, self.settings().limits)
        if budget is None:
            self.writer.record(
                results.record_agent, job.run_id, AgentResult(RunFinished(outcome="budget"), self.bases.codeowners())
            )
            return
        with self.pool.hold(f"lane-{lane.number}") as workspace:
            lane, anew = self._open(job, lane, workspace)
            try:
                # A judge finds what the builder had installed, also when the folder has been another lane's since.
                if lane.phase == "build" or (anew and lane.phase not in ("plan", "vet")):
                    workspace.set_up(job, span(lane)[1], lane.number)
            except SetupFailed as failure:
                # Once the lane has steps they may be what broke the set-up, and only the builder can mend that.
                if not lane.build.steps:
                    self.writer.record(
                        results.record_check, job.run_id, unrunnable("build", failure), self.bases.codeowners()
                    )
                    return
            try:
                result = (self._build if lane.phase == "build" else self._read)(job, lane, workspace, budget)
                self.writer.record(results.record_agent, job.run_id, result)
            except AppFailed as failure:
                check = self.apps.judge(job, lane, failure)
                self.writer.record(results.record_check, job.run_id, check, self.bases.codeowners())
            finally:
                with suppress(OSError):  # With a full disk the files stay where they are, for the next run to secure.
                    self.unfinished_in(workspace).secure()

    def _build(self, job: Job, lane: Lane, workspace: Workspace, budget: Usage) -> AgentResult:
        lane, building = self._resume(job, lane, workspace), self.new_build(job, workspace)
        outcome, finished = building.run(lane, budget)
        if job.stop.is_set():
            return self._void(finished)
        if self.branches.take_up(lane, during=job.run_id):
            # The builder's work goes on top of the person's, so that none of theirs is credited to it.
            self.unfinished_in(workspace).shelve()
            lane = self.snapshots.get(Lane, lane.number)
            self.pool.open_at(workspace, span(lane)[1], lane.branch)
            lane = self._resume(job, lane, workspace)
            outcome = replace(outcome, report=outcome.report and outcome.report.model_copy(update={"links": ()}))
        work, left = building.commit(lane, report := outcome.report)
        if work:
            if report and report.verdict == "pass" and not (left.strays or left.problems or left.taken.ignored):
                self.pool.mark_clean(workspace, work.commit)
            self.commit_sync.share_head(job, lane.number, work.commit)
        # A question comes before Relay's own check, and no rule may answer it on a lane that loses data.
        risky = report is not None and report.verdict == "ask" and self._loses(lane, work)
        result = self._result(outcome, finished)
        return replace(result, work=work, risky=risky, notes=left.notes, obstacle=left.obstacle)

    def _read(self, job: Job, lane: Lane, workspace: Workspace, budget: Usage) -> AgentResult:
        stage = cast(AgentStage, "review" if lane.phase == "second" else lane.phase)
        role, head = cast(Role, "review" if lane.phase == "vet" else lane.phase), span(lane)[1]
        with scratch.folder() as folder, walkthrough(self.apps, job, lane) as walk:
            request = self.requests.for_lane(lane, stage, folder, app=walk.app)
            outcome, finished = self.agents.run(job, role, request, workspace.path, budget, walk.check)
            outcome = replace(outcome, report=outcome.report and walk.with_pictures(outcome.report, self.evidence))
        if self.branches.take_up(lane):
            return self._void(finished)
        result = self._result(outcome, finished)
        if workspace.tree.is_clean(head, workspace.installed):
            if outcome.report and outcome.report.verdict == "pass":
                self.pool.mark_clean(workspace, head)
            return result
        if wrote := workspace.tree.differs(head, workspace.installed):
            self.pool.open_at(workspace, head, lane.branch)
            # What differs even now is git's doing, as with two names that the disk takes for one.
            wrote = sorted(set(wrote) - set(workspace.tree.differs(head, workspace.installed)))
        # A confined reader cannot write, so a person did, and it has judged files that are not the lane's.
        return self._void(finished) if wrote and self.machine.sandbox.active else replace(result, wrote=wrote)

    def _result(self, outcome: AgentOutcome, finished: RunFinished) -> AgentResult:
        owners, report = self.bases.codeowners(), outcome.report
        return AgentResult(finished, owners, report, exhibits=outcome.exhibits, retry_after=outcome.retry_after)

    def _void(self, finished: RunFinished) -> AgentResult:
        """Return a result that does not count, through no fault of the agent's, so that its task is due again."""
        return AgentResult(finished.model_copy(update={"outcome": "stopped"}), self.bases.codeowners())

    def _loses(self, lane: Lane, work: Work | None) -> bool:
        base, head = span(lane)
        changes = self.repo.changes(base, work.commit if work else head)
        return bool(find_losses(self.repo, base, changes, self.settings().checks.irreversible).losses)

    def _open(self, job: Job, lane: Lane, workspace: Workspace) -> tuple[Lane, bool]:
        """Bring the worktree to the lane's head, and say whether it starts anew."""
        unfinished = self.unfinished_in(workspace)
        unfinished.secure()
        self.pool.record_saved(workspace, unfinished.drop_if_overtaken(lane))
        if lane.build.head is None:
            self.branches.clear_for(lane)
        based = newer_base(self.repo, self.bases, lane) if lane.phase in ("plan", "build") else None
        if (
            based
            and lane.build.head
            and not lane.build.behind
            and (merged := unfinished.onto(based.head))
            and merged.conflicts
        ):
            based = None  # Half-written files are no place for a merge. The gate will see to it.
        head = based.head if based else span(lane)[1]
        anew = self.pool.open_at(workspace, head, lane.branch)
        if based and lane.build.steps:
            self.commit_sync.share_head(job, lane.number, head)
        return self._rebased(job, lane, based), anew

    def _resume(self, job: Job, lane: Lane, workspace: Workspace) -> Lane:
        """Give the builder back what no step holds. Relay's check will look for the markers of any conflict."""
        base, head = span(lane)
        conflicts, whole = self.unfinished_in(workspace).resume(job.run_id, head, lane.branch)
        paths = tuple(dict.fromkeys((*lane.build.conflicts, *conflicts)))
        based = BranchUpdated(base=base, head=head, conflicts=paths, unmergeable=(*lane.build.unmergeable, *whole))
        return self._rebased(job, lane, based if conflicts else None)

    def _rebased(self, job: Job, lane: Lane, based: BranchUpdated | None) -> Lane:
        if based and not self.writer.record(results.record_base, job.run_id, based):
            raise Stopped
        return self.snapshots.get(Lane, lane.number)
