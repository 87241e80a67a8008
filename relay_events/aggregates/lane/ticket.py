"""A lane's ticket: the issue on the forge that it was started from."""

from typing import Literal

from relay_events.aggregates.base import Event
from relay_events.aggregates.terms import EvidenceHash, Value

News = Literal[
    "backlog", "working", "decision", "review", "pull_request", "taken", "paused", "blocked",
    "landed", "dropped", "reverted", "cancelled", "answered", "split",
]  # fmt: skip
"""What a ticket is told of its lane."""


class TicketComment(Value):
    by: str
    has_say: bool
    text: str


class TicketText(Value):
    """A ticket as it was read. `has_say` says whether an author may write to the repository."""

    number: int
    url: str
    title: str
    by: str = ""
    has_say: bool = False
    text: str = ""
    comments: tuple[TicketComment, ...] = ()
    comments_left_out: int = 0


class Ticket(Value):
    """Names a ticket. Its `text` is evidence, so that it can be erased. It started `lane`, whose parts share it."""

    number: int
    url: str
    title: str
    text: EvidenceHash
    lane: int


class TicketTold(Event):
    """The lane's ticket was told where the lane stands, and was perhaps closed or opened again."""

    type = "lane.ticket_told"
    news: News
    state: Literal["open", "closed"] | None = None
