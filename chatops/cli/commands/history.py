"""The log, event by event."""

from typing import Annotated

import typer

from chatops.cli import output, session
from chatops.cli.session import AsJson
from chatops.narration import narrate

commands = typer.Typer()


@commands.command(epilog="Example: `relay log --lane 4`")
def log(
    lane: Annotated[int | None, typer.Option(metavar="N", help="Only this lane's events.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on as events arrive.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the events, oldest first. `--json` gives one a line."""
    views, follower, seen = session.views(), session.relay().follower, 0
    while True:
        head = follower.catch_up(sync=False)
        for entry in views.events(after=seen, lane=lane):
            seen = entry["position"]
            if as_json:
                output.emit(entry)
            else:
                where = f"{seen:>6}  {entry['at'][:19]}Z  {entry['stream']:<13} {entry['type']:<24}"
                output.say(f"{output.paint(where, 'dim')} {output.one_line(narrate(entry) or '')}".rstrip())
        if not follow:
            return
        follower.wait(head, 5)
