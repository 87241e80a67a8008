"""Qualified names, such as api#3, api#D1 and api#R2: a lane or a card, with its project."""

import re
from typing import NamedTuple

from relay_events.errors import Refused

_QUALIFIED = re.compile(r"([A-Za-z0-9][A-Za-z0-9._-]{0,99})#(\S+)")


class Name(NamedTuple):
    """`project` is as it was typed, and None where it was left out. `key` is as within a project: "3" or "D1"."""

    project: str | None
    key: str

    def __str__(self) -> str:
        return f"{self.project}#{self.key}" if self.project else self.key

    @property
    def lane(self) -> int:
        if not (self.key.isascii() and self.key.isdecimal() and len(self.key) <= 15):
            raise Refused("usage", f"{str(self)[:120]!r} names no lane. Give its number, as in 3 or api#3.")
        return int(self.key)


def parse(text: str | int) -> Name:
    """Split what a person typed. Whatever has no project comes back as the key, for the lookup to refuse."""
    text = str(text).strip()
    found = _QUALIFIED.fullmatch(text)
    return Name(found[1], found[2].upper()) if found else Name(None, text.upper())


def unknown_project(name: str) -> Refused:
    """One that a person may not see gets the same words, which so say nothing of it."""
    advice = "Check the name, and that its [people] list you."
    return Refused("unknown_project", f"There is no project {name} that you can see from here. {advice}")
