"""What every event and aggregate has in common."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from operator import not_
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar, get_args

from pydantic import Field, TypeAdapter

from relay_events.aggregates.copying import replace
from relay_events.aggregates.terms import Value
from relay_events.errors import Refused

ChatService = Literal["slack"]
Channel = Literal["cli", ChatService, "web", "mcp", "forge", "rule", "switch"]


class Actor(Value):
    """Who caused an event. `typed_by` is the terminal's own user, where `--as` named someone else.

    `spoken` is there only if the person spoke the words, and then saw and accepted them.
    """

    kind: Literal["person", "agent", "rule", "relay"]
    name: str
    via: Channel | None = None
    verified: bool = False
    typed_by: str | None = None
    spoken: bool = Field(False, exclude_if=not_)

    def speaking(self) -> Self:
        return self.model_copy(update={"spoken": True})

    def check_not_spoken(self, verb: str) -> None:
        """A word can be misheard, so consent is never spoken."""
        if self.spoken:
            raise Refused("spoken", never_spoken(verb))

    @property
    def in_chat(self) -> bool:
        return self.via in get_args(ChatService)


def never_spoken(verb: str) -> str:
    return f"Speech never {verb}. If you mean that, do it by hand."


RELAY = Actor.model_construct(kind="relay", name="relay")


class Event(Value):
    """A fact. It is stored under `type`, never under an import path, so code may move freely."""

    type: ClassVar[str]
    schema_version: ClassVar[int] = 1

    @classmethod
    def upcast(cls, version: int, data: dict[str, Any]) -> dict[str, Any]:
        """Turn data stored at `version` into `version + 1`. An event whose shape changes overrides this."""
        raise NotImplementedError(f"{cls.type} has no upcaster from version {version}")


class Envelope(NamedTuple):
    """An event with its place and time. The first two names are the eventsourcing library's."""

    originator_id: str
    originator_version: int
    at: datetime
    actor: Actor
    lanes: tuple[int, ...]
    data: Event


@dataclass(frozen=True, kw_only=True)
class Aggregate:
    """State folded from events. Its commands check the invariants and return new events.

    State is held in frozen dataclasses because mypy checks the names and types given to `dataclasses.replace`.
    """

    noun: ClassVar[str]
    version: int = 0

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        """The state that its first event is applied to."""
        raise NotImplementedError

    def evolve(self, envelope: Envelope) -> Self | None:
        """The state after an event, apart from its `version`. None says that it has no handler for the event."""
        raise NotImplementedError

    def apply(self, *envelopes: Envelope) -> Self:
        """The state after one or more events. One of another aggregate's, as in a forged log, changes nothing."""
        state = self
        for envelope in envelopes:
            state = state.evolve(envelope) or state
        return replace(state, version=envelopes[-1].originator_version)

    def snapshot(self) -> bytes:
        """The state as JSON, which `from_snapshot` reads."""
        return self._adapter().dump_json(self)

    @classmethod
    def from_snapshot(cls, snapshot: str | bytes) -> Self:
        state: Self = cls._parsed(snapshot)
        return state

    @classmethod
    @lru_cache(maxsize=16)
    def _parsed(cls, snapshot: str | bytes) -> Any:
        """A runner reads the same few states many times between two events."""
        return cls._adapter().validate_json(snapshot)

    @classmethod
    @cache
    def _adapter(cls) -> TypeAdapter[Any]:
        return TypeAdapter(cls)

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
    events = list(envelopes)
    return (state or kind.begin(events[0])).apply(*events) if events else state
