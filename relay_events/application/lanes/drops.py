"""What it means that a landed lane's change has left the base, or is on it again."""

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.application.lanes import dependents
from relay_events.application.unit_of_work import Unit


def record_dropped(unit: Unit, number: int, branch: str, tip: str) -> None:
    lane = unit.get(Lane, number)
    if lane.outcome.dropped or lane.outcome.commit is None:
        return
    cause = f"Its change is no longer on {branch}, which was reset or force-pushed."
    reason = f"{cause} To bring it back, run `git cherry-pick {lane.outcome.commit[:12]}` there."
    unit.emit(lane, [e.ChangeDropped(base=tip, reason=reason), *lane.note(reason)])
    dependents.hold_those_that_need(unit, number)


def record_found(unit: Unit, number: int, commit: str) -> None:
    lane = unit.get(Lane, number)
    if lane.outcome.dropped or lane.outcome.found_at != commit:
        unit.emit(lane, [e.ChangeFound(commit=commit)])
        if not lane.outcome.reverted_at:
            dependents.free_those_behind(unit, lane)
