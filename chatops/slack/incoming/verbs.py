"""Reads a command's words: its verb, and the project that it names, as in `api lanes`, `lane api#3` or `api#D1 2`."""

import re

from relay_events import names
from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.server import Projects

USAGE = {
    "add PROMPT": "starts a lane, with a thread of its own. A ticket will do. End with --after api#3 to wait",
    "hand": "shows what waits for you",
    "lanes": "shows where the lanes stand",
    "lane N": "shows a lane's contract, its story and its diff",
    "card D1": "finds a card",
    "why FILE:LINE": "tells which lane and decisions a line comes from",
    "decisions WORDS": "finds what was decided, or without words shows the latest",
    "rules": "shows the rules, and those on offer",
    "signoff A..B MEANING": "shows a range of commits, for you to sign off on the record",
    "web": "gives you a link that signs you in to the track",
    "help": "shows this",
}
VERBS = {usage.split()[0] for usage in USAGE}
WRITING = {"add", "signoff"}
"""These go through the inbox. The others leave no trace on the log."""
SPANNING = {"hand", "decisions", "help"}
"""These are about all of a person's projects, unless they name one."""
_TAKING_ANY_WORDS = {*WRITING, "decisions"}
CARD = re.compile(r"[DR][0-9]+", re.IGNORECASE)
ABOUT_A_CARD = re.compile(r"([DR]\d+)\b[\s:,]*(.+)", re.IGNORECASE | re.DOTALL)

_AFTER = re.compile(r"(?<=\s)(?:--|[\u2013\u2014])after[ =]((?:[\w.-]+#)?[0-9]+)$")
"""Keyboards turn two hyphens into a dash."""


def split(words: str) -> tuple[str, str]:
    """The first word, and the rest as it was written."""
    first, rest = [*words.split(None, 1), "", ""][:2]
    return first, rest


def parse(words: str) -> tuple[str, str]:
    verb, rest = split(words)
    return verb.casefold(), rest


def split_after(words: str) -> tuple[str, list[str]]:
    """A new lane's prompt, and the lanes that it ends with, as in `--after 3 --after api#4`."""
    after = list[str]()
    while found := _AFTER.search(words.rstrip()):
        words, after = words[: found.start()].rstrip(), [found[1], *after]
    return words, after


def is_query(words: str) -> bool:
    """Whether a message asks for a list or a story, and is no sentence that merely begins with the same word."""
    verb, rest = parse(words)
    if verb == "lane":
        return rest.isdecimal()
    if verb == "card":
        return CARD.fullmatch(rest) is not None
    if verb == "decisions":
        return len(rest.split()) <= 4
    if verb == "why":
        return re.search(r":[0-9-]+`?$", rest) is not None
    return verb in VERBS - WRITING and not rest


def is_undo(words: str) -> bool:
    return words.casefold().rstrip(".!") == "undo"


def split_project(words: str, projects: Projects) -> tuple[str | None, str]:
    """The name of a project, and the words as they would be without it.

    A sentence may begin with such a name, or with a ticket such as `api#3`, so the rest must be for Relay.
    """
    first, rest = split(words)
    reference, more = split(rest) if first.casefold() in ("lane", "card") else (first, rest)
    project, key = names.parse(reference.rstrip(":,"))
    if project and CARD.fullmatch(key):
        return project, f"{key} {more}" if more else f"card {key}"
    if project and key.isdecimal() and not more:
        return project, f"lane {key}"
    is_order = parse(rest)[0] in _TAKING_ANY_WORDS or is_query(rest) or is_undo(rest)
    if first.casefold() in _TAKING_ANY_WORDS or is_query(words):
        return None, words
    if (is_order or rest.isdecimal() or ABOUT_A_CARD.fullmatch(rest)) and _meant(name := first.rstrip(":,"), projects):
        return name, rest
    return None, words


def within(relay: Relay, words: str) -> str:
    """The words without this project's name. An edit may have made them name another, which is refused."""
    name, rest = split_project(words, relay.projects)
    if name and relay.projects.find(name) is not relay:
        raise Refused("other_project", f"That is for {name}, so nothing was done. Send it as a new message.")
    return rest


def _meant(name: str, projects: Projects) -> bool:
    """Whether it is the name of one project or of several."""
    try:
        projects.find(name)
    except Refused as refusal:
        return refusal.code == "unclear_project"
    return True
