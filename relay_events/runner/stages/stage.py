"""Runs the agent of a lane's phase in the lane's worktree."""

from contextlib import suppress
from dataclasses import replace
from typing import cast

from relay_events.agents.agent import Outcome
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import BranchUpdated
from relay_events.aggregates.records import Work
from relay_events.aggregates.run import RunFinished
from relay_events.aggregates.terms import AgentStage, Usage
from relay_events.application.lanes import results
from relay_events.application.lanes.results import AgentResult
from relay_events.policy import handoff
from relay_events.runner.changes import branches, commit_sync
from relay_events.runner.changes.conflicts import newer_base
from relay_events.runner.changes.losses import find_losses
from relay_events.runner.changes.steps import span
from relay_events.runner.job import Job, Stopped
from relay_events.runner.stages.agent_run import consult, option_pictures
from relay_events.runner.stages.build import Building
from relay_events.runner.stages.request import brief
from relay_events.runner.testing.benches import Benches
from relay_events.runner.testing.trial import unrunnable
from relay_events.runner.workplace import Workplace
from relay_events.runner.worktrees import pool
from relay_events.runner.worktrees.setup import SetupFailed
from relay_events.runner.worktrees.unfinished import Unfinished
from relay_events.runner.worktrees.workspace import Workspace
from relay_events.sandbox import scratch
from relay_events.settings import Role


def run_stage(place: Workplace, benches: Benches, job: Job) -> None:
    lane = place.snapshots.get(Lane, job.task.key)
    budget = handoff.budget(lane, place.settings.limits)
    if budget is None:
        place.record(results.record_agent, job.run_id, AgentResult(RunFinished(outcome="budget"), place.codeowners()))
        return
    with pool.held(place, f"lane-{lane.number}") as workspace:
        lane, anew = _open(place, job, lane, workspace)
        try:
            # A judge finds what the builder had installed, also when the folder has been another lane's since.
            if lane.phase == "build" or (anew and lane.phase not in ("plan", "vet")):
                workspace.set_up(job, span(lane)[1], lane.number)
        except SetupFailed as failure:
            # Once the lane has steps they may be what broke the set-up, and only the builder can mend that.
            if not lane.build.steps:
                place.record(results.record_check, job.run_id, unrunnable("build", failure), place.codeowners())
                return
        try:
            result = (_build if lane.phase == "build" else _read)(place, job, lane, workspace, budget)
            place.record(results.record_agent, job.run_id, result)
        finally:
            with suppress(OSError):  # With a full disk the files stay where they are, for the next run to secure.
                Unfinished(place, workspace).secure()


def _build(place: Workplace, job: Job, lane: Lane, workspace: Workspace, budget: Usage) -> AgentResult:
    lane, building = _resume(place, job, lane, workspace), Building(place, job, workspace)
    outcome, finished = building.run(lane, budget)
    if job.stop.is_set():
        return _void(place, finished)
    if branches.take_up(place, lane, during=job.run_id):
        # The builder's work goes on top of the person's, so that none of theirs is credited to it.
        Unfinished(place, workspace).shelve()
        lane = place.snapshots.get(Lane, lane.number)
        pool.open_at(place, workspace, span(lane)[1], lane.branch)
        lane = _resume(place, job, lane, workspace)
        outcome = replace(outcome, report=outcome.report and outcome.report.model_copy(update={"links": ()}))
    work, left = building.commit(lane, report := outcome.report)
    if work:
        if report and report.verdict == "pass" and not (left.strays or left.problems or left.taken.ignored):
            pool.mark_clean(place, workspace, work.commit)
        commit_sync.share_head(place, job, lane.number, work.commit)
    # A question comes before Relay's own check, and no rule may answer it on a lane that loses data.
    risky = report is not None and report.verdict == "ask" and _loses(place, lane, work)
    result = _result(place, workspace, outcome, finished)
    return replace(result, work=work, risky=risky, notes=left.notes, obstacle=left.obstacle)


def _read(place: Workplace, job: Job, lane: Lane, workspace: Workspace, budget: Usage) -> AgentResult:
    stage = cast(AgentStage, "review" if lane.phase == "second" else lane.phase)
    role, head = cast(Role, "review" if lane.phase == "vet" else lane.phase), span(lane)[1]
    with scratch.folder() as folder:
        outcome, finished = consult(place, job, role, brief(place, lane, stage, folder), workspace.path, budget)
    if branches.take_up(place, lane):
        return _void(place, finished)
    result = _result(place, workspace, outcome, finished)
    if workspace.tree.is_clean(head, workspace.installed):
        if outcome.report and outcome.report.verdict == "pass":
            pool.mark_clean(place, workspace, head)
        return result
    if wrote := workspace.tree.differs(head, workspace.installed):
        pool.open_at(place, workspace, head, lane.branch)
        # What differs even now is git's doing, as with two names that the disk takes for one.
        wrote = sorted(set(wrote) - set(workspace.tree.differs(head, workspace.installed)))
    # A confined reader cannot write, so a person did, and it has judged files that are not the lane's.
    return _void(place, finished) if wrote and place.sandbox.active else replace(result, wrote=wrote)


def _result(place: Workplace, workspace: Workspace, outcome: Outcome, finished: RunFinished) -> AgentResult:
    exhibits = option_pictures(place, outcome.report.question if outcome.report else None, workspace.path)
    return AgentResult(finished, place.codeowners(), outcome.report, exhibits=exhibits, retry_after=outcome.retry_after)


def _void(place: Workplace, finished: RunFinished) -> AgentResult:
    """The run does not count, through no fault of the agent's, and its task is due again."""
    return AgentResult(finished.model_copy(update={"outcome": "stopped"}), place.codeowners())


def _loses(place: Workplace, lane: Lane, work: Work | None) -> bool:
    base, head = span(lane)
    changes = place.repo.changes(base, work.commit if work else head)
    return bool(find_losses(place.repo, base, changes, place.settings.checks.irreversible).losses)


def _open(place: Workplace, job: Job, lane: Lane, workspace: Workspace) -> tuple[Lane, bool]:
    """Bring the worktree to the lane's head, and say whether it starts anew."""
    unfinished = Unfinished(place, workspace)
    unfinished.secure()
    pool.tell(place, workspace, unfinished.drop_if_overtaken(lane))
    if lane.build.head is None:
        branches.clear_for(place, lane)
    based = newer_base(place, lane) if lane.phase in ("plan", "build") else None
    if (
        based
        and lane.build.head
        and not lane.build.behind
        and (merged := unfinished.onto(based.head))
        and merged.conflicts
    ):
        based = None  # Half-written files are no place for a merge. The gate will see to it.
    head = based.head if based else span(lane)[1]
    anew = pool.open_at(place, workspace, head, lane.branch)
    if based and lane.build.steps:
        commit_sync.share_head(place, job, lane.number, head)
    return _rebased(place, job, lane, based), anew


def _resume(place: Workplace, job: Job, lane: Lane, workspace: Workspace) -> Lane:
    """Give the builder back what no step holds. Relay's check will look for the markers of any conflict."""
    base, head = span(lane)
    conflicts, whole = Unfinished(place, workspace).resume(job.run_id, head, lane.branch)
    paths = tuple(dict.fromkeys((*lane.build.conflicts, *conflicts)))
    based = BranchUpdated(base=base, head=head, conflicts=paths, unmergeable=(*lane.build.unmergeable, *whole))
    return _rebased(place, job, lane, based if conflicts else None)


def _rebased(place: Workplace, job: Job, lane: Lane, based: BranchUpdated | None) -> Lane:
    if based and not place.record(results.record_base, job.run_id, based):
        raise Stopped
    return place.snapshots.get(Lane, lane.number)
