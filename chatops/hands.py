"""Whose hand a card is in, and whose it could go to."""

from collections.abc import Iterable
from typing import NamedTuple

from owners.directory import Directory
from relay_events.application import decisions
from relay_events.bootstrap import Relay
from relay_events.projections.shapes import Card


class Teammate(NamedTuple):
    name: str
    owns: bool


def hand_of(relay: Relay, names: Iterable[str]) -> list[Card]:
    """What waits for a person who goes by these names, in rank order."""
    admins = relay.settings().directory.with_role("admin")
    hands = [relay.views.hand(name, admin=name in admins) for name in names]
    if len(hands) == 1:
        return hands[0]
    theirs = {card["id"] for hand in hands for card in hand}
    return [card for card in relay.views.hand() if card["id"] in theirs]


def teammates(card: Card, directory: Directory, *, but: str | None = None) -> list[Teammate]:
    """Whom to offer for a handover: the owners, then those whom the card is for, then everyone else."""
    owners = directory.holders(card["impact"]["owners"])
    everyone = [*(person.name for person in directory.people), *card["authors"]]
    names = decisions.suggestions([*owners, *card["to"]], everyone)
    return [Teammate(name, name in owners) for name in names if name != but]
