"""The demo."""

from pathlib import Path
from typing import Annotated

import typer

from chatops.cli import session

commands = typer.Typer()


@commands.command(epilog="Example: `relay demo --yes --dir shop`")
def demo(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Play the people too, as without a terminal.")] = False,
    folder: Annotated[
        Path | None, typer.Option("--dir", metavar="DIR", help="A new or empty folder. Default: a temporary one.")
    ] = None,
    store: Annotated[
        str, typer.Option(metavar="URL", help="`local`, a NATS address, or `nats` to start a server of its own.")
    ] = "local",
    web: Annotated[bool, typer.Option("--web", help="Watch and answer in a browser, until Ctrl-C.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port for `--web`. 0 is any free one.")] = 0,
) -> None:
    """See the whole story in a new sample repository.

    The agents are scripted; git, the tests and the log are real. It needs no key, network or server, and leaves the
    repository for you to explore.
    """
    from chatops import logs
    from chatops.demo import show

    logs.configure()
    can_ask = web or session.at_terminal()
    raise typer.Exit(show.perform(folder, store.strip(), played=yes or not can_ask, web=web, port=port))
