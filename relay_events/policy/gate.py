"""The gate: all that a lane needs in order to land. The runner asks before a landing, and the audit asks again."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass, field
from typing import Any, Self

from owners.directory import Directory
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.pull_request import PullRequest
from relay_events.aggregates.records import Approval, Grounds, Irreversible, Key, Need, Phase
from relay_events.policy.routing import protected_edits
from relay_events.policy.viewers import logged_directory
from relay_events.settings import Settings

SMALL_REQUIREMENTS, SMALL_PATHS, SMALL_LINES = 2, 3, 200
"""The audit holds old landings against these too, so they may grow but never shrink."""


@dataclass(frozen=True)
class GateSettings:
    """The settings that the gate depends on."""

    heavy_check: bool = False
    second_review: bool = False
    strict: bool = False
    test_agent_always: bool = False
    containers: bool = False
    directory: Directory = field(default_factory=Directory, compare=False)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        checks, second = settings.checks, settings.agents.second
        always, containers = checks.test_agent == "always", settings.sandbox == "container"
        return cls(bool(checks.heavy), bool(second), settings.strict, always, containers, settings.directory)

    @classmethod
    def logged(cls, settings: Mapping[str, Any]) -> Self:
        """Read them from the log, whose settings may be another release's and need not be valid today."""
        checks, second = settings.get("checks", {}), settings.get("agents", {}).get("second")
        always, containers = checks.get("test_agent") == "always", settings.get("sandbox") == "container"
        directory = logged_directory(settings.get("people", {}))
        return cls(bool(checks.get("heavy")), bool(second), bool(settings.get("strict")), always, containers, directory)


def landing_objections(lane: Lane, step: int, tree: str, settings: GateSettings) -> list[str]:
    """List why this step of the lane may not land as this tree. It is the whole gate: with none, it may."""
    phases = owed(lane, settings)
    checks = {
        "it was not its last step that landed": step != len(lane.build.steps),
        "the tests had not passed on the tree that landed": not tested(lane, tree),
        "it is risky, and lacks the heavy check": "check" in phases,
        "Relay turned its Test key, where it needs the test agent's": "test" in phases,
        "it is risky, and lacks the second reviewer's key": "second" in phases,
    }
    return [*objections(lane), *(objection for objection, holds in checks.items() if holds)]


def owed(lane: Lane, settings: GateSettings) -> list[Phase]:
    """List the phases that a reviewed lane must still pass, in order. Risk may show as late as the gate."""
    proof = lane.proof
    missing: dict[Phase, bool] = {
        "check": proof.risky and settings.heavy_check and not proof.checked_as_risky,
        "test": proof.self_tested and grounds_for_test_key(lane, settings) is None,
        "second": proof.risky and settings.second_review and not _has_keys(lane, "second"),
    }
    return [phase for phase, holds in missing.items() if holds]


def is_small(requirements: Sized, paths: Sized) -> bool:
    return len(requirements) <= SMALL_REQUIREMENTS and len(paths) <= SMALL_PATHS


def needs_test_agent(lane: Lane, lines: int, settings: GateSettings) -> bool:
    """Whether no evidence of Relay's own could do for a lane that changes so many lines.

    A waiver means that a person has set one of Relay's findings aside, so its evidence is not whole.
    """
    small = lane.contract and is_small(lane.contract.requirements, lane.paths) and lines <= SMALL_LINES
    return settings.test_agent_always or lane.proof.risky or bool(lane.proof.waivers) or not small


def grounds_for_test_key(lane: Lane, settings: GateSettings) -> Grounds | None:
    """Give the evidence on which Relay itself may turn the Test key of the lane's last step, if it may."""
    check, planned = lane.last_check("relay", "test"), lane.inputs.planned
    if not (planned and check and check.grounds and (check.result, check.step) == ("passed", len(lane.build.steps))):
        return None
    # Docs are no proof where the plan was to change what the code does.
    contract = planned.contract
    as_planned = planned.default or contract.change != "behaviour" or set() < set(contract.paths) <= set(lane.paths)
    enough = as_planned or check.grounds.kind != "docs"
    return check.grounds if enough and not needs_test_agent(lane, check.grounds.lines, settings) else None


def lacks_forge_approval(lane: Lane, approvals: Iterable[Approval], settings: GateSettings) -> bool:
    """Whether the pull request changes protected files, and no approval covers exactly those edits.

    Relay does not merge it then. All other reviews are the forge's to insist on.
    """
    edits = lane.pull_request.offer.edits if lane.pull_request else {}
    dockerfiles = lane.proof.assessment.dockerfiles if lane.proof.assessment else ()
    protected = protected_edits(edits, dockerfiles, containers=settings.containers).items()
    authors = lane.authors if settings.strict else ()
    counted = (approval for approval in approvals if not settings.directory.is_among(approval.by, authors))
    return bool(protected) and not any(protected <= approval.edits.items() for approval in counted)


def unconfirmed(lane: Lane) -> Irreversible | None:
    """The irreversible part, unless a person has confirmed exactly this."""
    part = lane.proof.assessment.irreversible if lane.proof.assessment else None
    return part if part and part.fingerprint not in lane.proof.confirmed.values() else None


def open_needs(lane: Lane) -> list[Need]:
    """The reviews that are still missing."""
    return [need for need in lane.proof.assessment.needs if not _approved(lane, need)] if lane.proof.assessment else []


def _approved(lane: Lane, need: Need) -> bool:
    for path, edit in need.edits.items():
        given = [approval for approval in lane.proof.approvals if approval.edits.get(path) == edit]
        stood_in = any(approval.standing_in_for == need.handles for approval in given)
        if not stood_in and len({approval.by for approval in given} & set(need.people)) < need.approvals:
            return False
    return True


def objections(lane: Lane) -> list[str]:
    """List what the lane's own state holds against landing, whatever the tree and the settings."""
    step = len(lane.build.steps)
    checks = {
        "it has ended": lane.ending is not None,
        "it is stopped": bool(lane.waits.blocked or lane.waits.paused or lane.waits.backlog),
        "it is not at Land": lane.phase != "land",
        "it waits for other lanes": lane.waits.for_lanes,
        "it has an open decision": bool(lane.waits.questions),
        "its last step lacks a key": not step or not _has_keys(lane, "test", "review"),
        "a requirement is not accounted for": not (lane.is_plain_revert or _accounted_for(lane)),
        "a person has it": bool(lane.waits.taken or lane.waits.incoming),
        "its last step was not assessed": lane.proof.assessment is None or lane.proof.assessment.step != step,
        "its irreversible part is not confirmed": unconfirmed(lane) is not None,
        "an owner's review is missing": bool(open_needs(lane)),
    }
    return [objection for objection, holds in checks.items() if holds]


def tested(lane: Lane, tree: str) -> bool:
    """Whether this step of the lane passed at Land on that very tree."""
    check = lane.last_check("relay", "land")
    return check is not None and (check.result, check.tree, check.step) == ("passed", tree, len(lane.build.steps))


def on_offer(lane: Lane) -> PullRequest | None:
    """The lane's pull request, while its last offer is the lane's gated work."""
    request = lane.pull_request
    return request if request and request.standing and lane.live else None


def _has_keys(lane: Lane, *keys: Key) -> bool:
    """A plain revert restores code that was on the base, so it needs no agent's key. All else holds for it too."""
    return lane.is_plain_revert or all(lane.proof.keys.get(key) == len(lane.build.steps) for key in keys)


def _accounted_for(lane: Lane) -> bool:
    contract, review = lane.contract, lane.last_check("review")
    if lane.inputs.planned is None or contract is None or review is None:
        return False
    met = {score.requirement for score in review.scorecard if score.met}
    return not lane.needs_scorecard or met >= set(range(1, len(contract.requirements) + 1))
