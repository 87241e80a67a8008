"""Relay's own index of a folder that nobody trusts.

Git runs with the repository's own git directory and this index, so nothing that an agent can write is read as
configuration. Only plumbing is used, since `add`, `status` and `clean` start git inside nested repositories.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from relay_events.git import disk, filters
from relay_events.git.listings import Walk
from relay_events.git.program import Git, operand, records
from relay_events.git.repo import Repo

# A person's shortcuts for their own checkout would make git overlook changes here.
_THOROUGH = (
    *("core.sparseCheckout=false", "core.splitIndex=false", "core.untrackedCache=false", "core.ignoreStat=false"),
    *("core.trustctime=true", "core.checkStat=default", "core.safecrlf=false"),
)
# Git would wait for ever on a pipe that is named .gitignore.
_SECONDS = 600.0


class Index:
    """Remembers in `file` the times and sizes of a folder's files, so that unchanged ones are not read again."""

    def __init__(self, repo: Repo, folder: Path, file: Path) -> None:
        self.repo, self.folder, self.file = repo, folder, file
        self._label = file.with_name(f"{file.name}.json")

    def git(self) -> Git:
        settings = (*_THOROUGH, *disk.abilities(self.folder.parent), *filters.settings(self.repo))
        return Git(self.folder, self.repo.common_dir, self.file, settings, _SECONDS)

    @contextmanager
    def draft(self) -> Iterator[tuple[Git, Path]]:
        """Git on a copy of the index, so that a crash leaves no lock in the way."""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with disk.scratch_copy(self.file) as draft:
            yield replace(self.git(), index=draft), draft

    def label(self) -> tuple[str | None, list[str] | None]:
        """The tree that the index holds, and the recipe by which the files were written."""
        try:
            tree, recipe = json.loads(self._label.read_bytes())
        except (FileNotFoundError, ValueError):
            return None, None
        return (tree, recipe) if self.file.exists() else (None, None)

    def adopt(self, draft: Path, tree: str, recipe: list[str] | None) -> None:
        self._label.unlink(missing_ok=True)
        draft.replace(self.file)
        disk.put(self._label, json.dumps([tree, recipe]).encode())

    def track(self, commit: str) -> None:
        """Have the index hold `commit`. No file is touched."""
        tree, recipe = self.label()
        if tree != self.repo.tree(commit):
            with self.draft() as (git, draft):
                git("read-tree", "--reset", operand(commit))
                self.adopt(draft, self.repo.tree(commit), recipe)

    def walk(self, commit: str) -> Walk:
        return Walk(self.folder, self.repo.outline(commit).names, self.repo.listings)

    def submodules(self, commit: str) -> Iterator[tuple[str, "Index", str]]:
        """Path, index and commit of each submodule that the person's own checkout can supply."""
        for name, wanted in self.repo.outline(commit).submodules.items():
            path, source = self.folder / name, self.repo.root / name
            if path.is_dir() and path.resolve() == path and (source / ".git").exists():
                module = Repo.discover(source)
                if pinned := module.resolve(wanted):
                    yield name, Index(module, path, self.file_of(name)), pinned

    def file_of(self, submodule: str) -> Path:
        return self.file.with_name(hashlib.sha256(os.fsencode(f"{self.file.name}/{submodule}")).hexdigest())


def update(git: Git, names: list[str], *options: str, source: str = "--stdin") -> None:
    if names:
        git("update-index", *options, "-z", source, stdin=records(names))
