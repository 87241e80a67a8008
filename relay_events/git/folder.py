"""Moves files between git and a folder that nobody trusts.

Git runs with the repository's own git directory and an index of Relay's, so nothing that an agent can write is read as
configuration. Only plumbing is used, since `add`, `status` and `clean` start git inside nested repositories.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from owners.patterns import matches
from relay_events.git import disk, filters
from relay_events.git.compare import ABSENT, SUBMODULE, Edit, parse_edits
from relay_events.git.generated import CACHES, GeneratedFiles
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


class Folder:
    """A folder's files. `index` remembers their times and sizes, so that unchanged ones are not read again."""

    def __init__(self, repo: Repo, path: Path, index: Path) -> None:
        self.repo = repo
        self.path = path
        self.index = index
        self._label = index.with_name(f"{index.name}.json")
        self._converted = index.with_name(f"{index.name}.converted")
        """The files that may hold more than git has stored of them, as a notebook does whose output is stripped."""

    def survey(self, commit: str, exclude: Sequence[str] = ()) -> FolderChanges:
        self._track(commit)
        git = self._git(self.index)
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
        self._track(commit)
        if not names:
            return {}
        if not (self.repo.outline(commit).attributes or filters.can_decrypt(self.repo)):
            bare = self._git(self.index.with_name("none"))  # The index would be read only for attributes.
            return filters.exposed(self.repo, bare, bare, commit, names)
        with self._draft() as (now, _):
            # For rules that it cannot read from the folder, git would go by the index.
            unread = (name for name in filter(filters.is_attributes, names) if not disk.start_of(self.path / name, 1))
            _update(now, list(unread), "--force-remove")
            return filters.exposed(self.repo, self._git(self.index), now, commit, names)

    def secret_lines(self, commit: str, written: Sequence[str] = ()) -> list[str]:
        """What only the encrypted files say."""
        self._track(commit)
        return [*map(os.fsdecode, filters.secret_lines(self.repo, self._git(self.index), commit, written))]

    def stage(self, commit: str, found: FolderChanges, *, track: bool = False) -> str:
        """The tree of `commit` with the changed, gone and new files. With `track`, the folder now counts as that."""
        if not (found.changed or found.gone or found.new):
            return self.repo.tree(commit)
        self._track(commit)
        with self._draft() as (git, index):
            _update(git, found.gone, "--force-remove")
            storing = replace(git, settings=(*git.settings, *filters.required(self.repo)))
            _update(storing, [*found.changed, *found.new], "--add", "--remove", "--replace")
            tree = git("write-tree")
            if track:
                if self.repo.outline(tree, near=commit).attributes or any(filters.recipe(self.repo)):
                    with self._converted.open("ab") as noted:
                        noted.write(records([*found.changed, *found.new]))
                self._adopt(index, tree, self._read_label()[1])
        return tree

    def is_current(self, commit: str) -> bool:
        """Whether this is what was last checked out, and under today's settings for filters and line ends."""
        return self._read_label() == (self.repo.tree(commit), self._recipe(commit))

    def check_out(self, commit: str, scrub_all_but: Sequence[str] | None = None) -> None:
        """Turn the tracked files into those of `commit`, as a fresh clone would have them.

        With `scrub_all_but`, every other file is deleted, ignored ones too.
        """
        recipe, (held, before) = self._recipe(commit), self._read_label()
        if scrub_all_but is not None:
            self._delete_converted()
        with ThreadPoolExecutor(1) as beside:  # Each of the two walks through the whole folder.
            looking = beside.submit(self._touched) if recipe == before else None
            if scrub_all_but is not None:
                self._prune(commit, scrub_all_but)
        trusted = looking and self._is_whole(commit, looking.result())
        if trusted and held == self.repo.tree(commit):
            return
        with self._draft() as (git, index):
            if held and trusted:
                self._write(git, self.repo.edits(held, commit))
            else:
                had_index = index.exists()
                git("read-tree", "--reset", "-u", operand(commit))
                if had_index and recipe != before:
                    index.unlink()  # Git would spare the files that it takes to be up to date.
                    git("read-tree", "--reset", "-u", commit)
            self._adopt(index, self.repo.tree(commit), recipe)

    def lay(self, commit: str, tree: str) -> None:
        """Over a clean `commit`, write what differs in `tree`, as uncommitted work."""
        self._track(commit)
        with self._draft() as (git, _):
            self._write(git, self.repo.edits(commit, tree))

    def untracked(self, commit: str) -> list[str]:
        """The top-most entries that `commit` does not have."""
        self._track(commit)
        listed = self._git(self.index).fields("ls-files", "-z", "--others", "--directory")
        return [name.removesuffix("/") for name in listed]

    def submodules(self, commit: str) -> Iterator[tuple[str, "Folder", str]]:
        """Path, folder and commit of each submodule that the person's own checkout can supply."""
        for name, wanted in self.repo.outline(commit).submodules.items():
            path, source = self.path / name, self.repo.root / name
            if path.is_dir() and path.resolve() == path and (source / ".git").exists():
                module = Repo.discover(source)
                if pinned := module.resolve(wanted):
                    yield name, Folder(module, path, self._index_of(name)), pinned

    def _write(self, git: Git, edits: list[Edit]) -> None:
        """Make the edits in the folder and in git's index. `read-tree` would go through every other entry too."""
        for edit in (edit for edit in edits if edit.new.mode == ABSENT):
            disk.delete_below(self.path, edit.new.path)
        _update(git, [f"{edit.new.mode} {edit.new.id}\t{edit.new.path}" for edit in edits], source="--index-info")
        if names := [edit.new.path for edit in edits if edit.new.mode != ABSENT]:
            git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=records(names))

    def _touched(self) -> list[str]:
        """The tracked files that are not as the index remembers them."""
        return self._git(self.index).fields("diff-files", "--name-only", "-z", "--ignore-submodules=dirty")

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
        spared = {name for name, _, _ in self.submodules(commit)}
        for unsupplied in self.repo.outline(commit).submodules.keys() - spared:
            self._index_of(unsupplied).unlink(missing_ok=True)
        self._walk(commit).prune(lambda name: name in spared or _covers(keep, name))

    def _walk(self, commit: str) -> Walk:
        return Walk(self.path, self.repo.outline(commit).names, self.repo.listings)

    def _index_of(self, submodule: str) -> Path:
        return self.index.with_name(hashlib.sha256(os.fsencode(f"{self.index.name}/{submodule}")).hexdigest())

    def _in_submodules(self, commit: str, exclude: Sequence[str]) -> dict[str, str]:
        """One that was never checked out is an empty folder, in which git sees nothing."""
        found: dict[str, list[str]] = {}
        for name in self.repo.outline(commit).submodules:
            if (self.path / name).resolve() == self.path / name and not self._index_of(name).exists():
                found[name] = [file for file in disk.files_below(self.path / name) if ".git" not in file.split("/")]
        for name, module, pinned in self.submodules(commit):
            if module.index.exists():
                inner, generated = module.survey(pinned, below(name, exclude)), GeneratedFiles(module.path)
                made = {file for file in (*inner.new, *inner.ignored) if generated.is_disposable(file)}
                found[name] = [file for file in inner.names if file not in made]
        paths = ((f"{name}/{file}", name) for name, files in found.items() for file in files)
        return {path: f"is in the submodule {name}" for path, name in paths if not _covers(exclude, path)}

    def _rewritten(self, git: Git, edits: list[Edit]) -> list[str]:
        """Less those that are as git wrote them: its line ends and filters need not give back what is stored."""
        plain = [edit for edit in edits if edit.old.mode == edit.new.mode and edit.new.mode.startswith("100")]
        same = {edit.new.path for edit in plain if disk.is_blob(self.path / edit.new.path, edit.old.id)}
        if names := [edit.new.path for edit in plain if edit.new.path not in same]:
            with disk.scratch(self.index) as fresh:
                git("checkout-index", f"--prefix={fresh}/", "-z", "--stdin", stdin=records(names))
                same |= {name for name in names if disk.same_content(fresh / name, self.path / name)}
        return [edit.new.path for edit in edits if edit.new.path not in same]

    def _untracked(
        self, commit: str, exclude: Sequence[str], replaced: Sequence[str] = ()
    ) -> tuple[list[str], list[str]]:
        """The new files and the ignored ones, those of a repository that was made inside the folder too."""
        strangers = [name for name in self._walk(commit).strangers(self.repo.outline(commit).folders) if name != ".git"]
        if not strangers:
            return [], []
        # Only to spare git the walk through what was installed.
        skipped = ["/" + re.sub(r"(\W)", r"\\\1", name) for name in exclude[:_MOST_NAMES] if name.isprintable()]
        listing = ("ls-files", "-z", "--others", *(f"--exclude={name}" for name in (*CACHES, *skipped)))
        generated, pegs = GeneratedFiles(self.path), set[str]()
        git = self._git(self.index)
        with ExitStack() as drafts:
            draft = cache(lambda: drafts.enter_context(self._draft())[0])  # Most folders need none.
            if replaced:
                git = draft()
                _update(git, list(replaced), "--force-remove")
            while True:
                listed = git.fields(*listing, *_only(strangers))
                names = [n for n in listed if not (_covers(exclude, n.rstrip("/")) or generated.is_cache(n))]
                # Git looks inside a nested repository only when the index has an entry there. Any id will do.
                nested = {f"{name}.relay-peg" for name in names if name.endswith("/")} - pegs
                if not nested:
                    break
                git, pegs = draft(), pegs | nested
                _update(git, [f"100644 {self.repo.tree(commit)}\t{peg}" for peg in nested], source="--index-info")
            files = [name for name in names if not name.endswith("/")]
            seen = set(git.fields(*listing, "--exclude-standard", *_only(files))) if files else set()
        return [name for name in files if name in seen], [name for name in files if name not in seen]

    def _track(self, commit: str) -> None:
        """Have the index hold `commit`. No file is touched."""
        tree, recipe = self._read_label()
        if tree != self.repo.tree(commit):
            with self._draft() as (git, index):
                git("read-tree", "--reset", operand(commit))
                self._adopt(index, self.repo.tree(commit), recipe)

    def _recipe(self, commit: str) -> list[str]:
        return [*filters.recipe(self.repo), *self.repo.outline(commit).attributes]

    def _read_label(self) -> tuple[str | None, list[str] | None]:
        """The tree that the index holds, and the recipe by which the files were written."""
        try:
            tree, recipe = json.loads(self._label.read_bytes())
        except (FileNotFoundError, ValueError):
            return None, None
        return (tree, recipe) if self.index.exists() else (None, None)

    def _adopt(self, index: Path, tree: str, recipe: list[str] | None) -> None:
        self._label.unlink(missing_ok=True)
        index.replace(self.index)
        disk.put(self._label, json.dumps([tree, recipe]).encode())

    def _git(self, index: Path) -> Git:
        settings = (*_THOROUGH, *disk.abilities(self.path.parent), *filters.settings(self.repo))
        return Git(self.path, self.repo.common_dir, index, settings, _SECONDS)

    @contextmanager
    def _draft(self) -> Iterator[tuple[Git, Path]]:
        """Git on a copy of the index, so that a crash leaves no lock in the way."""
        self.index.parent.mkdir(parents=True, exist_ok=True)
        with disk.scratch_copy(self.index) as index:
            yield self._git(index), index


def below(folder: str, paths: Sequence[str]) -> list[str]:
    """Those that lie in a folder, as seen from there."""
    return [path.removeprefix(f"{folder}/") for path in paths if path.startswith(f"{folder}/")]


def _only(names: list[str]) -> list[str]:
    """The words that keep git to these paths, unless they are too many."""
    return ["--", *names] if len(names) <= _MOST_NAMES else []


def _update(git: Git, names: list[str], *options: str, source: str = "--stdin") -> None:
    if names:
        git("update-index", *options, "-z", source, stdin=records(names))


def _covers(listed: Sequence[str], name: str) -> bool:
    """Whether a path is listed, lies in a listed folder, or fits a listed glob."""
    return any(
        f"{name}/".startswith(f"{entry.rstrip('/')}/") or ("*" in entry and matches([f"/{entry}"], name))
        for entry in listed
    )
