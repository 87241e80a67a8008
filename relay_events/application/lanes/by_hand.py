"""A person takes a lane over and gives it back, or brings a branch of their own."""

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.records import Work
from relay_events.aggregates.run import RunFinished
from relay_events.aggregates.terms import CommitMessage, Finding
from relay_events.application import runs
from relay_events.application.decisions.asking import reminder_time
from relay_events.application.lanes import dependents
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy import permissions
from relay_events.policy.viewers import able


def take(unit: Unit, number: int) -> None:
    """Stop the lane's agents. The runner then hands out its branch. Taking one's own again changes nothing."""
    permissions.check_person(unit.actor)
    permissions.check_known(unit.actor, unit.settings)
    lane = unit.get(Lane, number)
    lane.check_steerable()
    if taken := lane.waits.taken:
        if taken.by != unit.actor.name:
            raise Refused("taken", f"{taken.by} has lane {number}. Ask them to give it back.")
        unit.emit(lane, lane.retry() if lane.waits.blocked else [])
        return
    if lane.waits.incoming:
        raise Refused("not_ready", f"Lane {number} has commits that Relay has yet to take up. Take it after that.")
    dependents.stand_down(unit, lane, f"{unit.actor.name} took lane {number}.")
    # A pull request's branch holds the gated commit, and nobody's own work.
    branch = lane.side_branch if lane.pull_request else lane.branch
    unit.emit(lane, [e.LaneTaken(branch=branch, remind_at=reminder_time(unit))])


def give(unit: Unit, number: int, commit: str | None = None) -> None:
    """Give the lane back. `commit` is where the giver has its branch, which may be ahead of the remote's."""
    lane = unit.get(Lane, number)
    lane.check_steerable()
    if lane.waits.taken is None:
        raise Refused("not_taken", f"Nobody has taken lane {number}. `relay take {number}` does.")
    permissions.check_may_give(unit.actor, lane, lane.waits.taken.by, unit.settings)
    unit.emit(lane, [e.LaneGiven(commit=commit)])


def record_kept(unit: Unit, number: int, run: str, work: Work) -> None:
    """Make a step of what the builder had written when its lane was taken."""
    lane = unit.get(Lane, number)
    unit.emit(lane, lane.step(run, work) if lane.build.head == work.parent else [])


def record_start(unit: Unit, number: int, base: str) -> None:
    lane = unit.get(Lane, number)
    unit.emit(lane, [] if lane.build.steps else [e.BranchUpdated(base=base, head=base)])


def record_handed_out(unit: Unit, number: int, head: str, remote: str | None) -> None:
    lane = unit.get(Lane, number)
    if lane.waits.taken and lane.live:
        unit.emit(lane, [e.BranchHandedOut(head=head, remote=remote)])


def record_received(unit: Unit, run: str, number: int, message: CommitMessage | None) -> None:
    """Send people's commits to Test. A lane that has no contract yet is planned first, and one with none goes on.

    An answer that came after the lane was taken goes to a builder first.
    """
    lane = unit.get(Lane, number)
    if not (runs.finish(unit, run, RunFinished(outcome="done")) and (incoming := lane.waits.incoming)):
        return
    by_hand = any(step.by for step in lane.build.steps[incoming.after_step :])
    lane = unit.emit(lane, [e.WorkReceived(by=incoming.by if by_hand else None, message=message)])
    in_conflict = lane.phase == "build" and len(lane.build.conflicts) > incoming.conflicts
    if not by_hand or lane.phase in ("plan", "vet"):
        return
    if lane.inputs.answered_late:
        late = f"{incoming.by} committed by hand, perhaps without the answer to {', '.join(lane.inputs.unseen)}."
        finding = Finding(message=f"{late} Keep their work, and change only what the answer asks for.")
        dependents.rework(unit, lane, finding, passed_on=True)
    elif not in_conflict:
        unit.emit(lane, [e.WorkHandedOff(to="check")])


def remind(unit: Unit, number: str) -> None:
    """The first reminder goes to whoever has the lane, and the second to its author too."""
    lane = unit.get(Lane, number)
    if lane.live and (taken := lane.waits.taken) and taken.remind_at and taken.remind_at <= unit.now:
        tell = able([*dict.fromkeys((taken.by, lane.author))][: 1 + taken.reminded], unit.settings.directory)
        reminded = e.TakerReminded(tell=tell, next_at=None if taken.reminded else reminder_time(unit))
        note = f"{taken.by} still has lane {number}, and no agent works on it. `relay give {number}` gives it back."
        unit.emit(lane, [reminded, *lane.note(note)], by=RELAY)
