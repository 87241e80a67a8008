"""Listing and searching what was decided."""

from typing import Annotated

import typer

from chatops import precedents, qualified
from chatops.cli import output, session
from chatops.cli.arguments import Everywhere
from chatops.cli.render.decisions import decision_lines
from chatops.cli.session import AsJson

commands = typer.Typer()
MATCHES = 50


@commands.command(epilog='Example: `relay decisions --search "refund window"`')
def decisions(
    search: Annotated[str | None, typer.Option(metavar="TEXT", help="Only those that hold these words.")] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=2**53, help=f"At most so many. A search gives {MATCHES}.")
    ] = None,
    everywhere: Everywhere = None,
    as_json: AsJson = False,
) -> None:
    """List what was decided, and what was overturned. A search gives its best matches first."""
    searching = bool(search and search.strip())
    most = limit or (MATCHES if searching else None)
    seen = session.overview(everywhere=not as_json if everywhere is None else everywhere)
    found = [qualified.decided(seen.away(each), row) for each, row in seen.decisions(search, most and most + 1)]
    rows = found[:most] if searching else found[:most][::-1]
    if as_json:
        output.emit(rows)
    elif rows:
        output.say(*(line for row in rows for line in decision_lines(row)))
    else:
        output.say(precedents.NONE_FOUND if searching else precedents.NONE_YET)
    for unread in seen.unread:
        output.warn(unread.sentence)
    if len(found) > len(rows):
        output.warn(f"There are more than these {len(rows)}. A higher --limit shows them.")
