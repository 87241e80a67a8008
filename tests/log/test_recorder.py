"""The eventsourcing library's own tests of what a recorder stores and gives back, on both stores."""

import importlib
import json
import sys
from dataclasses import fields
from unittest.mock import Mock
from uuid import uuid4

import pytest
from eventsourcing.persistence import Notification, StoredEvent
from pydantic_core import to_json

from relay_events.log.recorder import Recorder
from tests.log.sample import entry

# The library's test module imports its cipher, which needs a package that no recorder test uses.
sys.modules.setdefault("eventsourcing.cipher", Mock())
persistence = importlib.import_module("eventsourcing.tests.persistence")


class Adapter(Recorder):
    """The library's events hold raw bytes and name no head; ours are JSON and follow one."""

    def insert_events(self, stored_events, **_):
        wrapped = [StoredEvent(e.originator_id, e.originator_version, e.topic, wrap(e.state)) for e in stored_events]
        return super().insert_events(wrapped, head=self.journal.sync())

    def select_events(self, *args, **kwargs):
        return [StoredEvent(**unwrap(event)) for event in super().select_events(*args, **kwargs)]

    def select_notifications(self, *args, **kwargs):
        return [Notification(**unwrap(event)) for event in super().select_notifications(*args, **kwargs)]


class AggregateAdapter(Adapter):
    def insert_events(self, stored_events, **_):
        """An aggregate recorder gives no positions."""
        super().insert_events(stored_events)


BLANK = {name: entry()[name] for name in ("version", "at", "actor", "lanes")}


def wrap(state):
    return to_json(BLANK | {"data": {"hex": state.hex()}})


def unwrap(event):
    return {field.name: getattr(event, field.name) for field in fields(event)} | {
        "state": bytes.fromhex(json.loads(event.state)["data"]["hex"])
    }


@pytest.mark.parametrize(
    ("case", "test", "adapter"),
    [
        (persistence.AggregateRecorderTestCase, "test_insert_and_select", AggregateAdapter),
        (persistence.ApplicationRecorderTestCase, "test_insert_select", Adapter),
    ],
    ids=["aggregates", "notifications"],
)
def test_the_recorder_is_what_the_library_expects(journal, case, test, adapter):
    class OnJournal(case):
        def new_originator_id(self):
            return str(uuid4())

        def create_recorder(self):
            return adapter(journal)

    OnJournal(test).debug()
