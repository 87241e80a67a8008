"""Where the work goes after each judgement, and how loops end."""

import hashlib
from collections.abc import Sequence

from owners.patterns import matches
from relay_events.aggregates.base import Event
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.records import RESOLVE_CONFLICT, Check, Phase
from relay_events.aggregates.terms import Contract, Finding, Usage
from relay_events.policy import gate
from relay_events.policy.gate import GateSettings
from relay_events.settings import Limits, Settings
from relay_events.text import shortened


def touches_risk(paths: Sequence[str], settings: Settings) -> bool:
    return any(matches((*settings.checks.risky, *settings.checks.irreversible), path) for path in paths)


def after_plan(lane: Lane, contract: Contract | None, settings: Settings) -> list[Event]:
    """Record the contract and hand it on. A small one skips vetting."""
    contract = contract or Contract()
    default = not contract.requirements
    if default:
        contract = contract.model_copy(update={"requirements": (lane.prompt,)})
    small = gate.is_small(contract.requirements, contract.paths)
    vetted = lane.effort.revisions > 0 or not small or touches_risk(contract.paths, settings)
    onward = [e.WorkHandedOff(to="vet")] if vetted else _to_build(lane, settings)
    return [e.ContractWritten(contract=contract, default=default), *onward]


def after_pass(lane: Lane, settings: Settings) -> list[Event]:
    """Hand the work to the next phase, with the key that this one turns."""
    step = len(lane.build.steps)
    reviewed = lane.proof.keys.get("test") == lane.proof.keys.get("review") == step
    match lane.phase:
        case "vet":
            return _to_build(lane, settings)
        case "build":
            return [e.WorkHandedOff(to="check")]
        # A lane that came back only for what its risk asks is not judged twice.
        case "check" if reviewed or lane.is_plain_revert:
            return [_after_review(lane, settings)]
        case "test" if reviewed:
            return [e.KeyTurned(key="test", step=step), _after_review(lane, settings)]
        case "check" if grounds := gate.grounds_for_test_key(lane, GateSettings.of(settings)):
            return [e.KeyTurned(key="test", step=step, grounds=grounds), e.WorkHandedOff(to="review")]
        case "check":
            return [e.WorkHandedOff(to="test")]
        case "test":
            return [e.KeyTurned(key="test", step=step), e.WorkHandedOff(to="review")]
        case "review":
            return [e.KeyTurned(key="review", step=step), _after_review(lane, settings)]
        case "second":
            return [e.KeyTurned(key="second", step=step), e.WorkHandedOff(to="land")]
    raise ValueError(f"nothing passes in phase {lane.phase}")


def _after_review(lane: Lane, settings: Settings) -> Event:
    """Hand on to the first phase that the lane still owes, but for the one that it is just passing."""
    owed = (phase for phase in gate.owed(lane, GateSettings.of(settings)) if phase != lane.phase)
    return e.WorkHandedOff(to=next(owed, "land"))


def _to_build(lane: Lane, settings: Settings) -> list[Event]:
    step, checked = len(lane.build.steps), lane.last_check("relay", "test")
    if step in lane.build.by_hand and not lane.inputs.answered_late and not (checked and checked.step == step):
        return [e.WorkHandedOff(to="check")]
    if settings.auto_build or lane.effort.attempts.get("build"):
        return [e.WorkHandedOff(to="build")]
    reason = f"The plan is ready and auto_build is off. `relay start {lane.number}` builds it."
    return [e.WorkHandedOff(to="build"), e.LanePaused(reason=reason)]


def send_back(
    lane: Lane, findings: Sequence[Finding], limits: Limits, *, rejected: bool = False, catch_up: bool = False
) -> list[Event]:
    """Send the work back, and block a lane with no round left where a retry should take it up."""
    failure, vetting = _signature(findings), lane.phase == "vet"
    same_code = lane.effort.last_failure is not None and lane.tree == lane.effort.last_failed_tree
    stalled = failure == lane.effort.last_failure or (rejected if vetting else same_code)
    stuck = (stalled and lane.effort.stalls >= 1) or (rejected and not vetting)
    to: Phase = "plan" if vetting or stuck else "build"
    back = e.WorkSentBack(to=to, findings=tuple(findings), failure=failure, stalled=stalled, catch_up=catch_up)
    last = f"Last finding: {_brief(findings[0].message)}"
    if (lane.effort.revisions if vetting else lane.effort.rounds) >= limits.rounds:
        return [back, *block(lane, "rounds", f"It has used its {limits.rounds} rounds (limits.rounds). {last}")]
    if stuck and (lane.effort.replanned or vetting):
        why = "Its approach was rejected" if rejected else "It makes no progress"
        return [back, *block(lane, "rejected" if rejected else "no_progress", f"{why}, after a second plan. {last}")]
    return [back]


def block(lane: Lane, code: str, cause: str) -> list[Event]:
    ended = cause.strip() if cause.strip().endswith((".", "?", "!")) else f"{cause.strip()}."
    return [e.LaneBlocked(code=code, reason=f"{ended} Once that is mended, `relay retry {lane.number}` goes on.")]


def inconclusive(lane: Lane, check: Check, base: str | None) -> list[Event]:
    """Block a lane whose check on `base` proved nothing. The cause may lie there, so a newer base frees it."""
    onward = f"The lane is tried again when the base moves, or with `relay retry {lane.number}`."
    return [e.LaneBlocked(code="inconclusive", reason=f"{check.summary.rstrip('.')}. {onward}", base=base)]


def budget(lane: Lane, limits: Limits) -> Usage | None:
    """What the lane may still spend; a 0 stands for no limit. None when it has spent it all."""
    spent = lane.effort.spent_since_retry or Usage()
    left = Usage(
        tokens=limits.lane_tokens - spent.tokens if limits.lane_tokens else 0,
        usd=limits.lane_usd - spent.usd if limits.lane_usd else 0,
    )
    return None if (limits.lane_tokens and left.tokens <= 0) or (limits.lane_usd and left.usd <= 0) else left


def over_budget(lane: Lane) -> list[Event]:
    spent = lane.effort.spent_since_retry or Usage()
    used = f"{spent.tokens:,} tokens and ${spent.usd:.2f}"
    return block(lane, "budget", f"It has spent its budget (limits.lane_tokens, limits.lane_usd): {used}.")


def notes_on(lane: Lane, check: Check, known_failures: Sequence[str] = ()) -> list[Event]:
    """What a check has for Worth knowing. The base's failures are news only if they differ from those known."""
    notes = [f"Flaky: {name} failed, then passed on the same code." for name in check.flaky]
    if check.failing_on_base and set(check.failing_on_base) != set(known_failures):
        names = ", ".join(check.failing_on_base[:5]) + (" and more" if len(check.failing_on_base) > 5 else "")
        notes.append(f"Failing on the base already, so held against no lane: {names}.")
    if check.result == "passed" and (finding := _mended(lane, check)):
        who = "Relay's checks" if check.by == "relay" else f"the {check.by} agent"
        cause = finding.message.removesuffix(f" {RESOLVE_CONFLICT}")
        notes.append(f"Fixed after {who} sent it back: {_brief(cause)}")
    return lane.note(*notes)


def _mended(lane: Lane, passed: Check) -> Finding | None:
    """What the same judge found last time, if the work has changed since."""
    last = lane.last_check(passed.by)
    if last is None or last.result != "failed" or "REVIEWER_WROTE" in last.codes:
        return None
    return last.findings[0] if last.findings and (passed.by == "vet" or last.step != passed.step) else None


def _signature(findings: Sequence[Finding]) -> str:
    """Equal for equal complaints, wherever their lines have moved."""
    complaints = sorted(f"{finding.code}\0{finding.path}\0{finding.message}" for finding in findings)
    return hashlib.sha256("\n".join(complaints).encode(errors="replace")).hexdigest()[:16]


def _brief(message: str) -> str:
    return shortened(message.strip().partition("\n")[0], 200)
