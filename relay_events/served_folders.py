"""Finds the repositories that a server was asked to run."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from relay_events.errors import Refused, RelayError
from relay_events.git.repo import Repo
from relay_events.settings_file import FILE_NAME


class ServedFolders:
    """Each folder is a repository, or holds repositories and links to them, which may come and go, as in `added`."""

    def __init__(self, folders: Iterable[Path], added: Path) -> None:
        self.named: list[Path] = []
        self._held: dict[Path, dict[tuple[str, int], Path]] = {added: {}}
        for folder in dict.fromkeys(folder.resolve() for folder in folders):
            if not folder.is_dir():
                raise Refused("no_folder", f"There is no folder {folder}. Name repositories, or a folder of them.")
            if _is_repository(folder):
                self.named.append(folder)
            else:
                self._held[folder] = {}

    @property
    def several(self) -> bool:
        """Whether it was given more than one repository, or `now` has found one that was added."""
        return len(self._held) > 1 or len(self.named) > 1 or any(self._held.values())

    def now(self) -> list[Path]:
        """One that was found stays while its name does. So do all, while their folder cannot be read."""
        for folder, known in self._held.items():
            with suppress(OSError), os.scandir(folder) as entries:
                keys = sorted((entry.name, entry.inode()) for entry in entries if not entry.name.startswith("."))
                found = {key: known.get(key) or _project_at(folder / key[0]) for key in keys}
                self._held[folder] = {key: path for key, path in found.items() if path}
        return list(dict.fromkeys((*self.named, *(path for held in self._held.values() for path in held.values()))))


def _project_at(path: Path) -> Path | None:
    with suppress(OSError):
        return path.resolve() if (path / FILE_NAME).exists() and (path / ".git").exists() else None
    return None


def _is_repository(folder: Path) -> bool:
    """A folder within a repository stands for it, unless it holds projects or that repository is not set up."""
    if (folder / ".git").exists():
        return True
    with suppress(RelayError, OSError):
        return not any(map(_project_at, folder.iterdir())) and (Repo.discover(folder).root / FILE_NAME).exists()
    return False
