"""From a line to the decisions behind it."""

from enum import StrEnum
from typing import Annotated

import typer

from chatops.cli import output, session
from chatops.cli.render import story
from chatops.cli.session import AsJson
from chatops.places import lines_in

commands = typer.Typer()
Rev = Annotated[str | None, typer.Option("--rev", metavar="REV", help="Default: the file as it is on disk.")]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    AGENT_TRACE = "agent-trace"


@commands.command(epilog="Examples: `relay why src/pay.py:42`, `relay why src/pay.py:40-48 --rev v1.2`")
def why(
    place: Annotated[str, typer.Argument(metavar="FILE:LINE", help="A line, or a range such as FILE:10-20.")],
    rev: Rev = None,
    evidence: Annotated[bool, typer.Option("--evidence", help="Show the raw output of each check too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Tell a line's story: its prompt, step, decisions, checks and approvals. `#17` is a position on the log."""
    name, first, last = lines_in(place)
    lines = range(first, (first if last is None else last) + 1)
    session.views()
    explained = session.relay().explainer.why(session.from_root(name), lines, rev)
    if as_json:
        output.emit(explained if last else explained[0])
    else:
        output.say(*story.stories_lines(explained, session.evidence_text if evidence else None))


@commands.command(epilog="Examples: `relay blame src/pay.py`, `relay blame src/pay.py --format agent-trace`")
def blame(
    file: Annotated[str, typer.Argument(metavar="FILE")],
    rev: Rev = None,
    form: Annotated[Format, typer.Option("--format", help="An Agent Trace is of REV, or else HEAD.")] = Format.TEXT,
    as_json: AsJson = False,
) -> None:
    """Show each line of a file with the lane and the decisions behind it."""
    session.views()
    relay, path = session.relay(), session.from_root(file)
    if form is Format.AGENT_TRACE:
        from relay_events.audit.agent_trace import agent_trace

        revision = relay.repo.resolve(rev or "HEAD") or rev or "HEAD"
        blamed = relay.explainer.blame(path, revision)
        output.emit(agent_trace(path, blamed, revision, relay.journal.log_id(), relay.clock()))
    elif as_json or form is Format.JSON:
        output.emit(relay.explainer.blame(path, rev))
    else:
        output.say(*story.blame_lines(relay.explainer.blame(path, rev)))
