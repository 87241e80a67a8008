"""The list of projects in the masthead."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from chatops.web.routing import way_to
from chatops.web.signin import Visitor
from relay_events.bootstrap import Relay


@dataclass(frozen=True)
class Choice:
    name: str
    address: str | None
    problem: str | None
    is_current: bool = False


def choices(current: Relay, visible: Mapping[Relay, Visitor], top: str) -> list[Choice]:
    """There is none where there is nothing to switch to, or to be told of."""
    projects = current.projects
    found = [
        Choice(projects.short_name(relay), top + way_to(relay), projects.problem(relay), relay is current)
        for relay in visible
    ]
    found += _unopened(current, visible[current]) if current in visible else ()
    return sorted(found, key=lambda choice: choice.name.casefold()) if len(found) > 1 else []


def _unopened(relay: Relay, visitor: Visitor) -> Iterator[Choice]:
    """Whom such a project lists cannot be read, so it is shown to admins and to whoever has the server's terminal."""
    if visitor.terminal == visitor.name or visitor.name in relay.settings().directory.with_role("admin"):
        for folder, error in relay.projects.unopened.items():
            yield Choice(Path(folder).name, None, error.message)
