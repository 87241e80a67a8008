"""Frees a lane whose check proved nothing, once the base has moved: the cause may have been mended there."""

from relay_events.aggregates.lane import Lane
from relay_events.application import task_failures
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.job import Job, Postponed
from relay_events.runner.services import Bases, ResultWriter

LONGEST_WAIT = 60


def unblock(snapshots: Snapshots, writer: ResultWriter, bases: Bases, job: Job) -> Postponed | None:
    lane, tip = snapshots.get(Lane, job.task.key), bases.newest_tip()
    if tip == lane.waits.blocked_on:
        return Postponed(job.pause(LONGEST_WAIT))
    writer.record(task_failures.unblock, lane.number, tip)
    return None
