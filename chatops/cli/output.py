"""Writing to the terminal. Whatever people or agents wrote goes through `safe` or `paint`, and stays text."""

import json
import os
import re
import shutil
import sys
import textwrap
from typing import Any

from chatops.palette import KINDS
from chatops.qualified import hints

project: str | None = None
"""The short name of the project that a command is about, where that is not the one in this folder."""

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = {"bold": "1", "dim": "2", **{kind: f"1;{look.ansi}" for kind, look in KINDS.items()}}


def safe(text: object) -> str:
    """Without escape sequences, control codes and marks that reverse the text."""
    return _CONTROLS.sub("", _ESCAPES.sub("", str(text)))


def one_line(text: object, width: int = 200) -> str:
    line = " ".join(safe(text).split())
    return line if len(line) <= width else f"{line[: max(width - 1, 0)]}…"


def coloured() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def paint(text: object, style: str) -> str:
    """`style` is bold, dim or a kind of card."""
    return f"\x1b[{_STYLES[style]}m{safe(text)}\x1b[0m" if coloured() else safe(text)


def width() -> int:
    return min(shutil.get_terminal_size((120, 24)).columns, 120)


def wrapped(text: object, indent: int = 0, first: str | None = None) -> str:
    """Indented on every line, so that nothing in it can pass for a line of Relay's own."""
    margin, room = " " * indent, max(width() - indent, 20) if sys.stdout.isatty() else 10_000
    lines = [
        part for line in safe(text).split("\n") for part in textwrap.wrap(line, room, break_on_hyphens=False) or [""]
    ]
    return (margin if first is None else first) + f"\n{margin}".join(lines)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def say(*lines: str) -> None:
    """Lines that are already safe."""
    _write(hints(project, "".join(f"{line}\n" for line in lines)))


def _write(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, errors="replace").decode(encoding))
    sys.stdout.flush()


def warn(text: object) -> None:
    print(hints(project, safe(text)), file=sys.stderr, flush=True)


def emit(value: Any) -> None:
    """One line of JSON, in ASCII so that it holds no control codes either."""
    _write(f"{json.dumps(value)}\n")


def report(as_json: bool, value: Any, sentence: str) -> None:
    """The result of a command that changes something."""
    if as_json:
        emit(value)
    else:
        say(safe(f"In {project}: {sentence}" if project else sentence))
