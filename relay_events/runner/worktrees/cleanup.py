"""Removes the worktrees and refs that no task will come back for, because their lane or their process has ended."""

import shutil
import threading
from dataclasses import dataclass

import psutil
import structlog

from relay_events import activity
from relay_events.aggregates.landing import Landing
from relay_events.aggregates.lane import Lane
from relay_events.application.lanes import landings, manual_edits
from relay_events.errors import RelayError
from relay_events.git import disk
from relay_events.git.repo import Repo
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.branches import LaneBranches
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.job import Job
from relay_events.runner.services import Machine, ResultWriter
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
    writer: ResultWriter
    commit_sync: CommitSync
    branches: LaneBranches
    pool: WorktreePool

    def __post_init__(self) -> None:
        self._ended: list[tuple[Lane, str | None]] = []
        self._finishing = threading.Lock()

    def tidy(self, job: Job) -> None:
        """Give an ended lane's worktree back and put its refs away, here and on the remote, once its work is safe."""
        lane = self.snapshots.get(Lane, job.task.key)
        self.forget_conversations()
        self.commit_sync.delete_refs(lane)
        if lane.pull_request:
            self.branches.drop_side_branch(lane)
        if any(check.stage == "land" and check.result == "failed" for check in lane.proof.checks):
            self.repo.delete_ref(f"{CLASH_REFS}/{lane.number}")
        with self.pool.hold(f"lane-{lane.number}") as workspace:
            saved = self.pool.release(workspace)
        # Lanes that end meanwhile share the next call. If it fails, their tasks are simply still due.
        self._ended.append((lane, saved))
        with self._finishing:
            if ended := [self._ended.pop(0) for _ in range(len(self._ended))]:
                self._finish(ended)

    def forget_conversations(self) -> None:
        """Delete those of the lanes that have ended. Nothing in them is masked."""
        folders = list(self.machine.conversations.glob("*"))
        live = self.snapshots.live_keys(Lane) if folders else set()
        for folder in (folder for folder in folders if folder.name not in live):
            shutil.rmtree(folder, ignore_errors=True)

    def _finish(self, ended: list[tuple[Lane, str | None]]) -> None:
        """Retire the lanes' branches. A train ends at once, so they share one change of refs and one commit."""
        lanes = [lane for lane, _ in ended]
        for lane in () if self.branches.retire_untouched(lanes) else lanes:
            if why_it_stays := self.branches.retire(lane):
                self.writer.record(manual_edits.record_note, lane.number, why_it_stays)
        self.writer.record(landings.record_tidied, [(lane.number, saved) for lane, saved in ended])

    def sweep(self) -> None:
        """Clear up while none of this process's tasks runs. What cannot be removed now is tried again next time."""
        try:
            self.forget_conversations()
            shutil.rmtree(self.machine.folder / activity.FOLDER, ignore_errors=True)
            self._sweep_scratches()
            self.pool.release_dead_talks()
            self.pool.trim()
            self.branches.retire_ended()
            if not self.machine.worker:
                self._sweep_refs()
        except (RelayError, OSError) as error:
            log.warning("Something could not be cleared away", cause=str(error))

    def _sweep_scratches(self) -> None:
        """Delete what killed processes left in the folders that outlive a lane. Some of it is decrypted."""
        for folder in (self.machine.folder / "worktrees", self.repo.common_dir, self.repo.common_dir / "relay"):
            for path, pid in disk.scratches_in(folder).items():
                if not psutil.pid_exists(pid):
                    disk.delete(path)

    def _sweep_refs(self) -> None:
        if refs := self.repo.refs(LANDING_REF, CLASH_REFS):
            needed = {f"{CLASH_REFS}/{key}" for key in self.snapshots.live_keys(Lane)}
            for ref in set(refs) - needed - ({LANDING_REF} if self.snapshots.count_live(Landing) else set()):
                self.repo.delete_ref(ref)
