"""Gives an ended lane's worktree back and puts its refs away, here and on the remote, once its work is safe."""

from relay_events.aggregates.lane import Lane
from relay_events.application.lanes import landings, manual_edits
from relay_events.runner.changes import branches, commit_sync
from relay_events.runner.job import Job
from relay_events.runner.testing.benches import Benches
from relay_events.runner.workplace import Workplace
from relay_events.runner.worktrees import pool
from relay_events.runner.worktrees.cleanup import CLASH_REFS


def tidy(place: Workplace, benches: Benches, job: Job) -> None:
    lane = place.snapshots.get(Lane, job.task.key)
    commit_sync.withdraw(place, lane)
    if any(check.stage == "land" and check.result == "failed" for check in lane.proof.checks):
        place.repo.delete_ref(f"{CLASH_REFS}/{lane.number}")
    with pool.held(place, f"lane-{lane.number}") as workspace:
        saved = pool.release(place, workspace)
    place.together(_finish, (lane, saved))


def _finish(place: Workplace, ended: list[tuple[Lane, str | None]]) -> None:
    """A whole train ends at once, so its lanes share one change of refs and one commit to the log."""
    lanes = [lane for lane, _ in ended]
    for lane in () if branches.retire_untouched(place, lanes) else lanes:
        if why_it_stays := branches.retire(place, lane):
            place.record(manual_edits.record_note, lane.number, why_it_stays)
    place.record(landings.record_tidied, [(lane.number, saved) for lane, saved in ended])
