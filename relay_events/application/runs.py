"""Opening and closing runs."""

from datetime import timedelta

from relay_events.aggregates import run as e
from relay_events.aggregates.base import RELAY, Actor
from relay_events.aggregates.catalogue import AGGREGATES
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as lane_events
from relay_events.aggregates.run import Run
from relay_events.application.unit_of_work import Unit
from relay_events.policy.due import due
from relay_events.projections.views import Task


def task_of(run: Run) -> Task:
    return Task(run.started.subject, run.started.task, run.started.detail)


def start(unit: Unit, /, task: Task, lane: int | None, epoch: int, **details: object) -> str | None:
    """Open a run for the task, unless it is no longer due. Returns the run's id."""
    if not is_due(unit, task):
        return None
    for run in unit.live(Run):
        if task_of(run) == task:
            unit.emit(run, run.abandon("It is being run again."))
    deadline = unit.now + timedelta(minutes=unit.settings.limits.stage_minutes)
    return open_run(unit, task, lane, epoch=epoch, deadline=deadline, **details)


def open_run(unit: Unit, task: Task, lane: int | None, **details: object) -> str:
    fields = {"run": f"X{unit.next_number(Run)}", "subject": task.stream, "task": task.name, "detail": task.detail}
    return unit.create(Run, e.RunStarted.model_validate({**fields, "lane": lane, **details}), by=RELAY).key


def finish(unit: Unit, key: str, finished: e.RunFinished) -> bool:
    """Close the run. False for a late result, of which only the cost and the transcript are kept."""
    run, usage = unit.get(Run, key), finished.usage
    if run.finished:
        return False
    if usage and (usage.tokens or usage.usd) and run.started.lane:
        unit.emit(unit.get(Lane, run.started.lane), [lane_events.UsageRecorded(run=key, usage=usage)], by=RELAY)
    if finished.added is not None and finished.added < len(unit.get(Lane, run.concerns[0]).added_texts):
        run = unit.emit(run, run.abandon("It ended before a new requirement reached it."), by=RELAY)
    if run.live:
        unit.emit(run, [finished], by=RELAY)
    elif finished.transcript:
        unit.emit(run, [finished.model_copy(update={"outcome": "stopped", "message": None, "report": None})], by=RELAY)
    return run.live


def record_whole(unit: Unit, task: Task, lane: int | None, finished: e.RunFinished, summary: str | None) -> None:
    """A read-back, which any process may run. It goes on the log once it is over, so none is left open."""
    run = open_run(unit, task, lane)
    finish(unit, run, finished)
    if lane and summary:
        reported = lane_events.AgentReported(stage="readback", run=run, verdict="pass", summary=summary)
        unit.emit(unit.get(Lane, lane), [reported], by=Actor(kind="agent", name="readback"))


def is_due(unit: Unit, task: Task) -> bool:
    subject = unit.get(AGGREGATES[task.noun], task.key)
    return (task.name, task.detail) in [(each.task, each.detail) for each in due(subject)]
