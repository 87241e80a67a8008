"""A board: related questions from an agent that Relay does not run. Each question is a decision of its own."""

from dataclasses import dataclass
from typing import Self

from relay_events.aggregates.base import Aggregate, Envelope, Event


class BoardOpened(Event):
    """An outside agent asked these decisions on `author`'s behalf. `digest` tells a repeat of the board."""

    type = "board.opened"
    board: str
    title: str
    author: str
    digest: str
    decisions: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Board(Aggregate):
    noun = "board"

    opened: BoardOpened

    @property
    def key(self) -> str:
        return self.opened.board

    @property
    def live(self) -> bool:
        """Never: whatever happens next happens to its decisions."""
        return False

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, BoardOpened)
        return cls(opened=first.data)

    def evolve(self, envelope: Envelope) -> Self | None:
        return self if isinstance(envelope.data, BoardOpened) else None
