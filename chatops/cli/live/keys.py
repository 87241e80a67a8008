"""From what a terminal sends to keys, with pasted text told apart."""

import re
from typing import NamedTuple

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
MOVES = frozenset({"j", "k", "up", "down", "pageup", "pagedown"})

_TOKEN = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b[^\x1b]?|\r\n|.", re.DOTALL)
_HALF_SENT = re.compile(r"\x1b(?:\[[0-?]*|O)?\Z")
_CURSOR = {"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end"}
_NAMES = {
    **{f"\x1b{lead}{letter}": name for letter, name in _CURSOR.items() for lead in "[O"},
    **{f"\x1b[{n}~": name for n, name in {1: "home", 3: "delete", 4: "end", 5: "pageup", 6: "pagedown"}.items()},
    **dict.fromkeys(("\r", "\n", "\r\n"), "enter"),
    **dict.fromkeys(("\x7f", "\x08"), "backspace"),
    "\x1b": "escape",
    "\t": "tab",
    "\x01": "home",
    "\x05": "end",
    "\x0c": "redraw",
    "\x15": "clear",
    "\x17": "rubout",
}


class Key(NamedTuple):
    """`name` is a character, a name such as "enter", or "paste" with its `text`."""

    name: str
    text: str = ""


def patience(received: str) -> float:
    """How many seconds of silence end this burst of input."""
    if received.rfind(PASTE_START) > received.rfind(PASTE_END):
        return 2
    return 0.05 if _HALF_SENT.search(received[-32:]) else 0.01


def decode(burst: str, *, typing: bool) -> list[Key]:
    """Not every terminal marks a paste, but fingers do not press several keys in the same instant."""
    if PASTE_START in burst:
        return [_paste(burst.partition(PASTE_START)[2].rsplit(PASTE_END, 1)[0])]
    names = [_NAMES.get(token, token) for token in _TOKEN.findall(burst)]
    if len(names) == 1 or MOVES.issuperset(names) or (typing and not {"enter", "escape"} & set(names[:-1])):
        return [Key(name) for name in names]
    return [_paste(burst)]


def _paste(text: str) -> Key:
    return Key("paste", text.replace("\r\n", "\n").replace("\r", "\n"))
