"""Puts a checkout back as it was, when a move of its branch has stopped half way.

The copies are put back without git, since what stopped the move may be a filter that git would need again.
"""

import filecmp
import os
import shutil
from contextlib import suppress
from pathlib import Path

from relay_events.git import compare, disk
from relay_events.git.compare import ABSENT, SUBMODULE, Version
from relay_events.git.program import Git, GitError

_FILTER_SECONDS = 2


class Undo:
    """Copies of the index and of the files that a move will write. They outlast a crash."""

    def __init__(self, folder: Path, git_dir: Path) -> None:
        self._folder, self._git, self._index = folder, Git(folder, git_dir), git_dir / "index"
        self._kept = git_dir / "relay-undo"

    def save(self, branch: str, old: str, new: str, names: list[str]) -> None:
        """`names` are the paths that differ between the two commits, in git's order."""
        self.forget()
        self._kept.mkdir()
        for number, name in enumerate(names):
            if self._is_stored(name):
                shutil.copy2(self._folder / name, self._kept / str(number), follow_symlinks=False)
        with suppress(FileNotFoundError):
            shutil.copy2(self._index, self._kept / "index")
        disk.put(self._kept / "move", os.fsencode(f"{branch} {old} {new}"))

    def move(self) -> list[str]:
        """The branch and the two commits, once all the copies are made."""
        return os.fsdecode(disk.read(self._kept / "move")).split()

    def restore(self, old: str, new: str) -> None:
        """A file that the person has changed since stays as it is. This can be cut short too, and done again."""
        sides = [(edit.new, self._kept / str(n)) for n, edit in enumerate(compare.edits(self._git, old, new))]
        for side, copy in sides:
            path = self._folder / side.path
            if self._is_stored(side.path) and not _is_same(path, copy) and self._was_written(side, path):
                path.unlink()
            if side.mode != ABSENT and not os.path.lexists(copy) and self._is_inside(side.path):
                for folder in reversed(disk.parents(side.path)):
                    with suppress(OSError):
                        (self._folder / folder).rmdir()
        for side, copy in sides:
            path = self._folder / side.path
            if os.path.lexists(copy) and self._is_inside(side.path) and not os.path.lexists(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                _put_back(copy, path)
        if (self._kept / "index").exists():
            _put_back(self._kept / "index", self._index)

    def forget(self) -> None:
        (self._kept / "move").unlink(missing_ok=True)
        disk.delete(self._kept)

    def _was_written(self, side: Version, path: Path) -> bool:
        """Whether the file is the new version, or its beginning."""
        if side.mode in (ABSENT, SUBMODULE):
            return False
        if path.is_symlink():
            return os.fsencode(path.readlink()) == self._git.raw("cat-file", "blob", side.id)
        content = path.read_bytes()
        if self._git.raw("cat-file", "blob", side.id).startswith(content):
            return True
        try:
            filtered = self._git.raw("cat-file", "--filters", f"--path={side.path}", side.id, timeout=_FILTER_SECONDS)
        except GitError:
            # Nobody can tell now, so it is kept out of the way.
            aside = self._kept.with_name("relay-aside") / side.id / side.path
            aside.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, aside)
            return True
        return filtered.startswith(content)

    def _is_inside(self, name: str) -> bool:
        """No file or link stands where a folder on the way to it should."""
        return not any(disk.is_file_or_link(self._folder / parent) for parent in disk.parents(name))

    def _is_stored(self, name: str) -> bool:
        return self._is_inside(name) and disk.is_file_or_link(self._folder / name)


def _is_same(path: Path, copy: Path) -> bool:
    if not os.path.lexists(copy) or path.lstat().st_mode != copy.lstat().st_mode:
        return False
    return path.readlink() == copy.readlink() if path.is_symlink() else filecmp.cmp(path, copy, shallow=False)


def _put_back(copy: Path, path: Path) -> None:
    """By a link where it can be, which needs no room and keeps the copy for a second try."""
    with disk.scratch(path) as draft:
        try:
            os.link(copy, draft, follow_symlinks=False)
        except OSError:
            shutil.copy2(copy, draft, follow_symlinks=False)
        draft.replace(path)
