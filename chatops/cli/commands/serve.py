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


@commands.command(epilog="Examples: `relay serve ~/code/api ~/code/web --port 8080`, `relay serve --add ~/code/ops`")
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
    add: Annotated[bool, typer.Option("--add", help="Give these repositories to the server that is running.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take back those that --add gave it.")] = False,
) -> None:
    """Run lanes, Slack and the track until stopped."""
    if "RELAY_LANE" in os.environ or not folders:
        session.check_outside_lane()
    folders = folders or [session.relay().checkout]
    if add and remove:
        raise Refused("usage", "Give --add or --remove, and not both.")
    if add or remove:
        _change_server(folders, port, add=add)
    else:
        _run_server(folders, port, host, url, parallel)


def _change_server(folders: list[Path], port: int | None, *, add: bool) -> None:
    from relay_events.bootstrap import Relay
    from relay_events.running_servers import running_server

    port, server = running_server(port)
    for folder in folders:
        if not add:
            server.remove(folder)
        elif not all((folder / name).exists() for name in (".git", "relay.toml")):
            raise Refused("no_project", f"{folder} is no repository with a relay.toml. `relay init` there writes one.")
        else:
            with closing(Relay(folder.resolve())) as relay:
                _admit(relay)
                _check(relay)
                server.add(relay)
        output.say(output.safe(f"{folder} is {'added to' if add else 'removed from'} the server on port {port}."))


def _run_server(folders: list[Path], port: int | None, host: str | None, url: str | None, parallel: int | None) -> None:
    import logging
    from urllib.parse import urlsplit

    from chatops import hosting, logs
    from chatops.slack.running import running
    from chatops.web.server import serving
    from relay_events.running_servers import ServerFolder
    from relay_events.served_folders import ServedFolders
    from relay_events.supervisor import Supervisor

    if url and not re.match(r"https?://[^/\s]+", url):
        raise Refused("bad_url", "--url must begin with http:// or https://, as in https://relay.example.com.")
    own = ServerFolder(folders)
    supervisor = Supervisor(ServedFolders(folders, own.path), parallel, _admit, _check, logs.narrating)
    projects = supervisor.projects
    projects.host, projects.url = host, url
    logs.configure(logging.INFO, several=lambda: projects.several)
    _allow_more_files()
    with closing(supervisor):
        with hosting.starting():
            supervisor.open()
        with (
            logs.reporting_errors(),
            hosting.stopping_on_signals() as stop,
            serving(projects, port) as address,
            own.running(urlsplit(address).port or 0),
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
    address = _own_link()
    output.report(as_json, {"link": address}, address)


def _own_link(clone: "Relay | None" = None) -> str:
    from chatops.web.signin import link_for

    name, typed_by = session.whoami(clone)
    return link_for(clone or session.relay(), name, terminal=typed_by or name)
