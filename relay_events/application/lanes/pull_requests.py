"""The runner's commands on a lane's pull request. Each writes nothing when it is told nothing new."""

from collections.abc import Mapping, Sequence

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as lane_events
from relay_events.aggregates.lane import pull_request as e
from relay_events.aggregates.lane.pull_request import Offer, PullRequest
from relay_events.aggregates.records import Check
from relay_events.aggregates.terms import Finding
from relay_events.application.lanes import dependents
from relay_events.application.unit_of_work import Unit
from relay_events.forges.terms import Pull, PullReview
from relay_events.policy import forge_verdicts, gate, handoff
from relay_events.policy.forge_verdicts import person


def offer(unit: Unit, number: int, gated: Offer) -> None:
    """The intent comes first: whatever is later found on the forge is known by this commit."""
    lane = unit.get(Lane, number)
    objections = gate.landing_objections(lane, gated.step, gated.tree, gate.GateSettings.of(unit.settings))
    if not objections and not gate.on_offer(lane):
        unit.emit(lane, [e.CommitOffered(offer=gated)])


def withdraw(unit: Unit, number: int, commit: str, reason: str) -> None:
    lane, _ = _load(unit, number)
    if _stands(lane, commit):
        unit.emit(lane, [e.OfferWithdrawn(reason=reason)])


def may_go_on(unit: Unit, number: int, commit: str) -> bool:
    """Asked of the log just before anything is done in the lane's name."""
    lane, request = _load(unit, number)
    return _stands(lane, commit) and request.offer.settings == unit.settings.digest and not gate.objections(lane)


def record_push(unit: Unit, number: int, commit: str, title: str) -> None:
    lane, request = _load(unit, number)
    if request.pushed != commit:
        unit.emit(lane, [e.OfferPushed(commit=commit, title=title)])


def record_opened(unit: Unit, number: int, pull: Pull) -> None:
    lane, request = _load(unit, number)
    if request.number is None:
        unit.emit(lane, [e.PullRequestOpened(number=pull.number, url=pull.url)])


def wait(unit: Unit, number: int, commit: str, reason: str) -> None:
    lane, request = _load(unit, number)
    if _stands(lane, commit) and request.waits != unit.mask(reason):
        unit.emit(lane, [e.PullRequestAwaited(reason=reason)])


def record_trouble(unit: Unit, number: int, cause: str) -> None:
    """A lane that waits for the forge says why. One that does not goes on, and leaves a note."""
    lane, request = _load(unit, number)
    if gate.on_offer(lane):
        wait(unit, number, request.offer.commit, cause)
    else:
        doing = "follow" if lane.live else "close"
        unit.emit(lane, lane.note(unit.mask(f"Relay cannot {doing} the pull request for now. {cause}")))


def record_check(unit: Unit, number: int, commit: str, check: Check, *, merged: bool) -> None:
    lane, request = _load(unit, number)
    known = request.check and (request.check.result, request.check.summary) == (check.result, unit.mask(check.summary))
    if _stands(lane, commit) and not known:
        lane = unit.emit(lane, [lane_events.WorkChecked(check=check)])
        if check.result == "failed" and not merged:
            unit.emit(lane, handoff.send_back(lane, check.findings, unit.settings.limits, catch_up=True))


def record_reviews(unit: Unit, number: int, reviews: Sequence[PullReview], wishes: Mapping[int, Finding]) -> None:
    """`wishes` holds, by review, the requests for changes that are to reach the builder."""
    for review in reviews:
        (lane, request), reviewer = _load(unit, number), person(review.login, unit.settings.directory)
        if review.approves:
            approval = forge_verdicts.approval(review, request, unit.settings.directory)
            if approval not in lane.proof.approvals:
                unit.emit(lane, [lane_events.EditsApproved(approval=approval)], by=reviewer)
        elif review.id in wishes and review.id not in request.heeded and lane.live:
            wish = wishes[review.id]
            lane = unit.emit(lane, [e.PullRequestChangesRequested(review=review.id, text=wish.message)], by=reviewer)
            unit.emit(lane, [lane_events.RequirementAdded(text=wish.message, review=f"#{request.number}")], by=reviewer)
            dependents.rework(unit, lane, wish)


def record_asked_again(unit: Unit, number: int, commit: str, logins: Sequence[str]) -> None:
    unit.emit(_load(unit, number)[0], [e.ReviewsRequestedAgain(commit=commit, logins=tuple(logins))])


def intend_merge(unit: Unit, number: int, commit: str, approved_by: Sequence[str]) -> bool:
    lane, request = _load(unit, number)
    allowed = may_go_on(unit, number, commit)
    if allowed and request.merging != commit:
        unit.emit(lane, [e.MergeIntended(commit=commit, approved_by=tuple(approved_by))])
    return allowed


def record_queued(unit: Unit, number: int, commit: str) -> None:
    lane, request = _load(unit, number)
    if request.queued != commit:
        unit.emit(lane, [e.QueueJoined(commit=commit)])


def record_unqueued(unit: Unit, number: int, *, by_relay: bool) -> None:
    """A pull request that the queue or a person took out is not put back until a person says so."""
    lane, request = _load(unit, number)
    lane = unit.emit(lane, [e.QueueLeft()])
    if not by_relay and request.queued and may_go_on(unit, number, request.queued):
        cause = f"It was taken out of the merge queue, by a person or for a failed check: see {request.url}"
        unit.emit(lane, handoff.block(lane, "left_queue", cause))


def record_merge(unit: Unit, number: int, pull: Pull, commit: str, offered: Offer, edits: Mapping[str, str]) -> None:
    """`commit` brought these `edits` to the base. `offered` is the offer that the merged head is, or grew from."""
    lane, request = _load(unit, number)
    if request.over:
        return
    # The account that opened it is Relay's, though its owner may also use it by hand.
    own = request.queued == pull.head or (request.merging == pull.head and pull.merged_by == pull.user)
    directory = unit.settings.directory
    merger = RELAY if own or not pull.merged_by else person(pull.merged_by.login, directory)
    doubt = _outside_the_gate(lane, request, pull.head, edits)
    seconded = forge_verdicts.has_second_person(lane, lane.proof.approvals, directory)
    if gate.owed(lane, gate.GateSettings.of(unit.settings)):
        doubt = doubt or "the settings had since asked for more checks"
    if unit.settings.strict and directory.is_among(merger.name, lane.authors) and not seconded:
        doubt = doubt or "its author merged it with nobody else's approval, against strict"
    lane = unit.emit(lane, [e.PullRequestMerged(head=pull.head)], by=merger)
    if lane.ending != "landed":
        lane = unit.emit(lane, lane.note(f"It was merged outside the gate: {doubt}.", problem=True) if doubt else [])
        dependents.landed(unit, lane, commit, offered.footprint, outside_gate=doubt is not None)


def record_closed(unit: Unit, number: int, reason: str) -> None:
    lane, request = _load(unit, number)
    if not request.over:
        lane = unit.emit(lane, [e.PullRequestClosed()])
        if lane.live:
            dependents.cancel(unit, lane, reason)


def _outside_the_gate(lane: Lane, request: PullRequest, head: str, edits: Mapping[str, str]) -> str | None:
    left, taken = not _stands(lane, head), lane.waits.taken
    kept = f"any work by {taken.by} is on {taken.branch}" if taken else f"any later work is kept here as {lane.branch}"
    doubts = {
        "the lane had been cancelled": not lane.live,
        "its head was not a commit that Relay had gated": request.offer_of(head) is None,
        f"the lane had left the gate since, and {kept}": left,
        "a check had failed": request.check is not None and request.check.result == "failed",
        "what reached the base is not the diff that was gated": edits != request.offer.edits,
    }
    return next((doubt for doubt, holds in doubts.items() if holds), None)


def _stands(lane: Lane, commit: str) -> bool:
    request = gate.on_offer(lane)
    return request is not None and request.offer.commit == commit


def _load(unit: Unit, number: int) -> tuple[Lane, PullRequest]:
    lane = unit.get(Lane, number)
    assert lane.pull_request is not None
    return lane, lane.pull_request
