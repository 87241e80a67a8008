"""Moves files between git and a folder that nobody trusts."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from relay_events.git import disk, filters
from relay_events.git.compare import ABSENT, Edit
from relay_events.git.index import Index, update
from relay_events.git.program import Git, operand, records
from relay_events.git.survey import FolderChanges, below, covers


class Folder:
    """Writes commits into a folder, and its changes into a tree."""

    def __init__(self, index: Index) -> None:
        self.index, self.repo, self.path = index, index.repo, index.folder
        self._converted = index.file.with_name(f"{index.file.name}.converted")
        """The files that may hold more than git has stored of them, as a notebook does whose output is stripped."""

    def stage(self, commit: str, found: FolderChanges, *, track: bool = False) -> str:
        """The tree of `commit` with the changed, gone and new files. With `track`, the folder now counts as that."""
        if not (found.changed or found.gone or found.new):
            return self.repo.tree(commit)
        self.index.track(commit)
        with self.index.draft() as (git, draft):
            update(git, found.gone, "--force-remove")
            storing = replace(git, settings=(*git.settings, *filters.required(self.repo)))
            update(storing, [*found.changed, *found.new], "--add", "--remove", "--replace")
            tree = git("write-tree")
            if track:
                if self.repo.outline(tree, near=commit).attributes or any(filters.recipe(self.repo)):
                    with self._converted.open("ab") as noted:
                        noted.write(records([*found.changed, *found.new]))
                self.index.adopt(draft, tree, self.index.label()[1])
        return tree

    def is_current(self, commit: str) -> bool:
        """Whether this is what was last checked out, and under today's settings for filters and line ends."""
        return self.index.label() == (self.repo.tree(commit), self._recipe(commit))

    def check_out(self, commit: str, scrub_all_but: Sequence[str] | None = None) -> None:
        """Turn the tracked files into those of `commit`, as a fresh clone would have them.

        With `scrub_all_but`, every other file is deleted, ignored ones too.
        """
        recipe, (held, before) = self._recipe(commit), self.index.label()
        if scrub_all_but is not None:
            self._delete_converted()
        with ThreadPoolExecutor(1) as beside:  # Each of the two walks through the whole folder.
            looking = beside.submit(self._touched) if recipe == before else None
            if scrub_all_but is not None:
                self._prune(commit, scrub_all_but)
        trusted = looking and self._is_whole(commit, looking.result())
        if trusted and held == self.repo.tree(commit):
            return
        with self.index.draft() as (git, draft):
            if held and trusted:
                self._write(git, self.repo.edits(held, commit))
            else:
                had_index = draft.exists()
                git("read-tree", "--reset", "-u", operand(commit))
                if had_index and recipe != before:
                    draft.unlink()  # Git would spare the files that it takes to be up to date.
                    git("read-tree", "--reset", "-u", commit)
            self.index.adopt(draft, self.repo.tree(commit), recipe)

    def check_out_with_submodules(self, commit: str, scrub_all_but: Sequence[str] | None = None) -> None:
        self.check_out(commit, scrub_all_but)
        for name, module, pinned in self.index.submodules(commit):
            kept = None if scrub_all_but is None else below(name, scrub_all_but)
            Folder(module).check_out_with_submodules(pinned, kept)

    def lay(self, commit: str, tree: str) -> None:
        """Over a clean `commit`, write what differs in `tree`, as uncommitted work."""
        self.index.track(commit)
        with self.index.draft() as (git, _):
            self._write(git, self.repo.edits(commit, tree))

    def _write(self, git: Git, edits: list[Edit]) -> None:
        """Make the edits in the folder and in git's index. `read-tree` would go through every other entry too."""
        for edit in (edit for edit in edits if edit.new.mode == ABSENT):
            disk.delete_below(self.path, edit.new.path)
        update(git, [f"{edit.new.mode} {edit.new.id}\t{edit.new.path}" for edit in edits], source="--index-info")
        if names := [edit.new.path for edit in edits if edit.new.mode != ABSENT]:
            git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=records(names))

    def _touched(self) -> list[str]:
        """The tracked files that are not as the index remembers them."""
        return self.index.git().fields("diff-files", "--name-only", "-z", "--ignore-submodules=dirty")

    def _is_whole(self, commit: str, touched: list[str]) -> bool:
        """Whether all that `commit` keeps is intact. Pruning may have taken a submodule's folder after git looked."""
        outline = self.repo.outline(commit)
        return outline.names.isdisjoint(touched) and all(
            disk.is_folder(self.path / name) for name in outline.submodules
        )

    def _delete_converted(self) -> None:
        for name in os.fsdecode(disk.read(self._converted)).split("\0")[:-1]:
            disk.delete_below(self.path, name)
        self._converted.unlink(missing_ok=True)

    def _prune(self, commit: str, keep: Sequence[str]) -> None:
        spared = {name for name, _, _ in self.index.submodules(commit)}
        for unsupplied in self.repo.outline(commit).submodules.keys() - spared:
            self.index.file_of(unsupplied).unlink(missing_ok=True)
        self.index.walk(commit).prune(lambda name: name in spared or covers(keep, name))

    def _recipe(self, commit: str) -> list[str]:
        return [*filters.recipe(self.repo), *self.repo.outline(commit).attributes]
