"""The files of one revision, read on demand."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from posixpath import dirname, join

from relay_events.git import compare
from relay_events.git.program import Git, operand

_AT_ONCE = 200  # Folders on one command line.


@dataclass(frozen=True)
class RevisionTree:
    """Git lists only the folders that are asked about, so the cost does not grow with the repository."""

    git: Git
    rev: str
    _ids: dict[str, str] = field(default_factory=dict)
    _listed: set[str] = field(default_factory=set)

    def paths(self, folder: str, *, deep: bool) -> list[str]:
        """The files in a folder, and with `deep` those further down. The root is the empty string."""
        return list(self._list([folder], *["-r"] * deep))

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The content of each of these that exists."""
        paths = list(paths)
        folders = sorted({dirname(path) for path in paths if path not in self._ids} - self._listed)
        for start in range(0, len(folders), _AT_ONCE):
            self._listed.update(folders[start : start + _AT_ONCE])
            self._list(folders[start : start + _AT_ONCE])
        ids = {path: self._ids[path] for path in paths if path in self._ids}
        contents = compare.blobs(self.git, set(ids.values()))
        return {path: contents[blob] for path, blob in ids.items()}

    def _list(self, folders: list[str], *options: str) -> dict[str, str]:
        inside = [join(folder or ".", "") for folder in folders if _is_inside(folder)]
        lines = self.git.fields("ls-tree", "-z", *options, operand(self.rev), "--", *inside) if inside else []
        entries = (line.partition("\t") for line in lines)
        found = {path: about.split()[2] for about, _, path in entries if " blob " in about}
        self._ids.update(found)
        return found


def _is_inside(folder: str) -> bool:
    """A path that a file spells out may lead anywhere, and git refuses one that leaves the repository."""
    return not folder.startswith("/") and ".." not in folder.split("/") and "\0" not in folder and len(folder) < 500
