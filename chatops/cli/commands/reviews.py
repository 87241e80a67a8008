"""Giving an owner's review, and what works on a review and a decision alike: undoing and holding."""

from collections.abc import Collection
from typing import Annotated

import typer

from chatops.cli import output, session
from chatops.cli.arguments import AnyId, Shown, card_named, lanes_of_card
from chatops.cli.session import As, AsJson
from relay_events.errors import Refused

commands = typer.Typer()


@commands.command(
    epilog='Examples: `relay review R1 --approve`, `relay review R1 --lane 4 --changes "Keep the old name"`'
)
def review(
    name: Annotated[str, typer.Argument(metavar="ID", parser=card_named, help="The review, such as R1 or api#R1.")],
    approve: Annotated[bool, typer.Option("--approve", help="Let the lanes land.")] = False,
    changes: Annotated[str | None, typer.Option(metavar="TEXT", help="Send a lane back to Build.")] = None,
    ask: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Ask a lane's agent, which answers with a run.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option("--lane", metavar="N", help="Only this lane.")] = None,
    shown: Shown = None,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Give an owner's review. It reaches the lanes after the undo window."""
    from relay_events.application import reviews

    lanes = lanes_of_card(only)
    if [approve, changes is not None, ask is not None].count(True) != 1:
        raise Refused(
            "usage", f"Give one of --approve, --changes TEXT and --ask TEXT. `relay show {name}` has the diffs."
        )
    later = f"`relay undo {name}` takes it back until it is released."
    if changes is not None:
        verb, chosen = "Sent back", session.do(reviews.request_changes, name, changes, lanes, shown)
    elif ask is not None:
        verb, chosen = "Asked the agent of", session.do(reviews.ask, name, ask, lanes)
        later = f"`relay show {name}` will have the reply."
    else:
        approved = session.do(reviews.approve, name, lanes, shown, must_have_looked=session.at_terminal())
        verb, (chosen, unread) = "Approved", approved
        if unread:
            output.warn(f"{_named(unread).capitalize()} came after you looked, so must wait. See `relay show {name}`.")
    session.report_card(name, as_json, f"{verb} {_named(chosen)}. {later}")


@commands.command(epilog="Examples: `relay undo D1`, `relay undo R1`")
def undo(name: AnyId, as_: As = None, as_json: AsJson = False) -> None:
    """Take back an answer, an approval or a request for changes, before it is released."""
    from relay_events.application import reviews
    from relay_events.application.decisions import commands as decisions

    if name.startswith("R"):
        given = session.do(reviews.undo, name)
        what = f"The request for changes is undone. It was: {given.changes}" if given.changes else None
        session.report_card(name, as_json, what or f"The approval of {_named(given.needs)} is undone.")
        return
    others = session.do(decisions.undo, name)
    also = f" {' and '.join(others)} tried to answer meanwhile, and can now." if others else ""
    session.report_card(name, as_json, f"{name} is open again.{also}")


@commands.command(epilog='Examples: `relay hold D1 "Let me check with legal"`, `relay hold D1 --lift`')
def hold(
    name: AnyId,
    note: Annotated[str | None, typer.Argument(help="Why, for whoever would answer meanwhile.")] = None,
    lift: Annotated[
        bool, typer.Option("--lift", help="End the hold. If it is somebody else's, they are told.")
    ] = False,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Put a card of yours on hold, so that nobody else answers it."""
    from relay_events.application import holds

    if lift and note is not None:
        raise Refused("usage", "Give either a note or --lift.")
    if lift:
        session.report_card(
            name, as_json, f"The hold of {' and '.join(session.do(holds.lift, name))} on {name} is lifted."
        )
    else:
        session.do(holds.hold, name, note)
        holder = session.acting_as or "You"
        session.report_card(
            name,
            as_json,
            f"{name} is on hold. {holder} can still answer it, and `relay hold {name} --lift` lets others.",
        )


def _named(lanes: Collection[int]) -> str:
    return f"lane{'s' * (len(lanes) > 1)} {', '.join(map(str, sorted(lanes)))}"
