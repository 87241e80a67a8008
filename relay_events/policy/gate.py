"""The final gate. It starts from nothing and has no way round."""

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.pull_request import PullRequest
from relay_events.aggregates.records import Irreversible, Need


def unconfirmed(lane: Lane) -> Irreversible | None:
    """The irreversible part, unless a person has confirmed exactly this."""
    part = lane.assessment.irreversible if lane.assessment else None
    return part if part and part.fingerprint not in lane.confirmed.values() else None


def open_needs(lane: Lane) -> list[Need]:
    """The reviews that are still missing."""
    return [need for need in lane.assessment.needs if not _approved(lane, need)] if lane.assessment else []


def _approved(lane: Lane, need: Need) -> bool:
    for path, edit in need.edits.items():
        given = [approval for approval in lane.approvals if approval.edits.get(path) == edit]
        stood_in = any(approval.standing_in_for == need.handles for approval in given)
        if not stood_in and len({approval.by for approval in given} & set(need.people)) < need.approvals:
            return False
    return True


def objections(lane: Lane) -> list[str]:
    """Why the lane may not be offered for landing. The tests on the merged tree come on top of this."""
    step = len(lane.steps)
    checks = {
        "it has ended": lane.ending is not None,
        "it is stopped": bool(lane.blocked or lane.paused or lane.backlog),
        "it is not at Land": lane.phase != "land",
        "it waits for other lanes": bool(lane.after),
        "it has an open decision": lane.question is not None,
        "its last step lacks a key": not step or any(lane.keys.get(key) != step for key in ("test", "review")),
        "a requirement is not accounted for": not _accounted_for(lane),
        "its last step was not assessed": lane.assessment is None or lane.assessment.step != step,
        "its irreversible part is not confirmed": unconfirmed(lane) is not None,
        "an owner's review is missing": bool(open_needs(lane)),
    }
    return [objection for objection, holds in checks.items() if holds]


def tested(lane: Lane, tree: str) -> bool:
    """Whether this step of the lane passed at Land on that very tree."""
    check = lane.last_check("relay", "land")
    return check is not None and (check.result, check.tree, check.step) == ("passed", tree, len(lane.steps))


def on_offer(lane: Lane) -> PullRequest | None:
    """The lane's pull request, while its last offer is the lane's gated work."""
    request = lane.pull_request
    return request if request and request.standing and lane.live else None


def _accounted_for(lane: Lane) -> bool:
    contract, review = lane.contract, lane.last_check("review")
    if lane.planned is None or contract is None or review is None:
        return False
    met = {score.requirement for score in review.scorecard if score.met}
    return not lane.needs_scorecard or met >= set(range(1, len(contract.requirements) + 1))
