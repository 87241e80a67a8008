"""What Relay's own checks add to Worth knowing, less what an earlier lane's check has told."""

from relay_events.aggregates.base import Event
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import WorkChecked
from relay_events.aggregates.records import Check
from relay_events.application.unit_of_work import Unit
from relay_events.policy import handoff

_RECENT_EVENTS = 1000
"""How far back the last check is looked for. Beyond that, a note is only said once more."""


def of(unit: Unit, lane: Lane, check: Check) -> list[Event]:
    return handoff.notes_on(lane, check, _last_failing_on_base(unit) if check.failing_on_base else [])


def _last_failing_on_base(unit: Unit) -> list[str]:
    """As the latest pass at Test found it, in whichever lane."""
    entries = unit.views.events(after=unit.head.position - _RECENT_EVENTS, types=(WorkChecked,))
    checks = (Check.model_validate(entry["data"]["check"]) for entry in reversed(list(entries)))
    passes = (each for each in checks if (each.by, each.stage, each.result) == ("relay", "test", "passed"))
    return next((list(each.failing_on_base) for each in passes), [])
