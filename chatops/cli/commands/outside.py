"""Questions from an agent that Relay does not run."""

import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from chatops.cli import output, session
from chatops.cli.session import As
from relay_events.errors import Refused

commands = typer.Typer()
Timeout = Annotated[float | None, typer.Option(metavar="S", min=0, help="Stop waiting after this many seconds.")]
AlwaysJson = Annotated[bool, typer.Option("--json", help="Print errors as JSON too. The result always is.")]


@commands.command(epilog="Examples: `relay ask --file board.json --timeout 240`, `relay ask --withdraw B1`")
def ask(
    file: Annotated[str | None, typer.Option(metavar="F", help="The board, as JSON. `-` is standard input.")] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Return at once. `relay wait` collects later.")] = False,
    timeout: Timeout = None,
    withdraw: Annotated[str | None, typer.Option(metavar="ID", help="Take back a board's open questions.")] = None,
    as_: As = None,
    as_json: AlwaysJson = False,
) -> None:
    """Put a board of questions to the people who own the code, and wait for their answers.

    The file holds `{"title": "...", "questions": [{"kind": "decide", "title": "...", "options": [{"label": "..."},
    ...]}]}`. Exits 3 while the board is open.
    """
    from chatops import logs, outside
    from relay_events.application.boards import commands as boards

    logs.configure()
    relay, seconds, (author, typed_by) = session.relay(), _seconds(timeout), session.whoami()
    actor = outside.agent(relay, author, "cli", typed_by)
    if withdraw and not file:
        relay.app.do(actor, boards.withdraw, withdraw, author)
        _collect(withdraw, 0)
    elif file and not withdraw:
        session.check_has_commit()
        _collect(outside.ask(relay, actor, author, _read(file)), 0 if detach else seconds)
    else:
        raise Refused("usage", "Give either --file with a board, or --withdraw. See `relay ask --help`.")


@commands.command(epilog="Example: `relay wait B1 --timeout 240`")
def wait(
    name: Annotated[str, typer.Argument(metavar="ID", help="The board, such as B1.")],
    timeout: Timeout = None,
    as_json: AlwaysJson = False,
) -> None:
    """Wait for a board's answers. Exits 3 while it is open."""
    from chatops import logs

    logs.configure()
    _collect(name, _seconds(timeout))


@commands.command(epilog="Example: `claude mcp add relay -- relay mcp`")
def mcp(as_: As = None) -> None:
    """Serve ask, wait, why, owners, add_lane, lanes and decisions to your agent, over MCP on stdin and stdout."""
    from chatops import logs
    from chatops.mcp.server import make_server

    logs.configure()
    make_server(session.relay, session.whoami, session.names_in).run()


def _seconds(timeout: float | None) -> float:
    if timeout is not None and math.isnan(timeout):
        raise Refused("usage", "--timeout is not a number. Give seconds, such as 240.")
    return math.inf if timeout is None else timeout


def _read(name: str) -> bytes:
    """One byte more than a board may have, so that a huge file is refused without being read."""
    from relay_events.application.boards.form import LARGEST_BOARD

    try:
        if name == "-":
            return sys.stdin.buffer.read(LARGEST_BOARD + 1)
        with Path(name).open("rb") as file:
            return file.read(LARGEST_BOARD + 1)
    except OSError as error:
        raise Refused("bad_board", f"{name} cannot be read: {error.strerror}. Check the path.") from None


def _collect(name: str, seconds: float) -> None:
    from chatops import hosting, outside

    with hosting.stopping_on_signals() as stop:
        result = outside.wait(session.relay(), name, 0, stop)
        if seconds and result["status"] == "open":
            people = ", ".join(dict.fromkeys(person for each in result["waiting"] for person in each["to"]))
            output.warn(f"{result['id']} waits for {people}. If this stops, `relay wait {result['id']}` goes on.")
            result = outside.wait(session.relay(), name, seconds, stop)
    output.emit(result)
    raise typer.Exit(session.WAITING if result["status"] == "open" else 0)
