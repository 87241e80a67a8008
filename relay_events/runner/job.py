"""Defines a job, which is a due task under way, and the ways in which one ends early."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field

from relay_events.aggregates.run import Run
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import Task
from relay_events.stopping import Stopped


@dataclass
class Job:
    """A task under way. `run` is set once its run is opened, and `tries` counts the earlier attempts."""

    task: Task
    tries: int = 0
    run: str | None = None
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def run_id(self) -> str:
        assert self.run is not None
        return self.run

    def pause(self, longest: float) -> float:
        """Return the seconds before the next attempt: one, and twice as many after each failure."""
        return float(min(2 ** min(self.tries, 10), longest))

    def check_stop(self) -> None:
        if self.stop.is_set():
            raise Stopped


@dataclass(frozen=True)
class Postponed:
    """The task is still due, but not worth trying for a while. `relay run` sits that out only if `soon`."""

    seconds: float
    soon: bool = False


def stop_abandoned(snapshots: Snapshots, jobs: Iterable[Job]) -> None:
    """Tell each job whose run the log has given up to stop."""
    if opened := [job for job in jobs if job.run]:
        live = snapshots.live_keys(Run)
        for job in opened:
            if job.run not in live and snapshots.get(Run, job.run_id).abandoned:
                job.stop.set()
