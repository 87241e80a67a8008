"""A small vocabulary of events, and a command that uses it as Relay's own do."""

from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import count
from typing import Any, Literal

import pytest
from eventsourcing.persistence import IntegrityError

from relay_events.aggregates.base import Actor, Envelope, Event
from relay_events.errors import RelayError
from relay_events.log.commit import EMPTY, compose
from relay_events.log.event_log import EventLog
from relay_events.log.mapper import encode
from relay_events.log.opening import open_journal
from relay_events.log.pacing import backoff
from relay_events.secrets.masking import Masker

NOON = datetime(2026, 12, 25, 12, tzinfo=UTC)
PM = Actor(kind="person", name="pm", via="cli")


class Noted(Event):
    type = "note.made"
    text: str
    category: Literal["behaviour", "chore"] = "chore"
    extra: dict[str, Any] = {}


EVENTS = {Noted.type: Noted}


def note(stream="note:1", index=1, text="hello", **fields):
    return Envelope(stream, index, NOON, PM, (1,), Noted(text=text, **fields))


def event_log(journal, masker=None):
    return EventLog(journal, masker or Masker(), EVENTS)


def add(log, text="hello", key=None):
    """Add a note numbered one above the highest, once for each key."""
    attempts = count()
    while True:
        head = log.journal.sync()
        if key and (done := log.journal.find(key)):
            return done.head
        try:
            return log.append([note(f"note:{head.position + 1}", text=text)], head, key)
        except IntegrityError:
            backoff(next(attempts))


def race(folder, store, project, name, start):
    """Add ten notes, once the other processes have reached the barrier `start` too."""
    with closing(open_journal(folder, store, project)) as journal:
        log = event_log(journal)
        start.wait(90)
        for number in range(10):
            add(log, name, f"{name}-{number}")


def entry(text="hello"):
    place = {"position": 1, "stream": "note:1", "index": 1, "type": Noted.type}
    return place | encode(note(text=text), Masker())


def filled(length, text="hello"):
    """The lines of a new log."""
    head, lines, first = EMPTY, [], entry(text)
    for number in range(1, length + 1):
        commit = compose(head, [first | {"position": number, "stream": f"note:{number}"}], None)
        head = commit.head
        lines.append(commit.raw)
    return lines


@contextmanager
def fails(code, words=None):
    with pytest.raises(RelayError, match=words) as raised:
        yield raised
    assert raised.value.code == code
