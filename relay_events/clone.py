"""Says which project a repository is: its name, the checkout whose settings count, and the folder of its state."""

import hashlib
import os
import re
from contextlib import closing
from functools import cached_property
from pathlib import Path

from relay_events.errors import RelayError
from relay_events.git.repo import Repo
from relay_events.log.opening import open_journal
from relay_events.settings_file import FILE_NAME
from relay_events.settings_in_force import SettingsInForce
from relay_events.state_folder import folder_of, relay_home


def default_project(root: Path) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "-", root.name).strip("-")[:40] or "project"
    return f"{name}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:8]}"


def project_stem(root: Path) -> str:
    """How the name that `relay init` makes up begins. Six random hex digits follow."""
    return (re.sub(r"[^a-z0-9]+", "-", root.name.lower())[:40].strip("-") or "project") + "-"


def _has_more(first: Path, own: Path) -> bool:
    """Whether the first clone's local log is there, and this clone's has no lane."""
    with closing(open_journal(own, "local", "")) as journal:
        return first.exists() and not journal.query(lambda file: file.holds("lane:1", 1))


class Clone:
    """The repository that a folder lies in."""

    def __init__(self, cwd: Path) -> None:
        self.repo, self.home = Repo.discover(cwd), relay_home()
        self.in_lane = "RELAY_LANE" in os.environ or (self.repo.root.is_relative_to(self.home) and self._is_linked())
        # A lane's own copy of the settings is never read: its agent may have edited it.
        own = not self.in_lane and (self.repo.root / FILE_NAME).exists()
        self.checkout = self.repo.root if own else self.repo.main_root
        self._settings = SettingsInForce(self.repo, self.checkout)
        self.reads_history = False
        """Set before first use: a second clone with no lanes of its own then reads the first one's log."""

    @cached_property
    def project(self) -> str:
        return self._settings.own().project or default_project(self.repo.main_root)

    @property
    def is_named(self) -> bool:
        """Whether a person chose the project's name, rather than Relay from its folder's."""
        root = self.repo.main_root
        by_init = re.fullmatch(project_stem(root) + "[0-9a-f]{6}", self.project)
        return not by_init and self.project != default_project(root)

    @property
    def folder_name(self) -> str:
        """What the repository's own folder is called."""
        return self.repo.main_root.name

    @cached_property
    def folder(self) -> Path:
        """This project's state and worktrees."""
        folder, own = self.home / self.project, self._settings.own()
        try:
            if own.store == "local":
                ours = folder_of(folder, self.repo.common_dir, own.project)
                return folder if self.reads_history and ours != folder and _has_more(folder, ours) else ours
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            cause = f"Relay cannot keep its state in {folder}: {error.strerror}."
            raise RelayError("no_home", f"{cause} Set RELAY_HOME to a folder that you can write to.") from None
        return folder

    def _is_linked(self) -> bool:
        return self.repo.root != self.repo.main_root
