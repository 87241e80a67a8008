"""Follows the log and fills the outbox with the messages that policy/notifications.py calls for."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import islice

from relay_events.aggregates.base import Actor, Channel, Envelope, Event
from relay_events.aggregates.catalogue import EVENTS
from relay_events.aggregates.chat.delivery import Delivery, DeliveryPlanned
from relay_events.aggregates.chat.feed import Feed
from relay_events.aggregates.decision import events as decision_events
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as lane_events
from relay_events.aggregates.lane.elsewhere import OtherLaneAwaited, OtherLaneReleased
from relay_events.aggregates.talk import Talk
from relay_events.application import outbox
from relay_events.application.unit_of_work import Application
from relay_events.log.mapper import decode
from relay_events.policy import notifications

POSTS, DIGEST = "posts", "digest"
STRIDE = 1000
"""The feed moves at least once in so many events, which bounds what a restart reads."""
EVERYTHING = "*"
_CHANGING_SETTLED = (
    decision_events.DecisionRated,
    decision_events.AnswerOverturned,
    decision_events.RuleWanted,
    lane_events.LaneReverted,
    lane_events.RevertUndone,
)
_NOTED = (lane_events.NoteAdded, lane_events.AssumptionMade)
_REORDERING = (
    lane_events.DependenciesAdded,
    lane_events.DependencyRemoved,
    lane_events.LaneCancelled,
    OtherLaneAwaited,
    OtherLaneReleased,
)


class MessagePlanner:
    """It reads from where its feed stands, never from the log's beginning. It is also the rules' `Lookups`."""

    def __init__(self, app: Application, actor: Actor, channel: Channel, digest_minutes: Callable[[], float]) -> None:
        self._app, self._views, self._snapshots = app, app.views, app.snapshots
        self._actor, self._channel, self._digest_minutes = actor, channel, digest_minutes
        self._digest_at: datetime | None = None
        if self._snapshots.find(Feed, POSTS) is None:
            self._begin()
        self._read = self._snapshots.get(Feed, POSTS).position

    @property
    def seconds_to_digest(self) -> float | None:
        """When to `advance` though the log has not moved, if ever."""
        return max((self._digest_at - self._app.clock()).total_seconds(), 0) if self._digest_at else None

    def advance(self, moved: set[str]) -> None:
        """Plan what is new, and add to `moved` each stream that has, or EVERYTHING if any card may have."""
        self._digest()
        while entries := list(islice(self._views.events(after=self._read), STRIDE)):
            events = {entry["position"]: decode(entry, EVENTS) for entry in entries}
            called_for = (message for each in events.items() for message in self._messages(*each))
            planned = [message for message in called_for if not self.is_planned(message.delivery)]
            changed = (self._drawn_in(e) for e in events.values() if isinstance(e.data, _CHANGING_SETTLED))
            cards = (self._snapshots.find(Delivery, notifications.message_of(stream)) for stream in changed)
            outdated = [delivery.key for delivery in cards if delivery and not (delivery.live or delivery.dropped)]
            position = max(events)
            if planned or outdated or position - self._snapshots.get(Feed, POSTS).position >= STRIDE:
                self._app.do(self._actor, outbox.plan, POSTS, position, planned, outdated)
            moved |= {EVERYTHING if isinstance(e.data, _REORDERING) else self._drawn_in(e) for e in events.values()}
            self._read = position

    def lane(self, number: int) -> Lane:
        return self._snapshots.get(Lane, number)

    def is_open(self, card: str) -> bool:
        return self._views.card(card)["status"] == "open"

    def sent_with(self, card: str) -> list[str]:
        return self._views.card(card)["sent_with"]

    def is_planned(self, delivery: str) -> bool:
        return self._snapshots.find(Delivery, delivery) is not None

    def thread_of(self, words: str) -> str | None:
        return self._snapshots.get(Talk, words).said.under

    def channel_of(self, stream: str, kind: type[Event], number: int) -> Channel | None:
        return decode(list(self._views.events(stream=stream, types=[kind]))[number - 1], EVENTS).actor.via

    def _messages(self, position: int, envelope: Envelope) -> Iterator[DeliveryPlanned]:
        return notifications.messages(position, envelope, self._channel, self, self._app.clock())

    def _drawn_in(self, envelope: Envelope) -> str:
        return notifications.drawn_in(envelope.originator_id, self)

    def _begin(self) -> None:
        """A log that is connected late gets what is open now, and none of its history."""
        position = self._app.follower.catch_up().position
        planned = [
            notifications.card(f"{'review' if card['kind'] == 'review' else 'decision'}:{card['id']}", position, self)
            for card in self._views.hand()
        ]
        for row in self._views.current_lanes():
            if row["state"] == "blocked":
                *_, entry = self._views.events(lane=row["lane"], types=[lane_events.LaneBlocked])
                planned += self._messages(entry["position"], decode(entry, EVENTS))
        self._app.do(self._actor, outbox.plan, DIGEST, position)
        self._app.do(self._actor, outbox.plan, POSTS, position, planned)

    def _digest(self) -> None:
        after = self._snapshots.get(Feed, DIGEST).position
        oldest = next(self._views.events(after=after, types=_NOTED), None)
        self._digest_at = decode(oldest, EVENTS).at + timedelta(minutes=self._digest_minutes()) if oldest else None
        if self._digest_at and self._app.clock() >= self._digest_at:
            until = self._views.notes(last=1)[0]["position"]
            digest = DeliveryPlanned(delivery=f"digest.{until}", kind="digest", about=f"notes:{after}", position=until)
            self._app.do(self._actor, outbox.plan, DIGEST, until, [digest])
            self._digest_at = None
