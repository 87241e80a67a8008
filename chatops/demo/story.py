"""The demo's eight lanes, and who answers their cards."""

from chatops.demo.agents.cast import SCRIPTS
from chatops.demo.shop import ADMIN
from relay_events.aggregates.base import Actor
from relay_events.application.lanes import commands as lanes
from relay_events.application.unit_of_work import Unit
from relay_events.projections.shapes import Card

AUTHOR = "developer"


def add_lanes(unit: Unit) -> None:
    previous: list[int] = []
    for script in SCRIPTS:
        previous = [lanes.add(unit, script.prompt, after=previous if script.waits_for_previous else ())]


def person(name: str) -> Actor:
    return Actor(kind="person", name=name, via="cli")


def person_for(card: Card | None) -> Actor:
    return person(next((name for name in card["to"] if name != AUTHOR), AUTHOR) if card else ADMIN)
