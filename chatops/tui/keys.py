"""Turns what a terminal sends into keys, and tells pasted text apart."""

import re
from typing import NamedTuple

from prompt_toolkit.input.vt100_parser import Vt100Parser
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
MOVES = frozenset({"j", "k", "up", "down", "pageup", "pagedown"})

_HALF_SENT = re.compile(r"\x1b(?:\[[0-?]*|O)?\Z")
_NAMES: dict[str, str] = {
    Keys.ControlM: "enter",
    Keys.ControlJ: "enter",
    Keys.ControlH: "backspace",
    Keys.ControlI: "tab",
    Keys.ControlA: "home",
    Keys.ControlE: "end",
    Keys.ControlL: "redraw",
}


class Key(NamedTuple):
    """`name` is a character, a name such as "enter" or "c-w", or "paste" with its `text`."""

    name: str
    text: str = ""


def seconds_to_wait(received: str) -> float:
    """How many seconds of silence end this burst of input."""
    if received.rfind(PASTE_START) > received.rfind(PASTE_END):
        return 2
    return 0.05 if _HALF_SENT.search(received[-32:]) else 0.01


def decode(burst: str, *, typing: bool) -> list[Key]:
    """Not every terminal marks a paste, but fingers do not press several keys in the same instant."""
    if PASTE_START in burst:
        return [_paste(burst.partition(PASTE_START)[2].rsplit(PASTE_END, 1)[0])]
    names = _names(burst)
    if len(names) == 1 or MOVES.issuperset(names) or (typing and not {"enter", "escape"} & set(names[:-1])):
        return [Key(name) for name in names]
    return [_paste(burst)]


def _names(burst: str) -> list[str]:
    presses = list[KeyPress]()
    Vt100Parser(presses.append).feed_and_flush(burst.replace("\r\n", "\r"))
    names = [_NAMES.get(each.key, each.key.value) if isinstance(each.key, Keys) else each.key for each in presses]
    # A key that is pressed with Alt comes after an escape, and is neither of the two.
    return [f"alt-{names[1]}"] if len(names) == 2 and names[0] == "escape" else names


def _paste(text: str) -> Key:
    return Key("paste", text.replace("\r\n", "\n").replace("\r", "\n"))
