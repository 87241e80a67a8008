"""A linked worktree in which an untrusted agent works."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from relay_events.errors import Refused
from relay_events.git import disk
from relay_events.git.folder import Folder
from relay_events.git.link import Link
from relay_events.git.program import GitError
from relay_events.git.repo import Repo


class Gone(GitError):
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
    """

    def __init__(self, repo: Repo, path: Path) -> None:
        self.repo = repo
        self.path = path.parent.resolve() / path.name
        if any(place.is_relative_to(self.path) for place in (repo.main_root, repo.common_dir)):
            raise Refused("bad_worktree", f"{path} holds the repository itself. Set RELAY_HOME to another folder.")
        self._link = Link(repo, self.path)
        self.git_dir = self._link.git_dir
        self._records = repo.common_dir / "relay" / self._link.name
        self._folder = Folder(repo, self.path, self._records / "index")

    def ensure(self, commit: str, branch: str | None, keep: Sequence[str] = ()) -> bool:
        """Make the worktree at `commit` and return True, or mend the one that is there and leave its files alone."""
        state = self._state()
        tip = self.repo.resolve(f"refs/heads/{branch}") if branch else None
        if state and self._is_sound(state) and self._folder.index.exists():
            self._settle(replace(state, branch=branch), move_branch=tip is None)
            return False
        if tip and tip != commit and not self.repo.is_ancestor(tip, commit):
            self.repo.set_ref(self._saved_ref(tip), tip)
        self._replace_files(state, _State(commit, branch), keep)
        return True

    def commit(self) -> str | None:
        """Where Relay last left the folder."""
        state = self._state()
        return state.commit if state else None

    def snapshot(self, parent: str, message: str, exclude: Sequence[str] = ()) -> str | None:
        """Commit the folder's files on top of `parent` and move the branch there. None if nothing changed."""
        state = self._sound_state()
        tree = self._folder.stage(parent, exclude)
        commit = None if tree == self.repo.tree(parent) else self.repo.commit(tree, [parent], message)
        self._settle(_State(commit or parent, state.branch))
        return commit

    def reset(self, commit: str, keep: Sequence[str] = ()) -> str | None:
        """Make the folder `commit`, but for ignored files and `keep`. Returns the ref of any work that was saved."""
        state = self._state()
        return self._replace_files(state, _State(commit, state.branch if state else None), keep)

    def scrub(self, commit: str, keep: Sequence[str] = ()) -> None:
        """Make the folder exactly `commit` and `keep`, saving nothing."""
        state = self._state()
        target = _State(commit, state.branch if state else None)
        self._record(replace(target, whole=False))
        disk.make_folder(self.path)
        _check_out(self._folder, commit, scrub_all_but=keep)
        self._settle(target)

    def untracked(self) -> list[str]:
        """The top-most untracked and ignored entries."""
        return self._folder.untracked(self._sound_state().commit)

    def differs(self, commit: str, exclude: Sequence[str] = ()) -> list[str]:
        """The paths by which the folder or its HEAD differs from `commit`."""
        self._sound_state()
        paths = _differences(self._folder, commit, exclude)
        if (head := self._link.head()) and head != commit:
            paths += self.repo.changed_paths(commit, head)
        return sorted(set(paths))

    def remove(self, exclude: Sequence[str] = ()) -> str | None:
        """Delete the worktree, but not its branch. Returns the ref of any work that was saved."""
        state = self._state()
        saved = None
        if self._has_files() and (start := state.commit if state else self._link.head()):
            saved = self._save(self._folder, start, exclude)
        elif self._has_files():
            raise GitError("not_a_worktree", f"{self.path} is no worktree of this repository. Move or delete it.")
        if state:
            self._record(replace(state, whole=False))
        disk.delete(self.path)
        self._link.remove()
        disk.delete(self._records)
        return saved

    def _replace_files(self, state: _State | None, target: _State, keep: Sequence[str]) -> str | None:
        saved = None
        if self._has_files():
            saved = self._save(self._folder, (state or target).commit, keep)
        else:
            disk.delete(self._records)
            disk.make_folder(self.path)
        self._record(replace(target, whole=False))
        _check_out(self._folder, target.commit)
        self._settle(target)
        return saved

    def _save(self, folder: Folder, start: str, exclude: Sequence[str]) -> str | None:
        """Put what was done since `start` under a ref. Work in a submodule is saved in that submodule."""
        for name, module, pinned in folder.submodules(start):
            if module.index.exists():
                self._save(module, pinned, _below(name, exclude))
        tree = folder.stage(start, exclude)
        if tree == folder.repo.tree(start):
            return None
        commit = folder.repo.commit(tree, [start], f"Save uncommitted work from {self.path.name}")
        folder.repo.set_ref(self._saved_ref(commit), commit)
        return self._saved_ref(commit)

    def _saved_ref(self, commit: str) -> str:
        return f"refs/relay/saved/{self._link.name.removeprefix('relay-')}/{commit[:12]}"

    def _settle(self, state: _State, move_branch: bool = True) -> None:
        if state.branch and move_branch:
            self.repo.set_ref(f"refs/heads/{state.branch}", state.commit)
        self._link.write(state.commit, state.branch, self._folder.index)
        self._record(state)

    def _has_files(self) -> bool:
        return disk.is_folder(self.path) and bool(disk.entries(self.path))

    def _record(self, state: _State) -> None:
        self._records.mkdir(parents=True, exist_ok=True)
        disk.put(self._records / "state", json.dumps(asdict(state)).encode())

    def _state(self) -> _State | None:
        try:
            return _State(**json.loads((self._records / "state").read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def _sound_state(self) -> _State:
        """A folder that is gone or half made must not pass for one whose files an agent deleted."""
        state = self._state()
        if not (state and self._is_sound(state)):
            raise Gone(self.path)
        return state

    def _is_sound(self, state: _State) -> bool:
        """An agent that writes on after a deletion makes the folder again, without `.git` and most of its files."""
        if not (state.whole and self._has_files()):
            return False
        tracked = [] if os.path.lexists(self.path / ".git") else self.repo.files(state.commit)
        return 2 * sum(os.path.lexists(self.path / name) for name in tracked) >= len(tracked)


def _check_out(folder: Folder, commit: str, scrub_all_but: Sequence[str] | None = None) -> None:
    if scrub_all_but is not None:
        folder.prune(commit, scrub_all_but)
    folder.check_out(commit)
    for name, module, pinned in folder.submodules(commit):
        _check_out(module, pinned, None if scrub_all_but is None else _below(name, scrub_all_but))


def _differences(folder: Folder, commit: str, exclude: Sequence[str]) -> list[str]:
    tree = folder.stage(commit, exclude)
    paths = [] if tree == folder.repo.tree(commit) else folder.repo.changed_paths(commit, tree)
    for name, module, pinned in folder.submodules(commit):
        if module.index.exists():
            paths += [f"{name}/{path}" for path in _differences(module, pinned, _below(name, exclude))]
    return paths


def _below(folder: str, paths: Sequence[str]) -> list[str]:
    return [path.removeprefix(f"{folder}/") for path in paths if path.startswith(f"{folder}/")]
