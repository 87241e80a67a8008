"""Finds how a folder that nobody trusts differs from a commit."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache

from owners.patterns import matches
from relay_events.git import disk, filters
from relay_events.git.compare import ABSENT, SUBMODULE, Edit, parse_edits
from relay_events.git.generated import CACHES, GeneratedFiles
from relay_events.git.index import Index, update
from relay_events.git.program import Git, records

_MOST_NAMES = 100  # On one command line.


@dataclass(frozen=True)
class FolderChanges:
    """How a folder differs from a commit, caches apart. Each file is in one list.

    `withheld` are the changes that no commit may hold, each with the reason.
    """

    changed: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    withheld: dict[str, str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.changed, *self.gone, *self.new, *self.ignored, *self.withheld]


class Surveyor:
    """Looks at a folder's files, and changes none."""

    def __init__(self, index: Index) -> None:
        self.index, self.repo, self.path = index, index.repo, index.folder

    def survey(self, commit: str, exclude: Sequence[str] = ()) -> FolderChanges:
        self.index.track(commit)
        git = self.index.git()
        with ThreadPoolExecutor(1) as beside:  # Each of the two walks through the whole folder.
            untracked = beside.submit(self._untracked, commit, exclude)
            edits = parse_edits(git.raw("diff-files", "-z", "--ignore-submodules=dirty"))
        edits = [e for e in edits if e.new.path not in exclude and not e.old.mode == e.new.mode == SUBMODULE]
        there = [e for e in edits if e.new.mode != ABSENT and disk.is_file_or_link(self.path / e.new.path)]
        gone = sorted({edit.new.path for edit in edits} - {edit.new.path for edit in there})
        changed, replaced = self._rewritten(git, there), [name for name in gone if disk.is_folder(self.path / name)]
        new, ignored = self._untracked(commit, exclude, replaced) if replaced else untracked.result()
        withheld = self.exposed(commit, [*changed, *new, *filter(filters.is_attributes, gone)])
        withheld |= self._in_submodules(commit, exclude)
        if ".gitmodules" not in (*changed, *gone):
            removed = self.repo.outline(commit).submodules.keys() & gone
            withheld |= dict.fromkeys(removed, "is a submodule that was deleted while .gitmodules still lists it")
        changed, gone, new = ([name for name in names if name not in withheld] for names in (changed, gone, new))
        return FolderChanges(changed, gone, new, ignored, withheld)

    def exposed(self, commit: str, names: Sequence[str]) -> dict[str, str]:
        """Those that would put something encrypted into git in the clear, each with why."""
        self.index.track(commit)
        if not names:
            return {}
        if not (self.repo.outline(commit).attributes or filters.can_decrypt(self.repo)):
            # The index would be read only for attributes.
            bare = replace(self.index.git(), index=self.index.file.with_name("none"))
            return filters.exposed(self.repo, bare, bare, commit, names)
        with self.index.draft() as (now, _):
            # For rules that it cannot read from the folder, git would go by the index.
            unread = (name for name in filter(filters.is_attributes, names) if not disk.start_of(self.path / name, 1))
            update(now, list(unread), "--force-remove")
            return filters.exposed(self.repo, self.index.git(), now, commit, names)

    def secret_lines(self, commit: str, written: Sequence[str] = ()) -> list[str]:
        """What only the encrypted files say."""
        self.index.track(commit)
        return [*map(os.fsdecode, filters.secret_lines(self.repo, self.index.git(), commit, written))]

    def untracked(self, commit: str) -> list[str]:
        """The top-most entries that `commit` does not have."""
        self.index.track(commit)
        listed = self.index.git().fields("ls-files", "-z", "--others", "--directory")
        return [name.removesuffix("/") for name in listed]

    def _in_submodules(self, commit: str, exclude: Sequence[str]) -> dict[str, str]:
        """One that was never checked out is an empty folder, in which git sees nothing."""
        found: dict[str, list[str]] = {}
        for name in self.repo.outline(commit).submodules:
            if (self.path / name).resolve() == self.path / name and not self.index.file_of(name).exists():
                found[name] = [file for file in disk.files_below(self.path / name) if ".git" not in file.split("/")]
        for name, module, pinned in self.index.submodules(commit):
            if module.file.exists():
                inner, generated = Surveyor(module).survey(pinned, below(name, exclude)), GeneratedFiles(module.folder)
                made = {file for file in (*inner.new, *inner.ignored) if generated.is_disposable(file)}
                found[name] = [file for file in inner.names if file not in made]
        paths = ((f"{name}/{file}", name) for name, files in found.items() for file in files)
        return {path: f"is in the submodule {name}" for path, name in paths if not covers(exclude, path)}

    def _rewritten(self, git: Git, edits: list[Edit]) -> list[str]:
        """Less those that are as git wrote them: its line ends and filters need not give back what is stored."""
        plain = [edit for edit in edits if edit.old.mode == edit.new.mode and edit.new.mode.startswith("100")]
        same = {edit.new.path for edit in plain if disk.is_blob(self.path / edit.new.path, edit.old.id)}
        if names := [edit.new.path for edit in plain if edit.new.path not in same]:
            with disk.scratch(self.index.file) as fresh:
                git("checkout-index", f"--prefix={fresh}/", "-z", "--stdin", stdin=records(names))
                same |= {name for name in names if disk.same_content(fresh / name, self.path / name)}
        return [edit.new.path for edit in edits if edit.new.path not in same]

    def _untracked(
        self, commit: str, exclude: Sequence[str], replaced: Sequence[str] = ()
    ) -> tuple[list[str], list[str]]:
        """The new files and the ignored ones, those of a repository that was made inside the folder too."""
        folders = self.repo.outline(commit).folders
        strangers = [name for name in self.index.walk(commit).strangers(folders) if name != ".git"]
        if not strangers:
            return [], []
        # Only to spare git the walk through what was installed.
        skipped = ["/" + re.sub(r"(\W)", r"\\\1", name) for name in exclude[:_MOST_NAMES] if name.isprintable()]
        listing = ("ls-files", "-z", "--others", *(f"--exclude={name}" for name in (*CACHES, *skipped)))
        generated, pegs = GeneratedFiles(self.path), set[str]()
        git = self.index.git()
        with ExitStack() as drafts:
            draft = cache(lambda: drafts.enter_context(self.index.draft())[0])  # Most folders need none.
            if replaced:
                git = draft()
                update(git, list(replaced), "--force-remove")
            while True:
                listed = git.fields(*listing, *_only(strangers))
                names = [n for n in listed if not (covers(exclude, n.rstrip("/")) or generated.is_cache(n))]
                # Git looks inside a nested repository only when the index has an entry there. Any id will do.
                nested = {f"{name}.relay-peg" for name in names if name.endswith("/")} - pegs
                if not nested:
                    break
                git, pegs = draft(), pegs | nested
                update(git, [f"100644 {self.repo.tree(commit)}\t{peg}" for peg in nested], source="--index-info")
            files = [name for name in names if not name.endswith("/")]
            seen = set(git.fields(*listing, "--exclude-standard", *_only(files))) if files else set()
        return [name for name in files if name in seen], [name for name in files if name not in seen]


def below(folder: str, paths: Sequence[str]) -> list[str]:
    """Those that lie in a folder, as seen from there."""
    return [path.removeprefix(f"{folder}/") for path in paths if path.startswith(f"{folder}/")]


def covers(listed: Sequence[str], name: str) -> bool:
    """Whether a path is listed, lies in a listed folder, or fits a listed glob."""
    return any(
        f"{name}/".startswith(f"{entry.rstrip('/')}/") or ("*" in entry and matches([f"/{entry}"], name))
        for entry in listed
    )


def _only(names: list[str]) -> list[str]:
    """The words that keep git to these paths, unless they are too many."""
    return ["--", *names] if len(names) <= _MOST_NAMES else []
