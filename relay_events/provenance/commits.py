"""The commits that one question needs, and what each changed."""

from functools import cache

from relay_events.git import history
from relay_events.git.history import ON_DISK, Changed, GitCommit
from relay_events.provenance.ambiguity.copies import as_witnessed, copies_of, copies_of_renamed, without
from relay_events.provenance.change import CommitChange
from relay_events.provenance.file_versions import FileVersions
from relay_events.provenance.index import Index


class Commits:
    """Reads each commit once. In place of a commit, None is the working folder, whose parent is `tip`."""

    def __init__(self, sources: FileVersions, index: Index, tip: str | None) -> None:
        self._sources, self._git, self._index, self._tip = sources, sources.git, index, tip
        self._commits: dict[str, GitCommit] = {}
        self._diffs: dict[tuple[str, str], CommitChange] = {}
        self._changes: dict[tuple[str | None, str], list[tuple[str, CommitChange]]] = {}
        self.landed = cache(index.of_commit)
        """The files that a lane landed as a commit."""
        self.copies: dict[tuple[str, str], set[str]] = {}
        """For a commit and a path whose changes have been asked for, the copies of that file that came with it."""

    def __getitem__(self, commit: str) -> GitCommit:
        return self._commits[commit]

    def read(self, ids: set[str]) -> None:
        """Reads new commits and their diffs, in one process each."""
        new = history.commits(self._git, ids - self._commits.keys())
        self._commits.update({commit.id: commit for commit in new})
        pairs = [(parent, commit.id) for commit in new for parent in commit.parents]
        for pair, files in zip(pairs, history.diffs(self._git, pairs), strict=True):
            ours = self.gated(pair[1])
            mended, believed = (files, set[str]()) if ours else as_witnessed(files, self._index)
            self._diffs[pair] = CommitChange(self._sources, mended, believed, ours=ours)

    def gated(self, commit: str) -> bool:
        """Whether this is the very commit that a lane's footprint describes."""
        return any(landed.gated == commit for landed in self.landed(commit))

    def changes(self, commit: str | None, path: str) -> list[tuple[str, CommitChange]]:
        """Each parent with the change from it, as it bears on this file."""
        if (commit, path) not in self._changes:
            self._changes[commit, path] = (
                [(parent, self._committed(parent, commit, path)) for parent in self[commit].parents]
                if commit
                else self._uncommitted(path)
            )
        return self._changes[commit, path]

    def _committed(self, parent: str, commit: str, path: str) -> CommitChange:
        change = self._diffs[parent, commit]
        if self.gated(commit):
            return change
        if path in change.believed:
            copies = copies_of_renamed(path, change.files, self._sources)
        else:
            copies = copies_of(path, change.files, self._sources, self._index)
        if not copies:
            return change
        self.copies.setdefault((commit, path), set()).update(copies)
        return CommitChange(self._sources, list(without(copies, path, change.files)), change.believed)

    def _uncommitted(self, path: str) -> list[tuple[str, CommitChange]]:
        if not self._tip:
            return []
        files = history.uncommitted(self._git, self._tip)
        if not any(file.path == path and file.blob for file in files):  # Untracked, or hidden from git.
            committed = self._sources.at(self._tip, path).blob or None
            files = [*(file for file in files if file.path != path), Changed(path, committed, path, ON_DISK)]
        return [(self._tip, CommitChange(self._sources, files))]
