"""Who is a viewer, for whom an act is done, and who is asked in a viewer's place."""

from collections.abc import Mapping, Sequence
from typing import Any

from owners.directory import Directory, Person
from relay_events.aggregates.base import Actor
from relay_events.errors import Refused

AGENT_OF = "'s agent"
"""It ends the name of an agent that works for a person outside a lane."""


def people_behind(actor: Actor) -> list[str]:
    """List those who act: the named person or an outside agent's, and then whoever typed in that name."""
    acts_for_one = actor.kind == "person" or (actor.kind == "agent" and actor.name.endswith(AGENT_OF))
    return list(filter(None, (actor.name.removesuffix(AGENT_OF), actor.typed_by))) if acts_for_one else []


def viewer_behind(actor: Actor, *directories: Directory) -> str | None:
    """Name the viewer who has a hand in this act, by any of the directories. The audit asks this too."""
    return next((name for name in people_behind(actor) for each in directories if each.is_viewer(name)), None)


def check_may_steer(actor: Actor, *directories: Directory) -> None:
    """Refuse a viewer. The log's directory counts too, or they could shed the role in their checkout."""
    if viewer := viewer_behind(actor, *directories):
        advice = "To do more, ask for that role to be taken off under [people], where the runner reads it."
        raise Refused("viewer", f"{viewer} is a viewer, who can look but change nothing. {advice}")


def logged_directory(people: Mapping[str, Any]) -> Directory:
    """Read `[people]` as the log holds it."""
    return Directory(
        Person(name, tuple(each.get("handles", ())), each.get("slack"), tuple(each.get("roles", ())))
        for name, each in people.items()
    )


def able(names: Sequence[str], directory: Directory) -> tuple[str, ...]:
    """Keep those who can answer. If only viewers were meant, take the admins, the product role, or else everyone."""
    everyone = directory.without_viewers(person.name for person in directory.people)
    return (
        directory.without_viewers(names) or directory.with_role("admin") or directory.with_role("product") or everyone
    )
