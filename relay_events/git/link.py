"""The files that make a folder a linked worktree, so that agents and people can use git in it.

Relay writes them and never relies on them. `git worktree add` is not used: it cannot adopt a folder that holds work,
and two of them at once can trip over each other.
"""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from relay_events.git import disk
from relay_events.git.compare import SUBMODULE
from relay_events.git.program import Git
from relay_events.git.refs import loose_target, named_by_head
from relay_events.git.repo import Repo

_NAME = re.compile(r"relay-[\w-]*-[0-9a-f]{12}")


def is_relays(git_dir: Path) -> bool:
    """Whether this is the git directory of one of Relay's worktrees."""
    return git_dir.parent.name == "worktrees" and bool(_NAME.fullmatch(git_dir.name))


class WorktreeLink:
    """A worktree's `.git` file and its entry in the repository."""

    def __init__(self, repo: Repo, folder: Path) -> None:
        label = re.sub(r"[^A-Za-z0-9]+", "-", folder.name)[:40]
        self.name = f"relay-{label}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]}"
        self.git_dir = repo.common_dir / "worktrees" / self.name
        self._repo = repo
        self._folder = folder

    def write(self, commit: str, branch: str | None, index: Path) -> None:
        """Write them afresh, which also clears locks, settings and any merge or rebase left half done."""
        ref = f"refs/heads/{branch}" if branch else None
        reftable = (self._repo.common_dir / "reftable").is_dir()
        head = "ref: refs/heads/.invalid" if reftable else f"ref: {ref}" if ref else commit
        # Git skips an entry without `gitdir`, so that comes last.
        files = {"commondir": "../..", "HEAD": head, "gitdir": str(self._folder / ".git")}
        disk.make_folder(self.git_dir)
        for entry in disk.entries(self.git_dir):
            if entry.name not in files:
                disk.delete(entry)
        if reftable:
            (self.git_dir / "reftable").mkdir()
        disk.put(self.git_dir / "index", index)
        if (keys := self._repo.git_dir / "git-crypt").is_dir():
            (self.git_dir / keys.name).symlink_to(keys)  # It looks for them in each worktree's own git directory.
        for name, text in files.items():
            disk.put(self.git_dir / name, os.fsencode(f"{text}\n"))
        disk.put(self._folder / ".git", os.fsencode(f"gitdir: {self.git_dir}\n"))
        if reftable:
            words = ("symbolic-ref", "HEAD", ref) if ref else ("update-ref", "--no-deref", "HEAD", commit)
            Git(self._folder, self.git_dir)(*words)

    def head(self) -> str | None:
        """Where the worktree's HEAD now is."""
        on_a_branch = loose_target(self._repo.common_dir, named_by_head(self.git_dir))
        return on_a_branch or self._repo.resolve(f"worktrees/{self.name}/HEAD")

    def bumped(self, submodules: Mapping[str, str]) -> list[str]:
        """Those for which another commit has been staged in the worktree. No file shows that."""
        if not (submodules and disk.start_of(index := self.git_dir / "index", 1)):
            return []
        listed = Git(self._folder, self._repo.common_dir, index).attempt("ls-files", "-z", "-s", "--", *submodules)
        staged = re.findall(rf"{SUBMODULE} (\w+) 0\t([^\0]+)", os.fsdecode(listed.stdout))
        return [name for commit, name in staged if submodules.get(name, commit) != commit]

    def was_committed_in(self) -> bool:
        """Whether somebody has moved HEAD from inside the folder since the link was written."""
        return (self.git_dir / "logs/HEAD").exists()

    def remove(self) -> None:
        """Take the worktree off the repository's list."""
        if disk.is_folder(self._folder):
            disk.delete(self._folder / ".git")
        disk.delete(self.git_dir / "gitdir" if disk.is_folder(self.git_dir) else self.git_dir)
        disk.delete(self.git_dir)
