"""Worktrees and refs that no task will come back for, because the process that needed them has died or is done."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from relay_events.aggregates.landing import Landing
from relay_events.aggregates.lane import Lane
from relay_events.errors import RelayError
from relay_events.runner.changes import branches
from relay_events.runner.workplace import Workplace
from relay_events.runner.worktrees import pool
from relay_events.runner.worktrees.workspace import Workspace

LANDING_REF = "refs/relay/landing"
CLASH_REFS = "refs/relay/clashes"
log = structlog.get_logger()


@contextmanager
def borrowed(place: Workplace, commit: str) -> Iterator[Workspace]:
    """A worktree for one talk, since the lane's may be in use. Any process may borrow one."""
    with pool.held(place, f"talk-{secrets.token_hex(4)}") as workspace:
        try:
            pool.open_at(place, workspace, commit, None)
            yield workspace
        finally:
            pool.release(place, workspace)


def sweep(place: Workplace) -> None:
    """For when none of this process's tasks is running. What cannot be removed now is tried again next time."""
    try:
        pool.release_dead_talks(place)
        pool.trim(place)
        branches.retire_ended(place)
        if not place.worker:
            _sweep_refs(place)
    except (RelayError, OSError) as error:
        log.warning("Something could not be cleared away", cause=str(error))


def _sweep_refs(place: Workplace) -> None:
    if refs := place.repo.refs(LANDING_REF, CLASH_REFS):
        needed = {f"{CLASH_REFS}/{key}" for key in place.snapshots.live_keys(Lane)}
        for ref in set(refs) - needed - ({LANDING_REF} if place.snapshots.count_live(Landing) else set()):
            place.repo.delete_ref(ref)
