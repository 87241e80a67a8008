"""Moves files between git and a folder that nobody trusts.

Git runs with the repository's own git directory and an index of Relay's, so nothing that an agent can write is read as
configuration. Only plumbing is used, since `add`, `status` and `clean` start git inside nested repositories.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from owners.patterns import matches
from relay_events.git import disk
from relay_events.git.compare import ABSENT, SUBMODULE, parse_edits
from relay_events.git.program import Git, operand, records
from relay_events.git.repo import Repo

_LITTER = (
    *("__pycache__", "*.pyc", "*.egg-info", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage"),
    *(".tox", ".nox", ".venv", "node_modules", ".eslintcache", ".gradle", ".DS_Store"),
)
# A person's shortcuts for their own checkout would make git overlook changes here.
_THOROUGH = (
    *("core.sparseCheckout=false", "core.splitIndex=false", "core.untrackedCache=false", "core.ignoreStat=false"),
    *("core.trustctime=true", "core.checkStat=default", "core.safecrlf=false"),
)
# Git would wait for ever on a pipe that is named .gitignore.
_SECONDS = 600.0


class Folder:
    """A folder's files. `index` remembers their times and sizes, so that unchanged ones are not read again."""

    def __init__(self, repo: Repo, path: Path, index: Path) -> None:
        self.repo = repo
        self.path = path
        self.index = index

    def stage(self, commit: str, exclude: Sequence[str] = ()) -> str:
        """The tree that the folder holds, taking the files of `commit` as tracked."""
        with self._git() as git:
            untouched = git.ask("diff-index", "--quiet", "--ignore-submodules=dirty", operand(commit), "--") is not None
            if untouched and not self._new_files(git, commit, exclude):
                return self.repo.tree(commit)
            git("read-tree", "--reset", operand(commit))
            changed: list[str] = []
            gone: list[str] = []
            for edit in parse_edits(git.raw("diff-files", "-z", "--ignore-submodules=dirty")):
                name = edit.new.path
                if name in exclude or edit.old.mode == edit.new.mode == SUBMODULE:
                    continue
                there = edit.new.mode != ABSENT and disk.is_file_or_link(self.path / name)
                (changed if there else gone).append(name)
            _update(git, gone, "--force-remove")
            _update(git, changed + self._new_files(git, commit, exclude), "--add", "--remove", "--replace")
            return git("write-tree")

    def check_out(self, commit: str) -> None:
        """Turn the files that were last staged or checked out into those of `commit`."""
        with self._git() as git:
            git("read-tree", "--reset", "-u", operand(commit))

    def prune(self, commit: str, keep: Sequence[str]) -> None:
        """Delete all that is neither in `commit` nor kept, ignored files too."""
        spared = {".git", *(name for name, _, _ in self.submodules(commit))}
        disk.prune(self.path, set(self.repo.files(commit)), lambda name: name in spared or _covers(keep, name))

    def untracked(self, commit: str) -> list[str]:
        """The top-most entries that `commit` does not have."""
        with self._git() as git:
            git("read-tree", "--reset", commit)
            return [name.removesuffix("/") for name in git.fields("ls-files", "-z", "--others", "--directory")]

    def submodules(self, commit: str) -> Iterator[tuple[str, "Folder", str]]:
        """Path, folder and commit of each submodule that the person's own checkout can supply."""
        if not (self.repo.root / ".gitmodules").exists():
            return
        for entry in self.repo.git.fields("ls-tree", "-r", "-z", operand(commit)):
            if not entry.startswith(SUBMODULE):
                continue
            details, _, name = entry.partition("\t")
            path, source = self.path / name, self.repo.root / name
            if path.is_dir() and path.resolve() == path and (source / ".git").exists():
                module = Repo.discover(source)
                if pinned := module.resolve(details.split()[2]):
                    index = self.index.with_name(hashlib.sha256(os.fsencode(path)).hexdigest())
                    yield name, Folder(module, path, index), pinned

    @contextmanager
    def _git(self) -> Iterator[Git]:
        """Git on a copy of the index, so that neither a crash nor another thread leaves a lock in the way."""
        # A filter's command may be a script in this folder, and the folder's .gitattributes can call for it.
        drivers = {key.rpartition(".")[0] for key in self.repo.config() if re.match(r"filter\.(?!lfs\.\w+$).*\.", key)}
        off = (f"{driver}.{step}=" for driver in drivers for step in ("clean", "smudge", "process", "required"))
        self.index.parent.mkdir(parents=True, exist_ok=True)
        with disk.scratch(self.index) as index:
            with suppress(FileNotFoundError):
                shutil.copy2(self.index, index)
            yield Git(self.path, self.repo.common_dir, index, (*_THOROUGH, *off), _SECONDS)
            index.replace(self.index)

    def _new_files(self, git: Git, commit: str, exclude: Sequence[str]) -> list[str]:
        """Untracked files worth keeping, those of a repository that was made inside the folder too."""
        listing = ("ls-files", "-z", "--others", "--exclude-standard", *(f"--exclude={name}" for name in _LITTER))
        pegs: list[str] = []
        while True:
            names = [name for name in git.fields(*listing) if not _covers(exclude, name.removesuffix("/"))]
            nested = [f"{name}.relay-peg" for name in names if name.endswith("/")]
            if set(nested) <= set(pegs):
                _update(git, pegs, "--force-remove")
                return [name for name in names if not name.endswith("/")]
            # Git looks inside a nested repository only when the index has an entry there. Any id will do.
            pegs += nested
            peg_id = self.repo.tree(commit)
            _update(git, [f"100644 {peg_id}\t{peg}" for peg in nested], source="--index-info")


def _update(git: Git, names: list[str], *options: str, source: str = "--stdin") -> None:
    if names:
        git("update-index", *options, "-z", source, stdin=records(names))


def _covers(listed: Sequence[str], name: str) -> bool:
    """Whether a path is listed, lies in a listed folder, or fits a listed glob."""
    return any(
        f"{name}/".startswith(f"{entry.rstrip('/')}/") or ("*" in entry and matches([f"/{entry}"], name))
        for entry in listed
    )
