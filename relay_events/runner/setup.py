"""Sets a worktree up: copies the `checks.copy` files in, and runs `checks.setup`."""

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


class Setup:
    def __init__(self, place: Workplace, tree: Worktree) -> None:
        self._place = place
        self.tree = tree
        self.path = tree.path
        self._stamp = place.folder / "setups" / f"{tree.path.name}.json"

    @property
    def installed(self) -> list[str]:
        """What was copied or installed here. It is never committed."""
        return [*self._read_stamp()[1], *self._place.settings.checks.copied]

    @property
    def reusable(self) -> list[str]:
        """What a scrub may leave in place."""
        return self._read_stamp()[1]

    def expire(self) -> None:
        """The next `run` starts again, whatever the commit."""
        self._write_stamp(None, self._read_stamp()[1])

    def forget(self) -> None:
        """The folder is gone."""
        self._stamp.unlink(missing_ok=True)

    def run(self, job: Job, commit: str, lane: int) -> None:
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
