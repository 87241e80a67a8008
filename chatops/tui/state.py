"""Holds the screen's state: the card under the cursor, the open page, and what is being typed."""

import math
from typing import Literal, NamedTuple

from chatops.tui.input_line import InputLine
from chatops.tui.log_view import ActorFor, ActorIn, HandItem, LogReader
from relay_events.bootstrap import Relay
from relay_events.projections.shapes import Json

SETTLE_SECONDS = 0.7
"""Longer than it takes to notice a change, and than a held key takes to repeat."""
MESSAGE_SECONDS = 8
END = 10**9


class Page(NamedTuple):
    name: Literal["evidence", "compare", "recommended", "lane", "lanes", "notes", "help"]
    lane: int = 0

    @property
    def about_card(self) -> bool:
        return self.name in ("evidence", "compare", "recommended")


class Digits(NamedTuple):
    """What was typed from the digit that answered a card, which may yet turn out to begin a sentence."""

    card: str
    text: str
    at: float


class ScreenState:
    def __init__(self, relay: Relay, actor_for: ActorFor, actor_in: ActorIn = lambda _: None) -> None:
        self.relay, self.actor_for, self._reader = relay, actor_for, LogReader(relay, actor_for, actor_in)
        self.elsewhere, self.others_can_move = self._reader.elsewhere, relay.runner.other_projects.can_move
        self.page: Page | None = None
        self.entry: InputLine | None = None
        self.scroll, self.room, self.below = 0, 1, 0
        """The first line in view, how many fit, and how many follow."""
        self.message: str | None = None
        self.notes: dict[str, str] = {}
        self.rules_wanted: set[str] = set()
        self.drafts: dict[str, str] = {}
        self.set_aside: set[tuple[str, int]] = set()
        self.last_answered: HandItem | None = None
        self.digits: Digits | None = None
        self.leaving = False
        self.item: HandItem | None = None
        self._told: str | None = None
        self._told_at = self._changed_at = self._reordered_at = -math.inf
        self.view = self._reader.look()
        self._follow(None)

    def refresh(self, prefer: str | None = None) -> None:
        """The cursor stays on its card, wherever that goes in the hand."""
        order = [item.id for item in self.view.hand]
        self.view = self._reader.look()
        if order != [item.id for item in self.view.hand]:
            self._reordered_at = math.inf
        self._follow(prefer or (self.item.id if self.item else None))

    def move(self, step: int) -> None:
        if self.item:
            hand = self.view.hand
            self.item, self.scroll = hand[(hand.index(self.item) + step) % len(hand)], 0
            self._changed_at = max(self._changed_at, self._reordered_at)

    def open(self, page: Page | None) -> None:
        self.page, self.scroll = page, END if page and page.name == "notes" else 0

    def drawn(self, now: float) -> None:
        """A change counts from when it reached the screen."""
        self._changed_at, self._reordered_at = min(self._changed_at, now), min(self._reordered_at, now)
        if self.message != self._told:
            self._told, self._told_at = self.message, now

    def expire_message(self, now: float) -> bool:
        expired = self.message is not None and self.message == self._told and now - self._told_at > MESSAGE_SECONDS
        if expired:
            self.message = None
        return expired

    def settled(self, pressed_at: float) -> bool:
        """Whether the person can have seen what the key acts on. A key that comes too soon starts the wait again."""
        if pressed_at - self._changed_at >= SETTLE_SECONDS:
            return True
        self.disturb(pressed_at)
        self.message = "This card has only just come up or changed, so nothing was done. Look, then press again."
        return False

    def disturb(self, at: float) -> None:
        self._changed_at = max(self._changed_at, at)

    @property
    def saying(self) -> Json | None:
        """This person's latest words on the card, until they accept them or set them aside."""
        if self.item is None or self.item.offer:
            return None
        said = [each for each in self.item.card["sayings"] if each["by"] == self.item.actor.name]
        return said[-1] if said and (self.item.id, said[-1]["number"]) not in self.set_aside else None

    @property
    def tray(self) -> list[HandItem]:
        """The answers that can be undone, or else the last one, which can still be rated."""
        if self.view.undoable or self.last_answered is None:
            return self.view.undoable[-2:]
        item = self._reader.again(self.last_answered)
        return [item] if item.card["status"] == "released" else []

    @property
    def rule_target(self) -> HandItem | None:
        """What `r` is about: an answer just given, else the card under the cursor, else the last answer."""
        given, ahead = self.tray[-1:], [self.item] if self.item else []
        order = given if self.view.undoable else [*ahead, *given]
        return next((item for item in order if "make_rule" in item.actions), None)

    def _follow(self, name: str | None) -> None:
        before, was, hand = self.item, self._face(), self.view.hand
        self.item = next((item for item in hand if item.id == name), None)
        if self.item is None and before and self.entry and not before.offer:
            # Were the card taken from under their fingers, the rest of their sentence would act as keys.
            self.item = self._reader.again(before)
        elif self.item is None or self._better_one(self.item):
            self.item = hand[0] if hand else None
        if self._face() != was:
            self._changed_at = math.inf
        if (self.item and self.item.id) != (before and before.id):
            if self.page is None or self.page.about_card:
                self.open(None)
        elif self.item and before and self.page is None and _talk(self.item) != _talk(before):
            self.scroll = END

    def _better_one(self, item: HandItem) -> bool:
        """The cursor does not rest on somebody else's card when the hand changes and holds one for this person."""
        idle = item.refusal and not (self.entry or self.page)
        return bool(idle and self._reordered_at == math.inf and not self.view.hand[0].refusal)

    def _face(self) -> object:
        """All that gives a key its meaning."""
        return self.item and (self.item.id, self.item.card["shown"], self.item.card["status"], self.saying)


def _talk(item: HandItem) -> object:
    return item.card["sayings"], item.card["exchanges"], item.card["answer"]
