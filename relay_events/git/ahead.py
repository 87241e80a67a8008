"""Begins a `git blame` early. It walks every commit since the line was written, and Relay can start up meanwhile."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from threading import Thread

from relay_events.errors import RelayError
from relay_events.git import history
from relay_events.git.program import Git


class BlameAhead:
    """A guess at the first blame that a trace will need. A wrong guess, or a failure, only leaves it unused."""

    def __init__(self, folder: Path, name: str, rev: str | None, lines: range) -> None:
        """`name` is a path from `folder`, and `lines` count from 1."""
        self._asked: tuple[str, str] | None = None
        self._span = range(max(0, lines.start - 1 - history.AROUND), lines.stop - 1 + history.AROUND)
        self._found: history.Blamed = {}
        named = f"{rev or 'HEAD'}^{{commit}}"
        done = Git(folder).attempt("rev-parse", "--show-toplevel", "--verify", "--quiet", "--end-of-options", named)
        if done.returncode == 0:
            root, _, commit = os.fsdecode(done.stdout[:-1]).rpartition("\n")
            self._asked = commit, os.path.relpath(folder / name, root)
            self._thread = Thread(target=self._blame, args=(Git(Path(root)), *self._asked))
            self._thread.start()

    def of(self, commit: str, path: str, lines: Collection[int]) -> history.Blamed | None:
        """What `history.blame` gives for these lines (from 0), if the guess took them in."""
        if self._asked != (commit, path) or not all(line in self._span for line in lines):
            return None
        self._thread.join()
        return {line: self._found[line] for line in lines} if self._found else None

    def _blame(self, git: Git, commit: str, path: str) -> None:
        with suppress(RelayError):
            self._found = history.blame(git, commit, path, [self._span])
