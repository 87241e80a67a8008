"""A lane's pull request: the gated commits that were offered on it, and what the forge made of them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from relay_events.aggregates.base import Event
from relay_events.aggregates.copying import replace
from relay_events.aggregates.records import Check
from relay_events.aggregates.terms import EvidenceHash, Value


class Offer(Value):
    """One gated commit, for the branch `base`. `edits` hashes what it does to each path.

    `settings` is the digest of those under which it was gated. Earlier releases did not record that.
    """

    step: int
    base: str
    parent: str
    commit: str
    tree: str
    edits: dict[str, str]
    footprint: EvidenceHash
    settings: str | None = None


class CommitOffered(Event):
    """The lane passed the gate, and this commit will be the head of its pull request."""

    type = "lane.offered"
    offer: Offer


class OfferPushed(Event):
    """The gated commit is on the remote. `title` is the one that Relay has for its pull request."""

    type = "lane.offer_pushed"
    commit: str
    title: str | None = None


class OfferWithdrawn(Event):
    """The gated commit will not do any more, so the lane faces the gate again."""

    type = "lane.offer_withdrawn"
    reason: str


class PullRequestOpened(Event):
    """The lane has its one pull request."""

    type = "lane.pull_request_opened"
    number: int
    url: str


class PullRequestAwaited(Event):
    """What keeps the pull request from being opened or merged has changed."""

    type = "lane.pull_request_awaited"
    reason: str


class PullRequestChangesRequested(Event):
    """A reviewer asked for changes. `review` is the forge's id of that request, which is heeded once."""

    type = "lane.pull_request_changes_requested"
    review: int
    text: str


class ReviewsRequestedAgain(Event):
    """These reviewers, whose verdicts were on an earlier commit, were asked to look at this one."""

    type = "lane.pull_request_reviews_requested"
    commit: str
    logins: tuple[str, ...]


class MergeIntended(Event):
    """Relay will ask the forge to merge this commit. Earlier releases did not say whom it was `approved_by`."""

    type = "lane.pull_request_merge_intended"
    commit: str
    approved_by: tuple[str, ...] | None = None


class QueueJoined(Event):
    """The pull request is in the forge's merge queue, with this commit as its head."""

    type = "lane.pull_request_queued"
    commit: str


class QueueLeft(Event):
    """The pull request has left the merge queue without being merged."""

    type = "lane.pull_request_unqueued"


class PullRequestMerged(Event):
    """The pull request was merged while its head was this commit."""

    type = "lane.pull_request_merged"
    head: str


class PullRequestClosed(Event):
    """The pull request was closed without a merge, or the lane ended before one was opened."""

    type = "lane.pull_request_closed"


PullRequestEvent = (
    CommitOffered
    | OfferPushed
    | OfferWithdrawn
    | PullRequestOpened
    | PullRequestAwaited
    | PullRequestChangesRequested
    | ReviewsRequestedAgain
    | MergeIntended
    | QueueJoined
    | QueueLeft
    | PullRequestMerged
    | PullRequestClosed
)


@dataclass(frozen=True)
class PullRequest:
    """A lane's pull request, from its first offer on. The last offer is `standing` until the lane leaves the gate."""

    began: datetime
    renewed: datetime
    offers: tuple[Offer, ...] = ()
    standing: bool = False
    pushed: str | None = None
    number: int | None = None
    url: str | None = None
    waits: str | None = None
    check: Check | None = None
    heeded: tuple[int, ...] = ()
    title: str | None = None
    asked_again: tuple[str, ...] = ()
    merging: str | None = None
    queued: str | None = None
    over: bool = False

    @property
    def offer(self) -> Offer:
        return self.offers[-1]

    def offer_of(self, commit: str | None) -> Offer | None:
        return next((offer for offer in self.offers if offer.commit == commit), None)

    def evolve(self, event: PullRequestEvent, at: datetime) -> Self:
        match event:
            case CommitOffered():
                return replace(self, offers=(*self.offers, event.offer), standing=True, waits=None, check=None)
            case OfferWithdrawn():
                return replace(self, standing=False)
            case OfferPushed():
                return replace(self, pushed=event.commit, renewed=at, waits=None, title=event.title, asked_again=())
            case PullRequestOpened():
                return replace(self, number=event.number, url=event.url, renewed=at, waits=None)
            case PullRequestAwaited():
                return replace(self, waits=event.reason)
            case PullRequestChangesRequested():
                return replace(self, heeded=(*self.heeded, event.review))
            case ReviewsRequestedAgain():
                return replace(self, asked_again=(*self.asked_again, *event.logins))
            case QueueJoined():
                return replace(self, queued=event.commit)
            case QueueLeft():
                return replace(self, queued=None, waits=None)
            case MergeIntended():
                return replace(self, merging=event.commit)
            case PullRequestMerged() | PullRequestClosed():
                return replace(self, over=True)
