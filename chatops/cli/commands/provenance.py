"""From a line to the decisions behind it."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chatops.cli import output, session
from chatops.cli.render import story
from chatops.cli.session import AsJson
from chatops.places import lines_in
from relay_events.errors import Refused

if TYPE_CHECKING:
    from relay_events.audit.explain import Explainer

commands = typer.Typer()
Rev = Annotated[str | None, typer.Option("--rev", metavar="REV", help="Default: the file as it is on disk.")]
From = Annotated[Path | None, typer.Option("--from", metavar="BUNDLE", help="Read this export in place of the log.")]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    AGENT_TRACE = "agent-trace"


@commands.command(epilog="Examples: `relay why src/pay.py:42`, `relay why src/pay.py:40-48 --rev v1.2`")
def why(
    place: Annotated[str, typer.Argument(metavar="FILE:LINE", help="A line, or a range such as FILE:10-20.")],
    rev: Rev = None,
    evidence: Annotated[bool, typer.Option("--evidence", help="Show the raw output of each check too.")] = False,
    bundle: From = None,
    as_json: AsJson = False,
) -> None:
    """Tell a line's story: its prompt, step, decisions, checks and approvals. `#17` is a position on the log."""
    name, first, last = lines_in(place)
    lines = range(first, (first if last is None else last) + 1)
    with _explainer(bundle) as explainer:
        explained = explainer.why(session.from_root(name), lines, rev)
        if as_json:
            output.emit(explained if last else explained[0])
        else:
            read = (lambda name: session.evidence_text(name, explainer.journal)) if evidence else None
            output.say(*story.stories_lines(explained, read))


@commands.command(epilog="Examples: `relay blame src/pay.py`, `relay blame --range v1.0..v1.1 --from ../bundle`")
def blame(
    file: Annotated[str | None, typer.Argument(metavar="[FILE]", help="With --range, a file or a folder.")] = None,
    rev: Rev = None,
    commits: Annotated[
        str | None,
        typer.Option("--range", metavar="A..B", help="List its lines from no lane; exit 1 if there are any."),
    ] = None,
    form: Annotated[Format, typer.Option("--format", help="An Agent Trace is of REV, or else HEAD.")] = Format.TEXT,
    bundle: From = None,
    as_json: AsJson = False,
) -> None:
    """Show each line of a file with the lane and the decisions behind it."""
    if file is None and commits is None:
        raise Refused("usage", "Give a file, or --range A..B. See `relay blame --help`.")
    if commits is not None and (rev is not None or form is Format.AGENT_TRACE):
        raise Refused("usage", "--range goes with neither --rev nor an Agent Trace. See `relay blame --help`.")
    relay, path = session.relay(), "." if file is None else session.from_root(file)
    as_json = as_json or form is Format.JSON
    with _explainer(bundle) as explainer:
        if commits is not None:
            found = explainer.from_no_lane(commits, path)
            output.emit(found) if as_json else output.say(*story.range_lines(found))
            raise typer.Exit(0 if found["ok"] else 1)
        if form is Format.AGENT_TRACE:
            from relay_events.audit.agent_trace import agent_trace

            revision = relay.repo.resolve(rev or "HEAD") or rev or "HEAD"
            blamed = explainer.blame(path, revision)
            output.emit(agent_trace(path, blamed, revision, explainer.journal.log_id(), relay.clock()))
        elif as_json:
            output.emit(explainer.blame(path, rev))
        else:
            output.say(*story.blame_lines(explainer.blame(path, rev)))


@commands.command(epilog="Example: `relay lsp`, as the command of a language server in your editor")
def lsp() -> None:
    """Tell your editor the story of the line under the cursor. A language server, on standard input and output."""
    from chatops import logs
    from chatops.lsp.server import serve

    logs.configure()
    serve()


@contextmanager
def _explainer(folder: Path | None) -> Iterator["Explainer"]:
    if folder is None:
        session.views()
        yield session.relay().explainer
        return
    from relay_events.audit.bundle import Bundle
    from relay_events.audit.bundled import opened
    from relay_events.audit.explain import Explainer

    repo = session.relay().repo
    with opened(Bundle(folder)) as (journal, views, found):
        if not found.ok:
            output.warn(f"This bundle does not pass `relay audit verify`. {found.problems[0].message}")
        yield Explainer(repo, journal, views)
