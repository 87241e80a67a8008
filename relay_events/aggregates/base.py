"""What every event and aggregate has in common."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Literal, Self, TypeVar

from relay_events.aggregates.terms import Value

Channel = Literal["cli", "slack", "web", "mcp", "forge", "rule", "switch"]


class Actor(Value):
    """Who caused an event. `typed_by` is the terminal's own user, where `--as` named someone else."""

    kind: Literal["person", "agent", "rule", "relay"]
    name: str
    via: Channel | None = None
    verified: bool = False
    typed_by: str | None = None


RELAY = Actor.model_construct(kind="relay", name="relay")


class Event(Value):
    """A fact. It is stored under `type`, never under an import path, so code may move freely."""

    type: ClassVar[str]
    schema_version: ClassVar[int] = 1

    @classmethod
    def upcast(cls, version: int, data: dict[str, Any]) -> dict[str, Any]:
        """Turn data stored at `version` into `version + 1`. An event whose shape changes overrides this."""
        raise NotImplementedError(f"{cls.type} has no upcaster from version {version}")


@dataclass(frozen=True, slots=True)
class Envelope:
    """An event with its place and time. The first two names are the eventsourcing library's."""

    originator_id: str
    originator_version: int
    at: datetime
    actor: Actor
    lanes: tuple[int, ...]
    data: Event


class Aggregate(Value):
    """State folded from events. Its commands check the invariants and return new events."""

    noun: ClassVar[str]
    version: int = 0

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        """The state after the event that creates it."""
        raise NotImplementedError

    def changes(self, envelope: Envelope) -> dict[str, Any]:
        """The fields that an event changes."""
        raise NotImplementedError

    def apply(self, envelope: Envelope) -> Self:
        after = self.model_copy()
        after.absorb(envelope)
        return after

    def absorb(self, envelope: Envelope) -> None:
        """`apply` in place, for a state that nobody else holds. Copies would take a tenth of a rebuild."""
        vars(self).update(self.changes(envelope), version=envelope.originator_version)

    @property
    def key(self) -> str:
        """What people call it: "4" for a lane, "D7" for a decision."""
        raise NotImplementedError

    @property
    def stream(self) -> str:
        return f"{self.noun}:{self.key}"

    @property
    def live(self) -> bool:
        """Whether anything can still happen to it. Projections index the live ones."""
        return True

    @property
    def concerns(self) -> tuple[int, ...]:
        """The lanes whose story its events belong to."""
        return ()


A = TypeVar("A", bound=Aggregate)


def fold(kind: type[A], state: A | None, envelopes: Iterable[Envelope]) -> A | None:
    """The state after these events."""
    for envelope in envelopes:
        state = (state or kind.begin(envelope)).apply(envelope)
    return state
