"""Working on lanes until stopped, and signing in to the track."""

from typing import Annotated

import typer

from chatops.cli import output, session

commands = typer.Typer()


@commands.command(epilog="Example: `relay serve --port 8080`")
def serve(
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="The track's port. 0 is any free one.")
    ] = None,
) -> None:
    """Run lanes, Slack and the track until stopped."""
    import logging

    from chatops import hosting, logs
    from chatops.web.server import serving

    logs.configure(logging.INFO)
    session.check_outside_lane()
    session.check_has_commit()
    hosting.check_ready(relay := session.relay())
    with logs.reporting_errors(), hosting.stopping_on_signals() as stop, serving(relay, port), logs.narrating(relay):
        output.say(_own_link())
        hosting.work(relay, stop, until_idle=False)


@commands.command(epilog="Example: `relay link`")
def link(as_: session.As = None, as_json: session.AsJson = False) -> None:
    """Print a new link that signs you in to the track. Run it on the machine that serves it."""
    session.check_outside_lane()
    address = _own_link(as_)
    output.report(as_json, {"link": address}, address)


def _own_link(as_: str | None = None) -> str:
    from chatops.web.signin import link_for

    name, typed_by = session.whoami(as_)
    return link_for(session.relay(), name, terminal=typed_by or name)
