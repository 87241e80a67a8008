"""The worktrees in which agents run: few enough for a laptop, and handed from lane to lane.

A folder bears the name of whoever has it (`lane-7`, `fork-D2-1`, `talk-…`), or `spare-…`. To hand it on, Relay saves
what is uncommitted, scrubs it and renames it. Git then writes only the files that differ, while all that tools and
agents keep by path, such as caches and sessions, stays behind with the old name.
"""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import structlog
from filelock import BaseFileLock, FileLock, Timeout

from relay_events.application.lanes import manual_edits
from relay_events.errors import RelayError
from relay_events.git import disk
from relay_events.runner.workplace import Workplace
from relay_events.runner.worktrees.unfinished import Unfinished, lane_of
from relay_events.runner.worktrees.workspace import Workspace

_UNOWNED = ("spare-", "talk-")
_KINDS = (*_UNOWNED, "lane-", "fork-")
_MOMENT = 1.0
log = structlog.get_logger()


@contextmanager
def held(place: Workplace, name: str) -> Iterator[Workspace]:
    """The worktree of that name, if there is one, is given to nobody else meanwhile. Any process may hold one."""
    try:
        with _lock(place, name):
            yield Workspace(place, name)
            with suppress(FileNotFoundError):
                os.utime(place.folder / "worktrees" / name)
    finally:
        trim(place)


def open_at(place: Workplace, workspace: Workspace, commit: str, branch: str | None) -> bool:
    """Bring a held worktree to the commit, and tell the lane of any work that was saved. True if it starts anew."""
    seen, at = place.seen_clean.pop(workspace.path.name, (None, 0.0))
    if not workspace.path.exists() and _take_over(place, workspace, commit):
        workspace.tree.attach(branch)
        return True
    if anew := not workspace.tree.is_sound():
        workspace.setup.expire()
    clean = not anew and time.monotonic() - at < _MOMENT and seen == commit and workspace.tree.folder.is_current(commit)
    tell(place, workspace, workspace.tree.ensure(commit, branch, workspace.installed, clean=clean))
    return anew


def mark_clean(place: Workplace, workspace: Workspace, commit: str) -> None:
    """Spare a run that follows at once the walk through all files. An edit in between counts as made during it."""
    place.seen_clean[workspace.path.name] = commit, time.monotonic()


def release(place: Workplace, workspace: Workspace) -> str | None:
    """A held worktree's owner has ended, and the folder becomes a spare. Says where uncommitted work was saved."""
    saved = [_secure(place, workspace), Unfinished(place, workspace).give_up()]
    with _lock(place, "pool"):
        _make_spare(place, workspace)
        _forget(place, workspace)
    return " and ".join(filter(None, saved)) or None


def free(place: Workplace, name: str) -> None:
    """Make a spare of an idle folder whose owner will probably not need it again."""
    with _lock(place, "pool"):
        if disk.is_folder(place.folder / "worktrees" / name):
            _evict(place, name)


def tell(place: Workplace, workspace: Workspace, saved: str | None) -> None:
    if saved and (lane := lane_of(place, workspace)):
        place.record(manual_edits.record_saved, lane, saved, place.worker)


def owners(place: Workplace) -> set[str]:
    """The names that have a folder here, or unfinished work."""
    return {path.stem for path in (*_folders(place), *(place.folder / "unfinished").glob("*.json"))}


def trim(place: Workplace) -> None:
    """Remove idle folders until the limit holds. What cannot be removed now is tried again next time."""
    if len(_folders(place)) <= _limit(place):
        return
    try:
        with _lock(place, "pool"):
            while len(_folders(place)) > _limit(place) and (spare := _vacate(place)):
                with _lock(place, spare.path.name):
                    spare.remove(save=False)
                _forget(place, spare)
    except (RelayError, OSError) as error:
        log.warning("A worktree could not be removed", cause=str(error))


def release_dead_talks(place: Workplace) -> None:
    for path in (place.folder / "worktrees").glob("talk-*"):
        with suppress(Timeout), _lock(place, path.name).acquire(blocking=False):
            release(place, Workspace(place, path.name))


def _take_over(place: Workplace, workspace: Workspace, commit: str) -> bool:
    """Give it another's folder. False if one has to be made: nobody waits for a folder, and `trim` follows."""
    with _lock(place, "pool"):
        spare = _vacate(place, only_unowned=len(_folders(place)) < _limit(place))
        if spare is None:
            workspace.path.mkdir(parents=True)
            return False
        claim = _lock(place, spare.path.name).acquire()
    with claim:
        reused = _scrub(spare, commit)
        with _lock(place, "pool"):
            workspace.setup.forget()
            if reused:
                spare.tree.move_to(workspace.tree)
            else:
                workspace.path.mkdir()
            _forget(place, spare)
    return reused


def _scrub(spare: Workspace, commit: str) -> bool:
    """False if it cannot be handed on, and has left the pool."""
    try:
        # A shell or a stray process follows the folder to its new name, and would write in another lane.
        if any(cwd.is_relative_to(spare.path) for cwd in _working_folders()):
            spare.remove(save=False)
            return False
        spare.tree.scrub(commit)
    except PermissionError as error:
        stuck = spare.path.rename(spare.path.with_name(spare.path.name.replace("spare", "stuck")))
        spare.remove(save=False)
        log.warning("A worktree has files that Relay may not delete. Delete it", worktree=str(stuck), cause=str(error))
        return False
    return True


def _working_folders() -> Iterator[Path]:
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            yield Path(process.cwd())


def _vacate(place: Workplace, *, only_unowned: bool = False) -> Workspace | None:
    """A spare, made if need be from the folder that has been idle longest. The caller holds the pool's lock."""
    folders = [path for path in _folders(place) if path.name.startswith(_UNOWNED) or not only_unowned]
    for path in sorted(folders, key=lambda path: (not path.name.startswith(_UNOWNED), path.stat().st_mtime)):
        if spare := _evict(place, path.name):
            return spare
    return None


def _evict(place: Workplace, name: str) -> Workspace | None:
    """Make a spare of the folder, unless somebody holds it. The caller holds the pool's lock."""
    try:
        with _lock(place, name).acquire(blocking=False):
            workspace = Workspace(place, name)
            if name.startswith("spare-"):
                return workspace
            tell(place, workspace, _secure(place, workspace))
            return _make_spare(place, workspace)
    except Timeout:
        return None
    except (RelayError, OSError) as error:
        log.warning("A worktree stays, since its work could not be saved", worktree=name, cause=str(error))
        return None


def _secure(place: Workplace, workspace: Workspace) -> str | None:
    if workspace.path.name.startswith(_UNOWNED):
        return None
    Unfinished(place, workspace).secure()
    return workspace.tree.save(workspace.installed)


def _make_spare(place: Workplace, workspace: Workspace) -> Workspace:
    spare = Workspace(place, f"spare-{secrets.token_hex(4)}")
    place.seen_clean.pop(workspace.path.name, None)
    workspace.tree.move_to(spare.tree)
    workspace.setup.forget()
    if workspace.path.name.startswith(_UNOWNED):
        _forget(place, workspace)
    return spare


def _limit(place: Workplace) -> int:
    """With the benches, twice `parallel`."""
    return max(place.parallel, 2 * place.parallel - place.benches)


def _folders(place: Workplace) -> list[Path]:
    found = (place.folder / "worktrees").glob("*-*")
    return [path for path in found if path.name.startswith(_KINDS) and disk.is_folder(path)]


def _lock(place: Workplace, name: str) -> BaseFileLock:
    """The system frees it when its process dies."""
    return FileLock(place.folder / "locks" / name, poll_interval=0.003)


def _forget(place: Workplace, workspace: Workspace) -> None:
    """Its name will not be used again."""
    (place.folder / "locks" / workspace.path.name).unlink(missing_ok=True)
