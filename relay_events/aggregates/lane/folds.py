"""The state of a lane after each of its events. A function here gives None for an event that is not its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay_events.aggregates.base import Envelope, Event
from relay_events.aggregates.copying import replace
from relay_events.aggregates.lane import elsewhere
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.lane.parts import Effort, Incoming, Taken, Waits
from relay_events.aggregates.lane.pull_request import CommitOffered, PullRequest, PullRequestEvent
from relay_events.aggregates.lane.ticket import TicketTold
from relay_events.aggregates.records import Assumption, Check, Requirement, conflict_in
from relay_events.aggregates.terms import Usage

if TYPE_CHECKING:
    from relay_events.aggregates.lane.lane import Lane

_AFTER_SEND_BACK = ("rounds", "no_progress", "rejected", "conflict")
"""A lane that is blocked with such a code already stands where a retry takes it up, not where it failed."""


def evolve(lane: Lane, envelope: Envelope) -> Lane | None:
    event = envelope.data
    return (
        _progress(lane, event)
        or _proof(lane, event)
        or _ending(lane, event)
        or _waiting(lane, event)
        or _requirements(lane, event, envelope.actor.name)
        or _by_hand(lane, event, envelope.actor.name)
        or _assumptions(lane, event, envelope.actor.name)
        or _on_the_forge(lane, envelope)
    )


def _progress(lane: Lane, event: Event) -> Lane | None:
    build = lane.build
    match event:
        case e.WorkHandedOff():
            proof = replace(lane.proof, assessment=None) if lane.proof.assessment else lane.proof
            return replace(lane, phase=event.to, proof=proof, waits=_unheld(lane), pull_request=_off_offer(lane))
        case e.AgentReported():
            return _reported(lane, event)
        case e.UsageRecorded():
            spent = (lane.effort.spent or Usage()) + event.usage
            since_retry = (lane.effort.spent_since_retry or Usage()) + event.usage
            return replace(lane, effort=replace(lane.effort, spent=spent, spent_since_retry=since_retry))
        case e.ContractWritten():
            return replace(lane, inputs=replace(lane.inputs, planned=event))
        case e.BranchUpdated():
            return _branch_updated(lane, event)
        case e.StepCommitted():
            work = event.step.work
            message = work.message or build.message
            build = replace(build, steps=(*build.steps, event.step), head=work.commit, message=message)
            return replace(lane, build=build, proof=replace(lane.proof, keys={}, assessment=None), waits=_unheld(lane))
        case e.WorkSentBack():
            return _sent_back(lane, event)
        case e.BranchPushed():
            return replace(lane, build=replace(build, pushed=event.head))
        case e.NoteAdded():
            return replace(lane, build=replace(build, notes=(*build.notes, event.text)))
        case e.LaneAdded() | e.RemarkReceived():
            return lane
    return None


def _unheld(lane: Lane) -> Waits:
    return lane.waits if lane.waits.held is None else replace(lane.waits, held=None)


def _off_offer(lane: Lane) -> PullRequest | None:
    return lane.pull_request and replace(lane.pull_request, standing=False)


def _reported(lane: Lane, event: e.AgentReported) -> Lane:
    attempts = {**lane.effort.attempts, event.stage: lane.effort.attempts.get(event.stage, 0) + 1}
    waits = replace(lane.waits, delay=None) if lane.waits.delay else lane.waits
    lane = replace(lane, effort=replace(lane.effort, attempts=attempts, delays=0), waits=waits)
    if event.stage != "build":
        return lane
    # What an agent declared stands until the reversible route has really been built, to its end.
    rerouted = event.verdict == "pass" and lane.proof.rerouted_from not in (None, lane.tree)
    latest = [each for each in lane.requests if each.step == lane.requests[-1].step]
    added = tuple(each.with_reply(event.summary) if each in latest else each for each in lane.inputs.added)
    return replace(
        lane,
        inputs=replace(lane.inputs, added=added, unseen=(), answered_late=False),
        build=replace(
            lane.build, claims=event.claims, disputes=event.disputes, message=event.message or lane.build.message
        ),
        proof=replace(lane.proof, declared=(), rerouted_from=None) if rerouted else lane.proof,
    )


def _branch_updated(lane: Lane, event: e.BranchUpdated) -> Lane:
    """Moves the branch. The builder hears of every conflict, also of one that arose after it was sent back."""
    named = {finding.path for finding in lane.inputs.feedback if finding.code == "CONFLICT"}
    unnamed = (conflict_in(path) for path in event.conflicts[:50] if path not in named)
    build = replace(
        lane.build,
        base=event.base,
        head=event.head,
        behind=False,
        conflicts=tuple(dict.fromkeys((*lane.build.conflicts, *event.conflicts))),
        unmergeable=tuple(dict.fromkeys((*lane.build.unmergeable, *event.unmergeable))),
    )
    return replace(lane, build=build, inputs=replace(lane.inputs, feedback=(*lane.inputs.feedback, *unnamed)))


def _sent_back(lane: Lane, event: e.WorkSentBack) -> Lane:
    waits = replace(lane.waits, failed_in=lane.phase, held=None)
    return replace(
        lane,
        phase=event.to,
        inputs=replace(lane.inputs, feedback=event.findings),
        waits=replace(waits, turn=event.turn, skips_turn=False) if event.turn else waits,
        build=replace(lane.build, behind=lane.build.behind or event.catch_up),
        proof=replace(lane.proof, keys={}, assessment=None),
        effort=lane.effort if event.failure is None else _count_round(lane, event),
        pull_request=_off_offer(lane),
    )


def _count_round(lane: Lane, event: e.WorkSentBack) -> Effort:
    effort = lane.effort
    if lane.phase == "vet":
        stalls = effort.stalls + 1 if event.stalled else 0
        return replace(effort, revisions=effort.revisions + 1, stalls=stalls, last_failure=event.failure)
    return replace(
        effort,
        rounds=effort.rounds + 1,
        stalls=effort.stalls + 1 if event.stalled and event.to != "plan" else 0,
        replanned=effort.replanned or event.to == "plan",
        last_failure=event.failure,
        last_failed_tree=lane.tree,
    )


def _proof(lane: Lane, event: Event) -> Lane | None:
    proof = lane.proof
    match event:
        case e.WorkChecked():
            return _checked(lane, event.check)
        case e.KeyTurned():
            self_tested = event.grounds is not None if event.key == "test" else proof.self_tested
            proof = replace(proof, keys={**proof.keys, event.key: event.step}, self_tested=self_tested)
            # Relay can tell only that its own findings are mended. The others stay until an agent has looked.
            unseen = tuple(each for each in lane.inputs.feedback if event.grounds and not each.code)
            return replace(lane, proof=proof, inputs=replace(lane.inputs, feedback=unseen))
        case e.RiskFlagged():
            declared = (*proof.declared, *event.declared)
            return replace(lane, proof=replace(proof, risky=True, declared=declared, rerouted_from=None))
        case e.DiffAssessed():
            return replace(lane, proof=replace(proof, assessment=event.assessment))
        case e.EditsApproved():
            return replace(lane, proof=replace(proof, approvals=(*proof.approvals, event.approval)))
    return None


def _checked(lane: Lane, check: Check) -> Lane:
    as_risky = lane.proof.risky if (check.by, check.stage) == ("relay", "test") else lane.proof.checked_as_risky
    proof = replace(lane.proof, checks=(*lane.proof.checks, check), checked_as_risky=as_risky)
    if check.by == "forge" and lane.pull_request:
        return replace(lane, proof=proof, pull_request=replace(lane.pull_request, check=check))
    if (check.by, check.result) == ("vet", "passed") and (last := lane.last_check("vet")) and last.result == "failed":
        # Findings on the contract are not the builder's to mend, and do not count against it.
        effort = replace(lane.effort, stalls=0, last_failure=None)
        return replace(lane, proof=proof, inputs=replace(lane.inputs, feedback=()), effort=effort)
    return replace(lane, proof=proof)


def _ending(lane: Lane, event: Event) -> Lane | None:
    outcome = lane.outcome
    match event:
        case e.LandingJoined():
            return replace(lane, landing=event.landing, waits=_unheld(lane))
        case e.LandingAborted():
            return replace(lane, landing=None)
        case e.LaneLanded():
            reason = None if event.commit else "Its change was on the base already."
            outcome = replace(outcome, commit=event.commit, reason=reason, watchers=tuple(event.watchers))
            return replace(lane, phase="land", landing=None, ending="landed", outcome=outcome)
        case e.LaneCancelled():
            return replace(lane, ending="cancelled", outcome=replace(outcome, reason=event.reason))
        case e.PromptAnswered():
            return replace(lane, ending="answered", outcome=replace(outcome, answer=event.answer))
        case e.LaneSplit():
            reason = f"Split into lanes {', '.join(map(str, event.parts))}."
            return replace(lane, ending="split", outcome=replace(outcome, parts=event.parts, reason=reason))
        case e.ChangeDropped():
            return replace(lane, outcome=replace(outcome, dropped=True, reason=event.reason))
        case e.ChangeFound():
            reason = outcome.reason if outcome.reverted_at else None
            return replace(lane, outcome=replace(outcome, dropped=False, reason=reason, found_at=event.commit))
        case e.LaneReverted():
            return replace(lane, outcome=replace(outcome, reverted_at=event.commit, reason=event.reason))
        case e.RevertUndone():
            return replace(lane, outcome=replace(outcome, reverted_at=None, reason=None))
        case e.WorktreeRemoved():
            return replace(lane, outcome=replace(outcome, tidied=True))
    return None


def _waiting(lane: Lane, event: Event) -> Lane | None:
    waits = lane.waits
    match event:
        case e.QuestionAsked():
            return replace(lane, waits=replace(waits, questions=(*waits.questions, event.decision)))
        case e.QuestionWithdrawn():
            return replace(lane, waits=_without_question(waits, event.decision))
        case e.AnswerDelivered():
            return _answered(lane, event)
        case e.LaneStarted():
            return replace(lane, waits=replace(waits, backlog=False, paused=None))
        case e.LanePaused():
            return replace(lane, waits=replace(waits, paused=event.reason))
        case e.LaneBlocked():
            failed_in = waits.failed_in if event.code in _AFTER_SEND_BACK else lane.phase
            return replace(lane, waits=replace(waits, blocked=event.reason, blocked_on=event.base, failed_in=failed_in))
        case e.LaneUnblocked():
            waits = replace(waits, blocked=None, blocked_on=None)
            return replace(lane, waits=waits, build=replace(lane.build, behind=True))
        case e.LaneRetried():
            return _retried(lane)
        case e.DependenciesAdded():
            after, needs = (tuple(dict.fromkeys((*lanes, *event.after))) for lanes in (waits.after, waits.needs))
            return replace(lane, waits=replace(waits, after=after, needs=needs))
        case e.DependencyRemoved():
            waits = replace(waits, after=tuple(number for number in waits.after if number != event.lane))
            return replace(lane, waits=waits, build=replace(lane.build, behind=True))
        case elsewhere.OtherLaneAwaited() | elsewhere.OtherLaneReleased():
            return replace(lane, waits=replace(waits, elsewhere=elsewhere.after(waits.elsewhere, event)))
        case e.LaneDelayed():
            effort = replace(lane.effort, delays=lane.effort.delays + 1)
            return replace(lane, waits=replace(waits, delay=event), effort=effort)
        case e.LandingHeld(behind=int()):
            return replace(lane, waits=replace(waits, held=event.reason, held_for="lanes", turn=()))
        case e.LandingHeld():
            return replace(lane, waits=replace(waits, held=event.reason, held_for="base"))
        case e.ResourceAwaited():
            return replace(lane, waits=replace(waits, held=event.reason, held_for=event.waits_for))
        case e.ResourceRestored():
            return replace(lane, waits=_unheld(lane))
    return None


def _without_question(waits: Waits, decision: str) -> Waits:
    return replace(waits, questions=tuple(each for each in waits.questions if each != decision))


def _retried(lane: Lane) -> Lane:
    waits = replace(_unheld(lane), blocked=None, blocked_on=None, paused=None, delay=None, skips_turn=lane.awaits_turn)
    behind = lane.build.behind or any(check.result == "inconclusive" for check in lane.proof.checks[-1:])
    used = lane.effort
    effort = Effort(attempts=used.attempts, delays=used.delays, retries=used.retries + 1, spent=used.spent)
    return replace(lane, waits=waits, build=replace(lane.build, behind=behind), effort=effort)


def _answered(lane: Lane, event: e.AnswerDelivered) -> Lane:
    """Takes in an answer. One that it overturns takes its waivers and its confirmation with it."""
    decision, inputs, proof = event.answer.decision, lane.inputs, lane.proof
    answers = (*(answer for answer in inputs.answers if answer.decision != decision), event.answer)
    confirmed = {name: part for name, part in proof.confirmed.items() if name != decision}
    unseen = tuple(dict.fromkeys((*inputs.unseen, decision)))
    late = inputs.answered_late or bool(lane.waits.taken or lane.waits.incoming)
    return replace(
        lane,
        waits=_without_question(lane.waits, decision),
        inputs=replace(inputs, answers=answers, unseen=unseen, answered_late=late),
        proof=replace(
            proof,
            waivers=(*(waiver for waiver in proof.waivers if waiver.decision != decision), *event.waivers),
            confirmed={**confirmed, decision: event.confirms} if event.confirms else confirmed,
            rerouted_from=lane.tree if event.reversible_route else None if event.confirms else proof.rerouted_from,
        ),
    )


def _requirements(lane: Lane, event: Event, who: str) -> Lane | None:
    added, pictures, step = lane.inputs.added, list(lane.inputs.pictures), len(lane.build.steps)
    assumed = lane.inputs.assumptions
    match event:
        case e.RequirementAdded(text=text, pictures=shown, review=review):
            added += (
                Requirement(id=f"A{len(added) + 1}", text=text, by=who, step=step, pictures=shown, review=review),
            )
            pictures += shown
        case e.RequirementWithdrawn():
            gone = lane.requirement(event.requirement)
            added = tuple(each.withdrawn(who, step) if each.id == gone.id else each for each in added)
            for picture in gone.pictures:
                pictures.remove(picture)
            lane = replace(lane, build=replace(lane.build, message=None))  # It may promise what was taken back.
            assumed = tuple(each.uncorrected() if each.requirement == gone.id else each for each in assumed)
        case _:
            return None
    return replace(lane, inputs=replace(lane.inputs, added=added, pictures=tuple(pictures), assumptions=assumed))


def incoming_with(added: e.LaneAdded) -> Incoming | None:
    if brought := added.brought:
        return Incoming(added.author, brought.branch, brought.commit, brought=True)
    return Incoming(added.author, revert=added.reverts) if added.reverts else None


def _by_hand(lane: Lane, event: Event, who: str) -> Lane | None:
    waits, build = lane.waits, lane.build
    match event, waits.taken:
        case e.LaneTaken() as taking, _:
            # Whatever stopped the lane is now the person's to see to.
            lane = _retried(lane)
            waits = replace(lane.waits, backlog=False, taken=Taken(who, taking.branch, taking.remind_at))
            return replace(lane, waits=waits, proof=replace(lane.proof, assessment=None), pull_request=_off_offer(lane))
        case e.BranchHandedOut() as out, Taken() as taken:
            return replace(lane, waits=replace(waits, taken=replace(taken, head=out.head, remote=out.remote)))
        case e.TakerReminded() as reminded, Taken() as taken:
            return replace(lane, waits=replace(waits, taken=replace(taken, remind_at=reminded.next_at, reminded=True)))
        case e.LaneGiven() as given, Taken() as taken:
            incoming = Incoming(
                taken.by,
                taken.branch,
                given.commit,
                handed_out=taken.head,
                after_step=len(build.steps),
                conflicts=len(build.conflicts),
            )
            return replace(lane, waits=replace(waits, taken=None, blocked=None, paused=None, incoming=incoming))
        case e.WorkReceived() as received, _:
            if received.by:  # What the builder claimed was about other code.
                build = replace(
                    build, by_hand={**build.by_hand, len(build.steps): received.by}, claims=None, disputes=()
                )
            build = replace(build, message=received.message or build.message)
            return replace(lane, build=build, waits=replace(waits, incoming=None))
        case e.BranchHandedOut() | e.TakerReminded() | e.LaneGiven(), None:
            return lane
    return None


def _assumptions(lane: Lane, event: Event, who: str) -> Lane | None:
    made = lane.inputs.assumptions
    match event:
        case e.AssumptionMade():
            made += (Assumption(id=event.assumption, text=event.text, stage=event.stage),)
        case e.AssumptionCorrected():
            old = lane.assumption(event.assumption)
            new = Assumption(
                id=old.id,
                text=old.text,
                stage=old.stage,
                correction=event.text,
                corrected_by=who,
                requirement=event.requirement,
                follow_up=event.follow_up,
            )
            made = tuple(new if each.id == old.id else each for each in made)
        case _:
            return None
    return replace(lane, inputs=replace(lane.inputs, assumptions=made))


def _on_the_forge(lane: Lane, envelope: Envelope) -> Lane | None:
    event, request, at = envelope.data, lane.pull_request, envelope.at
    if isinstance(event, CommitOffered):
        request = request or PullRequest(began=at, renewed=at)
        return replace(lane, pull_request=request.evolve(event, at), waits=_unheld(lane))
    if isinstance(event, PullRequestEvent):
        return replace(lane, pull_request=request and request.evolve(event, at))
    if isinstance(event, TicketTold):
        return replace(lane, ticket_told=(*lane.ticket_told, event.news))
    return None
