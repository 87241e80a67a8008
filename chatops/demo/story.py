"""The demo's eight lanes, and what its people do when they are played."""

from dataclasses import dataclass

from chatops.demo.agents.cast import SCRIPTS
from chatops.demo.shop import ADMIN
from relay_events.aggregates.base import Actor
from relay_events.application.lanes import commands as lanes
from relay_events.application.unit_of_work import Unit
from relay_events.bootstrap import Relay
from relay_events.projections.shapes import Card

AUTHOR = "developer"


@dataclass(frozen=True)
class Play:
    """What a played person does with a card.

    With `evidence_first`, the person has the offered check run and waits for it. In a review, 1 approves.
    """

    person: str
    option: int
    rule: bool = False
    evidence_first: bool = False
    confirm: str | None = None


def add_lanes(relay: Relay) -> list[int]:
    return relay.app.do(person(AUTHOR), _add_all)


def play_for(card: Card) -> Play:
    return Play(
        person=next((name for name in card["to"] if name != AUTHOR), AUTHOR),
        option=card["recommended"] or 1,
        rule=card["kind"] == "pick" and card["can_be_rule"],
        evidence_first=card["check"] is not None,
        confirm=card["confirm_word"],
    )


def person(name: str) -> Actor:
    return Actor(kind="person", name=name, via="cli")


def person_for(card: Card | None) -> Actor:
    return person(play_for(card).person if card else ADMIN)


def _add_all(unit: Unit) -> list[int]:
    numbers: list[int] = []
    for script in SCRIPTS:
        numbers.append(lanes.add(unit, script.prompt, after=numbers[-1:] if script.waits_for_previous else ()))
    return numbers
