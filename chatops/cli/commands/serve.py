"""Working on lanes until stopped."""

from typing import Annotated

import typer

from chatops.cli import session

commands = typer.Typer()


@commands.command(epilog="Example: `relay serve --port 8080`")
def serve(
    port: Annotated[int | None, typer.Option(metavar="N", min=0, max=65535, help="The track's port.")] = None,
) -> None:
    """Run lanes, Slack and the track until stopped."""
    import logging

    from chatops import hosting, logs

    logs.configure(logging.INFO)
    session.check_outside_lane()
    session.check_has_commit()
    hosting.check_ready(relay := session.relay())
    with hosting.stopping_on_signals() as stop:
        hosting.work(relay, stop, until_idle=False)
