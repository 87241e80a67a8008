"""What each of a lane's events changes about it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from relay_events.aggregates.base import Event
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.records import Check, conflict_in
from relay_events.aggregates.terms import Usage

if TYPE_CHECKING:
    from relay_events.aggregates.lane import Lane

_UNPROVEN: dict[str, Any] = {"keys": {}, "assessment": None, "held": None}
_FRESH_LIMITS: dict[str, Any] = {"rounds": 0, "revisions": 0, "stalls": 0, "replanned": False, "last_failure": None}
_AFTER_SEND_BACK = ("rounds", "no_progress", "rejected", "conflict")
"""A lane that is blocked with such a code already stands where a retry takes it up, not where it failed."""


def changed_by(lane: Lane, event: Event) -> dict[str, Any]:
    return _progress(lane, event) or _proof(lane, event) or _steering(lane, event) or _waiting(lane, event)


def _progress(lane: Lane, event: Event) -> dict[str, Any]:
    match event:
        case e.WorkHandedOff():
            return {"phase": event.to, "assessment": None, "held": None}
        case e.AgentReported():
            attempts = {**lane.attempts, event.stage: lane.attempts.get(event.stage, 0) + 1}
            built = _built(lane, event) if event.stage == "build" else {}
            return {"attempts": attempts, "delay": None, "delays": 0, **built}
        case e.UsageRecorded():
            totals = {"spent": lane.spent, "spent_since_retry": lane.spent_since_retry}
            return {name: (total or Usage()) + event.usage for name, total in totals.items()}
        case e.ContractWritten():
            return {"planned": event}
        case e.BranchUpdated():
            return _based(lane, event)
        case e.StepCommitted():
            return {"steps": (*lane.steps, event.step), "head": event.step.work.commit, **_UNPROVEN}
        case e.WorkSentBack():
            back = {"phase": event.to, "feedback": event.findings, "behind": lane.behind or event.catch_up}
            turn = {"turn": event.turn, "skips_turn": False} if event.turn else {}
            return {**back, **turn, "failed_in": lane.phase, **_UNPROVEN, **_round(lane, event)}
        case e.BranchPushed():
            return {"pushed": event.head}
        case e.NoteAdded():
            return {"notes": (*lane.notes, event.text)}
        case e.WorktreeRemoved():
            return {"tidied": True}
    return {}


def _based(lane: Lane, event: e.BranchUpdated) -> dict[str, Any]:
    """The builder hears of every conflict, also of one that arose after it was sent back."""
    named = {finding.path for finding in lane.feedback if finding.code == "CONFLICT"}
    unnamed = (conflict_in(path) for path in event.conflicts[:50] if path not in named)
    return {
        "base": event.base,
        "head": event.head,
        "behind": False,
        "conflicts": tuple(dict.fromkeys((*lane.conflicts, *event.conflicts))),
        "unmergeable": tuple(dict.fromkeys((*lane.unmergeable, *event.unmergeable))),
        "feedback": (*lane.feedback, *unnamed),
    }


def _built(lane: Lane, event: e.AgentReported) -> dict[str, Any]:
    """What an agent declared stands until the reversible route has really been built, to its end."""
    built = {"claims": event.claims, "disputes": event.disputes, "unseen": ()}
    rerouted = event.verdict == "pass" and lane.rerouted_from not in (None, lane.tree)
    return {**built, "declared": (), "rerouted_from": None} if rerouted else built


def _checked(lane: Lane, check: Check) -> dict[str, Any]:
    checks = {"checks": (*lane.checks, check)}
    if (check.by, check.stage) == ("relay", "test"):
        return {**checks, "checked_as_risky": lane.risky}
    vetted = lane.last_check("vet")
    if (check.by, check.result) == ("vet", "passed") and vetted and vetted.result == "failed":
        # Findings on the contract are not the builder's to mend, and do not count against it.
        return {**checks, "feedback": (), "stalls": 0, "last_failure": None}
    return checks


def _round(lane: Lane, event: e.WorkSentBack) -> dict[str, Any]:
    if event.failure is None:
        return {}
    if lane.phase == "vet":
        stalls = lane.stalls + 1 if event.stalled else 0
        return {"revisions": lane.revisions + 1, "stalls": stalls, "last_failure": event.failure}
    return {
        "rounds": lane.rounds + 1,
        "stalls": lane.stalls + 1 if event.stalled and event.to != "plan" else 0,
        "replanned": lane.replanned or event.to == "plan",
        "last_failure": event.failure,
        "last_failed_tree": lane.tree,
    }


def _proof(lane: Lane, event: Event) -> dict[str, Any]:
    match event:
        case e.WorkChecked():
            return _checked(lane, event.check)
        case e.KeyTurned():
            return {"keys": {**lane.keys, event.key: event.step}, "feedback": ()}
        case e.RiskFlagged():
            return {"risky": True, "declared": (*lane.declared, *event.declared), "rerouted_from": None}
        case e.DiffAssessed():
            return {"assessment": event.assessment}
        case e.EditsApproved():
            return {"approvals": (*lane.approvals, event.approval)}
        case e.LandingJoined():
            return {"landing": event.landing, "held": None}
        case e.LandingAborted():
            return {"landing": None}
        case e.LaneLanded():
            ended = {"ending": "landed", "commit": event.commit, "landing": None, "phase": "land"}
            return {**ended, "ending_reason": None if event.commit else "Its change was on the base already."}
        case e.ChangeDropped():
            return {"dropped": True, "ending_reason": event.reason}
        case e.ChangeFound():
            return {"dropped": False, "ending_reason": None, "found_at": event.commit}
    return {}


def _steering(lane: Lane, event: Event) -> dict[str, Any]:
    match event:
        case e.LaneStarted():
            return {"backlog": False, "paused": None}
        case e.LanePaused():
            return {"paused": event.reason}
        case e.LaneBlocked():
            failed_in = lane.failed_in if event.code in _AFTER_SEND_BACK else lane.phase
            return {"blocked": event.reason, "blocked_on": event.base, "failed_in": failed_in}
        case e.LaneUnblocked():
            return {"blocked": None, "blocked_on": None, "behind": True}
        case e.LaneRetried():
            cleared = dict.fromkeys(("blocked", "blocked_on", "paused", "delay", "held", "spent_since_retry"))
            cleared["skips_turn"] = lane.awaits_turn
            behind = lane.behind or any(check.result == "inconclusive" for check in lane.checks[-1:])
            return {**cleared, **_FRESH_LIMITS, "last_failed_tree": None, "behind": behind, "retries": lane.retries + 1}
        case e.LaneCancelled():
            return {"ending": "cancelled", "ending_reason": event.reason}
    return {}


def _waiting(lane: Lane, event: Event) -> dict[str, Any]:
    match event:
        case e.DependenciesAdded():
            return {name: tuple(dict.fromkeys((*getattr(lane, name), *event.after))) for name in ("after", "needs")}
        case e.DependencyRemoved():
            return {"after": tuple(n for n in lane.after if n != event.lane), "behind": True}
        case e.LaneDelayed():
            return {"delay": event, "delays": lane.delays + 1}
        case e.LandingHeld(behind=int()):
            return {"held": event.reason, "held_for": "lanes", "turn": ()}
        case e.LandingHeld():
            return {"held": event.reason, "held_for": "base"}
        case e.ResourceAwaited():
            return {"held": event.reason, "held_for": event.waits_for}
        case e.ResourceRestored():
            return {"held": None}
        case e.QuestionAsked():
            return {"question": event.decision}
        case e.QuestionWithdrawn():
            return {"question": None}
        case e.AnswerDelivered():
            return _answered(lane, event)
    return {}


def _answered(lane: Lane, event: e.AnswerDelivered) -> dict[str, Any]:
    """An overturned answer takes its waivers and its confirmation with it."""
    decision = event.answer.decision
    confirmed = {name: part for name, part in lane.confirmed.items() if name != decision}
    return {
        "question": None if lane.question == decision else lane.question,
        "answers": (*(answer for answer in lane.answers if answer.decision != decision), event.answer),
        "unseen": tuple(dict.fromkeys((*lane.unseen, decision))),
        "waivers": (*(waiver for waiver in lane.waivers if waiver.decision != decision), *event.waivers),
        "confirmed": {**confirmed, decision: event.confirms} if event.confirms else confirmed,
        "rerouted_from": lane.tree if event.reversible_route else None if event.confirms else lane.rerouted_from,
    }
