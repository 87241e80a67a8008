"""Brings a person's checkout along when its branch moves, without harming anything in it.

`git merge --ff-only` would advance whichever branch is checked out by then, and could not be taken back half way.
So this takes its steps one by one, under git's own index lock: the files, the index, and (in the caller) the ref.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path

from relay_events.git import disk
from relay_events.git.compare import ABSENT, SUBMODULE, Edit, Version
from relay_events.git.index import update
from relay_events.git.link import is_relays
from relay_events.git.program import Git, GitError, complaint, records
from relay_events.git.repo import Repo
from relay_events.git.undo import Undo
from relay_events.sandbox import tree

_OUR_LOCK = b"Relay is landing a change here, and will finish when it next runs.\n"
_WRITING_SECONDS = 900
# While these run the checkout looks detached; the file names the branch that they will return to, or rewrite.
_RETURNING = {
    "rebase-merge/head-name": "rebase",
    "rebase-merge/update-refs": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}
_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "rebase-apply": "`git am`",
    "BISECT_START": "bisect",
}
# What hides a file's edits from `git status`, with the letters by which `ls-files -v` shows it.
_MARKS = {"assume-unchanged": ("h", "s"), "skip-worktree": ("S", "s")}


class CheckoutBlocked(GitError):
    """Something of the person's is in the way."""

    def __init__(self, message: str) -> None:
        super().__init__("checkout_in_the_way", message)


@dataclass
class _Survey:
    """Paths that the move would write, and that are not as the old commit has them."""

    in_the_way: list[str] = field(default_factory=list)
    already_new: list[Version] = field(default_factory=list)


def checkouts_of(repo: Repo, branch: str) -> list["Checkout"]:
    """The person's checkouts that are on a branch. Raises CheckoutBlocked while an operation has the branch in hand."""
    if (lock := repo.common_dir / f"refs/heads/{branch}.lock").exists():
        raise CheckoutBlocked(f"Another git command is changing {branch}. If none is running, delete {lock}.")
    found = []
    for git_dir, folder in _worktrees(repo):
        head = Git(git_dir, git_dir).ask("symbolic-ref", "-q", "HEAD")
        busy = [what for name, what in _RETURNING.items() if {branch, f"refs/heads/{branch}"} & _words(git_dir / name)]
        if head == f"refs/heads/{branch}":
            if folder is None:
                raise CheckoutBlocked(
                    f"{branch} is checked out in the main checkout of {git_dir}. Run Relay from there."
                )
            busy += [what for name, what in _UNDER_WAY.items() if _has(git_dir, name)]
            found.append(Checkout(repo, folder, git_dir))
        if busy:
            raise CheckoutBlocked(f"A {busy[0]} is under way on {branch} in {folder or git_dir}. Finish or abort it.")
    return found


def recover_checkouts(repo: Repo) -> None:
    """Clear up in those that a Relay was moving when it died."""
    for git_dir, folder in _worktrees(repo):
        if folder and (checkout := Checkout(repo, folder, git_dir)).is_interrupted():
            checkout.recover()


class Checkout:
    """One checkout. The caller makes sure that no other Relay process is moving it."""

    def __init__(self, repo: Repo, folder: Path, git_dir: Path) -> None:
        self._repo, self.folder = repo, folder
        self._git = Git(folder, git_dir)
        self._index = git_dir / "index"
        self._lock = git_dir / "index.lock"
        self._undo = Undo(folder, git_dir)
        self._tag = f"{git_dir}/landing/"

    def rehearse(self, old: str, new: str, *, quick: bool = False) -> None:
        """Raise CheckoutBlocked if `advance` would, and change nothing. `quick` looks only at the edited paths."""
        if self._lock.exists():
            raise self._locked_out()
        edits = self._repo.edits(old, new)
        already_new = self._survey(edits, new)
        if not quick:
            self._switch(old, new, edits, already_new, rehearsal=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep the person from committing or switching. At the end the files match the branch, moved or not."""
        try:
            lock = self._lock.open("xb")
        except FileExistsError:
            raise self._locked_out() from None
        try:
            with lock:
                lock.write(_OUR_LOCK)
            self._undo.forget()
        except OSError:
            self._lock.unlink()
            raise
        try:
            yield
        finally:
            self._settle()

    def advance(self, branch: str, old: str, new: str) -> None:
        """Change the files and the index from `old` to `new`, keeping all other work."""
        edits = self._repo.edits(old, new)
        already_new = self._survey(edits, new)
        self._undo.save(branch, old, new, [edit.new.path for edit in edits])
        self._switch(old, new, edits, already_new, rehearsal=False)

    def commit(self) -> None:
        """The branch has followed, so there is nothing to take back."""
        self._undo.forget()

    def is_interrupted(self) -> bool:
        """After a crash Relay's lock stays, and marks the move as begun."""
        return disk.read(self._lock) == _OUR_LOCK

    def recover(self) -> None:
        """Clear up after a Relay that died. Its git may still be writing, or have left its own locks."""
        tree.reap(self._tag)
        for left in self._index.parent.glob("relay-*.tmp*"):
            left.unlink()
        if move := self._undo.move():
            name = f"refs/heads/{move[0]}.lock"
            ref_lock = Path(self._git("rev-parse", "--path-format=absolute", "--git-path", name))
            if _words(ref_lock) == {move[2]}:
                ref_lock.unlink()
                self._index.with_name("HEAD.lock").unlink(missing_ok=True)
        self._settle()

    def _settle(self) -> None:
        """If the files cannot be put back now, the lock stays, so that nobody commits half of a landing."""
        if move := self._undo.move():
            branch, old, new = move
            if self._git.ask("merge-base", "--is-ancestor", new, f"refs/heads/{branch}") is None:
                self._undo.restore(old, new)
        self._undo.forget()
        if self.is_interrupted():
            self._lock.unlink()

    def _switch(self, old: str, new: str, edits: list[Edit], already_new: list[Version], rehearsal: bool) -> None:
        with disk.scratch_copy(self._index) as index:
            git = replace(self._git, index=index)
            if already_new:
                entries = records(f"{side.mode} {side.id}\t{side.path}" for side in already_new)
                git("update-index", "-z", "--index-info", stdin=entries)
            if known := [edit for edit in edits if edit.old.mode != ABSENT or edit.new in already_new]:
                _refresh(git, known)
            words = ("read-tree", "-m", "-u", *(["--dry-run"] if rehearsal else []), old, new)
            read_tree = partial(git.attempt, *words, env=dict([tree.mark(self._tag)]), timeout=_WRITING_SECONDS)
            done = read_tree()
            if b"not uptodate. Cannot merge" in done.stderr:  # Git says so before it writes anything.
                self._look_behind_marks(git, known)
                done = read_tree()
            # Git only warns of a file that it could not delete.
            if done.returncode or b"unable to unlink" in done.stderr:
                cause = f"Git cannot update {self.folder} ({complaint(done)})."
                raise CheckoutBlocked(f"{cause} Your files are as they were. The lane lands once that is put right.")
            if not rehearsal:
                index.replace(self._index)

    def _look_behind_marks(self, git: Git, edits: list[Edit]) -> None:
        """Git never refreshes a marked file, so it hides an edit, and goes on refusing one that was undone."""
        tags = {entry[2:]: entry[0] for entry in git.fields("ls-files", "-v", "-z")}
        there = [edit.new.path for edit in edits if os.path.lexists(self.folder / edit.new.path)]
        marked = {mark: [name for name in there if tags.get(name) in its] for mark, its in _MARKS.items()}
        for mark, names in marked.items():
            update(git, names, f"--no-{mark}")
        edited = _refresh(git, edits)
        if hidden := {mark: found for mark, names in marked.items() if (found := edited.intersection(names))}:
            commands = " and ".join(f"`git update-index --no-{mark}`" for mark in hidden)
            remedy = f"Git hides their edits, so run {commands} on them. Then commit or stash the edits."
            raise self._in_the_way(chain(*hidden.values()), remedy)
        update(git, marked["skip-worktree"], "--skip-worktree")  # A merge keeps this mark, and drops the other.

    def _survey(self, edits: list[Edit], new: str) -> list[Version]:
        """The files that are as `new` has them already. Git would stop at those, and would overwrite ignored ones."""
        status = {entry[3:]: entry[:2] for entry in self._git.fields(*_status(edits))}
        staged = {name for name, code in status.items() if code[0] != " "}
        if staged:
            staged &= set(self._git.fields("diff-index", "--cached", "--name-only", "-z", new, "--"))
        leaving = {edit.old.path for edit in edits if edit.new.mode == ABSENT}
        survey = _Survey()
        for edit in edits:
            name = edit.new.path
            if name in staged:
                survey.in_the_way.append(name)
            elif name in status or edit.old.mode in (ABSENT, SUBMODULE):
                self._examine(edit, leaving, survey)
        if survey.in_the_way:
            raise self._in_the_way(survey.in_the_way, "Commit or stash your edits, and move untracked files away.")
        return survey.already_new

    def _examine(self, edit: Edit, leaving: set[str], survey: _Survey) -> None:
        name, path = edit.new.path, self.folder / edit.new.path
        deleted, added = edit.new.mode == ABSENT, edit.old.mode == ABSENT
        if above := [parent for parent in disk.parents(name) if disk.is_file_or_link(self.folder / parent)]:
            survey.in_the_way += [parent for parent in above[:1] if parent not in leaving and not deleted]
        elif disk.is_folder(path):
            if not deleted and edit.new.mode != SUBMODULE:
                inside = (file.relative_to(self.folder) for file in path.rglob("*") if not disk.is_folder(file))
                survey.in_the_way += [str(file) for file in inside if str(file) not in leaving]
        elif not os.path.lexists(path):
            if not (added or deleted):
                survey.in_the_way.append(name)
        elif deleted or edit.new.mode == SUBMODULE or not disk.is_file_or_link(path):
            survey.in_the_way.append(name)
        elif not (added and self._is_other_spelling(name, leaving)):
            wanted = self._git.raw("cat-file", "--filters", f"--path={name}", edit.new.id)
            content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
            if content == wanted:
                survey.already_new.append(edit.new)
            else:
                survey.in_the_way.append(name)

    def _is_other_spelling(self, name: str, leaving: set[str]) -> bool:
        """Where the disk ignores case, a file renamed to another case seems to be there already."""
        twins = (self.folder / other for other in leaving if other.casefold() == name.casefold())
        return any(twin.exists() and twin.samefile(self.folder / name) for twin in twins)

    def _in_the_way(self, files: Iterable[str], remedy: str) -> CheckoutBlocked:
        names = sorted(set(files))
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
        cause = f"Uncommitted, untracked or ignored files in {self.folder} are in the way: {listed}."
        return CheckoutBlocked(f"{cause} {remedy}")

    def _locked_out(self) -> CheckoutBlocked:
        return CheckoutBlocked(
            f"Another git command is at work in {self.folder}. If none is running, delete {self._lock}."
        )


def _status(edits: list[Edit]) -> tuple[str, ...]:
    """For a few edits, git need not look at every file of a large project."""
    names = [edit.new.path for edit in edits] if len(edits) <= 100 else []
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
    return "status", *options, "--", *names


def _refresh(git: Git, edits: list[Edit]) -> set[str]:
    """Refresh the index for these files, and say which are edited."""
    listed = os.fsdecode(git.attempt(*_status(edits), env={"GIT_OPTIONAL_LOCKS": "1"}).stdout).split("\0")[:-1]
    return {entry[3:] for entry in listed if entry[1] != " "}


def _worktrees(repo: Repo) -> Iterator[tuple[Path, Path | None]]:
    """The git directory and folder of each checkout but Relay's own. None is a folder that git has no record of."""
    common = repo.common_dir
    if repo.git_dir == common:
        yield common, repo.root
    elif not repo.enabled("core.bare"):
        yield common, common.parent if common.name == ".git" else None
    for record in sorted(common.glob("worktrees/*/gitdir")):
        if record.parent == repo.git_dir and not is_relays(record.parent):
            yield repo.git_dir, repo.root
        elif not is_relays(record.parent):
            pointer = (record.parent / os.fsdecode(record.read_bytes()).removesuffix("\n")).resolve()
            if pointer.exists():
                yield record.parent, pointer.parent


def _has(git_dir: Path, name: str) -> bool:
    if name.endswith("_HEAD") and (git_dir / "reftable").is_dir():
        return Git(git_dir, git_dir).ask("rev-parse", "--verify", "-q", name) is not None
    return (git_dir / name).exists()


def _words(path: Path) -> set[str]:
    return set(os.fsdecode(disk.read(path)).split())
