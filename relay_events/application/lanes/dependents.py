"""What a change to one lane means for its runs, decisions and reviews, and for the lanes that wait on it."""

from collections.abc import Sequence

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.review import Review
from relay_events.aggregates.review import events as review_events
from relay_events.aggregates.run import Run
from relay_events.aggregates.terms import Finding
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused


def queue(unit: Unit, lane: Lane, after: Sequence[int]) -> None:
    """Make the lane wait for those of these lanes that have not ended, or that were dropped from the base."""
    for other in after:
        if would_cycle(unit, lane.number, other):
            raise Refused("cycle", f"Lane {lane.number} cannot wait for lane {other}: they would wait for each other.")
    others = [unit.get(Lane, other) for other in dict.fromkeys(after)]
    if unfinished := tuple(other.number for other in others if other.live or other.outcome.dropped):
        choice = f"It waits until that change is back, and `relay retry {lane.number}` goes on without it."
        gone = (other.number for other in others if other.outcome.dropped)
        notes = (f"It needs lane {number}, which is no longer on the base. {choice}" for number in gone)
        unit.emit(lane, [e.DependenciesAdded(after=unfinished), *lane.note(*notes)])


def would_cycle(unit: Unit, lane: int, after: int) -> bool:
    seen, ahead = set(), [after]
    while ahead and lane not in seen:
        if (number := ahead.pop()) not in seen:
            seen.add(number)
            ahead += unit.get(Lane, number).waits.after
    return lane in seen


def rework(
    unit: Unit, lane: Lane, finding: Finding, *, catch_up: bool = False, in_place_of: Finding | None = None
) -> None:
    """A person wants more from the lane. That costs it no round."""
    lane = unit.fresh(lane)
    stop_runs(unit, lane, "The lane was given something new to do.", forks=False)
    leave_reviews(unit, lane)
    if lane.waits.question and unit.get(Decision, lane.waits.question).raised.cause != "agent":
        withdraw(unit, lane.waits.question, f"Lane {lane.number} went back to Build.")
    standing = (each for each in lane.inputs.feedback if each != in_place_of)
    findings = (*standing, finding) if lane.phase in ("plan", "build") else (finding,)
    planning = lane.phase in ("plan", "vet")
    if not planning or lane.phase == "vet":
        unit.emit(lane, [e.WorkSentBack(to="plan" if planning else "build", findings=findings, catch_up=catch_up)])


def cancel(unit: Unit, lane: Lane, reason: str) -> None:
    lane = unit.emit(lane, unit.fresh(lane).cancel(reason))
    _end(unit, lane)
    for waiting in _waiting_on(unit, lane):
        block_behind(unit, waiting, lane.number)


def block_behind(unit: Unit, lane: Lane, cancelled: int) -> None:
    cause = f"It waits for lane {cancelled}, which was cancelled."
    choice = f"`relay retry {lane.number}` goes on without that, and `relay cancel {lane.number}` ends this one too."
    unit.emit(lane, [e.LaneBlocked(code="after_cancelled", reason=f"{cause} {choice}")], by=RELAY)


def landed(unit: Unit, lane: Lane, commit: str | None, footprint: str | None, *, outside_gate: bool = False) -> None:
    paths = lane.proof.assessment.paths if lane.proof.assessment else lane.paths
    watchers = unit.settings.directory.watchers(paths) if commit else {}
    event = e.LaneLanded(commit=commit, footprint=footprint, watchers=watchers, outside_gate=outside_gate)
    _end(unit, unit.emit(lane, [event]))
    free_those_behind(unit, lane)


def free_those_behind(unit: Unit, lane: Lane) -> None:
    for waiting in _waiting_on(unit, lane):
        unit.emit(waiting, [e.DependencyRemoved(lane=lane.number)], by=RELAY)


def withdraw(unit: Unit, key: str, reason: str) -> None:
    decision = unit.get(Decision, key)
    unit.emit(decision, decision.withdraw(reason), by=RELAY)
    for lane in (unit.get(Lane, number) for number in decision.raised.lanes):
        if lane.waits.question == key:
            unit.emit(lane, [e.QuestionWithdrawn(decision=key)], by=RELAY)


def stop_runs(unit: Unit, lane: Lane, reason: str, *, forks: bool = False) -> None:
    """Abandon the lane's own run and, with `forks`, those for its decisions too."""
    for run in unit.live(Run):
        if run.started.subject == lane.stream or (forks and run.started.lane == lane.number):
            unit.emit(run, run.abandon(reason), by=RELAY)


def leave_reviews(unit: Unit, lane: Lane, staying: Sequence[str] = ()) -> None:
    for review in unit.live(Review):
        if lane.number in review.waiting and review.key not in staying:
            close_if_done(
                unit, unit.emit(review, [review_events.LaneLeft(lane=lane.number)], by=RELAY, lanes=lane.concerns)
            )


def close_if_done(unit: Unit, review: Review) -> None:
    review = unit.fresh(review)
    if review.live and not (review.waiting or review.pending):
        unit.emit(review, [review_events.ReviewClosed()], by=RELAY, lanes=())


def _end(unit: Unit, lane: Lane) -> None:
    reason = f"Lane {lane.number} {'has landed' if lane.ending == 'landed' else 'was cancelled'}."
    stop_runs(unit, lane, reason, forks=True)
    leave_reviews(unit, lane)
    if lane.waits.question:
        withdraw(unit, lane.waits.question, reason)


def _waiting_on(unit: Unit, lane: Lane) -> list[Lane]:
    waiting = [unit.get(Lane, number) for number in unit.views.waiting_on().get(lane.number, ())]
    return [other for other in waiting if other.live]
