"""Does a task by its action, and decides what becomes of one whose action fails."""

import errno
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import structlog

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.review import Review
from relay_events.aggregates.run import RunFinished
from relay_events.aggregates.talk import Talk
from relay_events.application import runs, task_failures
from relay_events.errors import RelayError
from relay_events.git.program import GitError
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import Task
from relay_events.runner.job import Job, Postponed
from relay_events.runner.room import OutOfRoom
from relay_events.runner.services import STORE_IS_AWAY, ResultWriter
from relay_events.stopping import Stopped, heeding

LONGEST_PAUSE = 600
TaskGroup = Literal["agents", "talk", "tests", "chores", "train", "forge"]
"""Tasks of one group share a limit on how many run at once."""
log = structlog.get_logger()


@dataclass(frozen=True)
class Action:
    """Says how a task is done. One that `is_run` has a Run on the log, so that a late result can be refused."""

    do: Callable[[Job], Postponed | None]
    group: TaskGroup
    is_run: bool = False


@dataclass
class Tasks:
    """Holds the action for each name of a task."""

    snapshots: Snapshots
    writer: ResultWriter
    actions: Mapping[str, Action]

    def perform(self, job: Job) -> Postponed | None:
        """Do a task. Raises only when this process must stop being the runner."""
        action = self.actions[job.task.name]
        try:
            if action.is_run and job.run is None:
                assert self.writer.epoch is not None
                job.run = self.writer.record(runs.start, job.task, self._lane_of(job.task), self.writer.epoch)
                if job.run is None:
                    return None
            with heeding(job.stop):
                return action.do(job)
        except Stopped:
            if job.run:
                self.writer.record(runs.finish, job.run, RunFinished(outcome="stopped"))
            return None
        except OutOfRoom as error:
            log.warning("A task waits for room", task=job.task.name, subject=job.task.stream, cause=error.message)
            error.wait(job, LONGEST_PAUSE)
            return self._start_over(job, error.message, error.finished)
        except RelayError as error:
            if error.code in (*STORE_IS_AWAY, "superseded"):
                raise
            mishap = error.code in ("worktree_missing", "git_killed") and job.tries < 2
            if mishap or (isinstance(error, GitError) and _is_out_of_room(error)):
                return self._start_over(job, error.message)
            return self._fail(job, error.code, error.message)
        except OSError as error:
            if _is_out_of_room(error):
                return self._start_over(job, str(error))
            return self._fail(job, "os_error", f"Relay could not do its {job.task.name} step: {error}.")
        except Exception as error:
            log.exception("Relay met a fault of its own", task=job.task)
            return self._fail(job, "internal", f"Relay met a fault of its own in {job.task.name}: {error!r}.")

    def _start_over(self, job: Job, cause: str, finished: RunFinished | None = None) -> Postponed:
        """Leave the task due, since the machine was at fault and not the work."""
        log.warning("A task will be done again", task=job.task.name, subject=job.task.stream, cause=cause)
        if job.run:
            finished = finished or RunFinished(outcome="stopped")
            self.writer.record(runs.finish, job.run, finished.model_copy(update={"message": cause}))
        return Postponed(job.pause(LONGEST_PAUSE), soon=True)

    def _fail(self, job: Job, code: str, cause: str) -> Postponed:
        """Block the lane with the cause. A task with no lane to block is tried again, ever more rarely."""
        log.warning("A task failed", task=job.task.name, subject=job.task.stream, cause=cause)
        self.writer.record(task_failures.record, job.task, job.run, code, cause)
        return Postponed(job.pause(LONGEST_PAUSE))

    def _lane_of(self, task: Task) -> int | None:
        """Find the lane on whose code the task works."""
        match task.noun:
            case "lane":
                return int(task.key)
            case "decision":
                return next(iter(self.snapshots.get(Decision, task.key).concerns), None)
            case "review":
                return self.snapshots.get(Review, task.key).exchanges[int(task.detail) - 1].asked.lane
            case "talk":
                return self.snapshots.get(Talk, task.key).said.lane
        return None

    def lane_for(self, task: Task) -> Lane | None:
        """Find the lane whose commits the task needs."""
        number = None if self.group_of(task) in ("chores", "forge") else self._lane_of(task)
        return self.snapshots.get(Lane, number) if number else None

    def group_of(self, task: Task) -> TaskGroup:
        return self.actions[task.name].group


def _is_out_of_room(error: Exception) -> bool:
    """Whether the disk is full. Git gives only the system's words for it."""
    return any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT))
