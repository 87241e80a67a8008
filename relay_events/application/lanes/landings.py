"""The runner's commands at the gate: assess, intend, and record what became of the base."""

import re
from collections.abc import Sequence

from owners.codeowners import CodeOwners
from relay_events.aggregates import landing as e
from relay_events.aggregates.landing import Landing
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as lane_events
from relay_events.aggregates.records import Assessment, Check
from relay_events.aggregates.terms import Finding
from relay_events.application import reviews
from relay_events.application.decisions import asking
from relay_events.application.lanes import check_notes, dependents, disputes
from relay_events.application.unit_of_work import Unit
from relay_events.policy import gate, handoff, questions, turns


def assess(unit: Unit, seen: Lane, assessment: Assessment, codeowners: CodeOwners) -> bool:
    """Record what the diff asks of people, and ask them: Confirm first, then the owners. True if nothing is missing."""
    if (lane := _still_at_gate(unit, seen)) is None:
        return False
    if lane.proof.assessment != assessment:
        notes = lane.note(*map(asking.unreachable_note, assessment.unreachable), *_sides_taken(lane, assessment))
        risky = lane.flag() if assessment.irreversible or handoff.touches_risk(assessment.paths, unit.settings) else []
        lane = unit.emit(lane, [lane_events.DiffAssessed(assessment=assessment), *notes, *risky])
    if owed := gate.owed(lane, gate.GateSettings.of(unit.settings)):
        unit.emit(lane, [lane_events.WorkHandedOff(to=owed[0])])
    elif part := gate.unconfirmed(lane):
        dependents.leave_reviews(unit, lane)
        asking.ask(unit, questions.confirm(lane, part), "gate", [lane], codeowners, irreversible=part)
    else:
        reviews.seat(unit, lane)
        if not gate.open_needs(lane) and (objections := gate.objections(lane)):
            finding = Finding(message=f"The gate refused the lane: {'; '.join(objections)}.")
            unit.emit(lane, handoff.send_back(lane, [finding], unit.settings.limits))
    return not gate.objections(unit.fresh(lane))


def record_passes(unit: Unit, lanes: Sequence[Lane], check: Check) -> None:
    """The train's tests passed on the tree that the base is to become."""
    for lane in filter(None, (_still_at_gate(unit, seen) for seen in lanes)):
        if not gate.tested(lane, check.tree or ""):
            own = check.model_copy(update={"step": len(lane.build.steps)})
            unit.emit(lane, [lane_events.WorkChecked(check=own), *check_notes.of(unit, lane, own)])


def record_failure(unit: Unit, seen: Lane, check: Check, base: str, codeowners: CodeOwners) -> None:
    """A failure that is the lane's own goes back to Build on the newer base. A disputed one goes to a person."""
    if lane := _checked(unit, seen, check):
        dependents.leave_reviews(unit, lane)
        if check.result == "inconclusive":
            unit.emit(lane, handoff.inconclusive(lane, check, base))
        elif not disputes.put(unit, lane, disputes.of_checks(lane, check.findings), codeowners):
            unit.emit(lane, handoff.send_back(lane, check.findings, unit.settings.limits, catch_up=True))


def record_collision(unit: Unit, seen: Lane, check: Check, contested: Sequence[str], *, in_train: bool) -> None:
    """The lane goes back to Build when its turn has come. That is no round, since the lane did nothing wrong."""
    if (lane := _still_at_gate(unit, seen)) is None:
        return
    others = unit.live(Lane)
    ahead = turns.holder(lane, others, contested) or (
        None if in_train else turns.about_to_land(lane, others, contested)
    )
    if ahead:
        wait_for_turn(unit, [(lane, ahead)])
    else:
        _checked(unit, lane, check)
        dependents.leave_reviews(unit, lane)
        back = lane_events.WorkSentBack(to="build", findings=check.findings, catch_up=True, turn=tuple(contested))
        unit.emit(lane, [back])


def wait_for_turn(unit: Unit, waits: Sequence[tuple[Lane, Lane]]) -> None:
    """Each lane comes with the one that is ahead of it."""
    for seen, ahead in waits:
        if (lane := _still_at_gate(unit, seen)) and lane.waits.held != (reason := unit.mask(turns.reason(lane, ahead))):
            unit.emit(lane, [lane_events.LandingHeld(reason=reason, behind=ahead.number)])


def record_refusal(unit: Unit, seen: Lane, words: str) -> None:
    """The remote refused this lane's push. If the builder has had that and changed nothing, a person must see to it."""
    if (lane := _still_at_gate(unit, seen)) is None:
        return
    if re.search(r"sign(ed)?[- ]?off|\bDCO\b", words, re.IGNORECASE) and not unit.settings.land.signoff:
        words = f"{words} Relay writes the commit's message: a person can add signoff = true under [land]."
    if any("FAIL_PUSH" in check.codes and check.step == len(lane.build.steps) for check in lane.proof.checks):
        hold(unit, [lane], unit.mask(f"The remote still refuses it, and the builder changed nothing. {words}"))
        return
    finding = Finding(code="FAIL_PUSH", message=f"The remote refused this lane's commit. {words}")
    check = Check(stage="land", by="relay", result="failed", summary=finding.message, findings=(finding,))
    _checked(unit, lane, check)
    dependents.leave_reviews(unit, lane)
    unit.emit(lane, handoff.send_back(unit.fresh(lane), check.findings, unit.settings.limits, catch_up=True))


def record_clash(unit: Unit, seen: Lane, partner: Lane, check: Check, commit: str, codeowners: CodeOwners) -> None:
    """`commit` holds both lanes. A partner that has landed is named; one that has not waits too."""
    other = partner if partner.ending else _still_at_gate(unit, partner)
    if other and (lane := _checked(unit, seen, check)):
        question = questions.clash(lane, other, check.summary, unit.settings.checks.test)
        asking.ask(unit, question, "clash", [lane, other], codeowners, findings=check.findings, commit=commit)


def record_nothing_to_land(unit: Unit, seen: Lane) -> None:
    if lane := _still_at_gate(unit, seen):
        dependents.landed(unit, lane, None, None)


def hold(unit: Unit, lanes: Sequence[Lane], reason: str) -> None:
    for lane in (unit.get(Lane, seen.number) for seen in lanes):
        if lane.live and lane.phase == "land" and lane.waits.held != reason:
            unit.emit(lane, [lane_events.LandingHeld(reason=reason)])


def intend(
    unit: Unit, old: str, tree: str, cars: Sequence[e.Car], assessments: Sequence[Assessment], branch: str
) -> Landing | None:
    """The point of no return. None if any lane no longer passes the gate on the diff that it has in this train."""
    lanes, new = [unit.get(Lane, car.lane) for car in cars], cars[-1].commit
    settings = gate.GateSettings.of(unit.settings)
    for lane, car, assessment in zip(lanes, cars, assessments, strict=True):
        if (
            lane.landing
            or lane.proof.assessment != assessment
            or gate.landing_objections(lane, car.step, tree, settings)
        ):
            return None
    key = f"T{unit.next_number(Landing)}"
    landing = unit.create(
        Landing, e.LandingIntended(landing=key, branch=branch, old=old, new=new, tree=tree, cars=tuple(cars))
    )
    for lane in lanes:
        unit.emit(lane, [lane_events.LandingJoined(landing=key)])
    return landing


def complete(unit: Unit, key: str) -> None:
    landing = unit.get(Landing, key)
    if landing.live:
        unit.emit(landing, [e.LandingCompleted()])
        for car in landing.intent.cars:
            dependents.landed(unit, unit.get(Lane, car.lane), car.commit, car.footprint)


def give_up(unit: Unit, key: str, reason: str) -> None:
    landing = unit.get(Landing, key)
    if landing.live:
        unit.emit(landing, [e.LandingGivenUp(reason=reason)])
        for number in landing.concerns:
            unit.emit(unit.get(Lane, number), [lane_events.LandingAborted()])


def record_tidied(unit: Unit, tidied: Sequence[tuple[int, str | None]]) -> None:
    """Each lane comes with the ref under which its uncommitted work was saved, if it had any."""
    for number, saved in tidied:
        lane = unit.get(Lane, number)
        notes = lane.note(f"Work that was not committed is saved as {saved}.") if saved else []
        if not lane.outcome.tidied:
            unit.emit(lane, [lane_events.WorktreeRemoved(saved=saved), *notes])


def _sides_taken(lane: Lane, assessment: Assessment) -> list[str]:
    """Nobody sees in a diff that a whole version of a file was given up."""
    outcomes = {True: "The builder's version replaces the base's.", False: "The builder left it as the base has it."}
    cause = "Git could not merge this lane's change to {} with the base's. {}"
    return [cause.format(path, outcomes[path in assessment.paths]) for path in lane.build.unmergeable[:20]]


def _checked(unit: Unit, seen: Lane, check: Check) -> Lane | None:
    lane = _still_at_gate(unit, seen)
    return lane and unit.emit(
        lane, [lane_events.WorkChecked(check=check.model_copy(update={"step": len(lane.build.steps)}))]
    )


def _still_at_gate(unit: Unit, seen: Lane) -> Lane | None:
    """The lane, unless something has happened to it since the runner looked."""
    lane = unit.get(Lane, seen.number)
    stopped = (
        lane.ending
        or lane.waits.blocked
        or lane.waits.paused
        or lane.waits.questions
        or lane.waits.taken
        or lane.waits.incoming
        or lane.waits.for_lanes
        or lane.landing
    )
    same = (lane.build.head, lane.proof.declared) == (seen.build.head, seen.proof.declared)
    return lane if lane.phase == "land" and same and not stopped else None
