"""Working on lanes until stopped, and signing in to the track."""

import os
import re
import resource
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chatops.cli import output, session
from relay_events.errors import Refused

if TYPE_CHECKING:
    from relay_events.bootstrap import Relay
    from relay_events.server import Projects

OPEN_FILES = 10_240
commands = typer.Typer()


@commands.command(epilog="Example: `relay serve ~/code/api ~/code/web --port 8080`")
def serve(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DIR]...", help="Repositories, or folders of them. By default, this repository."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="The track's port. 0 is any free one.")
    ] = None,
    host: Annotated[
        str | None, typer.Option("--host", metavar="ADDRESS", envvar="RELAY_WEB_HOST", help="Where the track listens.")
    ] = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", envvar="RELAY_WEB_URL", help="The track's public address.")
    ] = None,
    parallel: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, envvar="RELAY_PARALLEL", help="Agent runs at once, over all projects."),
    ] = None,
) -> None:
    """Run lanes, Slack and the track until stopped."""
    import logging

    from chatops import hosting, logs
    from chatops.slack.running import running
    from chatops.web.server import serving
    from relay_events.supervisor import Supervisor

    if url and not re.match(r"https?://[^/\s]+", url):
        raise Refused("bad_url", "--url must begin with http:// or https://, as in https://relay.example.com.")
    if "RELAY_LANE" in os.environ or not folders:
        session.check_outside_lane()
    supervisor = Supervisor(folders or [session.relay().checkout], parallel, _admit, _check, logs.narrating)
    projects = supervisor.projects
    projects.host, projects.url = host, url
    logs.configure(logging.INFO, several=projects.several)
    if projects.several:
        _allow_more_files()
    with closing(supervisor):
        supervisor.open()
        with (
            logs.reporting_errors(),
            hosting.stopping_on_signals() as stop,
            serving(projects, port) as address,
            running(projects, os.environ, stop),
        ):
            output.say(_way_in(projects, address))
            supervisor.run(stop)


def _allow_more_files() -> None:
    """Each project keeps about ten files open, and some systems allow a process only 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(hard, OPEN_FILES), hard))


def _admit(relay: "Relay") -> None:
    session.check_outside_lane(relay)
    session.check_has_commit(relay)


def _check(relay: "Relay") -> None:
    from chatops import hosting

    session.check_may_steer(relay, clone=relay)
    hosting.check_ready(relay)


def _way_in(projects: "Projects", served_at: str) -> str:
    from chatops.web import address

    if (first := next(iter(projects), None)) and sys.stdout.isatty():
        return _own_link(first)
    where = address.public(first) if first and not projects.several else (projects.url or served_at).rstrip("/")
    return f"The track is at {where}/ and `relay link`, in a terminal, signs you in."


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
    address = _own_link(None, as_)
    output.report(as_json, {"link": address}, address)


def _own_link(clone: "Relay | None", as_: str | None = None) -> str:
    from chatops.web.signin import link_for

    name, typed_by = session.whoami(as_, clone)
    return link_for(clone or session.relay(), name, terminal=typed_by or name)
