"""Looking at what waits for a person."""

from contextlib import suppress
from typing import Annotated

import typer

from chatops.cli import output, session
from chatops.cli.render import cards as render
from chatops.cli.render.story import shaped_lines
from chatops.cli.session import As, AsJson
from chatops.hands import in_their_place
from relay_events.errors import RelayError
from relay_events.projections.shapes import Card, Json

commands = typer.Typer()


@commands.command(epilog="Example: `relay hand --all`")
def hand(
    everyone: Annotated[bool, typer.Option("--all", help="What waits for anyone.")] = False,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """List what waits for you, with what unblocks the most lanes first."""
    views, (name, _) = session.views(), session.whoami(as_)
    admin = name in session.relay().settings().directory.with_role("admin")
    cards = views.hand(None if everyone else name, admin=admin)
    if as_json:
        output.emit(cards)
    elif cards:
        lines = [line for card in cards for line in (*render.brief_card(card), "")]
        output.say(*lines, output.paint(f"`relay show {cards[0]['id']}` has the whole card.", "dim"))
    elif others := len(views.hand()):
        output.say(output.safe(f"Nothing waits for {name}. `relay hand --all` lists the {others} for others."))
    else:
        output.say("Nothing waits for anyone.")
    if not as_json and (done := in_their_place(session.relay(), [name])):
        output.say(
            "", output.paint("In your place", "bold"), *(output.wrapped(each.sentence, 4, "  ") for each in done)
        )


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
        from relay_events.application import decisions, reviews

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
