"""Runs the agent of a lane's phase in the lane's worktree."""

from typing import cast

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Work
from relay_events.aggregates.run import Finished
from relay_events.aggregates.terms import AgentStage
from relay_events.application import stages
from relay_events.application.stages import AgentResult
from relay_events.policy import handoff
from relay_events.process import scratch
from relay_events.runner import exchange
from relay_events.runner.benches import Benches
from relay_events.runner.briefing import brief
from relay_events.runner.conflicts import newer_base
from relay_events.runner.consulting import consult, option_pictures
from relay_events.runner.job import Job, Stopped
from relay_events.runner.losses import find_losses
from relay_events.runner.merging import save_work, span
from relay_events.runner.setup import SetupFailed
from relay_events.runner.trial import unrunnable
from relay_events.runner.workplace import Workplace
from relay_events.runner.workspace import Workspace
from relay_events.settings import Role


def run_stage(place: Workplace, benches: Benches, job: Job) -> None:
    lane = place.snapshots.get(Lane, job.task.key)
    budget = handoff.budget(lane, place.settings.limits)
    if budget is None:
        place.record(stages.record_agent, job.run_id, AgentResult(Finished(outcome="budget"), place.codeowners()))
        return
    building, workspace = lane.phase == "build", Workspace(place, f"lane-{lane.number}")
    lane = _open(place, job, lane, workspace)
    _, head = span(lane)
    try:
        if building:
            workspace.set_up(job, head, lane.number)
    except SetupFailed as failure:
        # Once the lane has steps they may be what broke the set-up, and only the builder can mend that.
        if not lane.steps:
            place.record(stages.record_check, job.run_id, unrunnable("build", failure), place.codeowners())
            return

    stage = cast(AgentStage, "review" if lane.phase == "second" else lane.phase)
    role = cast(Role, "review" if lane.phase == "vet" else lane.phase)
    with scratch.folder() as folder:
        outcome, finished = consult(place, job, role, brief(place, lane, stage, folder), workspace.path, budget)

    report, work, wrote = outcome.report, None, []
    if not building:
        if wrote := workspace.tree.differs(head, workspace.installed):
            workspace.open(head, lane.branch)
    elif not job.stop.is_set() and (work := save_work(place, workspace, lane, report)):
        exchange.share_head(place, job, lane.number, work.commit)
    exhibits = option_pictures(place, report.question if report else None, workspace.path)
    # A question comes before Relay's own check, and no rule may answer it on a lane that loses data.
    risky = building and report is not None and report.verdict == "ask" and _loses(place, lane, work)
    result = AgentResult(finished, place.codeowners(), report, work, wrote, exhibits, outcome.retry_after, risky)
    place.record(stages.record_agent, job.run_id, result)


def _loses(place: Workplace, lane: Lane, work: Work | None) -> bool:
    base, head = span(lane)
    changes = place.repo.changes(base, work.commit if work else head)
    return bool(find_losses(place.repo, base, changes, place.settings.checks.irreversible).losses)


def _open(place: Workplace, job: Job, lane: Lane, workspace: Workspace) -> Lane:
    """Bring the worktree to the lane's head. A builder also keeps what an interrupted run left there."""
    based = newer_base(place, lane) if lane.phase in ("plan", "build") else None
    head = based.head if based else span(lane)[1]
    left_at = workspace.tree.commit() if lane.phase == "build" and head == lane.head else None
    resuming = left_at is not None and (left_at == head or place.repo.is_ancestor(head, left_at))
    workspace.open(head, lane.branch, keep_files=resuming)
    if based and lane.steps:
        exchange.share_head(place, job, lane.number, head)
    if based and not place.record(stages.record_base, job.run_id, based):
        raise Stopped
    return place.snapshots.get(Lane, lane.number)
