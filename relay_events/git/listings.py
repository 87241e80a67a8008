"""Looks through a worktree for what a commit lacks, and reads again only the folders that may have changed.

A folder is trusted as git trusts a file: by its inode and both of its times, of which no program can set back the
second. Nothing is remembered of a folder that changed lately, or on a disk that does not date folders.
"""

import os
import stat
import sys
import time
from collections.abc import Callable, Container
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from relay_events.git import disk

SETTLED_SECONDS = 2.0
"""The coarsest step of a disk's clock. Within one step, a second change would leave the times as they are."""
_MOST_FOLDERS = 100_000


class _Listing(NamedTuple):
    """What one folder holds, by paths from the root. Links count as files, and `odd` are pipes, sockets and devices."""

    files: tuple[str, ...]
    folders: tuple[str, ...]
    odd: tuple[str, ...]


Known = dict[tuple[int, int], tuple[object, _Listing]]
"""Listings by device and inode, so that they outlast a worktree's change of name. Threads may share them."""


class Walk:
    """One look through a worktree, beside the `files` of a commit."""

    def __init__(self, root: Path, files: frozenset[str], known: Known) -> None:
        self._root, self._top, self._files = root, f"{root}/", files
        self._known = known if _dates_folders(root.parent) else {}
        self._settled = time.time() - SETTLED_SECONDS
        if len(known) > _MOST_FOLDERS:
            known.clear()

    def strangers(self, folders: Container[str]) -> list[str]:
        """The top-most entries that are neither among the files nor among these folders, or that cannot be read."""
        strangers, due = list[str](), [""]
        for folder in due:
            try:
                found = self._listing(folder)
            except OSError:
                strangers.append(folder or ".")
                continue
            strangers += self._loose(found)
            for name in found.folders:
                (due if name in folders else strangers).append(name)
        return strangers

    def prune(self, spared: Callable[[str], bool], folder: str = "") -> bool:
        """Delete all but the files and whatever is spared. Says whether anything is left."""
        found = self._listing(folder, unlock=True)
        doomed = [name for name in self._loose(found) if not spared(name)]
        for name in doomed:
            (self._root / name).unlink()
        left = len(doomed) < len(found.files) + len(found.odd)
        for name in found.folders:
            if spared(name) or self.prune(spared, name):
                left = True
            else:
                (self._root / name).rmdir()
        return left

    def _loose(self, found: _Listing) -> tuple[str, ...]:
        if self._files.issuperset(found.files):
            return found.odd
        return *(name for name in found.files if name not in self._files), *found.odd

    def _listing(self, folder: str, *, unlock: bool = False) -> _Listing:
        status = os.lstat(path := self._top + folder)
        place, stamp = (status.st_dev, status.st_ino), (folder, status.st_mtime_ns, status.st_ctime_ns)
        if (known := self._known.get(place)) and known[0] == stamp:
            return known[1]
        if unlock:
            disk.unlock(Path(path))
        files, folders, odd, prefix = list[str](), list[str](), list[str](), folder and f"{folder}/"
        for entry in list(os.scandir(path)):
            plain = entry.is_file(follow_symlinks=False) or entry.is_symlink()
            (files if plain else folders if entry.is_dir() else odd).append(sys.intern(prefix + entry.name))
        found = _Listing(tuple(files), tuple(folders), tuple(odd))
        if status.st_ctime < self._settled and status.st_mode & stat.S_IRWXU == stat.S_IRWXU:
            self._known[place] = stamp, found
        return found


@cache
def _dates_folders(folder: Path) -> bool:
    """Whether this disk notes a new file in its folder's time, and keeps a second time that cannot be set."""
    with suppress(OSError), disk.scratch(folder / "probe") as probe:
        probe.mkdir()
        os.utime(probe, (0, 0))
        before = probe.stat()
        (probe / "file").touch()
        return before.st_ctime_ns != before.st_mtime_ns != probe.stat().st_mtime_ns
    return False
