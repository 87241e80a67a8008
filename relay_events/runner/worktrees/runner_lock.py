"""Tells whether some process runs a project."""

from pathlib import Path

from filelock import FileLock, Timeout

from relay_events.aggregates.project import Project
from relay_events.log.journal import Journal
from relay_events.projections.snapshots import Snapshots

LOCK = "runner.lock"


def is_run(snapshots: Snapshots, journal: Journal, folder: Path) -> bool:
    """Of a runner on another machine, only the log can tell."""
    return (journal.remote and (snapshots.find(Project, "this") or Project()).running) or is_locked(folder)


def is_locked(folder: Path) -> bool:
    try:
        with FileLock(folder / LOCK, blocking=False):
            return False
    except Timeout:
        return True
