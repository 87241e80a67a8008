"""Reads what the screen is about from the projections, whenever the log moves."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from chatops import qualified
from chatops.cli.running import lanes_since
from chatops.hands import blocked_for, in_their_place, problems_for, undoable
from chatops.narration import narrate
from chatops.story import Blockage
from chatops.tui.elsewhere import Elsewhere
from relay_events.aggregates.base import Actor
from relay_events.aggregates.decision.events import AnswerReleased
from relay_events.aggregates.lane.events import LaneAdded, NoteAdded
from relay_events.aggregates.rule import Rule
from relay_events.application.actions import allowed
from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.overview import Seen, hand_of
from relay_events.policy import permissions
from relay_events.projections.shapes import Card, LaneRow, Note, RuleRow

ActorFor = Callable[[Card | None], Actor]
ActorIn = Callable[[Relay], Actor | None]
"""Who this person is in another project, if they may see it."""
BESIDE_ANSWERING: dict[str, tuple[permissions.Action, str]] = {
    "t": ("take_back", "take back"),
    "@": ("hand_over", "pass"),
    "2": ("request_changes", "ask for changes"),
    "3": ("ask", "ask"),
}
"""The keys that may work for someone who cannot answer the card, each with its action and its hint."""
_NO_NEWS = (LaneAdded.type, NoteAdded.type, AnswerReleased.type)


class HandItem(NamedTuple):
    """A place in the hand: a card, or the `offer` of a rule that rests on that card.

    One of another project has that `project`'s name, which its `id` begins with. Commands take its `key`.
    """

    relay: Relay
    project: str | None
    card: Card
    actor: Actor
    actions: frozenset[permissions.Action]
    refusal: str | None = None
    """Why this person cannot answer it."""
    offer: RuleRow | None = None

    @property
    def key(self) -> str:
        return self.offer["id"] if self.offer else self.card["id"]

    @property
    def id(self) -> str:
        return qualified.name(self.project, self.key)

    @property
    def is_own(self) -> bool:
        return self.project is None


@dataclass
class LogView:
    position: int
    at: datetime
    lanes: list[LaneRow]
    latest: dict[int, str]
    """The last thing that happened in each lane."""
    minutes: dict[int, int]
    """How long ago that was."""
    cards: dict[str, Card]
    """Every live card, whoever it is for."""
    hand: list[HandItem]
    undoable: list[HandItem]
    """This person's answers that are in their undo window, oldest first."""
    blocked: list[Blockage]
    news: list[str]
    """The latest problem that this person is told of, and the latest thing done in their place."""
    notes: list[Note]
    awaits_person: bool
    can_move: bool


class LogReader:
    def __init__(self, relay: Relay, actor_for: ActorFor, actor_in: ActorIn) -> None:
        self._relay, self._actor_for, self._actor_in = relay, actor_for, cache(actor_in)
        self._began = self._seen = relay.follower.catch_up().position
        self.elsewhere = Elsewhere(relay, self._names_in)
        self._latest: dict[int, str] = {}
        self._heard: dict[int, datetime] = {}
        self._old_offers = {rule["id"] for rule in relay.views.rules()}

    def look(self) -> LogView:
        views, now = self._relay.views, self._relay.clock()
        position = views.progress().position
        for entry in views.events(after=self._seen):
            self._seen = entry["position"]
            if entry["type"] not in _NO_NEWS and (sentence := narrate(entry)):
                self._latest.update(dict.fromkeys(entry["lanes"], sentence))
                self._heard.update(dict.fromkeys(entry["lanes"], now))
        lanes = lanes_since(self._relay, self._began)
        for row in lanes:
            if row["state"] != "running" or row["lane"] not in self._heard:
                self._heard[row["lane"]] = now
        found = self.elsewhere.look()
        ranked = found.ranked(lambda seen: _theirs(seen) if found.away(seen) else views.live_cards())
        live = [self._item(seen.relay, found.away(seen), card) for seen, card in ranked]
        items = [item for item in live if item.card["status"] == "open"]
        items += [self._offer(rule) for rule in views.rules() if rule["state"] == "offered"]
        pending = [item for item in live if item.card["pending"]]
        answered = [item._replace(card=own) for item in pending for own in undoable([item.card], item.actor.name)]
        answers = {item.id: answer for item in answered if (answer := item.card["answer"])}
        me = [self._actor_for(None).name]
        return LogView(
            position=position,
            at=now,
            lanes=lanes,
            latest=self._latest,
            minutes={lane: (now - heard) // timedelta(minutes=1) for lane, heard in self._heard.items()},
            cards={item.id: item.card for item in live if item.is_own},
            hand=sorted((item for item in items if not (item.offer and item.refusal)), key=lambda i: bool(i.refusal)),
            undoable=sorted(answered, key=lambda item: answers[item.id]["at"]),
            blocked=blocked_for(self._relay, me),
            news=[
                *(each.sentence for each in problems_for(self._relay, me)[:1]),
                *(f"In your place, {each.sentence}" for each in in_their_place(self._relay, me)[:1]),
                *(each.sentence for each in found.unread),
            ],
            notes=views.notes(after=self._began, last=3),
            # An offer that was left standing before must not keep every later run open, nor must another project.
            awaits_person=any(item.is_own and not item.refusal and item.id not in self._old_offers for item in items),
            can_move=bool(views.due(now.timestamp()) or views.next_due(now.timestamp(), reminders=False)),
        )

    def again(self, item: HandItem) -> HandItem:
        """The same card as it is now, though it may have left the hand."""
        return self._item(item.relay, item.project, item.relay.views.card(item.card["id"]))

    def _item(self, relay: Relay, project: str | None, card: Card) -> HandItem:
        actor = (project and self._actor_in(relay)) or self._actor_for(card)
        return HandItem(relay, project, card, actor, *allowed(relay.app, actor, card))

    def _names_in(self, relay: Relay) -> list[str]:
        actor = self._actor_for(None) if relay is self._relay else self._actor_in(relay)
        return [actor.name] if actor else []

    def _offer(self, rule: RuleRow) -> HandItem:
        relay = self._relay
        source = relay.views.card(rule["sources"][-1])
        actor = self._actor_for(source)
        try:
            permissions.check_may_accept(actor, relay.app.snapshots.get(Rule, rule["id"]), relay.settings())
        except Refused as refusal:
            return HandItem(relay, None, source, actor, frozenset(), refusal.message, rule)
        return HandItem(relay, None, source, actor, frozenset(), None, rule)


def _theirs(seen: Seen) -> list[Card]:
    """Of another project, only what waits for this person, and what they can still undo."""
    answered = {card["id"]: card for card in seen.relay.views.live_cards() if undoable([card], seen.names[0])}
    return list((answered | {card["id"]: card for card in hand_of(seen.relay, seen.names)}).values())
