"""The repository beyond the diff, read only when a rule asks for it."""

from collections.abc import Iterable, Sequence
from posixpath import commonprefix, dirname, join
from typing import Protocol

from relay_events.checks.irreversible.migrations import text_of
from relay_events.diff import FileChange

_ROOTS = ("", "src", "lib", "app/models", "app/jobs", "app/services")


class Tree(Protocol):
    """The files of the revision that the diff starts from."""

    def paths(self, folder: str, *, deep: bool) -> Iterable[str]: ...

    def read(self, paths: Iterable[str]) -> dict[str, bytes]: ...


class DiffSide:
    """One side of the diff as text: the changed files, laid over the tree."""

    def __init__(self, tree: Tree | None, changed: dict[str, bytes | None]) -> None:
        self._tree, self._changed = tree, changed
        self._texts: dict[str, str | None] = {}
        self._paths: dict[tuple[str, bool], list[str]] = {}

    def paths(self, folder: str, *, deep: bool = False) -> list[str]:
        """The files in a folder, and with `deep` those further down. The root is the empty string."""
        if (folder, deep) not in self._paths:
            stored = self._tree.paths(folder, deep=deep) if self._tree else ()
            changed = (p for p in self._changed if (p.startswith(join(folder, "")) if deep else dirname(p) == folder))
            self._paths[folder, deep] = sorted(p for p in {*stored, *changed} if self._changed.get(p, b"") is not None)
        return self._paths[folder, deep]

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        """The text of each of these that exists."""
        paths = list(paths)
        new = [path for path in paths if path not in self._texts]
        unchanged = [path for path in new if path not in self._changed]
        stored = self._tree.read(unchanged) if self._tree and unchanged else {}
        for path in new:
            content = self._changed.get(path, stored.get(path))
            self._texts[path] = None if content is None else text_of(content)
        return {path: text for path in paths if (text := self._texts[path]) is not None}

    def text(self, path: str) -> str:
        return self.texts([path]).get(path, "")

    def around(self, path: str, *beside: str) -> list[str]:
        """The files in each folder above a path, and in the folders of these names that those hold."""
        folders = (join(folder, name).rstrip("/") for folder in _above(path) for name in ("", *beside))
        return [each for folder in folders for each in self.paths(folder)]

    def nearest(self, ending: str, to: str, *, anywhere: bool = True) -> str | None:
        """The file whose path ends so, and that shares the most folders with another.

        Only if it is in none of the usual places are all the repository's names listed, and only with `anywhere`.
        """
        if usual := self.texts(join(folder, root, ending) for folder in _above(to) for root in _ROOTS):
            return next(iter(usual))
        everything = self.paths("", deep=True) if anywhere else []
        found = [path for path in everything if path.endswith(ending) and f"/{path}".endswith(f"/{ending}")]
        shared = {path: len(commonprefix([path.split("/"), to.split("/")])) for path in found}
        return max(found, key=lambda path: (shared[path], -len(path)), default=None)


def sides(changes: Sequence[FileChange], tree: Tree | None) -> tuple[DiffSide, DiffSide]:
    """The repository before and after the changes."""
    absent: dict[str, bytes | None] = {path: None for change in changes for path in change.paths}
    before = absent | {change.paths[-1]: change.before for change in changes if change.before is not None}
    return DiffSide(tree, before), DiffSide(tree, absent | {change.path: change.after for change in changes})


def _above(path: str) -> list[str]:
    parts = path.split("/")[:-1]
    return ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]
