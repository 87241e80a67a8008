"""Looking at what waits for a person."""

from contextlib import suppress
from typing import Annotated

import typer

from chatops import qualified
from chatops.cli import output, session
from chatops.cli.arguments import AnyId, Everywhere
from chatops.cli.render import cards as render
from chatops.cli.render.lanes import blocked_lane
from chatops.cli.render.story import shaped_lines
from chatops.cli.session import As, AsJson
from chatops.hands import blocked_for, in_their_place, problems_for
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.overview import Overview, Seen, alone
from relay_events.projections.shapes import Card, Json, LaneRow

commands = typer.Typer()


@commands.command(epilog="Example: `relay hand --all`")
def hand(
    everyone: Annotated[bool, typer.Option("--all", help="What waits for anyone.")] = False,
    everywhere: Everywhere = None,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """List what waits for you, with what unblocks the most lanes first, and then your blocked lanes."""
    # A program that reads a card's lanes must not take another project's numbers for this one's.
    everywhere = not as_json if everywhere is None else everywhere
    seen = session.overview(everywhere=everywhere)
    held = seen.hand(everyone=everyone)
    if as_json:
        output.emit([qualified.card(seen.away(each), each.relay.views.with_precedents(card)) for each, card in held])
    else:
        _print_cards(seen, [(each, qualified.card(seen.away(each), card)) for each, card in held])
        for each in seen.seen:
            lines = _beside_the_cards(each, everyone)
            heading = ["", output.paint(f"In {each.name}", "bold")] if lines and seen.away(each) else []
            output.say(*heading, *(qualified.hints(seen.away(each), line) for line in lines))
        for each, card in held:
            if card["kind"] == "review":
                _record_look(each.relay, card)
    for unread in seen.unread:
        output.warn(unread.sentence)


def _print_cards(seen: Overview, held: list[tuple[Seen, Card]]) -> None:
    if cards := [card for _, card in held]:
        lines = [line for card in cards for line in (*render.brief_card(card), "")]
        output.say(*lines, output.paint(f"`relay show {cards[0]['id']}` has the whole card.", "dim"))
        own = [card for each, card in held if any(name in card["to"] for name in each.names)]
        output.say(*render.how_to_take_all(own if session.may_steer() else []))
        return
    rows = ((each.relay, row) for each in seen.seen for row in each.relay.views.current_lanes())
    stuck = any(row["state"] == "blocked" or _waits_for_checkout(relay, row) for relay, row in rows)
    nothing = "No card" if stuck else "Nothing"
    where = " in the projects that can be read" if seen.unread else ""
    if others := sum(len(each.relay.views.hand()) for each in seen.seen):
        rest = f"`relay hand --all` lists the {others} for others."
        output.say(output.safe(f"{nothing} waits for {seen.seen[0].names[0]}{where}. {rest}"))
    else:
        output.say(f"{nothing} waits for anyone{where}.")


def _beside_the_cards(seen: Seen, everyone: bool) -> list[str]:
    relay, _, names = seen
    rows = relay.views.current_lanes()
    taken = (row for row in rows if row["taken_by"] and (everyone or row["taken_by"] in names))
    held = (row for row in rows if _waits_for_checkout(relay, row))
    return [
        *(line for each in blocked_for(relay, None if everyone else names) for line in ("", *blocked_lane(each))),
        *_listed("Cannot land yet", [f"Lane {row['lane']}: {row['reason']}" for row in held]),
        *_listed("Taken", [f"Lane {row['lane']}: {row['reason']}" for row in taken]),
        *_listed("Reported problems", [each.sentence for each in problems_for(relay, names)]),
        *_listed("In your place", [each.sentence for each in in_their_place(relay, names)]),
    ]


def _waits_for_checkout(relay: Relay, row: LaneRow) -> bool:
    """Without a remote the base is a local branch. Whoever has that checkout must free it, whoever added the lane."""
    return row["waits_for"] == "base" and not relay.settings().land.remote


@commands.command(epilog="Example: `relay show D1`")
def show(name: AnyId, as_: As = None, as_json: AsJson = False) -> None:
    """Show one card with its impact and evidence, and the lines that its answer shapes today."""
    found, relay = session.views().card(name), session.relay()
    shaped = _shaped(found)
    card = session.shown(alone(relay, session.names_in).counted(relay, found))
    if as_json:
        output.emit({**card, "lines": shaped})
    else:
        from chatops.cli.render.pictures import picture_lines

        hint, pictures = render.how_to_answer(card) if session.may_steer() else None, picture_lines(relay, card)
        output.say(*render.full_card(card), *render.evidence(card, session.evidence_text), *pictures)
        output.say(*shaped_lines(shaped or []))
        output.say(*(["", output.paint(hint, "dim")] if hint else []))
    if card["status"] == "open":
        _record_look(relay, found)


def _listed(title: str, sentences: list[str]) -> list[str]:
    return (
        ["", output.paint(title, "bold"), *(output.wrapped(each, 4, "  ") for each in sentences)] if sentences else []
    )


def _record_look(relay: Relay, card: Card) -> None:
    from relay_events.application import reviews
    from relay_events.application.decisions import commands as decisions

    # Looking must work where recording cannot: for a viewer, inside a lane, or with the server away.
    with suppress(RelayError):
        actor = session.person(relay)
        if card["kind"] == "review":
            diffs = {item["lane"]: item["diff"] for item in card["items"] if item["status"] == "waiting"}
            relay.app.do(actor, reviews.record_view, card["id"], diffs)
        else:
            relay.app.do(actor, decisions.open_evidence, card["id"])


def _shaped(card: Card) -> list[Json] | None:
    """None where lines cannot be traced, as in a shallow clone: the card is worth seeing all the same."""
    try:
        return session.relay().explainer.shaped_by(card["id"]) if card["status"] == "released" else []
    except RelayError as error:
        output.warn(error.message)
        return None
