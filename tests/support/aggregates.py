"""Builds aggregates from events alone, for tests of their rules."""

from datetime import UTC, datetime, timedelta
from functools import reduce

from relay_events.aggregates.base import Actor, Envelope, fold
from relay_events.errors import RelayError

NOON = datetime(2026, 12, 25, 12, tzinfo=UTC)
PM, OWNER, ADMIN = (Actor(kind="person", name=name) for name in ("pm", "owner", "admin"))


def minute(number):
    return NOON + timedelta(minutes=number)


def after(kind, *events):
    """The state after these events, the nth at `minute(n)`. Each is the PM's, unless it is given as (actor, event)."""
    pairs = (event if isinstance(event, tuple) else (PM, event) for event in events)
    return fold(kind, None, (Envelope("", n, minute(n), by, (), event) for n, (by, event) in enumerate(pairs, 1)))


def outcome(command, *arguments):
    """The classes of the events that a command gives, or the code with which it refuses."""
    try:
        return [type(event) for event in command(*arguments)]
    except RelayError as refusal:
        return refusal.code


def read(state, expected):
    """The state's values under the keys of `expected`, which may be paths such as "waits.paused"."""
    return {path: reduce(getattr, path.split("."), state) for path in expected}
