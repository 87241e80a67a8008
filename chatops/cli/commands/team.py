"""Setting a team's server up, starting it, and joining it from another machine."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chatops.cli import output
from chatops.cli.session import AsJson

if TYPE_CHECKING:
    from chatops.setup.team.init import TeamReport

commands, group = typer.Typer(), typer.Typer(help="Set up, start or join a team's server.")
commands.add_typer(group, name="team", epilog="Examples: `relay team init ../api ../shop`, `relay team start`")


@group.command(epilog="Example: `relay team init ../api ../shop --channel '#relay' --host relay.example.com`")
def init(
    folders: Annotated[list[Path] | None, typer.Argument(metavar="[DIR]...", help="Default: this project.")] = None,
    channel: Annotated[
        str | None, typer.Option(metavar="NAME", help="The Slack channel of projects with none.")
    ] = None,
    host: Annotated[
        str | None, typer.Option(metavar="NAME", help="Let other machines reach NATS by this name, over TLS.")
    ] = None,
    nats_port: Annotated[int | None, typer.Option(metavar="N", min=1, max=65535, help="Default: 4222.")] = None,
    start_now: Annotated[bool, typer.Option("--start", help="Then run `relay team start`.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write what a team's server needs, and move each project's local log to NATS.

    Run it again to add a project, also while the server runs. It keeps the passwords, and deletes nothing.
    """
    from chatops.cli.render import audit as render
    from chatops.setup.team.folder import TeamFolder
    from chatops.setup.team.init import initialise
    from chatops.setup.team.start import start as serve

    team = TeamFolder()
    given = folders or team.around(Path.cwd()) or [Path.cwd()]
    with render.progress() as progress:
        report = initialise(team, given, host, nats_port, channel, progress)
    if as_json:
        output.emit(asdict(report))
    else:
        _show(report)
    if start_now:
        raise typer.Exit(serve(team, ()))


@group.command(
    epilog="Example: `relay team start --port 8080`",
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def start(context: typer.Context) -> None:
    """Run NATS, and `relay serve` for all of the team's projects, until stopped. Options go to `relay serve`."""
    from chatops.setup.team.folder import TeamFolder
    from chatops.setup.team.start import start as serve

    raise typer.Exit(serve(TeamFolder(), context.args))


@group.command(epilog="Example: `relay team join relay.json`")
def join(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A login that `relay team init` wrote.")],
    as_json: AsJson = False,
) -> None:
    """Save a login on this machine. Every project whose `store` is that server then uses it."""
    from relay_events.log.nats.logins import Login, save
    from relay_events.state_folder import team_folder

    save(login := Login.read(file))
    said = f"This machine logs in at {login.store} as {login.user}."
    if not file.resolve().is_relative_to(team_folder()):
        said += f" Delete {file}: runs might read it there."
    output.report(as_json, {"store": login.store, "user": login.user}, said)


def _show(report: "TeamReport") -> None:
    reach = (
        "over TLS" if report.store.startswith("tls") else "for this machine alone (`--host NAME` opens it, with TLS)"
    )
    lines = [("✓", f"NATS is set up at {report.store}, {reach}"), ("✓", f"Its logins are in {report.folder}/logins")]
    for each in report.projects:
        moved = f": moved and verified {output.count(each.moved, 'event')}. {each.old_log} is yours to delete"
        lines.append(("✓", f"{each.project}{moved if each.moved else f', in {each.path}'}"))
        if each.fault:
            lines.append(("!", f"{each.project}'s log had a fault before, which moved with it. {each.fault}"))
        if each.remote is None:
            lines.append(("!", f"{each.project} has no remote, so it cannot have workers or pushed settings"))
    output.say(
        output.paint(f"Wrote {report.folder}", "bold"),
        *(output.wrapped(line, 4, f"  {mark} ") for mark, line in lines),
        *(("", report.slack_link) if report.needs_slack_app else ()),
        "",
        output.paint("Next", "bold"),
        *(output.wrapped(step, 5, f"  {number}. ") for number, step in enumerate(report.steps, 1)),
    )
