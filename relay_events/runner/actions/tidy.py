"""Removes an ended lane's worktree and its refs on the remote, once its work is safe. The branch stays."""

from relay_events.aggregates.lane import Lane
from relay_events.application import landings
from relay_events.runner import exchange
from relay_events.runner.benches import Benches
from relay_events.runner.job import Job
from relay_events.runner.leftovers import CLASH_REFS
from relay_events.runner.workplace import Workplace
from relay_events.runner.workspace import Workspace


def tidy(place: Workplace, benches: Benches, job: Job) -> None:
    lane = place.snapshots.get(Lane, job.task.key)
    exchange.withdraw(place, lane)
    if any(check.stage == "land" and check.result == "failed" for check in lane.checks):
        place.repo.delete_ref(f"{CLASH_REFS}/{lane.number}")
    saved = Workspace(place, f"lane-{job.task.key}").remove()
    place.record_together(landings.record_tidied, (lane.number, saved))
