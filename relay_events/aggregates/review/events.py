"""Everything that can happen to an owner's review."""

from datetime import datetime

from relay_events.aggregates.base import Event
from relay_events.aggregates.records import Assumption, Check, CommandRun, Need, Requirement
from relay_events.aggregates.terms import EvidenceHash


class ReviewOpened(Event):
    """A review was opened for some owners. `to` is empty when none of the `handles` maps to a person."""

    type = "review.opened"
    review: str
    to: tuple[str, ...]
    handles: tuple[str, ...]
    remind_at: datetime | None = None


class LaneJoined(Event):
    """A ready lane joined, or came back with other edits. `tests` is Relay's own check of it.

    `requests` are the changes that owners have asked of the lane, and what came of each.
    """

    type = "review.joined"
    lane: int
    prompt: str
    author: str
    co_authors: tuple[str, ...] = ()
    need: Need
    tests: Check | None = None
    requests: tuple[Requirement, ...] = ()
    assumptions: tuple[Assumption, ...] = ()


class ReviewApproved(Event):
    """An owner approved these lanes, or an admin did, `standing_in` for an owner who cannot be reached.

    With a `release_at` it waits in the undo window, under its `number`. Without, it counted at once.
    """

    type = "review.approved"
    lanes: tuple[int, ...]
    shown: EvidenceHash
    standing_in: bool = False
    number: int = 0
    release_at: datetime | None = None


class ChangesRequested(Event):
    """An owner sent these lanes back to Build. It waits in the undo window as an approval does."""

    type = "review.changes_requested"
    lanes: tuple[int, ...]
    text: str
    number: int = 0
    release_at: datetime | None = None
    shown: EvidenceHash | None = None


class ReviewReleased(Event):
    """That approval or request for changes left the undo window."""

    type = "review.released"
    number: int


class ReviewUndone(Event):
    """That approval or request for changes was taken back."""

    type = "review.undone"
    number: int


class ReviewViewed(Event):
    """An owner had the card printed. `diffs` are what it showed of each lane."""

    type = "review.viewed"
    diffs: dict[int, EvidenceHash | None]


class ReviewHeld(Event):
    """An owner asked that nobody else approve for now."""

    type = "review.held"
    note: str | None = None


class ReviewHoldLifted(Event):
    """The holds of these `people` are over."""

    type = "review.hold_lifted"
    people: tuple[str, ...]


class LaneLeft(Event):
    """The lane no longer waits for this review."""

    type = "review.left"
    lane: int


class OwnerAsked(Event):
    """An owner has a question for a lane's agent."""

    type = "review.asked"
    number: int
    lane: int
    text: str


class AgentReplied(Event):
    """The agent replied. `commands` are Relay's run of the commands that it offered as evidence."""

    type = "review.replied"
    number: int
    text: str
    commands: tuple[CommandRun, ...] = ()


class OwnersUnreachable(Event):
    """These people cannot be reached. Once too few are left, an admin may stand in."""

    type = "review.unreachable"
    people: tuple[str, ...]


class ReviewReminded(Event):
    """A reminder fell due. The first reminder goes to the owners, the second to the authors too."""

    type = "review.reminded"
    next_at: datetime | None = None


class ReviewClosed(Event):
    """The review is over, as no lane waits for it any more. The next ready lane opens a new one."""

    type = "review.closed"
