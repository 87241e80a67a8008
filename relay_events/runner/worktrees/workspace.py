"""Sets a worktree up as a fresh clone would be: copies the `checks.copy` files in, and runs `checks.setup`.

Nobody can tell which files a set-up reads, so what it made is used again only for the very same tree, and only while
nothing has changed it. Otherwise it is deleted first, since few tools remove what is no longer asked for.
"""

import hashlib
import json
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from relay_events.git import disk
from relay_events.git.repo import Repo
from relay_events.git.worktree import Worktree
from relay_events.runner.changes import encrypted
from relay_events.runner.job import Job
from relay_events.runner.services import CurrentSettings, Machine
from relay_events.runner.worktrees.copying import Copier, to_copy
from relay_events.runner.worktrees.redirect.command import Redirect, path_map, stand_ins_of
from relay_events.runner.worktrees.redirect.paths import located
from relay_events.runner.worktrees.shell import SetupFailed, Shell
from relay_events.secrets.commits import Scanner
from relay_events.secrets.masking import Masker
from relay_events.secrets.project import private_files


@dataclass(frozen=True)
class _Stamp:
    """What the last set-up left. `rewritten` holds the tracked files that it changed, each with its state then."""

    made: list[str] = field(default_factory=list)
    copied: list[str] = field(default_factory=list)
    rewritten: dict[str, str] = field(default_factory=dict)
    inputs: str | None = None
    outputs: str | None = None


@dataclass
class Workspace:
    """A named worktree. It runs the project's set-up there, and remembers what that made."""

    repo: Repo
    masker: Masker
    settings: CurrentSettings
    machine: Machine
    shell: Shell
    name: str

    def __post_init__(self) -> None:
        self.tree = Worktree(self.repo, self.machine.folder / "worktrees" / self.name, self._with_secrets)
        self.path = self.tree.path
        self._stamp = self.machine.folder / "setups" / f"{self.path.name}.json"
        self._stand_ins = stand_ins_of(self.machine, self.path)

    @property
    def installed(self) -> list[str]:
        """What was copied, installed or rewritten here, and is no work of an agent's. It is never committed."""
        stamp = self._read()
        return [*stamp.made, *stamp.copied, *self._still_rewritten(stamp), *self.settings().checks.copied]

    def scrub(self, commit: str) -> None:
        """Make the folder exactly `commit`, but for what the last set-up left, which `set_up` keeps or deletes."""
        if not self.path.is_dir():
            self.forget_setup()
        stamp = self._read()
        self.tree.scrub(commit, [*stamp.made, *stamp.copied])

    def discard(self) -> None:
        """Delete the worktree, saving nothing."""
        self.tree.remove(["*"])
        self.forget_setup()

    def expire_setup(self) -> None:
        """Have the next `set_up` start again, whatever the commit."""
        disk.store(self._stamp, replace(self._read(), inputs=None))

    def forget_setup(self) -> None:
        """Delete the records of a folder that is gone."""
        self._stamp.unlink(missing_ok=True)
        disk.delete(self._stand_ins)

    def set_up(self, job: Job, commit: str, lane: int) -> None:
        encrypted.learn(self.repo, self.masker, self.path)
        checks, old = self.settings().checks, self._read()
        checkout = self.machine.checkout.resolve()
        copied = to_copy(checkout, checks.copied, commit)
        recipe = [str(self.path), self.repo.tree(commit), checks.setup, _state(checkout / name for name in copied)]
        inputs = hashlib.sha256(json.dumps([*recipe, *self.machine.sandbox.stamp()]).encode()).hexdigest()
        current = checks.setup and old.inputs == inputs and old.outputs == self._outputs()
        if not current:
            self._undo(old, commit, spare=copied)
            if old != _Stamp(copied=copied):
                disk.store(self._stamp, _Stamp(copied=copied))
            Copier(checkout, copied, path_map(self.repo, self.machine, self.path)).copy()
        for file in private_files(self.path / name for name in copied):
            self.masker.learn_file(file)
        if checks.setup and not current:
            self._install(job, commit, lane, checks.setup, _Stamp(copied=copied, inputs=inputs))

    def _install(self, job: Job, commit: str, lane: int, line: str, stamp: _Stamp) -> None:
        before = {*self.tree.untracked(), *self.tree.differs(commit, stamp.copied)}
        try:
            ran = self.shell.run_line(job, self.path, line, lane, online=True)
        finally:
            untracked = self.tree.untracked()
            # Python trusts byte code by the second and the size, so it must not outlive a change of commit.
            made = [name for name in untracked if name not in before and "__pycache__" not in name]
            changed = [name for name in self.tree.differs(commit, untracked) if name not in before]
            stamp = replace(stamp, made=made, rewritten={name: _state([self.path / name]) for name in changed})
            disk.store(self._stamp, replace(stamp, inputs=None))
        if not ran.passed:
            raise SetupFailed(ran)
        self._redirect_links(made)
        disk.store(self._stamp, replace(stamp, outputs=self._outputs()))

    def _undo(self, old: _Stamp, commit: str, spare: list[str]) -> None:
        """Delete what the last set-up made, but for files that are tracked by now, and put back what it rewrote."""
        disk.delete(self._stand_ins)
        if stale := {*old.made, *old.copied} - set(spare):
            untracked = set(self.tree.untracked())
            for name in stale | untracked:
                line = (name, *disk.parents(name))
                if not (stale.isdisjoint(line) or untracked.isdisjoint(line)) and self._is_inside(name):
                    disk.delete(self.path / name)
        for name in self._still_rewritten(old):
            if self._is_inside(name) and (content := self.repo.read(commit, name)) is not None:
                file = self.path / name
                if file.parent.is_dir() and not file.is_symlink():
                    file.write_bytes(content)

    def _redirect_links(self, made: list[str]) -> None:
        """Redirect a set-up's links to the checkout's packages or code, as `ln -s` and `npm link` make them."""
        redirect = Redirect(self.repo, self.machine, self.settings(), self.path)
        for link, found in list(_walk(self.path / name for name in made)):
            if stat.S_ISLNK(found.st_mode) and redirect.paths.checkout_of(real := located(os.path.realpath(link))):
                # The link itself must not pass for the worktree's own environment.
                text = os.readlink(link)
                os.unlink(link)
                is_code = real.is_dir() and redirect.paths.is_code(real)
                new = redirect.paths.moved(real) if is_code else redirect.path(real)
                os.symlink(text if new in (real, Path(link)) else new, link)

    def _is_inside(self, name: str) -> bool:
        return (self.path / name).parent.resolve() == (self.path / name).parent

    def _still_rewritten(self, stamp: _Stamp) -> list[str]:
        return [name for name, state in stamp.rewritten.items() if _state([self.path / name]) == state]

    def _outputs(self) -> str:
        return _state(entry for entry in self.path.iterdir() if entry.name != ".git")

    def _with_secrets(self, commit: str, tree: str) -> set[str]:
        return Scanner(self.repo, self.masker, commit).paths_with_secrets(tree)

    def _read(self) -> _Stamp:
        try:
            stored = json.loads(self._stamp.read_bytes())
        except (OSError, ValueError):
            return _Stamp()
        # Release 0.1 stored a pair.
        return _Stamp(made=stored[1]) if isinstance(stored, list) else _Stamp(**stored)


def _state(paths: Iterable[Path]) -> str:
    """Return a digest that changes when a file below these paths is written, added or removed."""
    files = sorted((name, found.st_mode, found.st_size, found.st_mtime_ns) for name, found in _walk(paths))
    return hashlib.sha256(json.dumps(files).encode()).hexdigest()


def _walk(paths: Iterable[Path | str]) -> Iterator[tuple[str, os.stat_result]]:
    """Yield files and links, without Python's byte code, which any run writes."""
    for path in map(str, paths):
        with suppress(OSError):
            found = os.lstat(path)
            if not stat.S_ISDIR(found.st_mode):
                yield path, found
            else:
                yield from _walk(f"{path}/{name}" for name in os.listdir(path) if name != "__pycache__")
