"""Carries what a builder wrote, and no step holds, to its next run: past a stop, a crash or the loss of the folder."""

import os
from dataclasses import dataclass, replace

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.run import Run
from relay_events.application.lanes import manual_edits
from relay_events.git import disk
from relay_events.git.branch import Branch
from relay_events.git.markers import mark_all
from relay_events.git.repo import Merged, Repo
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.services import Bases, Machine, ResultWriter
from relay_events.runner.worktrees.workspace import Workspace

MOST_NAMES = 200


@dataclass(frozen=True)
class _BuildState:
    """The last Build in a worktree. While it is `open`, all changes in the folder since `start` count as its work.

    Afterwards, what it left is `in_place` until Relay next touches the folder.
    """

    run: str
    start: str
    branch: str
    open: bool = True
    cut_short: list[str] | None = None
    in_place: bool = False


@dataclass
class UnfinishedWork:
    """Saves and restores the uncommitted work in one worktree."""

    repo: Repo
    snapshots: Snapshots
    machine: Machine
    writer: ResultWriter
    bases: Bases
    workspace: Workspace

    def __post_init__(self) -> None:
        self._tree, self._stash = self.workspace.tree, self.workspace.tree.unfinished
        self._path = self.machine.folder / "unfinished" / f"{self.workspace.name}.json"

    @property
    def cut_short(self) -> list[str] | None:
        """If the last Build was interrupted, the files that it had written."""
        build = self._read()
        return build.cut_short if build else None

    @property
    def interrupted_run(self) -> str | None:
        build = self._read()
        return build.run if build and build.cut_short else None

    def resume(self, run: str, head: str, branch: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Put the work back in a folder that is clean at `head`, and open a Build.

        Returns the files in conflict, and those of them that git could not merge by line.
        """
        merged, cut_short = self.onto(head), self.cut_short
        self._yield_to_commits(head)
        whole = tuple[str, ...]()
        if merged and (commit := self._stash.commit()):
            merged, whole = mark_all(self.repo, merged, f"{commit}^", head, commit)
            self._tree.folder.lay(head, merged.tree)
        disk.copy_files(self._stash.folder, self._tree.path, self._stash.files())
        disk.store(self._path, _BuildState(run, head, branch, cut_short=cut_short))
        return merged.conflicts if merged else (), whole

    def onto(self, head: str) -> Merged | None:
        """Carry the work that git holds over to another commit."""
        commit = self._stash.commit() if self._read() else None
        start = self.repo.resolve(f"{commit}^") if commit else None
        return self.repo.replay(start, commit, head) if commit and start else None

    def written(self) -> list[str]:
        """List what the open Build has written so far, the latest first."""
        build = self._read()
        assert build is not None
        names = self._tree.work(self._start(build), self.workspace.installed).names
        there = (name for name in names if os.path.lexists(self._tree.path / name))
        return sorted(there, key=lambda name: -(self._tree.path / name).lstat().st_mtime_ns)[:MOST_NAMES]

    def secure(self) -> None:
        """Close the open Build. Unless the log has taken its result, its files are copied out of the folder."""
        if (build := self._read()) and build.in_place:
            self._drop_what_was_undone()
            disk.store(self._path, replace(build, in_place=False))
        if not (build and build.open):
            return
        run, number = self.snapshots.find(Run, build.run), lane_of(self.snapshots, self.workspace)
        lane = self.snapshots.find(Lane, number) if number else None
        finished = run.finished if run else None
        reported = bool(finished and finished.report and finished.outcome == "done")
        cut_short = None if reported else self.written() if self._tree.is_sound() else build.cut_short
        if not (reported or (lane and any(step.run == build.run and not step.by for step in lane.build.steps))):
            self.shelve()
        interrupted = cut_short or not finished or finished.outcome == "stopped"
        disk.store(self._path, replace(build, open=False, in_place=True, cut_short=cut_short if interrupted else None))

    def shelve(self) -> None:
        """Copy the open Build's work out of the folder. What a person has committed there meanwhile is theirs."""
        if (build := self._read()) and self._tree.is_sound():
            self._tree.shelve(self._start(build), self.workspace.installed)

    def _start(self, build: _BuildState) -> str:
        """Find where the builder's work begins: after any commit that a person has made in the folder."""
        link, branch = self._tree.link, Branch(self.repo, build.branch)
        if not link.was_committed_in():
            return build.start
        tip, placed = branch.read()
        since = placed if placed != tip else None
        theirs = tip and tip == link.head() and branch.authors(tip, since, build.start, self.bases.current.tip())
        return tip if tip and theirs else build.start

    def drop_if_overtaken(self, lane: Lane) -> str | None:
        """Give up interrupted work that a run elsewhere has done since. Says where the files were saved."""
        build = self._read()
        if build is None or build.cut_short is None:
            return None
        overtaken = any(not step.by and int(step.run[1:]) > int(build.run[1:]) for step in lane.build.steps)
        return self.give_up() if overtaken else None

    def give_up(self) -> str | None:
        """Save the work for a person, since no Build will follow. Says where, if there was any."""
        saved = self._tree.save_unfinished() if self._read() else None
        self._path.unlink(missing_ok=True)
        return saved

    def _drop_what_was_undone(self) -> None:
        """Forget the files that have gone from the folder: a person may have deleted what stopped the lane."""
        if (files := self._stash.files()) and self._tree.is_sound() and (commit := self._tree.commit()):
            self._stash.discard(set(files) - set(self._tree.survey(commit, self.workspace.installed).names))

    def _yield_to_commits(self, head: str) -> None:
        """Set aside each left-out file that would replace one that has been committed since."""
        if (build := self._read()) and (files := self._stash.files()):
            names = sorted(set(files) & set(self.repo.changed_paths(build.start, head)))
            same = [name for name in names if self._stash.holds(self._tree.path, name)]
            self._stash.discard(same)
            saved = self._tree.set_aside([name for name in names if name not in same])
            if saved and (number := lane_of(self.snapshots, self.workspace)):
                self.writer.record(manual_edits.record_saved, number, saved, self.machine.worker)

    def _read(self) -> _BuildState | None:
        return disk.load(_BuildState, self._path)


def lane_of(snapshots: Snapshots, workspace: Workspace) -> int | None:
    """Find the lane for which a worktree is used."""
    kind, key = workspace.name.split("-")[:2]
    owner = snapshots.find(Lane if kind == "lane" else Decision, key) if kind in ("lane", "fork") else None
    return next(iter(owner.concerns), None) if owner else None
