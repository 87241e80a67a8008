"""A lane's waits for lanes of other projects. What was seen there goes on this log, which so stands alone."""

from typing import Literal, NamedTuple

from relay_events.aggregates.base import Event
from relay_events.aggregates.terms import Value

Trouble = Literal["cancelled", "gone", "circular", "unreadable"]
_TROUBLES: dict[str, str] = {
    "cancelled": "It waits for {other}, which was cancelled.",
    "gone": "Lane {other} is no longer on its base.",
    "circular": "Lane {other} waits for this lane in turn.",
    "unreadable": "The log of {other.name} cannot be read.",
}


class OtherLane(Value):
    """A lane of another project, whose short `name` is for showing. Only the `log` with that id can release it."""

    project: str
    name: str
    log: str
    lane: int

    def __str__(self) -> str:
        return f"{self.name}#{self.lane}"

    def is_same(self, other: "OtherLane") -> bool:
        return (self.project, self.lane) == (other.project, other.lane)


class OtherLaneAwaited(Event):
    """The lane waits for a lane of another project to land. It is recorded again when the `standing` changes."""

    type = "lane.queued_elsewhere"
    other: OtherLane
    standing: Literal["open", Trouble] = "open"


class OtherLaneReleased(Event):
    """The lane no longer waits for that one, whose log showed this at `position`, or which a person has waived."""

    type = "lane.freed_elsewhere"
    other: OtherLane
    outcome: Literal["landed", "answered", "split", "waived"]
    commit: str | None = None
    position: int | None = None


class Awaited(NamedTuple):
    other: OtherLane
    standing: Literal["open", "landed", Trouble]

    @property
    def trouble(self) -> str | None:
        """Why it will not land unless somebody acts."""
        return _TROUBLES[self.standing].format(other=self.other) if self.standing in _TROUBLES else None


def after(waits: tuple[Awaited, ...], event: OtherLaneAwaited | OtherLaneReleased) -> tuple[Awaited, ...]:
    """The waits after an event. One that has landed is kept, since a revert brings it back."""
    rest = tuple(each for each in waits if not each.other.is_same(event.other))
    if isinstance(event, OtherLaneAwaited):
        return (*rest, Awaited(event.other, event.standing))
    return (*rest, Awaited(event.other, "landed")) if event.outcome == "landed" else rest
