"""What a forge's checks and reviews mean for a lane, and when Relay itself may merge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from owners.directory import Directory
from relay_events.aggregates.base import Actor
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.pull_request import Offer, PullRequest
from relay_events.aggregates.records import Approval, Check
from relay_events.aggregates.terms import Finding, Result
from relay_events.forges.terms import CheckResult, Pull, PullReview
from relay_events.policy.gate import GateSettings, lacks_forge_approval
from relay_events.settings import Settings

MOST_FAILURES = 10
LONGEST_NAME = 200


@dataclass(frozen=True)
class ForgeSnapshot:
    """A pull request at one moment. `checks` are those of the standing offer, and none if that is not its head."""

    pull: Pull
    reviews: Sequence[PullReview] = ()
    checks: Sequence[CheckResult] = ()


def person(login: str, directory: Directory) -> Actor:
    """Find the person behind a forge's login.

    Only a handle ties a login to a person: one that merely looks like their name may be a stranger's.
    """
    holders = directory.holders([f"@{login}"])
    return Actor(kind="person", name=holders[0] if len(holders) == 1 else f"@{login}", via="forge", verified=True)


def approval(review: PullReview, request: PullRequest, directory: Directory) -> Approval:
    """Turn a forge's approving review into an approval of the edits that its commit made, if Relay offered that."""
    reviewed, reviewer = request.offer_of(review.commit_id), person(review.login, directory)
    return Approval(review=f"#{request.number}", by=reviewer.name, edits=reviewed.edits if reviewed else {})


def failures(checks: Sequence[CheckResult]) -> list[CheckResult]:
    return sorted((check for check in checks if check.state == "failed"), key=lambda check: check.name)[:MOST_FAILURES]


def verdict(offer: Offer, checks: Sequence[CheckResult], evidence: Mapping[CheckResult, str]) -> Check | None:
    """Sum up a forge's checks as one.

    One failure is enough. Anything else takes every check, so there is no verdict while one runs.
    """
    states = {check.state for check in checks}
    if not states or ("running" in states and "failed" not in states):
        return None
    result: Result = "failed" if "failed" in states else "inconclusive" if "inconclusive" in states else "passed"
    names = sorted({check.name[:LONGEST_NAME] for check in checks if check.state == result})
    findings = (
        Finding(code="FAIL_CI", message=_complaint(check), evidence=evidence.get(check)) for check in failures(checks)
    )
    more = f" and {len(names) - MOST_FAILURES} more" if len(names) > MOST_FAILURES else ""
    summary = f"{', '.join(names[:MOST_FAILURES])}{more}, on {offer.commit[:10]}."
    return Check(
        stage="land",
        by="forge",
        result=result,
        summary=summary,
        step=offer.step,
        tree=offer.tree,
        findings=tuple(findings),
    )


def _complaint(check: CheckResult) -> str:
    said = f": {check.summary[:500]}" if check.summary else "."
    return f"The pull request's check {check.name[:LONGEST_NAME]} failed{said}"


def merge_blocker(lane: Lane, request: PullRequest, seen: ForgeSnapshot, settings: Settings) -> str | None:
    """Say why Relay does not merge the standing offer now, to end a sentence."""
    pull, states = seen.pull, {check.state for check in seen.checks}
    objectors = ", ".join(sorted(review.login for review in seen.reviews if not review.approves))
    approvals = (approval(review, request, settings.directory) for review in seen.reviews if review.approves)
    unapproved = lacks_forge_approval(lane, approvals, GateSettings.of(settings))
    reasons = {
        f"it now aims at {pull.base}, and the lane was gated for {request.offer.base}": pull.base != request.offer.base,
        "it is marked as a draft": pull.draft,
        "a check failed": "failed" in states,
        "its checks are running": "running" in states,
        "a check ended without a result, so run that again": "inconclusive" in states,
        f"{objectors} asked for changes, and has to look again": bool(objectors),
        "a person has to merge it": not settings.land.auto_merge,
        "it changes Relay's settings, CODEOWNERS or CI, so a person has to approve it": unapproved,
        # An administrator's token could merge it all the same.
        "the branch's protection asks for a review or a check": pull.mergeable_state == "blocked",
        "the forge does not yet say that it can be merged": not pull.mergeable,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)
