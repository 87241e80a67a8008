"""Removes the worktrees and refs that no task will come back for, because their process has died or is done."""

from dataclasses import dataclass

import structlog

from relay_events.aggregates.landing import Landing
from relay_events.aggregates.lane import Lane
from relay_events.errors import RelayError
from relay_events.git.repo import Repo
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.branches import LaneBranches
from relay_events.runner.services import Machine
from relay_events.runner.worktrees.pool import WorktreePool

LANDING_REF = "refs/relay/landing"
CLASH_REFS = "refs/relay/clashes"
log = structlog.get_logger()


@dataclass
class Cleanup:
    """Removes worktrees, branches and refs that nothing needs."""

    repo: Repo
    snapshots: Snapshots
    machine: Machine
    branches: LaneBranches
    pool: WorktreePool

    def sweep(self) -> None:
        """Clear up while none of this process's tasks runs. What cannot be removed now is tried again next time."""
        try:
            self.pool.release_dead_talks()
            self.pool.trim()
            self.branches.retire_ended()
            if not self.machine.worker:
                self._sweep_refs()
        except (RelayError, OSError) as error:
            log.warning("Something could not be cleared away", cause=str(error))

    def _sweep_refs(self) -> None:
        if refs := self.repo.refs(LANDING_REF, CLASH_REFS):
            needed = {f"{CLASH_REFS}/{key}" for key in self.snapshots.live_keys(Lane)}
            for ref in set(refs) - needed - ({LANDING_REF} if self.snapshots.count_live(Landing) else set()):
                self.repo.delete_ref(ref)
