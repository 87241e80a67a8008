"""Records what people did by hand on a lane's branch or in its folder."""

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.records import Step, Work
from relay_events.aggregates.run import Run
from relay_events.aggregates.terms import Finding
from relay_events.application.lanes import dependents
from relay_events.application.unit_of_work import Unit
from relay_events.policy import handoff


def record_commits(
    unit: Unit, seen: Lane, based: e.BranchUpdated, work: Work, by: tuple[str, ...], during: str | None
) -> bool:
    """They become a step, which goes through the checks like any other. False if the lane has moved on meanwhile."""
    lane = unit.get(Lane, seen.number)
    if (
        lane.build.head != seen.build.head
        or lane.landing
        or not lane.live
        or (during and not unit.get(Run, during).live)
    ):
        return False
    if not during:
        dependents.stop_runs(unit, lane, "A person committed on the lane's branch.")
    dependents.leave_reviews(unit, lane)
    behind, conflicts = lane.build.behind, [path for path in based.conflicts if path not in lane.build.conflicts]
    rebased = [based] if conflicts or based.base != lane.build.base else []
    step = Step(number=len(lane.build.steps) + 1, run="", work=work, by=by)
    branch = lane.waits.incoming.branch if lane.waits.incoming else lane.branch
    note = f"What {', '.join(by)} committed on {branch} is step {step.number}, and goes through the checks."
    risky = lane.flag() if handoff.touches_risk(work.paths, unit.settings) else []
    lane = unit.emit(lane, [*rebased, e.StepCommitted(step=step), *lane.note(note), *risky])
    clash = "A person's commit conflicts with the lane's work in {}. Resolve it, and keep what they meant."
    findings = tuple(Finding(code="CONFLICT", message=clash.format(path), path=path) for path in conflicts)
    if lane.phase in ("plan", "vet"):
        return True
    if findings or (behind and rebased and lane.phase == "build"):
        unit.emit(lane, [e.WorkSentBack(to="build", findings=(*lane.inputs.feedback, *findings), catch_up=behind)])
    elif lane.phase not in ("build", "check"):
        unit.emit(lane, [e.WorkHandedOff(to="check")])
    return True


def record_saved(unit: Unit, number: int, saved: str, worker: str | None = None) -> None:
    where = f", on the worker {worker}" if worker else ""
    record_note(unit, number, f"Work that was not committed is saved as {saved}{where}.")


def record_note(unit: Unit, number: int, *texts: str) -> None:
    lane = unit.get(Lane, number)
    unit.emit(lane, lane.note(*texts))
