"""What a change to one lane means for its runs, decisions and reviews, and for the lanes that wait on it."""

from collections.abc import Sequence
from functools import partial

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.lane.lane import ENDED
from relay_events.aggregates.review import Review
from relay_events.aggregates.review import events as review_events
from relay_events.aggregates.run import Run
from relay_events.aggregates.terms import Delivered, Finding
from relay_events.application.lanes import elsewhere
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused


def queue(unit: Unit, lane: Lane, after: Sequence[int]) -> None:
    """Make the lane wait for those of these lanes that have not ended, or whose change has left the base."""
    for other in after:
        if would_cycle(unit, lane.number, other):
            raise Refused("cycle", f"Lane {lane.number} cannot wait for lane {other}: they would wait for each other.")
    others = [unit.get(Lane, other) for other in dict.fromkeys(after)]
    if unfinished := tuple(other.number for other in others if other.live or other.outcome.is_gone):
        choice = f"It waits until that change is back, and `relay retry {lane.number}` goes on without it."
        gone = (other.number for other in others if other.outcome.is_gone)
        notes = (f"It needs lane {number}, which is no longer on the base. {choice}" for number in gone)
        unit.emit(lane, [e.DependenciesAdded(after=unfinished), *lane.note(*notes)])


def doing(unit: Unit, numbers: Sequence[int]) -> list[int]:
    """The lanes that do the work of these: each one itself or, if it was split, its parts."""
    lanes = [unit.get(Lane, number) for number in numbers]
    return [n for lane in lanes for n in (doing(unit, lane.outcome.parts) if lane.outcome.parts else [lane.number])]


def would_cycle(unit: Unit, lane: int, after: int) -> bool:
    project = unit.others.own.project
    return elsewhere.leads_to(unit.others, (project, after), (project, lane), partial(unit.get, Lane))


def rework(
    unit: Unit,
    lane: Lane,
    finding: Finding,
    *,
    catch_up: bool = False,
    in_place_of: Finding | None = None,
    passed_on: bool = False,
) -> None:
    """A person wants more from the lane. That costs it no round. Its run ends, unless the news is `passed_on` to it."""
    lane = unit.fresh(lane)
    if not passed_on:
        stop_runs(unit, lane, "The lane was given something new to do.")
    planning = lane.phase in ("plan", "vet")
    _recall(unit, lane, f"Lane {lane.number} went back to {'Plan' if planning else 'Build'}.")
    standing = (each for each in lane.inputs.feedback if each != in_place_of)
    findings = (*standing, finding) if lane.phase in ("plan", "build") else (finding,)
    if not planning or lane.phase == "vet":
        unit.emit(lane, [e.WorkSentBack(to="plan" if planning else "build", findings=findings, catch_up=catch_up)])


def stand_down(unit: Unit, lane: Lane, reason: str) -> None:
    """A person takes the lane over. What its agents asked stays open, since that is still a person's to say."""
    stop_runs(unit, lane, reason)
    _recall(unit, lane, reason)


def _recall(unit: Unit, lane: Lane, reason: str) -> None:
    """Withdraw what Relay itself has asked about work that is about to change."""
    leave_reviews(unit, lane)
    for key in lane.waits.questions:
        if unit.get(Decision, key).raised.cause != "agent":
            withdraw(unit, key, reason)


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
    watchers = unit.settings.directory.watchers(lane.landed_paths) if commit else {}
    event = e.LaneLanded(commit=commit, footprint=footprint, watchers=watchers, outside_gate=outside_gate)
    _end(unit, unit.emit(lane, [event]))
    free_those_behind(unit, lane)
    if lane.revert and commit:
        mark_reverted(unit, unit.get(Lane, lane.revert.lane), commit, lane.author, lane)


def mark_reverted(unit: Unit, lane: Lane, commit: str, by: str, by_lane: Lane | None = None) -> None:
    """Record that the lane's change has left the base. If it was itself a revert, that lane's change is back."""
    if lane.outcome.reverted_at:
        return
    how = f"in lane {by_lane.number}: {by_lane.revert.reason}" if by_lane and by_lane.revert else f"in {commit[:10]}."
    tell, reason = tuple(dict.fromkeys((*answerable_for(lane), *lane.outcome.watchers))), f"{by} reverted it, {how}"
    reverted = e.LaneReverted(
        commit=commit, by=by, reason=reason, by_lane=by_lane.number if by_lane else None, tell=tell
    )
    unit.emit(lane, [reverted, *lane.note(reason, problem=True)], by=RELAY)
    hold_those_that_need(unit, lane.number)
    if lane.reverts and (restored := unit.get(Lane, lane.reverts)).outcome.reverted_at:
        free_those_behind(unit, unit.emit(restored, [e.RevertUndone()], by=RELAY))


def hold_those_that_need(unit: Unit, gone: int) -> None:
    for other in unit.live(Lane):
        if other.depends_on(gone):
            queue(unit, other, [gone])


def answerable_for(lane: Lane) -> tuple[str, ...]:
    """Those who approved, confirmed or wrote it."""
    confirmers = (answer.by for answer in lane.inputs.answers if answer.decision in lane.proof.confirmed)
    return tuple(dict.fromkeys((*(approval.by for approval in lane.proof.approvals), *confirmers, *lane.authors)))


def end_unbuilt(unit: Unit, lane: Lane) -> None:
    """The lane was answered or split. Those that waited for it wait for its parts, if it has any."""
    _end(unit, lane)
    for waiting in _waiting_on(unit, lane):
        queue(unit, waiting, lane.outcome.parts)
    free_those_behind(unit, lane)


def free_those_behind(unit: Unit, lane: Lane) -> None:
    for waiting in _waiting_on(unit, lane):
        unit.emit(waiting, [e.DependencyRemoved(lane=lane.number)], by=RELAY)


def pass_on_answers(unit: Unit, answers: Sequence[Delivered], lane: Lane) -> None:
    """Give a new lane what people told the agents of the lane that it comes from, so that it does not ask again."""
    for answer in answers:
        decision = unit.get(Decision, answer.decision)
        if decision.raised.cause == "agent" or (decision.raised.cause == "split" and (answer.note or answer.comments)):
            unit.emit(lane, [e.AnswerDelivered(answer=answer)], by=decision.answered_by)


def withdraw(unit: Unit, key: str, reason: str, *, moot: bool = False) -> None:
    decision = unit.get(Decision, key)
    unit.emit(decision, decision.withdraw(reason, moot=moot), by=RELAY)
    for lane in (unit.get(Lane, number) for number in decision.raised.lanes):
        if key in lane.waits.questions:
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
    assert lane.ending is not None
    reason = f"Lane {lane.number} {ENDED[lane.ending]}."
    stop_runs(unit, lane, reason, forks=True)
    leave_reviews(unit, lane)
    for key in lane.waits.questions:
        withdraw(unit, key, reason)


def _waiting_on(unit: Unit, lane: Lane) -> list[Lane]:
    waiting = [unit.get(Lane, number) for number in unit.views.waiting_on().get(lane.number, ())]
    return [other for other in waiting if other.live]
