"""Whether Relay is working."""


import typer

from chatops.cli import output, session
from chatops.cli.session import AsJson

commands = typer.Typer()


@commands.command(epilog="Example: `relay metrics --json`")
def metrics(as_json: AsJson = False) -> None:
    """Show whether Relay asks the right questions, and how lanes fare."""
    from relay_events.projections.metrics import MEASURES, measure

    report = measure(session.views(), session.relay().clock())
    if as_json:
        output.emit(report)
        return
    for each in (report[key] for key in MEASURES):
        known = each["value"] is not None
        value = output.paint(f"{each['text']:>9}", "bold" if known else "dim")
        head = f"{each['name']:<24} {value}"
        output.say(output.wrapped(each["detail"], 36, f"{head}  ") if any(each["counts"].values()) else head)
