"""A worktree with the project's set-up: the copied files, and whatever `checks.setup` installs."""

import hashlib
import json
from pathlib import PurePosixPath

from relay_events.git import disk
from relay_events.git.worktree import Worktree
from relay_events.runner.commands import Ran, run_line
from relay_events.runner.job import Job
from relay_events.runner.workplace import Workplace

_LOCK_FILES = (
    *("*.lock", "*.lockb", "*-lock.json", "*-lock.yaml", "*.lockfile", "pylock*.toml", "go.sum", "go.mod"),
    *("requirements*.txt", "constraints*.txt", "pyproject.toml", "setup.py", "setup.cfg", "package.json", "pom.xml"),
)


class SetupFailed(Exception):
    def __init__(self, ran: Ran) -> None:
        super().__init__(f"The set-up command `{ran.record.command}` {ran.ending}.")
        self.ran = ran


class Workspace:
    def __init__(self, place: Workplace, name: str) -> None:
        self._place = place
        self.tree = Worktree(place.repo, place.folder / "worktrees" / name)
        self.path = self.tree.path
        self._stamp = place.folder / "setups" / f"{name}.json"

    @property
    def installed(self) -> list[str]:
        """What was copied or installed here. It is never committed and never scrubbed."""
        return [*self._read_stamp()[1], *self._place.settings.checks.copied]

    def open(self, commit: str, branch: str | None, *, keep_files: bool = False) -> str | None:
        """Bring the folder to the commit. Returns the ref under which any uncommitted work was saved."""
        if self.tree.ensure(commit, branch, self.installed):
            self._write_stamp(None, self._read_stamp()[1])
            return None
        return None if keep_files else self.tree.reset(commit, self.installed)

    def scrub(self, commit: str) -> None:
        if not self.path.is_dir():
            self._stamp.unlink(missing_ok=True)
        self.tree.scrub(commit, self._read_stamp()[1])

    def set_up(self, job: Job, commit: str, lane: int) -> None:
        """Once, and again when a lock file has changed."""
        place, (done_for, installed) = self._place, self._read_stamp()
        checks = place.settings.checks
        copied = self.tree.copy_in(place.checkout, checks.copied) if checks.copied else []
        for name in copied:
            place.app.masker.learn_file(self.path / name)
        if fresh := set(copied) - set(installed):
            installed = [*installed, *fresh]
            self._write_stamp(done_for, installed)
        if checks.setup is None or (wanted := self._locks(commit, checks.setup)) == done_for:
            return
        before = set(self.tree.untracked())
        self._write_stamp(None, installed)
        ran = run_line(place, job, self.path, checks.setup, lane, online=True)
        # Python trusts byte code by the second and the size, so it must not outlive a change of commit.
        new = [name for name in self.tree.untracked() if name not in before and "__pycache__" not in name]
        self._write_stamp(wanted if ran.passed else None, [*installed, *new])
        if not ran.passed:
            raise SetupFailed(ran)

    def remove(self, *, save: bool = True) -> str | None:
        saved = self.tree.remove(self.installed if save else ["*"])
        self._stamp.unlink(missing_ok=True)
        return saved

    def _locks(self, commit: str, setup: str) -> str:
        repo, digest = self._place.repo, hashlib.sha256(setup.encode())
        for path in repo.files(commit):
            if any(PurePosixPath(path).match(pattern) for pattern in _LOCK_FILES):
                digest.update(hashlib.sha256(repo.read(commit, path) or b"").digest())
        return digest.hexdigest()

    def _read_stamp(self) -> tuple[str | None, list[str]]:
        try:
            done_for, installed = json.loads(self._stamp.read_bytes())
        except (OSError, ValueError):
            return None, []
        return done_for, installed

    def _write_stamp(self, done_for: str | None, installed: list[str]) -> None:
        self._stamp.parent.mkdir(parents=True, exist_ok=True)
        disk.put(self._stamp, json.dumps([done_for, installed]).encode())
