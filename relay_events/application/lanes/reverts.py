"""Backing a landed lane out, by a lane that reverts it or by a person's own `git revert`."""

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.records import Work
from relay_events.aggregates.run import RunFinished
from relay_events.aggregates.terms import CommitMessage, Contract
from relay_events.application import limits, runs
from relay_events.application.lanes import commands as lanes
from relay_events.application.lanes import dependents
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy import handoff, permissions


def revert(unit: Unit, number: int, reason: str) -> int:
    """Add the lane that reverts this one, and return its number."""
    permissions.check_person(unit.actor)
    lane, reason = unit.get(Lane, number), limits.checked(reason, "reason")
    check_revertible(lane)
    if under_way := [other.number for other in unit.live(Lane) if other.reverts == number]:
        raise Refused("already_reverted", f"Lane {under_way[0]} is reverting lane {number} already.")
    task = f"Undo its change, and keep all others. It was for: {lane.prompt[:2000]}"
    prompt = f"Revert lane {number}: {reason.rstrip('.')}.\n\n{task}"
    added = lanes.add(unit, prompt, reverts=e.Revert(lane=number, reason=reason))
    unit.emit(unit.get(Lane, added), unit.get(Lane, added).start())
    return added


def check_revertible(lane: Lane) -> None:
    if lane.live:
        raise Refused("not_landed", f"Lane {lane.number} has not landed. `relay cancel {lane.number}` ends it.")
    if parts := ", ".join(map(str, lane.outcome.parts)):
        raise Refused("not_landed", f"Lane {lane.number} was split, so revert its parts: {parts}.")
    if lane.outcome.commit is None:
        raise Refused("not_landed", f"Lane {lane.number} landed no change, so there is nothing to revert.")
    if lane.outcome.is_gone:
        raise Refused("already_reverted", f"Lane {lane.number} needs no revert. {lane.outcome.reason}")


def record_made(unit: Unit, run: str, number: int, based: e.BranchUpdated, work: Work, message: CommitMessage) -> None:
    """Record the revert that git made. Only one that conflicts goes to a builder."""
    lane = unit.get(Lane, number)
    if not runs.finish(unit, run, RunFinished(outcome="done")):
        return
    contract = Contract(change="chore", requirements=(lane.prompt,), paths=work.paths, changes_tests=work.paths)
    lane = unit.emit(lane, [based, e.ContractWritten(contract=contract, default=True)])
    risky = lane.flag() if handoff.touches_risk(work.paths, unit.settings) else []
    clash = f"The revert conflicts with later changes to {', '.join(based.conflicts[:5])}, so a builder resolves it."
    lane = unit.emit(lane, lane.note(clash) if based.conflicts else [])
    onward = e.WorkHandedOff(to="build" if based.conflicts or lane.added_texts else "check")
    unit.emit(lane, [*lane.step(run, work), e.WorkReceived(message=message), *risky, onward])


def record_needless(unit: Unit, number: int) -> None:
    if (lane := unit.get(Lane, number)).live:
        dependents.cancel(unit, lane, f"The change of lane {lane.reverts} is no longer on the base.")


def record_found(unit: Unit, number: int, commit: str, by: str) -> None:
    """Record a revert that a person made with git."""
    dependents.mark_reverted(unit, unit.get(Lane, number), commit, by)


def record_undone(unit: Unit, number: int) -> None:
    lane = unit.get(Lane, number)
    if lane.outcome.reverted_at:
        dependents.free_those_behind(unit, unit.emit(lane, [e.RevertUndone()], by=RELAY))
