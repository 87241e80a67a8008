"""Gives what comes from another project names that cannot be taken for this one's. With no project, nothing changes."""

import re
from collections.abc import Iterable

from relay_events.names import Name, parse
from relay_events.projections.shapes import Card, Decided

_HINT = re.compile(r"^[ ]*│.*$|(\brelay\s+(?!run\b|add\b)[a-z]+\s+)([DR]?[0-9]+\b)", re.MULTILINE)
"""A command that names a lane or a card, unless it is in quoted evidence."""
_NAMELESS = re.compile(r"^[ ]*│.*$|(`relay\s(?:(?!--help)[^`#]){1,80}`)", re.MULTILINE)
"""One that has no qualified name, and so acts on the folder in which it is typed."""


class OtherCard(Card):
    project: str


class OtherDecided(Decided):
    project: str


def lanes(found: Card | Decided, numbers: Iterable[int]) -> list[str]:
    """Name lanes of the project that a card or a decision is from."""
    return [name(parse(found["id"]).project, number) for number in numbers]


def name(project: str | None, key: str | int) -> str:
    return str(Name(project, str(key)))


def card(project: str | None, found: Card) -> Card:
    """Its lanes stay numbers, within its `project`."""
    if project is None:
        return found
    other: OtherCard = {
        **found,
        "project": project,
        "id": name(project, found["id"]),
        "asked_with": [name(project, key) for key in found["asked_with"]],
        "sent_with": [name(project, key) for key in found["sent_with"]],
        "moot_if_recommended": [name(project, key) for key in found["moot_if_recommended"]],
        "precedents": [decided(project, row) for row in found["precedents"]],
    }
    return other


def decided(project: str | None, row: Decided) -> Decided:
    if project is None:
        return row
    other: OtherDecided = {**row, "project": project, "id": name(project, row["id"])}
    return other


def hints(project: str | None, text: str) -> str:
    """Make the commands that a text suggests, such as `relay retry 4`, act on its project, or say where they do."""
    if not project:
        return text
    text = _HINT.sub(lambda found: f"{found[1]}{project}#{found[2]}" if found[1] else found[0], text)
    return _NAMELESS.sub(lambda found: f"{found[1]} (in a clone of {project})" if found[1] else found[0], text)
