"""Uncommitted work, kept outside its worktree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from relay_events.git import disk
from relay_events.git.repo import Repo


@dataclass(frozen=True)
class Stash:
    """A commit under `ref`, and in `folder` what git may not take: ignored files, say, or those of a submodule.

    Neither is ever pushed.
    """

    repo: Repo
    ref: str
    folder: Path

    def commit(self) -> str | None:
        return self.repo.resolve(self.ref)

    def files(self) -> list[str]:
        return disk.files_below(self.folder)

    def holds(self, source: Path, name: str) -> bool:
        """Whether the folder has this very file."""
        ours, theirs = self.folder / name, source / name
        if ours.is_symlink() or theirs.is_symlink():
            return ours.is_symlink() and theirs.is_symlink() and ours.readlink() == theirs.readlink()
        return ours.is_file() and disk.same_content(ours, theirs)

    def put(self, commit: str | None, source: Path, names: Sequence[str]) -> None:
        """Keep these in place of what was here."""
        for name in set(self.files()) - set(names):
            disk.delete(self.folder / name)
        disk.copy_files(source, self.folder, names)
        if commit:
            self.repo.set_ref(self.ref, commit)
        else:
            self.repo.delete_ref(self.ref)

    def discard(self, names: Iterable[str]) -> None:
        for name in names:
            disk.delete_below(self.folder, name)

    def clear(self) -> None:
        self.repo.delete_ref(self.ref)
        disk.delete(self.folder)

    def where(self) -> str | None:
        """For a person to find it. None if it is empty."""
        places = (self.commit() and self.ref, self.files() and f"{self.folder}/")
        return " and ".join(place for place in places if isinstance(place, str)) or None
