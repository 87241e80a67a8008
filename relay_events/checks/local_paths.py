"""Finds links and paths in a change that lead to a lane's folder or to the person's checkout.

Tests cannot show these: they pass for as long as the folder exists, and fail in every other clone.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from relay_events.aggregates.terms import Finding
from relay_events.diff import FileChange

CODE = "FAIL_LOCAL_PATH"
_END = r"(?![\w.-])"
_PROSE = (".md", ".rst", ".txt", ".adoc")
_SHALLOWEST = 4
"""A checkout such as /app or /srv/shop shares its name with paths inside containers and servers."""


@dataclass(frozen=True)
class Folders:
    """`state` is the project's folder in RELAY_HOME. `code` names the top-level files and folders of the project."""

    checkout: Path
    state: Path
    worktrees: Path
    code: Sequence[str]


def local_paths(
    changes: Iterable[FileChange], folders: Folders, base_names: Callable[[str], bool]
) -> Iterator[Finding]:
    """`base_names` tells whether the base's own files name a path, which makes it the project's habit."""
    beside, code = _any_of(path.name for path in folders.worktrees.glob("*")), _any_of(folders.code)
    # The end of the path is enough, so `~` and `$HOME` hide nothing.
    state = re.escape("/".join(folders.state.parts[-2:]))
    lane = re.compile(os.fsencode(rf"{state}/([\w-]+/)?{folders.worktrees.name}/|\.\./({beside}){_END}"))
    checkout = re.compile(os.fsencode(rf"(?<![\w.-]){re.escape(str(folders.checkout))}/({code}){_END}"))
    for change in changes:
        found, what = _first_new(lane, change), "a lane's folder, which is gone once the lane has landed"
        if not found:
            what = "the checkout on this machine, which no other clone has"
            if _is_link_to_checkout(change, folders):
                found = 1
            elif len(folders.checkout.parts) >= _SHALLOWEST and not change.path.endswith(_PROSE):
                found = _first_new(checkout, change)
                found = None if not found or base_names(str(folders.checkout)) else found
        if found:
            message = f"{change.path} leads to {what}. Use a relative path that stays inside the repository."
            yield Finding(code=CODE, message=message, path=change.path, line=found)


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"


def _first_new(pattern: re.Pattern[bytes], change: FileChange) -> int | None:
    if not pattern.search(change.after or b""):
        return None
    old, lines = set((change.before or b"").splitlines()), (change.after or b"").splitlines()
    return next((number for number, line in enumerate(lines, 1) if line not in old and pattern.search(line)), None)


def _is_link_to_checkout(change: FileChange, folders: Folders) -> bool:
    """To git, a link is a file that holds a path and no line end."""
    text = change.after or b""
    if text == change.before or not re.fullmatch(rb"(/|\.\./)[^\n\0]{0,4000}", text):
        return False
    worktree = folders.worktrees / "lane"
    target = Path(os.path.realpath((worktree / change.path).parent / os.fsdecode(text)))
    return target.is_relative_to(folders.checkout) and not target.is_relative_to(worktree)
