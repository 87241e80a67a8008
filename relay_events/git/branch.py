"""A lane's branch, which Relay shares with people: it moves the branch only while nobody else has it."""

import os
from collections.abc import Sequence
from pathlib import Path

from relay_events.git import disk
from relay_events.git.link import is_relays
from relay_events.git.program import Git
from relay_events.git.repo import Repo

AGENT = "Relay agent"
"""The committer's name in an agent's run, by which its commits are told from a person's."""
_PLACED = "refs/relay/placed/"


class Branch:
    """A lane's branch. A second ref remembers where Relay last saw the branch, so that anybody else's move shows."""

    def __init__(self, repo: Repo, name: str) -> None:
        self._repo, self.name = repo, name
        self.ref, self.placed = f"refs/heads/{name}", _PLACED + name.removeprefix("relay/")

    def read(self) -> tuple[str | None, str | None]:
        """Where it is, and where Relay last saw it."""
        found = self._repo.targets(self.ref, self.placed)
        return found.get(self.ref), found.get(self.placed)

    def move(self, commit: str) -> bool:
        """Put it at the commit, unless a person has it checked out or has committed on it. False if it stays."""
        tip, placed = self.read()
        if tip == commit:
            if placed != commit:
                self.accept(commit)
            return True
        if (tip and tip != placed and self.authors(tip, placed, commit)) or self.is_checked_out():
            return False
        return self._repo.swap_refs({self.ref: commit, self.placed: commit}, expected={self.ref: tip})

    def accept(self, tip: str) -> None:
        """All that the branch holds at `tip` has been dealt with, so it may be moved from there."""
        self._repo.set_ref(self.placed, tip)

    def authors(self, tip: str, *known: str | None) -> list[tuple[str, str]]:
        """Name and address of the people who made the commits that `tip` has and no known commit has."""
        hidden = (f"^{commit}" for commit in known if commit)
        listing = ("rev-list", "--ignore-missing", "--reverse", "--no-commit-header", "--format=%cn%x00%an%x00%ae")
        commits = (line.split("\0") for line in self._repo.git(*listing, tip, *hidden, "--").split("\n") if line)
        return list(dict.fromkeys((name, email) for committer, name, email in commits if committer != AGENT))

    def is_checked_out(self) -> bool:
        """In a checkout of a person's, who may also be rebasing or bisecting it."""
        common = self._repo.common_dir
        linked = (path.parent for path in common.glob("worktrees/*/gitdir") if not is_relays(path.parent))
        return any(self._is_held_by(git_dir) for git_dir in (common, *linked))

    def uncommitted(self) -> list[str]:
        """List the tracked files with changes that are not committed, where a person has the branch checked out."""
        listed = self._repo.git("for-each-ref", "--format=%(worktreepath)", self.ref).strip()
        if not (listed and Path(listed).is_dir() and self.is_checked_out()):
            return []
        return Repo.discover(Path(listed)).uncommitted()

    def _is_held_by(self, git_dir: Path) -> bool:
        if (git_dir / "reftable").is_dir() and Git(git_dir, git_dir).ask("symbolic-ref", "-q", "HEAD") == self.ref:
            return True
        files = ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
        words = {word for name in files for word in os.fsdecode(disk.start_of(git_dir / name, 4096)).split()}
        return not words.isdisjoint((self.ref, self.name))


def retire_branches(repo: Repo, moves: Sequence[tuple[Branch, str | None, str]], under: str | None = None) -> bool:
    """Take branches out of `git branch`, each given with its tip and the commit to keep under its name, or `under`.

    Nothing changes if one is checked out or has left that tip.
    """
    changes: dict[str, str | None] = {}
    for branch, tip, commit in moves:
        changes |= {under or f"refs/{branch.name}": commit, branch.placed: None} | ({branch.ref: None} if tip else {})
    expected = {branch.ref: tip for branch, tip, _ in moves}
    return not any(branch.is_checked_out() for branch, _, _ in moves) and repo.swap_refs(changes, expected)


def moved_branches(repo: Repo, names: Sequence[str]) -> set[str]:
    """Those of the branches that are not where Relay last saw them, in one call however many there are."""
    branches = [Branch(repo, name) for name in names]
    found = repo.targets(*(ref for each in branches for ref in (each.ref, each.placed)))
    return {each.name for each in branches if each.ref in found and found[each.ref] != found.get(each.placed)}
