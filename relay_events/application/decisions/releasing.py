"""What an answer does to its lanes, when it is released and when it is overturned."""

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.decision import CANCEL_LANE, GO_AHEAD, Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.terms import Delivered, Finding
from relay_events.application.lanes import commands as lanes
from relay_events.application.lanes import dependents
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy import handoff, questions


def deliver(unit: Unit, decision: Decision) -> None:
    """The stage that asked runs again with the answer, unless the answer itself moves the lane."""
    answer = delivered(decision)
    waiting = [unit.emit(unit.get(Lane, n), [_answered(decision)], by=decision.answered_by) for n in decision.waiting]
    match decision.raised.cause:
        case "agent":
            _adopt_fork(unit, decision, waiting[0], answer)
            _withdraw_moot(unit, decision, answer)
        case "split" if answer.option == questions.SPLIT:
            _split(unit, decision, waiting[0])
        case "dispute":
            _settle_dispute(unit, decision, waiting[0], answer)
        case "gate":
            _settle_confirm(unit, waiting[0], answer)
        case "clash":
            _settle_clash(unit, decision, waiting, answer)


def redeliver(unit: Unit, decision: Decision) -> list[int]:
    """An unlanded lane goes back to Build and a landed one gets a follow-up. Returns the new lanes."""
    answer, concerned = delivered(decision), [unit.get(Lane, n) for n in dependents.doing(unit, decision.waiting)]
    concerned = [lane for lane in concerned if lane.number in decision.waiting or lane.ending != "cancelled"]
    named = _named_lane(decision, answer) if decision.raised.cause == "clash" else None
    _check_reachable(decision, concerned, named)
    _withdraw_moot(unit, decision, answer)
    waiting = [unit.emit(lane, [_answered(decision)]) for lane in concerned if lane.live]
    for lane in waiting:
        # After a clash one lane waits for the other, and the new answer may turn that round.
        unit.emit(
            lane,
            [e.DependencyRemoved(lane=other) for other in lane.waits.after if other in decision.concerns],
            by=RELAY,
        )
    for lane in waiting:
        if lane.number == named:
            _settle_clash(unit, decision, waiting, answer)
        elif _cancels(decision, answer) == lane.number:
            dependents.cancel(unit, lane, f"Cancelled by {answer.by}, in {answer.decision}.")
        else:
            dependents.rework(unit, lane, Finding(message=f"The answer has changed. {_in_words(answer)}"))
    landed = (lane for lane in concerned if lane.ending == "landed" and named in (None, lane.number))
    return [number for lane in landed if (number := _follow_up(unit, lane, answer))]


def _withdraw_moot(unit: Unit, decision: Decision, answer: Delivered) -> None:
    for key in decision.mooted_by(answer.option):
        dependents.withdraw(unit, key, f"It is moot, since {decision.key} was answered: {answer.text}", moot=True)


def _check_reachable(decision: Decision, concerned: list[Lane], named: int | None) -> None:
    for lane in concerned:
        if lane.landing:
            raise Refused("too_late", f"Lane {lane.number} is landing now. Overturn {decision.key} once it has landed.")
        if lane.ending in ("cancelled", "answered") and named in (None, lane.number):
            lane.check_steerable()


def delivered(decision: Decision) -> Delivered:
    answer, by = decision.answer, decision.answered_by
    assert answer is not None and by is not None
    return Delivered(
        decision=decision.key,
        question=decision.question.title,
        option=answer.option,
        text=answer.text,
        detail=decision.option(answer.option).detail if answer.option else None,
        note=answer.note,
        by=by.name,
        comments=answer.comments,
    )


def _answered(decision: Decision) -> e.AnswerDelivered:
    answer, raised = delivered(decision), decision.raised
    if raised.irreversible:
        confirms = raised.irreversible.fingerprint if answer.option == GO_AHEAD else None
        return e.AnswerDelivered(answer=answer, confirms=confirms, reversible_route=confirms is None)
    waives = raised.cause == "dispute" and answer.option == questions.BUILDER_IS_RIGHT
    return e.AnswerDelivered(answer=answer, waivers=questions.waivers(decision.key, raised.findings) if waives else ())


def _adopt_fork(unit: Unit, decision: Decision, lane: Lane, answer: Delivered) -> None:
    """Where a rule has spared the forks, the chosen option is still to be built."""
    if decision.question.kind != "pick":
        return
    if fork := decision.fork(answer.option):
        lane = unit.emit(lane, lane.step(fork.run, fork.work) if fork.work else [], by=RELAY)
        risky = fork.declared or handoff.touches_risk(lane.paths, unit.settings)
        said = [*lane.note(*fork.notes), *lane.assume("build", *fork.assumptions)]
        lane = unit.emit(lane, [*said, *(lane.flag(*fork.declared) if risky else ())], by=RELAY)
    if lane.phase in ("plan", "vet", "build"):
        return
    if fork and fork.work and fork.check.result == "passed" and not _has_conditions(answer):
        unit.emit(lane, [e.WorkHandedOff(to="check")], by=RELAY)
    else:
        findings = (Finding(message=_in_words(answer)), *(fork.check.findings if fork else ()))
        unit.emit(lane, [e.WorkSentBack(to="build", findings=findings)], by=RELAY)


def _split(unit: Unit, decision: Decision, lane: Lane) -> None:
    """Add the parts in the name of whoever accepted them. They stay their author's."""
    parts = decision.raised.parts
    numbers = [
        lanes.add(
            unit,
            part.prompt,
            part_of=lane.number,
            pictures=lane.inputs.pictures,
            author=lane.author,
            worker=lane.worker,
            by=decision.answered_by,
        )
        for part in parts
    ]
    for number, part in zip(numbers, parts, strict=True):
        dependents.pass_on_answers(unit, lane.inputs.answers, unit.get(Lane, number))
        dependents.queue(unit, unit.get(Lane, number), [numbers[place - 1] for place in part.after])
    split = e.LaneSplit(decision=decision.key, parts=tuple(numbers))
    dependents.end_unbuilt(unit, unit.emit(lane, [split], by=RELAY))


def _settle_dispute(unit: Unit, decision: Decision, lane: Lane, answer: Delivered) -> None:
    findings = decision.raised.findings
    tests_must_change = any(finding.code == "FAIL_TESTS" for finding in findings)
    if answer.option != questions.BUILDER_IS_RIGHT or tests_must_change or _has_conditions(answer):
        standing = () if answer.option == questions.BUILDER_IS_RIGHT and not tests_must_change else findings
        told = (*standing, Finding(message=_in_words(answer)))
        unit.emit(lane, [e.WorkSentBack(to="build", findings=told, catch_up=lane.phase == "land")], by=RELAY)


def _settle_confirm(unit: Unit, lane: Lane, answer: Delivered) -> None:
    if answer.option == CANCEL_LANE:
        dependents.cancel(unit, lane, f"Cancelled by {answer.by}, in {answer.decision}.")
    elif answer.option != GO_AHEAD:
        route = "Do not lose this data: keep it, for example by renaming it or only ceasing to use it."
        dependents.rework(unit, lane, Finding(code="IRREVERSIBLE", message=f"{_in_words(answer)} {route}"))
    elif _has_conditions(answer):
        dependents.rework(unit, lane, Finding(message=f"{_in_words(answer)} Change the code only if that asks for it."))
    else:
        unit.emit(lane, [e.WorkHandedOff(to="land")], by=RELAY)


def _settle_clash(unit: Unit, decision: Decision, waiting: list[Lane], answer: Delivered) -> None:
    """In their own words, a person addresses the lane that failed."""
    lane = next(lane for lane in waiting if lane.number == _named_lane(decision, answer))
    if _cancels(decision, answer):
        dependents.cancel(unit, lane, f"Cancelled by {answer.by}, in {answer.decision}.")
        return
    others = [other.number for other in waiting if not dependents.would_cycle(unit, lane.number, other.number)]
    dependents.queue(unit, lane, others)
    failure = decision.raised.findings[0]
    message = f"{_in_words(answer)} With the other lane's change: {failure.message}"
    dependents.rework(unit, lane, failure.model_copy(update={"message": message}), catch_up=True)


def _named_lane(clash: Decision, answer: Delivered) -> int:
    return int((clash.option(answer.option or 1).key or "").partition("-")[2])


def _cancels(decision: Decision, answer: Delivered) -> int | None:
    key = decision.option(answer.option).key if answer.option and decision.raised.cause in ("gate", "clash") else None
    return decision.concerns[0] if key and key.startswith("cancel") else None


def _follow_up(unit: Unit, lane: Lane, answer: Delivered) -> int | None:
    """It replaces one that is still under way. None is needed if the base already follows this answer."""
    earlier = [other for other in unit.snapshots.follow_ups(lane.number) if _given(other, answer)]
    for other in (other for other in earlier if other.live):
        dependents.cancel(unit, other, f"{answer.decision} was overturned again, by {answer.by}.")
    on_base = max([lane, *(other for other in earlier if other.ending == "landed")], key=lambda each: each.number)
    given = _given(on_base, answer)
    if given and (given.option, given.text, given.note) == (answer.option, answer.text, answer.note):
        return None
    prompt = (
        f"Follow up lane {lane.number}: {answer.text}\n\n"
        f"That lane landed with an answer that has since been overturned. {_in_words(answer)} "
        f"Change the code to follow the new answer.\n\nThe lane's prompt was: {lane.prompt[:2000]}"
    )
    number = lanes.add(unit, prompt, follows=lane.number)
    unit.emit(unit.get(Lane, number), [e.AnswerDelivered(answer=answer)])
    return number


def _given(lane: Lane, answer: Delivered) -> Delivered | None:
    """The answer that this lane has to the same decision."""
    return next((given for given in lane.inputs.answers if given.decision == answer.decision), None)


def _has_conditions(answer: Delivered) -> bool:
    return bool(answer.note or answer.comments)


def _in_words(answer: Delivered) -> str:
    note = f" Their note: {answer.note}" if answer.note else ""
    return f'{answer.by} answered {answer.decision} ("{answer.question}") with: {answer.text.rstrip(".")}.{note}'
