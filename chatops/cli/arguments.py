"""Arguments that name a lane or a card. A qualified one, such as api#3, turns the whole command to that project."""

from typing import Annotated

import typer

from chatops.cli import session
from relay_events.errors import Refused
from relay_events.names import parse


def lane_named(text: str) -> int:
    number = (name := parse(text)).lane
    session.turn_to(name.project)
    return number


def card_named(text: str) -> str:
    session.turn_to((name := parse(text)).project)
    return name.key


def lanes_of_card(texts: list[str] | None) -> list[int]:
    """Read lanes that go with a card, which has chosen the project already."""
    for name in (names := [parse(text) for text in texts or ()]):
        if name.project and session.own().siblings.find(name.project) is not session.relay():
            raise Refused("usage", f"{name} is not in the card's project. Give the lane's number alone.")
    return [name.lane for name in names]


Number = Annotated[int, typer.Argument(metavar="N", parser=lane_named, help="The lane, such as 4 or api#4.")]
Id = Annotated[str, typer.Argument(metavar="ID", parser=card_named, help="The decision, such as D1 or api#D1.")]
AnyId = Annotated[
    str, typer.Argument(metavar="ID", parser=card_named, help="A decision or a review, such as D1, R1 or api#D1.")
]
Shown = Annotated[str | None, typer.Option(metavar="HASH", help="Refuse if the card is no longer this one.")]
Everywhere = Annotated[
    bool | None,
    typer.Option("--everywhere/--here", help="In every project that you can see, or in this one, as `--json` does."),
]
