"""Whether Relay is working."""

from typing import Annotated

import typer

from chatops.cli import output, session
from chatops.cli.session import As, AsJson
from chatops.places import line_in

commands = typer.Typer()


@commands.command(epilog="Example: `relay metrics --json`")
def metrics(as_json: AsJson = False) -> None:
    """Show whether Relay asks the right questions, and how lanes fare."""
    from relay_events.projections.measures import MEASURES, measure

    report = measure(session.views(), session.relay().clock())
    if as_json:
        output.emit(report)
        return
    for each in (report[key] for key in MEASURES):
        known = each["value"] is not None
        value = output.paint(f"{each['text']:>9}", "bold" if known else "dim")
        head = f"{each['name']:<24} {value}"
        output.say(output.wrapped(each["detail"], 36, f"{head}  ") if any(each["counts"].values()) else head)


@commands.command(epilog='Example: `relay escape src/pay.py:42 "A failed payment is retried for ever"`')
def escape(
    place: Annotated[str, typer.Argument(metavar="FILE:LINE", help="Where the problem is.")],
    text: Annotated[str, typer.Argument(help="What is wrong. `-` reads standard input.")],
    irreversible: Annotated[bool, typer.Option("--irreversible", help="What it did cannot be undone.")] = False,
    rev: Annotated[str | None, typer.Option("--rev", metavar="REV", help="Default: the file on disk.")] = None,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Report a problem that landed. It counts as an escape if nobody was asked about the lane that wrote the line."""
    from relay_events.application import escapes
    from relay_events.projections.metrics import class_of

    name, line = line_in(place)
    path, words = session.from_root(name), session.text_or_stdin(text)
    session.views()
    [origin] = session.relay().explainer.why(path, range(line, line + 1), rev)
    reported = session.do(
        escapes.report, path, line, words, commit=origin["commit"], lane=origin["lane"], irreversible=irreversible
    )
    verdict = {
        "not_relays": "No lane is known to have written that line, so it is not counted as an escape.",
        "escaped": "Lane {lane} landed that line with nobody asked, so it counts as an escape.",
        "asked": "Lane {lane} landed that line after a person answered {asked}, so it is counted apart.",
        "irreversible": "Lane {lane} landed that line with no Confirm, so it counts as an irreversible escape.",
        "confirmed": "Lane {lane} landed that line after a person confirmed it, so it is counted apart.",
    }[counts_as := class_of(reported)]
    data = reported.model_dump(mode="json")
    sentence = verdict.format(lane=reported.lane, asked=", ".join(reported.asked))
    output.report(as_json, {"id": data.pop("escape"), **data, "counts_as": counts_as}, f"Recorded. {sentence}")
