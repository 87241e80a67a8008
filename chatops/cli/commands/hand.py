"""Looking at what waits for a person."""

from contextlib import suppress
from typing import Annotated

import typer

from chatops.cli import output, session
from chatops.cli.render import cards as render
from chatops.cli.render.lanes import blocked_lane
from chatops.cli.render.story import shaped_lines
from chatops.cli.session import As, AsJson
from chatops.hands import blocked_for, in_their_place, problems_for
from relay_events.errors import RelayError
from relay_events.projections.shapes import Card, Json

commands = typer.Typer()


@commands.command(epilog="Example: `relay hand --all`")
def hand(
    everyone: Annotated[bool, typer.Option("--all", help="What waits for anyone.")] = False,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """List what waits for you, with what unblocks the most lanes first, and then your blocked lanes."""
    views, (name, _) = session.views(), session.whoami(as_)
    admin = name in session.relay().settings().directory.with_role("admin")
    cards = views.hand(None if everyone else name, admin=admin)
    if as_json:
        output.emit([views.with_precedents(card) for card in cards])
        return
    relay = session.relay()
    blocked = blocked_for(relay, None if everyone else [name])
    nothing = "No card" if any(row["state"] == "blocked" for row in views.current_lanes()) else "Nothing"
    if cards:
        lines = [line for card in cards for line in (*render.brief_card(card), "")]
        output.say(*lines, output.paint(f"`relay show {cards[0]['id']}` has the whole card.", "dim"))
        output.say(*render.how_to_take_all(cards))
    elif others := len(views.hand()):
        output.say(output.safe(f"{nothing} waits for {name}. `relay hand --all` lists the {others} for others."))
    else:
        output.say(f"{nothing} waits for anyone.")
    output.say(*(line for each in blocked for line in ("", *blocked_lane(each))))
    taken = (row for row in views.current_lanes() if row["taken_by"] and (everyone or row["taken_by"] == name))
    _listed("Taken", [f"Lane {row['lane']}: {row['reason']}" for row in taken])
    _listed("Reported problems", [each.sentence for each in problems_for(relay, [name])])
    _listed("In your place", [each.sentence for each in in_their_place(relay, [name])])
    for card in cards:
        if card["kind"] == "review":
            _record_look(card, as_)


@commands.command(epilog="Example: `relay show D1`")
def show(
    name: Annotated[str, typer.Argument(metavar="ID", help="A decision or a review, such as D1 or R1.")],
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Show one card with its impact and evidence, and the lines that its answer shapes today."""
    card = session.views().card(name)
    shaped = _shaped(card)
    if as_json:
        output.emit({**card, "lines": shaped})
    else:
        from chatops.cli.render.pictures import picture_lines

        hint, pictures = render.how_to_answer(card), picture_lines(session.relay(), card)
        output.say(*render.full_card(card), *render.evidence(card, session.evidence_text), *pictures)
        output.say(*shaped_lines(shaped or []))
        output.say(*(["", output.paint(hint, "dim")] if hint else []))
    if card["status"] == "open":
        _record_look(card, as_)


def _listed(title: str, sentences: list[str]) -> None:
    if sentences:
        output.say("", output.paint(title, "bold"), *(output.wrapped(each, 4, "  ") for each in sentences))


def _record_look(card: Card, as_: str | None) -> None:
    from relay_events.application import reviews
    from relay_events.application.decisions import commands as decisions

    # Looking must work where recording cannot: inside a lane, or with the server away.
    with suppress(RelayError):
        if card["kind"] == "review":
            diffs = {item["lane"]: item["diff"] for item in card["items"] if item["status"] == "waiting"}
            session.do(as_, reviews.record_view, card["id"], diffs)
        else:
            session.do(as_, decisions.open_evidence, card["id"])


def _shaped(card: Card) -> list[Json] | None:
    """None where lines cannot be traced, as in a shallow clone: the card is worth seeing all the same."""
    try:
        return session.relay().explainer.shaped_by(card["id"]) if card["status"] == "released" else []
    except RelayError as error:
        output.warn(error.message)
        return None
