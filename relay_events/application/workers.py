"""Runs on other machines: queueing and claiming them, and what a lane waits for meanwhile."""

from typing import Literal

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.run import Run, RunClaimed
from relay_events.application import runs, task_failures
from relay_events.application.unit_of_work import Unit
from relay_events.projections.views import Task


def queue(unit: Unit, task: Task, number: int, epoch: int, room: int) -> str | None:
    """Open a run for a worker to claim. None if it is no longer due, or its own worker has no `room` for more."""
    pinned_to = unit.get(Lane, number).worker
    resume(unit, number)
    if pinned_to and sum(run.started.pinned_to == pinned_to for run in unit.live(Run)) >= room:
        return None
    return runs.start(unit, task, number, epoch, queued=True, pinned_to=pinned_to)


def claim(unit: Unit, key: str, claimed: RunClaimed) -> None:
    if (run := unit.find(Run, key)) and run.open_to(claimed.worker):
        unit.emit(run, [claimed])


def take_back(unit: Unit, seen: Run) -> None:
    """Abandon the run, unless a worker has claimed it since the runner looked. Its task is then due again."""
    run = unit.get(Run, seen.key)
    if run.claimed is None:
        unit.emit(run, run.abandon("No worker is left to take it."))
    elif run.live and seen.claimed:
        task_failures.lose(unit, run, f"The worker {run.claimed.worker} fell silent.")


def strand(unit: Unit, number: int, waits_for: Literal["worker", "remote"], reason: str, run: str | None) -> None:
    lane = unit.get(Lane, number)
    if lane.live and lane.waits.held != reason and _counts(unit, run):
        unit.emit(lane, [e.ResourceAwaited(waits_for=waits_for, reason=reason)])


def resume(unit: Unit, number: int, run: str | None = None) -> None:
    lane = unit.get(Lane, number)
    if lane.live and lane.awaited_resource and _counts(unit, run):
        unit.emit(lane, [e.ResourceRestored()])


def record_pushed(unit: Unit, number: int, head: str, run: str | None) -> None:
    lane = unit.get(Lane, number)
    if lane.build.pushed != head and _counts(unit, run):
        unit.emit(lane, [e.BranchPushed(head=head)])


def _counts(unit: Unit, run: str | None) -> bool:
    return run is None or unit.get(Run, run).live
