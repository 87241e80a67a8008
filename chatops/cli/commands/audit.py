"""Checking, replaying and exporting the log."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chatops.cli import output, session
from chatops.cli.moments import moment
from chatops.cli.render import audit as render
from chatops.cli.session import As, AsJson
from relay_events.errors import Refused, RelayError

if TYPE_CHECKING:
    from relay_events.audit.anchors import GitHistory
    from relay_events.projections.views import Views

commands, group = typer.Typer(), typer.Typer(help="Verify, replay, export and sign off the log.")
commands.add_typer(group, name="audit", epilog="Example: `relay audit verify`")
SIGNING_SECONDS = 10
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The bundle's folder.")]


@group.command(epilog="Examples: `relay audit verify`, `relay audit verify ../bundle`")
def verify(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="A bundle. Default: the log itself.")] = None,
    trust: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="A key, fingerprint or file of them. No other may sign.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check the chain, the signatures, the evidence, each landing's right to land, and the anchors in git."""
    from relay_events.audit.bundle import Bundle
    from relay_events.audit.signatures import trusted_keys
    from relay_events.audit.verify import verify_journal

    trusted = trusted_keys(trust or ())
    with render.progress() as progress:
        base = _base()
        check = Bundle(folder).verify if folder else partial(verify_journal, session.relay().journal)
        found = check(base, progress, trusted)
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


@group.command(epilog="Examples: `relay audit export ../bundle`, `relay audit export ../v1.1 --range v1.0..v1.1`")
def export(
    folder: Folder,
    commits: Annotated[str | None, typer.Option("--range", metavar="A..B", help="Report on this release.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the whole log, its evidence and a printable report to a new folder."""
    from chatops.palette import KINDS
    from relay_events.audit.export import export as write
    from relay_events.audit.release import release
    from relay_events.audit.report import Cover

    relay, base, views = session.relay(), _base(), _views_to_keep()
    limit = None if commits is None else release(relay.repo, views, relay.journal.log_id(), commits)
    cover = Cover(relay.project, relay.clock(), {kind: look.light for kind, look in KINDS.items()})
    with render.progress() as progress:
        found = write(relay.journal, views, folder, cover, relay.key, base, limit, progress)
    if as_json:
        output.emit({"folder": str(folder), **found.as_json()})
    else:
        output.say(*render.findings_lines(found), "", output.safe(f"Open {folder / 'report.html'} to read it."))
    raise typer.Exit(0 if found.ok else 1)


@group.command("import", epilog="Example: `relay audit import ../bundle`")
def import_(folder: Folder, as_json: AsJson = False) -> None:
    """Restore a bundle into an empty store. This is also how a log moves to NATS."""
    from relay_events.audit.bundle import Bundle
    from relay_events.audit.maintenance import restore

    session.reads_history = False
    session.check_outside_lane()
    session.check_may_steer()
    with render.progress() as progress:
        found = restore(Bundle(folder), session.relay().journal, progress)
    session.views()
    if not found.ok:
        output.warn(f"The log had faults before it was exported. The first: {found.problems[0].message}")
    held = f"{output.count(found.head.position, 'event')} and {output.count(found.evidence, 'piece')} of evidence"
    output.report(as_json, found.as_json(), f"Restored {held}, up to {found.head.seq}:{found.head.hash}.")


@group.command(epilog="Example: `relay audit key`")
def key(as_json: AsJson = False) -> None:
    """Print the public key with which this machine signs, for others to pin with `verify --trust`."""
    from relay_events.log.signing import fingerprint

    session.check_outside_lane()
    public = session.relay().key.public
    output.report(as_json, {"key": public, "fingerprint": fingerprint(public)}, public)


@group.command(epilog="Example: `relay audit rebuild`")
def rebuild(
    only: Annotated[str | None, typer.Option(metavar="NAME", help="One projection alone, such as lanes.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make the projections and the index of lines anew, from the log."""
    from relay_events.projections.catalogue import VERSIONS
    from relay_events.projections.provenance import Provenance, drop_index

    if only is not None and only not in VERSIONS:
        raise Refused("unknown_projection", f"There is no projection {only!r}. Name one of {', '.join(VERSIONS)}.")
    relay = session.relay()
    head = relay.follower.rebuild(only)
    if only in (None, Provenance.name):
        drop_index(relay.journal.folder)
    output.report(as_json, {"position": head.position}, f"Rebuilt from {output.count(head.position, 'event')}.")


@group.command(epilog="Example: `relay audit erase 9f86d0… --reason 'It held a name'`")
def erase(
    hash: Annotated[str, typer.Argument(metavar="HASH", help="The evidence's SHA-256, in full.")],
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why. This stays on the log.")] = None,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Erase a piece of evidence for good, on the record. The chain stays whole."""
    from relay_events.audit.maintenance import erase as remove

    relay = session.relay()
    erased = remove(relay.app, session.person(), hash, reason)
    for copy in (relay.folder / "pictures").glob(f"{hash[:16]}.*"):
        copy.unlink()
    output.report(as_json, erased.model_dump(), f"Erased {hash}. Bundles that were made earlier still hold it.")


@group.command(epilog="Example: `relay audit signoff v1.0..v1.1 --meaning 'Approved for release'`")
def signoff(
    commits: Annotated[str, typer.Argument(metavar="A..B", help="The release's commits.")],
    meaning: Annotated[str, typer.Option(metavar="TEXT", help="What your signature means.")],
    yes: Annotated[bool, typer.Option("--yes", help="In a terminal, sign without being asked.")] = False,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Sign off a release, on the record. Its range is shown first, with the base as the remote has it now."""
    from relay_events.audit.signoff import describe, range_to_sign, sign_off

    relay, actor = session.relay(), session.person()
    base = relay.bases.current
    on_base = relay.repo.git("branch", "--show-current").strip() == base.branch
    it = range_to_sign(relay.app, base, commits, head_is_base=on_base)
    output.warn("\n  ".join(map(relay.masker.mask, describe(base, it))))
    if session.at_terminal() and not (yes or typer.confirm("Sign that off?", err=True)):
        output.warn("Nothing was signed.")
        raise typer.Exit(session.WAITING)
    signed = sign_off(relay.app, actor, it, meaning)
    what = f"{signed['range']} ({output.count(signed['commits'], 'commit')}, up to {signed['new'][:10]})"
    output.report(as_json, signed, f"{signed['id']}: {signed['by']} signed off {what}, over {signed['statement']}.")


def _await_checkpoint() -> None:
    """Give a runner on another machine a moment to sign the head, which this machine's key cannot vouch for."""
    from relay_events.aggregates.project import Project

    relay, deadline = session.relay(), time.monotonic() + SIGNING_SECONDS
    head = session.views().progress()
    while relay.journal.remote and time.monotonic() < deadline:
        project = relay.app.snapshots.find(Project, "this") or Project()
        if project.signed_to == head.position or not project.running or project.signer in (None, relay.key.public):
            return
        relay.follower.wait(head, 1)
        head = relay.follower.catch_up()


def _views_to_keep() -> "Views":
    """Once NATS has lost commits, this machine's mirror may be the only copy, and an export is how it is saved."""
    try:
        _await_checkpoint()
        return session.relay().views
    except RelayError as error:
        if error.code != "log_diverged":
            raise
    output.warn("The log on NATS differs from this machine's mirror. This bundle is of the mirror.")
    session.relay().follower.catch_up(sync=False)
    return session.relay().views


def _base() -> "GitHistory | None":
    """The base's history as last fetched; without settings, HEAD's; outside a repository, none."""
    from relay_events.aggregates.project import Project
    from relay_events.audit.anchors import GitHistory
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
    return GitHistory(relay.repo.git, tip) if tip else None
