"""The log, event by event."""

from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Annotated

import typer

from chatops.cli import output, session
from chatops.cli.arguments import lane_named
from chatops.cli.moments import moment
from chatops.cli.session import AsJson
from chatops.narration import narrate
from relay_events.aggregates.base import Event
from relay_events.aggregates.catalogue import EVENTS
from relay_events.errors import Refused

commands = typer.Typer()


@commands.command(epilog="Examples: `relay log --lane 4`, `relay log --person pm --type decision --since 7d`")
def log(
    lane: Annotated[int | None, typer.Option(metavar="N", parser=lane_named, help="Only this lane's events.")] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Only what this person did.")] = None,
    types: Annotated[
        list[str] | None, typer.Option("--type", metavar="TYPE", help="Such as `lane.landed`, `rule` or `*.undone`.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Such as 2026-12-25T10:00Z, or 2h (ago).")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Up to and including this time or day.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on as events arrive.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the events, oldest first. `--json` gives one a line."""
    kinds, first, last = _matching(types or []), _stamp(since), _stamp(until, day_ends=True)
    views, follower, seen = session.views(), session.relay().follower, 0
    if lane is not None:
        views.lane(lane)
    if person and (known := session.relay().settings().directory.find(person)):
        person = known.name
    while True:
        head = follower.catch_up(sync=False)
        for entry in views.events(after=seen, lane=lane, person=person, types=kinds, since=first, until=last):
            seen = entry["position"]
            if as_json:
                output.emit(entry)
            else:
                where = f"{seen:>6}  {entry['at'][:19]}Z  {entry['stream']:<13} {entry['type']:<24}"
                output.say(f"{output.paint(where, 'dim')} {output.one_line(narrate(entry) or '')}".rstrip())
        if not follow:
            return
        seen = max(seen, head.position)
        follower.wait(head, 5)


def _matching(patterns: list[str]) -> list[type[Event]]:
    if not patterns:
        return []
    from difflib import get_close_matches

    types = []
    for pattern in patterns:
        if not (found := [name for name in EVENTS if fnmatchcase(name, pattern) or name.startswith(f"{pattern}.")]):
            nearest = get_close_matches(pattern, EVENTS, 1, 0)[0]
            raise Refused("unknown_type", f"No event has the type {pattern}. Did you mean {nearest}?")
        types += [EVENTS[name] for name in found]
    return types


def _stamp(text: str | None, *, day_ends: bool = False) -> str | None:
    """In the log's own form, which sorts."""
    if text is None:
        return None
    return moment(text, datetime.now(UTC), day_ends=day_ends).isoformat(timespec="microseconds").replace("+00:00", "Z")
