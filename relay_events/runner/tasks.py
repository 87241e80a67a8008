"""Which action does which task, and what becomes of a task whose action fails."""

import errno
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import structlog

from relay_events.aggregates.run import RunFinished
from relay_events.application import runs, task_failures
from relay_events.application.decisions import open_cards
from relay_events.errors import RelayError
from relay_events.git.program import GitError
from relay_events.runner.job import Job, Later, Stopped
from relay_events.runner.landing import land
from relay_events.runner.pull_requests import follow
from relay_events.runner.stages import forks, stage, talk
from relay_events.runner.testing import check, investigate, unblock
from relay_events.runner.testing.benches import Benches
from relay_events.runner.workplace import STORE_IS_AWAY, Workplace
from relay_events.runner.worktrees import tidy

LONGEST_PAUSE = 600
Pool = Literal["agents", "talk", "tests", "chores", "train", "forge"]
log = structlog.get_logger()


@dataclass(frozen=True)
class Action:
    """An action that `is_run` has a Run on the log, so that its result can be refused as late."""

    do: Callable[[Workplace, Benches, Job], Later | None]
    pool: Pool
    is_run: bool = False


def _release(place: Workplace, benches: Benches, job: Job) -> None:
    place.record(open_cards.release, job.task.key)


def _remind(place: Workplace, benches: Benches, job: Job) -> None:
    place.record(open_cards.remind, job.task.key)


ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("plan", "vet", "build", "test", "review", "second"), Action(stage.run_stage, "agents", True)),
    "fork": Action(forks.build_fork, "agents", True),
    "check": Action(check.check_lane, "tests", True),
    "investigate": Action(investigate.investigate, "tests", True),
    "readback": Action(talk.read_back, "talk"),
    "hear": Action(talk.hear, "talk"),
    "reply": Action(talk.reply, "talk"),
    "gate": Action(land.gate, "tests"),
    "land": Action(land.land, "train"),
    "follow": Action(follow.follow, "forge"),
    "release": Action(_release, "chores"),
    "remind": Action(_remind, "chores"),
    "close_forks": Action(forks.close_forks, "chores"),
    "unblock": Action(unblock.unblock, "chores"),
    "tidy": Action(tidy.tidy, "chores"),
}


def perform(place: Workplace, benches: Benches, job: Job) -> Later | None:
    """Do a task. Raises only when this process must stop being the runner."""
    action = ACTIONS[job.task.name]
    try:
        if action.is_run and job.run is None:
            assert place.epoch is not None
            job.run = place.record(runs.start, job.task, place.lane_of(job.task), place.epoch)
            if job.run is None:
                return None
        return action.do(place, benches, job)
    except Stopped:
        if job.run:
            place.record(runs.finish, job.run, RunFinished(outcome="stopped"))
        return None
    except RelayError as error:
        if error.code in (*STORE_IS_AWAY, "superseded"):
            raise
        mishap = error.code in ("worktree_missing", "git_killed") and job.tries < 2
        if mishap or (isinstance(error, GitError) and _is_out_of_room(error)):
            return _start_over(place, job, error.message)
        return _trouble(place, job, error.code, error.message)
    except OSError as error:
        if _is_out_of_room(error):
            return _start_over(place, job, str(error))
        return _trouble(place, job, "os_error", f"Relay could not do its {job.task.name} step: {error}.")
    except Exception as error:
        log.exception("Relay met a fault of its own", task=job.task)
        return _trouble(place, job, "internal", f"Relay met a fault of its own in {job.task.name}: {error!r}.")


def _is_out_of_room(error: Exception) -> bool:
    """Git gives only the system's words for it."""
    return any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT))


def _start_over(place: Workplace, job: Job, cause: str) -> Later:
    """The machine was at fault and not the work, so the task is simply due again."""
    log.warning("A task will be done again", task=job.task.name, subject=job.task.stream, cause=cause)
    if job.run:
        place.record(runs.finish, job.run, RunFinished(outcome="stopped", message=cause))
    return Later(job.pause(LONGEST_PAUSE), soon=True)


def _trouble(place: Workplace, job: Job, code: str, cause: str) -> Later:
    """The lane is blocked with the cause. A task with no lane to block is tried again, ever more rarely."""
    log.warning("A task failed", task=job.task.name, subject=job.task.stream, cause=cause)
    place.record(task_failures.record, job.task, job.run, code, cause)
    return Later(job.pause(LONGEST_PAUSE))
