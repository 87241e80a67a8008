"""Who the people are, and proposing more."""

import sys
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chatops.cli import output, session
from chatops.cli.session import AsJson

if TYPE_CHECKING:
    from chatops.setup.people.sync import FileProposal
    from owners.matching import Remark

commands, group = typer.Typer(), typer.Typer()
commands.add_typer(group, name="people", epilog="Examples: `relay people`, `relay people sync --write`")


@group.callback(invoke_without_command=True)
def people(context: typer.Context, as_json: AsJson = False) -> None:
    """List the people who count in this project. On a team's log, those that the runner last recorded."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
        return
    session.views()
    everyone = session.relay().settings().directory.people
    if as_json:
        output.emit([asdict(person) for person in everyone])
        return
    margin = min(max((len(person.name) for person in everyone), default=0), 24) + 2
    for person in everyone:
        about = " · ".join(filter(None, (", ".join(person.roles), person.slack, " ".join(person.handles))))
        output.say(output.wrapped(about, margin, f"{output.one_line(person.name)}  ".ljust(margin)))
    if not everyone:
        output.say("Nobody is listed. `relay people sync` proposes people.")


@group.command(epilog="Examples: `relay people sync`, `relay people sync --write ../api ../shop`")
def sync(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DIR]...", help="Default: this project, or on a team's server all of its projects."),
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Add them to the file. Nothing is removed.")] = False,
    as_json: AsJson = False,
) -> None:
    """Propose people from CODEOWNERS, the forge's teams and Slack, and list whom it could not match.

    It matches by e-mail address alone, never by a name.
    """
    from chatops.setup.people import sync as syncing
    from chatops.setup.team.folder import TeamFolder
    from relay_events.bootstrap import Relay

    team = TeamFolder()
    with ExitStack() as stack:
        roots = dict.fromkeys(folder.resolve() for folder in folders or team.around(Path.cwd()) or [Path.cwd()])
        relays = [stack.enter_context(closing(Relay(root))) for root in roots]
        for relay in relays:
            session.check_outside_lane(relay)
        stack.enter_context(team.environment_for(relays[0].checkout))
        sources, files = syncing.survey(relays, _asking)
    _asking("")
    written = syncing.write(files) if write else []
    if as_json:
        proposals = [{"file": file.place, "written": file.path in written, **asdict(file.proposal)} for file in files]
        output.emit({"sources": [source._asdict() for source in sources], "files": proposals})
        return
    for source in sources:
        output.say(output.wrapped(source.message, 14, f"{'✓' if source.used else '-'} {source.name}".ljust(14)))
    for file in files:
        _show(file, written=file.path in written)
    if written:
        output.say("", "Read the change, then commit and push it. It counts once it is on the base.")
    elif any(file.proposal.additions for file in files):
        output.say("", "Nothing was changed. `relay people sync --write` adds these.")


@group.command(epilog="Example: `relay people revoke newcomer@example.com`")
def revoke(
    name: Annotated[str, typer.Argument(metavar="NAME", help="As `relay people` lists them.")],
    as_: session.As = None,
    as_json: AsJson = False,
) -> None:
    """Take back the access that an admin granted in Slack. Only an admin may."""
    from relay_events.application import access

    session.do(access.revoke, name)
    output.report(as_json, {"revoked": name}, f"{name} no longer has the access that an admin granted.")


def _show(file: "FileProposal", *, written: bool) -> None:
    from chatops.setup.people.sync import as_toml

    additions = file.proposal.additions
    heading = "Added to" if written else "Proposed for" if additions else "Nothing to add to"
    output.say("", output.paint(f"{heading} {file.place}", "bold"))
    for addition in additions:
        output.say("", *map(output.safe, as_toml(addition)))
    _remarks("Not matched", file.proposal.unmatched)
    _remarks("To check", file.proposal.to_check)


def _remarks(heading: str, remarks: list["Remark"]) -> None:
    """Give each reason once: a large file has hundreds of owners with the same one."""
    by_reason: dict[str, list[str]] = {}
    for remark in remarks:
        by_reason.setdefault(remark.reason, []).append(remark.handle)
    if remarks:
        output.say("", output.paint(f"{heading} ({len(remarks):,})", "bold"))
    for reason, handles in by_reason.items():
        output.say(output.wrapped(f"{', '.join(handles)}: {reason}.", 4, "  "))


def _asking(about: str) -> None:
    if sys.stderr.isatty():
        line = about and f"Asking about {output.one_line(about, output.width() - 15)}"
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
