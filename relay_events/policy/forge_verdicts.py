"""What a forge's checks and reviews mean for a lane, and when Relay itself may merge."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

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
_OF_TITLES = re.compile(r"title|semantic|conventional", re.IGNORECASE)


@dataclass(frozen=True)
class ForgeSnapshot:
    """A pull request at one moment. `checks` are those of the standing offer, and none if that is not its head.

    It is `unread` while a comment to Relay waits for the agent.
    """

    pull: Pull
    reviews: Sequence[PullReview] = ()
    checks: Sequence[CheckResult] = ()
    unread: bool = False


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


def standing_approvals(request: PullRequest, seen: ForgeSnapshot, directory: Directory) -> list[Approval]:
    return [approval(review, request, directory) for review in seen.reviews if review.approves]


def has_second_person(lane: Lane, approvals: Iterable[Approval], directory: Directory) -> bool:
    """Whether someone other than its authors approved all of the offered edits, which `strict` asks of a merge.

    A login that is nobody's under [people] does not count, since it may be an author's.
    """
    edits = lane.pull_request.offer.edits if lane.pull_request else {}
    others = (each for each in approvals if not (directory.is_among(each.by, lane.authors) or each.by.startswith("@")))
    return any(edits.items() <= each.edits.items() for each in others)


def is_named(check: CheckResult, patterns: Iterable[str]) -> bool:
    """Whether a pattern fits. A name such as "test [linux]" also stands for itself."""
    return any(check.name == pattern or fnmatchcase(check.name, pattern) for pattern in patterns)


def failures(checks: Sequence[CheckResult]) -> list[CheckResult]:
    failed = (check for check in checks if check.state == "failed" and not check.optional)
    return sorted(failed, key=lambda check: check.name)[:MOST_FAILURES]


def verdict(offer: Offer, checks: Sequence[CheckResult], evidence: Mapping[CheckResult, str]) -> Check | None:
    """Sum up a forge's checks as one, but for optional ones that have not passed.

    One failure is enough. Anything else takes every check, so there is no verdict while one runs.
    """
    checks = [check for check in checks if not check.optional or check.state == "passed"]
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
    hint = "\nThe pull request's title comes from your commit's subject." if _OF_TITLES.search(check.name) else ""
    return f"The pull request's check {check.name[:LONGEST_NAME]} failed{said}{hint}"


def needs_update(seen: ForgeSnapshot) -> bool:
    """Whether to catch up now with a base that wants it.

    That is done before an approval comes, since the push may dismiss it. Until then CI gets to finish each run.
    """
    busy = any(check.state == "running" for check in seen.checks)
    return seen.pull.mergeable_state == "behind" and (not busy or any(each.approves for each in seen.reviews))


def to_ask_again(
    lane: Lane, request: PullRequest, seen: ForgeSnapshot, dismissed: Iterable[PullReview], directory: Directory
) -> list[PullReview]:
    """List the verdicts that a push has outdated: requests for changes, and approvals that it dismissed."""
    lost = (each for each in dismissed if approval(each, request, directory) in lane.proof.approvals)
    met = (each for each in seen.reviews if each.id in request.heeded)
    return [
        each for each in (*lost, *met) if each.commit_id != seen.pull.head and each.login not in request.asked_again
    ]


def merge_blocker(lane: Lane, request: PullRequest, seen: ForgeSnapshot, settings: Settings) -> str | None:
    """Say why Relay does not merge the standing offer now, to end a sentence."""
    if reason := own_blocker(lane, request, seen, settings):
        return reason
    # An administrator's token could merge it all the same.
    if seen.pull.mergeable_state == "blocked":
        return "the branch's protection asks for a review or a check"
    return None if seen.pull.mergeable else "the forge does not yet say that it can be merged"


def own_blocker(lane: Lane, request: PullRequest, seen: ForgeSnapshot, settings: Settings) -> str | None:
    """Say what Relay holds against the merge, whatever the forge would allow."""
    pull, states = seen.pull, {check.state for check in seen.checks if not check.optional or check.state == "running"}
    red = sorted({c.name[:LONGEST_NAME] for c in seen.checks if c.optional and c.state in ("failed", "inconclusive")})
    objectors = ", ".join(sorted(review.login for review in seen.reviews if not review.approves))
    approvals = standing_approvals(request, seen, settings.directory)
    unapproved = lacks_forge_approval(lane, approvals, GateSettings.of(settings))
    alone = settings.strict and not has_second_person(lane, approvals, settings.directory)
    reasons = {
        f"it now aims at {pull.base}, and the lane was gated for {request.offer.base}": pull.base != request.offer.base,
        "it is marked as a draft": pull.draft,
        "a check failed": "failed" in states,
        "its checks are running": "running" in states,
        "a check ended without a result, so run that again": "inconclusive" in states,
        f"{objectors} asked for changes, and has to look again": bool(objectors),
        "the agent is reading a comment": seen.unread,
        "a person has to merge it": not settings.land.auto_merge,
        f"{', '.join(red[:MOST_FAILURES])} is optional but red, so merge it yourself or set land.ignore_checks": bool(
            red
        ),
        "it changes Relay's settings, CODEOWNERS or CI, so a person has to approve it": unapproved,
        "under strict, a person in [people] other than its author has to approve it": alone,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)
