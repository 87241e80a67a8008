"""A review: one owner's look at all of their ready lanes."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Self

from relay_events.aggregates.base import Actor, Aggregate, Envelope
from relay_events.aggregates.copying import replace, without
from relay_events.aggregates.records import Need
from relay_events.aggregates.review import events as e
from relay_events.errors import Refused

Diffs = dict[int, str | None]
"""The hash of each lane's diff: what someone had before them."""


@dataclass(frozen=True)
class Item:
    """One lane in a review, and who has approved it or sent it back."""

    joined: e.LaneJoined
    status: Literal["waiting", "approved", "changes", "left"] = "waiting"
    by: tuple[str, ...] = ()


@dataclass(frozen=True)
class Exchange:
    """An owner's question to a lane's agent, and the reply."""

    asked: e.OwnerAsked
    by: str
    replied: e.AgentReplied | None = None


@dataclass(frozen=True)
class Given:
    """An approval in its undo window or, with `changes`, a request for them. `needs` are its lanes as they were."""

    number: int
    by: Actor
    at: datetime
    release_at: datetime
    needs: dict[int, Need]
    shown: str | None
    changes: str | None = None
    standing_in: bool = False


@dataclass(frozen=True, kw_only=True)
class Review(Aggregate):
    noun = "review"

    opened: e.ReviewOpened
    opened_at: datetime
    items: dict[int, Item] = field(default_factory=dict)
    given: int = 0
    pending: tuple[Given, ...] = ()
    viewed: dict[str, Diffs] = field(default_factory=dict)
    holds: dict[str, str | None] = field(default_factory=dict)
    exchanges: tuple[Exchange, ...] = ()
    unreachable: tuple[str, ...] = ()
    reminders: int = 0
    remind_at: datetime | None = None
    closed: bool = False

    @property
    def key(self) -> str:
        return self.opened.review

    @property
    def concerns(self) -> tuple[int, ...]:
        return tuple(self.items)

    @property
    def live(self) -> bool:
        return not self.closed

    @property
    def waiting(self) -> dict[int, e.LaneJoined]:
        return {lane: item.joined for lane, item in self.items.items() if item.status == "waiting"}

    @property
    def expected(self) -> dict[int, Item]:
        """The items as they will be once all that is in the undo window is released."""
        items = dict(self.items)
        for given in sorted(self.pending, key=lambda given: given.changes is not None):
            for lane in self.covered_by(given):
                item, by = items[lane], (*items[lane].by, given.by.name)
                if given.changes:
                    items[lane] = replace(item, by=(given.by.name,), status="changes")
                else:
                    enough = given.standing_in or len(set(by)) >= given.needs[lane].approvals
                    items[lane] = replace(item, by=by, status="approved" if enough else item.status)
        return items

    @property
    def undecided(self) -> tuple[int, ...]:
        """The waiting lanes that nothing in the undo window settles."""
        return tuple(lane for lane, item in self.expected.items() if item.status == "waiting")

    @property
    def returning(self) -> dict[int, str]:
        """The lanes whose request for changes is in the undo window, and who made it."""
        return {lane: given.by.name for given in self.pending if given.changes for lane in given.needs}

    @property
    def next_release(self) -> Given | None:
        """What leaves the undo window next.

        An approval waits for any request for changes to one of its lanes, which would otherwise land first.
        """
        free = (given for given in self.pending if given.changes or not given.needs.keys() & self.returning)
        return min(free, key=lambda given: given.release_at, default=None)

    def covered_by(self, given: Given) -> list[int]:
        """Those of an approval's or request's lanes that still wait, with the same edits."""
        waiting = self.waiting
        return [
            lane for lane, need in given.needs.items() if lane in waiting and waiting[lane].need.edits == need.edits
        ]

    @property
    def stranded(self) -> bool:
        return bool(self.stranded_lanes)

    @property
    def stranded_lanes(self) -> tuple[int, ...]:
        """The waiting lanes for which too few owners can be reached."""
        reachable = set(self.opened.to) - set(self.unreachable)
        return tuple(lane for lane, joined in self.waiting.items() if len(reachable) < joined.need.approvals)

    def choose(self, lanes: tuple[int, ...]) -> tuple[int, ...]:
        """The named lanes, or all that are undecided, or else all that wait."""
        waiting = self.waiting
        if not waiting:
            raise Refused("too_late", f"No lane waits for {self.key} any more. `relay hand` shows what is open.")
        if strays := [lane for lane in lanes if lane not in waiting]:
            names = ", ".join(map(str, waiting))
            raise Refused("unknown_lane", f"Lane {strays[0]} does not wait for {self.key}. Choose from: {names}.")
        return lanes or self.undecided or tuple(waiting)

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, e.ReviewOpened)
        return cls(opened=first.data, opened_at=first.at, remind_at=first.data.remind_at)

    def evolve(self, envelope: Envelope) -> Self | None:
        event, who = envelope.data, envelope.actor.name
        match event:
            case e.ReviewOpened():
                return self
            case e.LaneJoined():
                viewed = {name: without(diffs, [event.lane]) for name, diffs in self.viewed.items()}
                return replace(self, items={**self.items, event.lane: Item(joined=event)}, viewed=viewed)
            case e.ReviewApproved() | e.ChangesRequested():
                given = self._given(event, envelope)
                if event.release_at is None:
                    return self._settled(given)
                return replace(self, pending=(*self.pending, given), given=event.number)
            case e.ReviewReleased():
                return self._settled(next(given for given in self.pending if given.number == event.number))
            case e.ReviewUndone():
                return replace(self, pending=tuple(given for given in self.pending if given.number != event.number))
            case e.ReviewViewed():
                return replace(self, viewed={**self.viewed, who: event.diffs})
            case e.ReviewHeld():
                return replace(self, holds={**self.holds, who: event.note})
            case e.ReviewHoldLifted():
                return replace(self, holds=without(self.holds, event.people))
            case e.LaneLeft():
                item = self.items[event.lane]
                left = replace(item, status="approved" if item.by else "left")
                return replace(self, items={**self.items, event.lane: left})
            case e.OwnerAsked():
                return replace(self, exchanges=(*self.exchanges, Exchange(asked=event, by=who)))
            case e.AgentReplied():
                exchanges = (replace(x, replied=event) if x.asked.number == event.number else x for x in self.exchanges)
                return replace(self, exchanges=tuple(exchanges))
            case e.OwnersUnreachable():
                return replace(self, unreachable=(*self.unreachable, *event.people))
            case e.ReviewReminded():
                return replace(self, reminders=self.reminders + 1, remind_at=event.next_at)
            case e.ReviewClosed():
                return replace(self, closed=True)
        return None

    def _given(self, event: e.ReviewApproved | e.ChangesRequested, envelope: Envelope) -> Given:
        return Given(
            number=event.number,
            by=envelope.actor,
            at=envelope.at,
            release_at=event.release_at or envelope.at,
            needs={lane: self.items[lane].joined.need for lane in event.lanes},
            shown=event.shown,
            changes=event.text if isinstance(event, e.ChangesRequested) else None,
            standing_in=isinstance(event, e.ReviewApproved) and event.standing_in,
        )

    def _settled(self, given: Given) -> Self:
        """Lets it take effect. A request for changes takes its lanes out of the approvals that waited for it."""
        who, items = given.by.name, {lane: self.items[lane] for lane in self.covered_by(given)}
        rest = [other for other in self.pending if other.number != given.number]
        if given.changes is None:
            approved = {lane: replace(item, by=(*item.by, who)) for lane, item in items.items()}
            return replace(self, items=self.items | approved, pending=tuple(rest))
        rest = [other if other.changes else replace(other, needs=without(other.needs, given.needs)) for other in rest]
        returned = {lane: replace(item, status="changes", by=(who,)) for lane, item in items.items()}
        return replace(self, items=self.items | returned, pending=tuple(other for other in rest if other.needs))
