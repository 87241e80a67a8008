"""Whose hand a card is in, and whose it could go to."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from chatops.narration import narrate
from owners.directory import Directory
from relay_events.bootstrap import Relay
from relay_events.policy import notifications
from relay_events.projections.shapes import Card

RECENT, RECENT_EVENTS, MOST_RECENT = timedelta(days=7), 20_000, 5


class Teammate(NamedTuple):
    name: str
    owns: bool


class InTheirPlace(NamedTuple):
    card: Card
    sentence: str


def hand_of(relay: Relay, names: Iterable[str]) -> list[Card]:
    """What waits for a person who goes by these names, in rank order."""
    admins = relay.settings().directory.with_role("admin")
    hands = [relay.views.hand(name, admin=name in admins) for name in names]
    if len(hands) == 1:
        return hands[0]
    theirs = {card["id"] for hand in hands for card in hand}
    return [card for card in relay.views.hand() if card["id"] in theirs]


def undoable(cards: Iterable[Card], name: str) -> list[Card]:
    """The cards on which this person has something to undo, each with the last such thing as its `answer`."""
    own = ((card, [given for given in card["pending"] if given["by"] == name]) for card in cards)
    return [{**card, "answer": given[-1]} for card, given in own if given]


def in_their_place(relay: Relay, names: Iterable[str]) -> list[InTheirPlace]:
    """What others have lately done on this person's cards, newest first. An answer that was undone is left out."""
    views, theirs, found = relay.views, set(names), list[InTheirPlace]()
    for entry in views.events(after=views.progress().position - RECENT_EVENTS, types=notifications.PASSING_OVER):
        if theirs.intersection(notifications.passed_over(entry)) and relay.clock() - _time(entry["at"]) < RECENT:
            card = views.card(entry["stream"].partition(":")[2])
            if "answer" not in entry["data"] or (card["answer"] and _time(card["answer"]["at"]) == _time(entry["at"])):
                found.append(InTheirPlace(card, narrate(entry) or ""))
    return found[::-1][:MOST_RECENT]


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text)


def teammates(card: Card, directory: Directory, *, but: str | None = None) -> list[Teammate]:
    """Whom to offer for a handover: the owners, then those whom the card is for, then everyone else."""
    owners = directory.holders(card["impact"]["owners"])
    everyone = [*(person.name for person in directory.people), *card["authors"]]
    names = dict.fromkeys((*owners, *card["to"], *sorted(everyone)))
    return [Teammate(name, name in owners) for name in names if name != but]
