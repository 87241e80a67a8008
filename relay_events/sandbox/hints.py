"""Tells a person what the sandbox kept from a run, and which setting would let it through."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from relay_events.sandbox.layout import paths_in
from relay_events.sandbox.view import View

_MOST = 5
_MOST_TRIED = 300
_TAIL = 200_000
_COMPLAINT = re.compile(
    r"no such|not found|not exist|not permitted|denied|can(no|')t|could(n't| not)|unable|ENOENT|missing|error|fail",
    re.I,
)
_UNAUTHORISED = re.compile(rb"\bE40[13]\b|ENEEDAUTH|\b401\b.{0,40}(unauthori[sz]ed|error)|got 401|no token found", re.I)
_TURNED_AWAY = re.compile(r"refused|failed to connect", re.I)
_LOCAL_PORT = re.compile(r"(?:localhost|127\.0\.0\.1|::1)\W{1,4}(?:port[ =])?(\d{4,5})\b")
# Between quotes or before a colon, where a name may hold spaces; or one word.
_PATHS = (
    re.compile(r"""['"‘`]([^'"’`\n]*/[^'"’`\n]*)"""),
    re.compile(r"(?<![\w/.])(/[^:\n]+)"),
    re.compile(r"""([^\s:'"]+)['"]?: No such"""),
    re.compile(r"""(?<![\w.~/-])(?:file://)?([\w.~@+-]*/[^\s'"`:;,()<>\[\]]+)"""),
)


def sentences(refused: Sequence[str], hidden: Sequence[Path], logins: Sequence[Path]) -> str | None:
    kept_from = (
        (refused, "The sandbox refused {}. If that is needed, add it to `hosts`"),
        (hidden, "The sandbox hides {}. If that is needed, add it to `read`"),
        (logins, "The sandbox hides the logins in {}. If one is needed, add its file to `read`"),
    )
    said = (f"{words.format(_some(names))} under [access] in relay.toml." for names, words in kept_from if names)
    return " ".join(said) or None


def local_ports(output: bytes) -> list[int]:
    """The ports on loopback that a failed run could not reach. Its loopback is its own, so no proxy saw it try."""
    lines = filter(_TURNED_AWAY.search, os.fsdecode(output[-_TAIL:]).splitlines())
    return list(dict.fromkeys(int(port) for line in lines for port in _LOCAL_PORT.findall(line)))


def hidden_logins(view: View, output: bytes) -> list[Path]:
    """The logins that a run did not get, if a registry seems to have turned it away."""
    return view.logins if view.logins and _UNAUTHORISED.search(output[-_TAIL:]) else []


def hidden_paths(view: View, argv: Sequence[str], output: bytes, cwd: Path, home: Path) -> list[Path]:
    """The paths that a failed run or its command line names, which exist and were not shown to it."""
    tail = os.fsdecode(output[-_TAIL:]).replace("\0", "")
    lines = [line[:2000] for line in tail.splitlines() if "/" in line or ": " in line]
    lines.sort(key=lambda line: not _COMPLAINT.search(line))
    words = (word for line in lines[:_MOST_TRIED] for pattern in _PATHS for word in pattern.findall(line))
    named = [home / word[2:] if word.startswith("~/") else cwd / word.rstrip(".") for word in dict.fromkeys(words)]
    named += [path for word in argv for path in paths_in(word, home)]
    lacking = (view.lacks(path) for path in named[:_MOST_TRIED] if not path.is_relative_to("/proc"))
    return [path for path in dict.fromkeys(lacking) if path and path.parts[1] not in ("dev", "proc")]


def after(output: bytes, hint: str | None) -> bytes:
    return output.removesuffix(b"\n") + f"\n[{hint}]\n".encode(errors="replace") if hint else output


def _some(names: Sequence[str | Path]) -> str:
    shown = ", ".join(name if name.isprintable() else ascii(name) for name in map(str, names[:_MOST]))
    return shown + (" and more" if len(names) > _MOST else "")
