"""The runner's commands on open cards: forks and evidence that come in, and deadlines that pass."""

from datetime import datetime

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.decision import events as e
from relay_events.aggregates.review import Review
from relay_events.aggregates.review import events as review_events
from relay_events.aggregates.run import RunFinished
from relay_events.application import reviews, rules, runs
from relay_events.application.decisions import asking, releasing
from relay_events.application.unit_of_work import Unit


def release(unit: Unit, key: str, passed: datetime | None = None) -> None:
    """An undo may race this, and the first on the log wins. `passed` is a window's end that the runner has timed."""
    if key.startswith("R"):
        reviews.release(unit, key, passed)
        return
    decision = unit.get(Decision, key)
    if events := decision.release(passed if passed and passed == decision.release_at else unit.now):
        decision = unit.emit(decision, events)
        releasing.deliver(unit, decision)
        rules.learn(unit, decision)


def remind(unit: Unit, key: str) -> None:
    """The first reminder sets the second, which also goes to the author. Silence never answers anything."""
    card: Decision | Review = unit.get(Review, key) if key.startswith("R") else unit.get(Decision, key)
    if card.live and card.remind_at and card.remind_at <= unit.now:
        reminded = review_events.ReviewReminded if isinstance(card, Review) else e.DecisionReminded
        unit.emit(card, [reminded(next_at=None if card.reminders else asking.reminder_time(unit))])


def record_fork(unit: Unit, key: str, finished: RunFinished, fork: e.ForkBuilt) -> None:
    decision = unit.get(Decision, key)
    if runs.finish(unit, fork.run, finished) and decision.live and decision.fork(fork.option) is None:
        asking.settle_or_open(unit, unit.emit(decision, [fork]))


def record_forks_closed(unit: Unit, key: str) -> None:
    unit.emit(unit.get(Decision, key), [e.ForksClosed()])


def record_investigation(unit: Unit, key: str, run: str, ran: e.CheckRan) -> None:
    """A result that comes after the answer is still kept."""
    if runs.finish(unit, run, RunFinished(outcome="done")):
        asking.settle_or_open(unit, unit.emit(unit.get(Decision, key), [ran]))
