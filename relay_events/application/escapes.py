"""Reporting a problem that landed."""

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.escape import Escape, EscapeReported
from relay_events.aggregates.lane import Lane
from relay_events.application import limits
from relay_events.application.lanes import dependents
from relay_events.application.unit_of_work import Unit
from relay_events.policy import permissions


def report(
    unit: Unit, path: str, line: int, text: str, *, commit: str | None, lane: int | None, irreversible: bool = False
) -> EscapeReported:
    """`commit` and `lane` are the line's origin. The same report again gives the first."""
    permissions.check_person(unit.actor)
    permissions.check_known(unit.actor, unit.settings)
    origin = unit.get(Lane, lane) if lane else None
    reported = EscapeReported(
        escape=f"E{unit.next_number(Escape)}",
        path=path,
        line=line,
        commit=commit,
        text=unit.mask(limits.checked(text, "problem")),
        lane=lane,
        irreversible=irreversible,
        asked=_put_to_people(unit, origin) if origin else (),
        confirmed=bool(origin and origin.proof.confirmed),
        tell=dependents.answerable_for(origin) if origin else (),
    )
    same = {"path", "line", "commit", "text", "irreversible"}
    for earlier in unit.snapshots.every(Escape):
        if earlier.reported.model_dump(include=same) == reported.model_dump(include=same):
            return earlier.reported
    unit.create(Escape, reported)
    if origin:
        note = f"{unit.actor.name} found a problem that landed, at {path}:{line}: {reported.text}"
        unit.emit(origin, origin.note(note, problem=True))
    return reported


def _put_to_people(unit: Unit, lane: Lane) -> tuple[str, ...]:
    """What a rule or a switch answered asked nobody."""
    decisions = (unit.get(Decision, answer.decision) for answer in lane.inputs.answers)
    answered = [each.key for each in decisions if each.answered_by and each.answered_by.kind == "person"]
    return tuple(dict.fromkeys((*answered, *(approval.review for approval in lane.proof.approvals))))
