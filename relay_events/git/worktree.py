"""A linked worktree in which an untrusted agent works."""

import os
import secrets
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from relay_events.errors import Refused
from relay_events.git import disk
from relay_events.git.branch import Branch
from relay_events.git.folder import Folder
from relay_events.git.generated import GeneratedFiles
from relay_events.git.index import Index
from relay_events.git.link import WorktreeLink
from relay_events.git.program import GitError
from relay_events.git.repo import Repo
from relay_events.git.stash import Stash
from relay_events.git.survey import FolderChanges, Surveyor


class WorktreeGone(GitError):
    """A worktree was deleted, so whatever ran in it proves nothing."""

    def __init__(self, path: Path) -> None:
        super().__init__("worktree_missing", f"The worktree {path} is gone or half made. Retry the lane.")


@dataclass(frozen=True)
class _State:
    """Where Relay last left the folder. It is not `whole` while its files are being replaced."""

    commit: str
    branch: str | None
    whole: bool = True


class Worktree:
    """Keeps its own record, outside the folder, in place of the `.git` file, HEAD and index that an agent can write.

    Commits are given by their full ids. Entries of `exclude` and `keep` are paths from the root, or globs with `*`.
    `with_secrets` names the files in which a tree adds a secret to a commit. Those are saved outside git.
    """

    def __init__(
        self, repo: Repo, path: Path, with_secrets: Callable[[str, str], Collection[str]] = lambda *_: ()
    ) -> None:
        self.repo, self._with_secrets = repo, with_secrets
        self.path = path.parent.resolve() / path.name
        if any(place.is_relative_to(self.path) for place in (repo.main_root, repo.common_dir)):
            raise Refused("bad_worktree", f"{path} holds the repository itself. Set RELAY_HOME to another folder.")
        self.link = WorktreeLink(repo, self.path)
        self.git_dir = self.link.git_dir
        self._records = repo.common_dir / "relay" / self.link.name
        index = Index(repo, self.path, self._records / "index")
        self.folder, self.surveyor = Folder(index), Surveyor(index)
        self.unfinished = self._stash("unfinished")
        """What the builder wrote and no step holds. It outlasts the folder."""

    def ensure(self, commit: str, branch: str | None, keep: Sequence[str] = (), *, clean: bool = False) -> str | None:
        """Make the folder `commit`, but for caches, ignored output and `keep`. Says where any work was saved.

        With `clean`, it is known to hold no work, and is not looked through.
        """
        state, saved, found = self._state(), None, FolderChanges()
        if self._has_files():
            start = state.commit if state else commit
            found = found if clean else self.work(start, keep)
            saved = self._save(start, found, state, commit)
        else:
            disk.delete(self._records)
            disk.make_folder(self.path)
        if found.names or not (state and state.whole and self.folder.is_current(commit)):
            self._record(_State(commit, branch, whole=False))
            for name in (*found.new, *found.ignored, *found.withheld):
                disk.delete_below(self.path, name)
            self.folder.check_out_with_submodules(commit)
        self._settle(_State(commit, branch))
        return saved

    def commit(self) -> str | None:
        """Where Relay last left the folder."""
        state = self._state()
        return state.commit if state else None

    def is_sound(self) -> bool:
        """An agent that writes on after a deletion makes the folder again, without `.git` and most of its files."""
        state = self._state()
        if not (state and state.whole and self._has_files()):
            return False
        tracked = [] if os.path.lexists(self.path / ".git") else self.repo.files(state.commit)
        return 2 * sum(os.path.lexists(self.path / name) for name in tracked) >= len(tracked)

    def survey(self, commit: str, exclude: Sequence[str] = ()) -> FolderChanges:
        """How the folder differs from a commit."""
        self._sound_state()
        found, bumped = self.surveyor.survey(commit, exclude), self.link.bumped(self.repo.outline(commit).submodules)
        return replace(found, withheld=found.withheld | dict.fromkeys(bumped, "is a submodule, set to another commit"))

    def work(self, start: str, exclude: Sequence[str]) -> FolderChanges:
        """All that was done since `start` and is worth keeping."""
        found, generated = self.surveyor.survey(start, exclude), GeneratedFiles(self.path)
        return replace(found, ignored=[name for name in found.ignored if not generated.is_disposable(name)])

    def snapshot(self, parent: str, message: str, found: FolderChanges) -> str | None:
        """Commit the changed, gone and new files on top of `parent`, and move the branch there. None if no change."""
        state = self._sound_state()
        tree = self.folder.stage(parent, found, track=True)
        commit = None if tree == self.repo.tree(parent) else self.repo.commit(tree, [parent], message)
        self._settle(_State(commit or parent, state.branch))
        if commit and not self.folder.is_current(commit):
            self.folder.check_out(commit)  # It has other attributes, by which the old files would seem changed.
        return commit

    def amend(self, commit: str) -> None:
        """Put another commit in place of the last snapshot. Untracked files stay."""
        state = replace(self._sound_state(), commit=commit)
        self.folder.check_out(commit)
        self._settle(state)

    def shelve(self, start: str, exclude: Sequence[str] = ()) -> None:
        """Copy all that was done since `start` to `unfinished`. The folder stays as it is."""
        self._sound_state()
        found = self.work(start, exclude)
        tree, secret = self._stage_to_keep(start, found)
        commit = self.repo.commit(tree, [start], "Unfinished work") if tree else None
        self.unfinished.put(commit, self.path, [*found.ignored, *found.withheld, *secret])

    def scrub(self, commit: str, keep: Sequence[str] = ()) -> None:
        """Make the folder exactly `commit` and `keep`, saving nothing."""
        state = self._state()
        target = _State(commit, state.branch if state else None)
        self._record(replace(target, whole=False))
        disk.make_folder(self.path)
        self.folder.check_out_with_submodules(commit, scrub_all_but=keep)
        self._settle(target)

    def untracked(self) -> list[str]:
        """The top-most untracked and ignored entries."""
        return self.surveyor.untracked(self._sound_state().commit)

    def is_clean(self, commit: str, exclude: Sequence[str] = ()) -> bool:
        """Whether it is at `commit`, and holds nothing more that is worth keeping."""
        self._sound_state()
        return not self.work(commit, exclude).names and self.link.head() == commit

    def differs(self, commit: str, exclude: Sequence[str] = ()) -> list[str]:
        """The paths by which the folder or its HEAD differs from `commit`, less what git ignores."""
        found = self.survey(commit, exclude)
        others = {self.folder.stage(commit, found), self.link.head() or commit} - {commit, self.repo.tree(commit)}
        return sorted({*found.withheld, *(path for other in others for path in self.repo.changed_paths(commit, other))})

    def save(self, exclude: Sequence[str] = ()) -> str | None:
        """Keep a copy of any uncommitted work, and say where."""
        if not self._has_files():
            return None
        state = self._state()
        if not (start := state.commit if state else self.link.head()):
            raise GitError("not_a_worktree", f"{self.path} is no worktree of this repository. Move or delete it.")
        return self._save(start, self.work(start, exclude), state, start)

    def save_files(self, names: Sequence[str]) -> str | None:
        """Keep a copy of these files, outside git, and say where."""
        return self._keep(None, self.path, names)

    def set_aside(self, names: Sequence[str]) -> str | None:
        """No run will take these files of `unfinished` up again, so they are kept for people. Says where."""
        saved = self._keep(None, self.unfinished.folder, names) if names else None
        self.unfinished.discard(names)
        return saved

    def save_unfinished(self) -> str | None:
        """The same for all of it."""
        commit, files = self.unfinished.commit(), self.unfinished.files()
        if not (commit or files):
            return None
        saved = self._keep(commit, self.unfinished.folder, files)
        self.unfinished.clear()
        return saved

    def remove(self, exclude: Sequence[str] = ()) -> str | None:
        """Delete the worktree, but not its branch. Says where any work was saved; with "*" excluded, none is."""
        saved = None if "*" in exclude else self.save(exclude)
        if state := self._state():
            self._record(replace(state, whole=False))
        disk.delete(self.path)
        self.link.remove()
        disk.delete(self._records)
        return saved

    def move_to(self, other: "Worktree") -> None:
        """Hand the files over as they are, with their index. The other is on no branch, and not yet linked."""
        state = self._state()
        other.remove(["*"])
        if state and disk.is_folder(self.path):
            self._record(replace(state, branch=None, whole=False))
            self.link.remove()
            self.path.rename(other.path)
            self._records.rename(other._records)
            other._record(replace(state, branch=None))
        else:
            self.remove(["*"])

    def attach(self, branch: str | None) -> None:
        """Link the folder, which nobody has touched since it was scrubbed."""
        state = self._state()
        assert state is not None
        self._settle(replace(state, branch=branch))

    def _save(self, start: str, found: FolderChanges, state: _State | None, target: str) -> str | None:
        """What a branch or `unfinished` holds already is safe, and nobody needs to hear of it."""
        new = [name for name in found.new if not self.unfinished.holds(self.path, name)]
        tip = f"refs/heads/{state.branch}" if state and state.branch else target
        tree, secret = self._stage_to_keep(start, replace(found, new=new), target, tip, self.unfinished.ref)
        loose = (name for name in (*found.ignored, *found.withheld, *secret) if disk.is_file_or_link(self.path / name))
        files = [name for name in loose if not self.unfinished.holds(self.path, name)]
        message = f"Save uncommitted work from {self.path.name}"
        commit = self.repo.commit(tree, [self.link.head() or start], message) if tree else None
        return self._keep(commit, self.path, files) if commit or files else None

    def _stage_to_keep(self, start: str, found: FolderChanges, *safe: str) -> tuple[str | None, Collection[str]]:
        """The tree to keep, unless `start` or a `safe` revision has it, and the files that it lacks for their secrets.

        `git push --mirror` sends every ref, so none may lead to a secret.
        """
        if (tree := self.folder.stage(start, found)) == self.repo.tree(start):
            return None, ()
        held = {self.repo.tree(commit) for commit in (start, *map(self.repo.resolve, safe)) if commit}
        if secret := () if tree in held else self._with_secrets(start, tree):
            changed, new = ([name for name in names if name not in secret] for names in (found.changed, found.new))
            tree = self.folder.stage(start, replace(found, changed=changed, new=new))
        return None if tree in held else tree, secret

    def _keep(self, commit: str | None, source: Path, files: Sequence[str]) -> str | None:
        saved = self._stash("saved", (commit or secrets.token_hex())[:12])
        saved.put(commit, source, files)
        return saved.where()

    def _stash(self, kind: str, *below: str) -> Stash:
        name = "/".join((kind, self.link.name.removeprefix("relay-"), *below))
        return Stash(self.repo, f"refs/relay/{name}", self.path.parent.parent / name)

    def _settle(self, state: _State) -> None:
        """Where the branch may not be moved, the folder is on none."""
        attached = state.branch and Branch(self.repo, state.branch).move(state.commit)
        self.link.write(state.commit, state.branch if attached else None, self.folder.index.file)
        self._record(state)

    def _has_files(self) -> bool:
        return disk.is_folder(self.path) and bool(disk.names_in(self.path))

    def _record(self, state: _State) -> None:
        disk.store(self._records / "state", state)

    def _state(self) -> _State | None:
        return disk.load(_State, self._records / "state")

    def _sound_state(self) -> _State:
        """A folder that is gone or half made must not pass for one whose files an agent deleted."""
        state = self._state()
        if not (state and self.is_sound()):
            raise WorktreeGone(self.path)
        return state
