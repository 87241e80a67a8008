"""The replies that need no model. Anything else is read back by an agent; nothing is guessed."""

import re
import unicodedata
from collections.abc import Sequence

from owners.directory import Directory
from relay_events.aggregates.terms import Reading

_NUMBER = re.compile(r"(?:option ?)?#? ?(\d{1,4})[.)。]?")


def plain_reading(words: str, labels: Sequence[str], directory: Directory) -> Reading | None:
    """An option's number or label, or `@name`."""
    said = _folded(words)
    named = [number for number, label in enumerate(labels, 1) if _folded(label).rstrip(".") == said.rstrip(".")]
    if numbered := _NUMBER.fullmatch(said):
        number = int(numbered[1])
        # With options labelled "3" and "5", a bare "3" may be a label or a position.
        if named and named != [number] and 1 <= number <= len(labels):
            return None
        named = named or ([number] if number else [])
    if len(named) == 1:
        return Reading(as_="option", option=named[0])
    if re.fullmatch(r"@\S+", said) and (person := directory.find(said)):
        return Reading(as_="handover", person=person.name)
    return None


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
