"""Working on lanes until stopped, and signing in to the track."""

import sys
from typing import Annotated

import typer

from chatops.cli import output, session
from relay_events.errors import Refused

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
    from chatops.web import address
    from chatops.web.server import serving

    logs.configure(logging.INFO)
    session.check_outside_lane()
    session.check_has_commit()
    session.check_may_steer()
    hosting.check_ready(relay := session.relay())
    with logs.reporting_errors(), hosting.stopping_on_signals() as stop, serving(relay, port), logs.narrating(relay):
        if sys.stdout.isatty():
            output.say(_own_link())
        else:
            output.say(f"The track is at {address.public(relay)}/ and `relay link`, in a terminal, signs you in.")
        hosting.work(relay, stop, until_idle=False)


@commands.command(epilog="Example: `relay link`")
def link(as_: session.As = None, as_json: session.AsJson = False) -> None:
    """Print a link that signs you in to the track, once. Run it in a terminal on the machine that serves it."""
    session.check_outside_lane()
    if not sys.stdout.isatty():
        raise Refused(
            "no_terminal",
            "A sign-in link is printed only to a terminal, since an agent could read it from a file. Run `relay link` "
            "with no pipe or redirection (from another machine, with `ssh -t`), or use `/relay web` in Slack.",
        )
    address = _own_link(as_)
    output.report(as_json, {"link": address}, address)


def _own_link(as_: str | None = None) -> str:
    from chatops.web.signin import link_for

    name, typed_by = session.whoami(as_)
    return link_for(session.relay(), name, terminal=typed_by or name)
