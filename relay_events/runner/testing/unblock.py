"""Frees a lane whose check proved nothing, once the base has moved: the cause may have been mended there."""

from relay_events.aggregates.lane import Lane
from relay_events.application import task_failures
from relay_events.runner.job import Job, Later
from relay_events.runner.testing.benches import Benches
from relay_events.runner.workplace import Workplace

LONGEST_WAIT = 60


def unblock(place: Workplace, benches: Benches, job: Job) -> Later | None:
    lane, tip = place.snapshots.get(Lane, job.task.key), place.newest_tip()
    if tip == lane.waits.blocked_on:
        return Later(job.pause(LONGEST_WAIT))
    place.record(task_failures.unblock, lane.number, tip)
    return None
