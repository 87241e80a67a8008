"""What becomes of a task that Relay itself could not do, or whose runs keep going down with their process."""

from itertools import takewhile

from relay_events.aggregates.decision.events import CheckRan, ForkBuilt
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import LaneUnblocked
from relay_events.aggregates.records import Check
from relay_events.aggregates.run import Run, RunFinished, RunStarted
from relay_events.aggregates.talk import TalkReadBack
from relay_events.application import reviews, runs, talk
from relay_events.application.decisions import free_text, open_cards
from relay_events.application.unit_of_work import Unit
from relay_events.policy import handoff
from relay_events.projections.views import Task

MOST_LOST = {"workers": 3, "runners": 5}
"""A runner takes all its runs down with it, the harmless ones too, so each gets more tries."""


def record_trouble(unit: Unit, number: int, text: str) -> None:
    """Leave a note of a failure that does not hold the lane up."""
    lane = unit.get(Lane, number)
    unit.emit(lane, lane.note(unit.mask(text)))


def record(unit: Unit, task: Task, run: str | None, code: str, cause: str) -> None:
    """A lane is blocked with the cause. A card says what could not be gathered, and still reaches its person."""
    if task.name == "readback":
        free_text.record_reading(unit, task.key, int(task.detail), None, cause)
    elif task.name == "hear":
        talk.record_reading(unit, task.key, TalkReadBack(number=int(task.detail), reading=None, problem=cause))
    elif task.name == "reply":
        reviews.record_reply(unit, task.key, int(task.detail), f"No reply. {cause}", ())
    elif task.name == "investigate" and run:
        open_cards.record_investigation(unit, task.key, run, CheckRan(result="inconclusive", summary=cause, runs=()))
    elif task.name == "fork" and run:
        check = Check(stage="build", by="relay", result="inconclusive", summary=cause)
        fork = ForkBuilt(option=int(task.detail), run=run, branch="", work=None, check=check)
        open_cards.record_fork(unit, task.key, RunFinished(outcome="crashed", message=cause), fork)
    elif task.noun == "lane" and task.name not in ("tidy", "land", "unblock", "tell_ticket"):
        block(unit, int(task.key), code, cause, run)


def block(unit: Unit, number: int, code: str, cause: str, run: str | None = None) -> None:
    if run and not runs.finish(unit, run, RunFinished(outcome="crashed", message=cause)):
        return
    lane = unit.get(Lane, number)
    if lane.live and not lane.landing:
        unit.emit(lane, handoff.block(lane, code, cause))


def unblock(unit: Unit, number: int, tip: str) -> None:
    lane = unit.get(Lane, number)
    if lane.live and lane.waits.blocked_on not in (None, tip):
        unit.emit(lane, [LaneUnblocked(base=tip)])


def lose(unit: Unit, run: Run, reason: str) -> None:
    """The run's process has gone. Its task is due again, unless it looks like the killer."""
    who = "workers" if run.claimed else "runners"
    if (lost := _lost_before(unit, run) + 1) < MOST_LOST[who]:
        unit.emit(run, run.abandon(reason, lost=True))
        return
    cause = f"{lost} {who} in a row went down during this run, so it may be killing them."
    record(unit, runs.task_of(run), run.key, f"{who}_lost", f"{cause} Look at their logs and their memory.")
    runs.finish(unit, run.key, RunFinished(outcome="crashed", message=cause))


def _lost_before(unit: Unit, run: Run) -> int:
    """How many runs of the same task were lost since one last finished."""
    task, lane = runs.task_of(run), run.started.lane
    started = (entry["data"] for entry in unit.views.events(lane=lane, types=[RunStarted]))
    alike = [each["run"] for each in started if Task(each["subject"], each["task"], each["detail"]) == task]
    newest_first = (unit.snapshots.get(Run, key) for key in reversed(alike))
    return sum(each.lost for each in takewhile(lambda each: not each.finished, newest_first))
