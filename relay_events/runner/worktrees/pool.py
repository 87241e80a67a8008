"""Pools the worktrees in which agents run: few enough for a laptop, and handed from lane to lane.

A folder bears the name of whoever has it (`lane-7`, `fork-D2-1`, `talk-…`), or `spare-…`. To hand it on, Relay saves
what is uncommitted, scrubs it and renames it. Git then writes only the files that differ, while all that tools and
agents keep by path, such as caches and sessions, stays behind with the old name.
"""

import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import structlog
from filelock import BaseFileLock, FileLock, Timeout

from relay_events.application.lanes import manual_edits
from relay_events.errors import RelayError
from relay_events.git import disk
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.services import Machine, ResultWriter
from relay_events.runner.worktrees.unfinished import UnfinishedWork, lane_of
from relay_events.runner.worktrees.workspace import Workspace

_UNOWNED = ("spare-", "talk-")
_KINDS = (*_UNOWNED, "lane-", "fork-")
_MOMENT = 1.0
log = structlog.get_logger()


@dataclass
class WorktreePool:
    """Hands out worktrees by name, and takes them back."""

    snapshots: Snapshots
    machine: Machine
    writer: ResultWriter
    new_workspace: Callable[[str], Workspace]
    unfinished_in: Callable[[Workspace], UnfinishedWork]

    def __post_init__(self) -> None:
        self._seen_clean: dict[str, tuple[str, float]] = {}
        """Worktrees in which a run has just left nothing uncommitted, each with its commit and the time."""

    @contextmanager
    def hold(self, name: str) -> Iterator[Workspace]:
        """Lock the worktree of that name, if there is one, so that nobody else is given it. Any process may."""
        try:
            with self._lock(name):
                yield self.new_workspace(name)
                with suppress(FileNotFoundError):
                    os.utime(self.machine.folder / "worktrees" / name)
        finally:
            self.trim()

    def open_at(self, workspace: Workspace, commit: str, branch: str | None) -> bool:
        """Bring a held worktree to the commit, and tell the lane of any work that was saved. True if it starts anew."""
        seen, at = self._seen_clean.pop(workspace.name, (None, 0.0))
        if not workspace.path.exists() and self._take_over(workspace, commit):
            workspace.tree.attach(branch)
            return True
        if anew := not workspace.tree.is_sound():
            workspace.expire_setup()
        just_seen = seen == commit and time.monotonic() - at < _MOMENT
        clean = not anew and just_seen and workspace.tree.folder.is_current(commit)
        self.record_saved(workspace, workspace.tree.ensure(commit, branch, workspace.installed, clean=clean))
        return anew

    def mark_clean(self, workspace: Workspace, commit: str) -> None:
        """Spare a run that follows at once the walk through all files. An edit in between counts as made during it."""
        self._seen_clean[workspace.name] = commit, time.monotonic()

    def release(self, workspace: Workspace) -> str | None:
        """Make a spare of a held worktree whose owner has ended. Says where uncommitted work was saved."""
        saved = [self._secure(workspace), self.unfinished_in(workspace).give_up()]
        with self._lock("pool"):
            self._make_spare(workspace)
            self._forget(workspace)
        return " and ".join(filter(None, saved)) or None

    def free(self, name: str) -> None:
        """Make a spare of an idle folder whose owner will probably not need it again."""
        with self._lock("pool"):
            if disk.is_folder(self.machine.folder / "worktrees" / name):
                self._evict(name)

    def make_room(self, lane: int) -> None:
        """Have a spare ready for a lane that will soon go on, so that saving another's work does not delay it."""
        try:
            with self._lock("pool"):
                folders = [path.name for path in self._folders()]
                if f"lane-{lane}" not in folders and len(folders) >= self._limit():
                    self._vacate()
        except Exception:
            log.exception("No worktree could be made ready. The lane will take one when it goes on", lane=lane)

    def record_saved(self, workspace: Workspace, saved: str | None) -> None:
        if saved and (lane := lane_of(self.snapshots, workspace)):
            self.writer.record(manual_edits.record_saved, lane, saved, self.machine.worker)

    def owners(self) -> set[str]:
        """List the names that have a folder here, or unfinished work."""
        return {path.stem for path in (*self._folders(), *(self.machine.folder / "unfinished").glob("*.json"))}

    def trim(self) -> None:
        """Remove idle folders until the limit holds. What cannot be removed now is tried again next time."""
        if len(self._folders()) <= self._limit():
            return
        try:
            with self._lock("pool"):
                while len(self._folders()) > self._limit() and (spare := self._vacate()):
                    with self._lock(spare.name):
                        spare.discard()
                    self._forget(spare)
        except (RelayError, OSError) as error:
            log.warning("A worktree could not be removed", cause=str(error))

    def release_dead_talks(self) -> None:
        for path in (self.machine.folder / "worktrees").glob("talk-*"):
            with suppress(Timeout), self._lock(path.name).acquire(blocking=False):
                self.release(self.new_workspace(path.name))

    def _take_over(self, workspace: Workspace, commit: str) -> bool:
        """Give it another's folder. False if one has to be made: nobody waits for a folder, and `trim` follows."""
        with self._lock("pool"):
            spare = self._vacate(only_unowned=len(self._folders()) < self._limit())
            if spare is None:
                workspace.path.mkdir(parents=True)
                return False
            claim = self._lock(spare.name).acquire()
        with claim:
            reused = _scrub(spare, commit)
            with self._lock("pool"):
                workspace.forget_setup()
                if reused:
                    spare.tree.move_to(workspace.tree)
                else:
                    workspace.path.mkdir()
                self._forget(spare)
        return reused

    def _vacate(self, *, only_unowned: bool = False) -> Workspace | None:
        """Return a spare, made if need be from the folder idle longest. The caller holds the pool's lock."""
        folders = [path for path in self._folders() if path.name.startswith(_UNOWNED) or not only_unowned]
        for path in sorted(folders, key=lambda path: (not path.name.startswith(_UNOWNED), path.stat().st_mtime)):
            if spare := self._evict(path.name):
                return spare
        return None

    def _evict(self, name: str) -> Workspace | None:
        """Make a spare of the folder, unless somebody holds it. The caller holds the pool's lock."""
        try:
            with self._lock(name).acquire(blocking=False):
                workspace = self.new_workspace(name)
                if name.startswith("spare-"):
                    return workspace
                self.record_saved(workspace, self._secure(workspace))
                return self._make_spare(workspace)
        except Timeout:
            return None
        except (RelayError, OSError) as error:
            log.warning("A worktree stays, since its work could not be saved", worktree=name, cause=str(error))
            return None

    def _secure(self, workspace: Workspace) -> str | None:
        if workspace.name.startswith(_UNOWNED):
            return None
        self.unfinished_in(workspace).secure()
        return workspace.tree.save(workspace.installed)

    def _make_spare(self, workspace: Workspace) -> Workspace:
        spare = self.new_workspace(f"spare-{secrets.token_hex(4)}")
        self._seen_clean.pop(workspace.name, None)
        workspace.tree.move_to(spare.tree)
        workspace.forget_setup()
        if workspace.name.startswith(_UNOWNED):
            self._forget(workspace)
        return spare

    def _limit(self) -> int:
        """Return how many folders the pool may have: with the benches, twice `parallel`."""
        return max(self.machine.parallel, 2 * self.machine.parallel - self.machine.benches)

    def _folders(self) -> list[Path]:
        found = (self.machine.folder / "worktrees").glob("*-*")
        return [path for path in found if path.name.startswith(_KINDS) and disk.is_folder(path)]

    def _lock(self, name: str) -> BaseFileLock:
        """Return a lock, which the system frees when its process dies."""
        return FileLock(self.machine.folder / "locks" / name, poll_interval=0.003)

    def _forget(self, workspace: Workspace) -> None:
        """Delete the lock of a name that will not be used again."""
        (self.machine.folder / "locks" / workspace.name).unlink(missing_ok=True)

    @contextmanager
    def borrow(self, commit: str) -> Iterator[Workspace]:
        """Lend a worktree for one talk, since the lane's may be in use. Any process may borrow one."""
        with self.hold(f"talk-{secrets.token_hex(4)}") as workspace:
            try:
                self.open_at(workspace, commit, None)
                yield workspace
            finally:
                self.release(workspace)


def _scrub(spare: Workspace, commit: str) -> bool:
    """Clean a spare. False if it cannot be handed on, and has left the pool."""
    try:
        # A shell or a stray process follows the folder to its new name, and would write in another lane.
        if _is_worked_in(spare.path):
            spare.discard()
            return False
        spare.tree.scrub(commit)
    except PermissionError as error:
        stuck = spare.path.rename(spare.path.with_name(spare.name.replace("spare", "stuck")))
        spare.discard()
        log.warning("A worktree has files that Relay may not delete. Delete it", worktree=str(stuck), cause=str(error))
        return False
    return True


def _is_worked_in(folder: Path) -> bool:
    """Whether it, or a folder in it, is a process's working folder."""
    inside = f"{folder}/"
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if f"{process.cwd()}/".startswith(inside):
                return True
    return False
