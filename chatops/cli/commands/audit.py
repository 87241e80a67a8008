"""Checking, replaying and exporting the log."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chatops.cli import output, session
from chatops.cli.moments import moment
from chatops.cli.render import audit as render
from chatops.cli.session import As, AsJson
from relay_events.errors import Refused, RelayError

if TYPE_CHECKING:
    from relay_events.audit.anchors import History

commands, group = typer.Typer(), typer.Typer(help="Verify, replay, export and sign off the log.")
commands.add_typer(group, name="audit", epilog="Example: `relay audit verify`")
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The bundle's folder.")]
Hash = Annotated[str, typer.Argument(metavar="HASH", help="The evidence's SHA-256.")]


@group.command(epilog="Examples: `relay audit verify`, `relay audit verify ../bundle`")
def verify(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="A bundle. Default: the log itself.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check the chain, the evidence, each landing's right to land, and the anchors in git."""
    from relay_events.audit.bundle import Bundle
    from relay_events.audit.verify import verify_journal

    with render.progress() as progress:
        base = _base()
        found = (
            Bundle(folder).verify(base, progress) if folder else verify_journal(session.relay().journal, base, progress)
        )
    if as_json:
        output.emit(found.as_json())
    else:
        output.say(*render.findings_lines(found))
    raise typer.Exit(0 if found.ok else 1)


@group.command(epilog="Examples: `relay audit replay --at 120`, `relay audit replay --at 2026-12-25T10:00Z`")
def replay(
    at: Annotated[str | None, typer.Option(metavar="POSITION|TIME", help="Default: the end.")] = None,
    folder: Annotated[Path | None, typer.Option("--from", metavar="DIR", help="Replay a bundle.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show lanes, hand and rules as they stood. No agent runs and no message is sent."""
    from relay_events.audit.bundle import Bundle
    from relay_events.audit.replay import replay as replayed

    until = None if at is None else int(at) if at.isdecimal() else moment(at, datetime.now(UTC), day_ends=True)
    if folder is None:
        session.views()
    with replayed(Bundle(folder).commits() if folder else session.relay().journal.commits(), until) as views:
        state = views.state()
    if isinstance(until, int) and until > state["position"]:
        output.warn(f"The log ends at position {state['position']}, so that is what this shows.")
    if as_json:
        output.emit(state)
    else:
        output.say(*render.state_lines(state))


@group.command(epilog="Example: `relay audit signoff v1.0..v1.1 --meaning 'Approved for release'`")
def signoff(
    commits: Annotated[str, typer.Argument(metavar="A..B", help="The release's commits.")],
    meaning: Annotated[str, typer.Option(metavar="TEXT", help="What your signature means.")],
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Sign off a release, on the record."""
    from relay_events.audit.signoff import sign_off

    relay = session.relay()
    signed = sign_off(relay.app, relay.repo, session.person(as_), commits, meaning)
    what = f"{signed['range']} ({output.count(signed['commits'], 'commit')}, up to {signed['new'][:10]})"
    output.report(as_json, signed, f"{signed['id']}: {signed['by']} signed off {what}, over {signed['statement']}.")


def _base() -> "History | None":
    """The base's history as last fetched; without settings, HEAD's; outside a repository, none."""
    from relay_events.aggregates.project import Project
    from relay_events.audit.anchors import History
    from relay_events.git.base import Base
    from relay_events.projections.snapshots import Snapshots

    try:
        relay = session.relay()
    except Refused:
        return None
    tip = relay.repo.resolve("HEAD")
    with suppress(RelayError):
        settings, worked_on = relay.settings(), Snapshots(relay.views.database).find(Project, "this")
        branch = settings.base or (worked_on and worked_on.base) or relay.repo.default_base(settings.land.remote)
        tip = Base(relay.repo, branch, settings.land.remote).tip()
    return History(relay.repo.git, tip) if tip else None
