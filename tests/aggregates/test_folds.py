"""What holds for every aggregate: each event has a handler, states never change, and mypy checks the folds."""

import json
import re
import subprocess
import sys
import tarfile
from collections import Counter
from functools import cache
from pathlib import Path

from relay_events.aggregates.catalogue import AGGREGATES, EVENTS
from relay_events.aggregates.lane.events import LanePaused
from relay_events.aggregates.run import Run, RunStarted
from relay_events.log.mapper import decode
from tests.support.aggregates import after
from tests.support.formats.archive import kept_logs

ROOT = Path(__file__).parents[2]


@cache
def kept_events():
    """Each event of the kept logs, with the state that it meets."""
    return [each for archive in kept_logs() for each in _events_of(archive)]


def _events_of(archive):
    with tarfile.open(archive) as tar:
        entries = [entry for line in tar.extractfile("log.jsonl") for entry in json.loads(line)["events"]]
    states = {}
    for entry in entries:
        envelope, stream = decode(entry, EVENTS), entry["stream"]
        state = states.get(stream) or AGGREGATES[stream.partition(":")[0]].begin(envelope)
        yield state, envelope
        states[stream] = state.apply(envelope)


def test_every_event_has_a_handler():
    handled = [(envelope.data.type, state.evolve(envelope) is not None) for state, envelope in kept_events()]
    assert {name for name, found in handled if not found} == set(), "give it a case in its aggregate's evolve"
    assert set(EVENTS) - {name for name, _ in handled} == set(), "no kept log has it, so its handler is untried"


def test_an_event_leaves_the_earlier_state_as_it_was():
    """On states of its own, since a change in place would already have been made to the shared ones."""
    for state, envelope in (each for archive in kept_logs() for each in _events_of(archive)):
        before = state.snapshot()
        assert state.apply(envelope).version == envelope.originator_version
        assert state.snapshot() == before, envelope.data.type


def test_a_snapshot_holds_the_whole_state():
    for state, envelope in kept_events():
        later = state.apply(envelope)
        assert type(later).from_snapshot(later.snapshot()) == later, envelope.data.type


def test_another_aggregates_event_changes_only_the_version():
    started = RunStarted(run="r1", task="plan", subject="lane:1")
    assert after(Run, started, LanePaused(reason="Lunch.")) == Run(started=started, version=2)


def test_no_two_events_share_a_class_name():
    assert [name for name, count in Counter(kind.__name__ for kind in EVENTS.values()).items() if count > 1] == []


SLIPS = {
    "replace(lane, phase='build', waits=replace(lane.waits, paused=None))": [],
    "replace(lane, phaze='build')": ["call-arg"],
    "replace(lane, phase='built')": ["arg-type"],
    "replace(lane, waits=replace(lane.waits, pausd=None))": ["call-arg"],
    "replace(lane, waits=replace(lane.waits, after=[1]))": ["arg-type"],
    "replace(lane, waits=lane.build)": ["arg-type"],
    "Requirement(id='A1', text='Red', by='pm', step=1, reviw='R1')": ["call-arg"],
    "Requirement(id='A1', text='Red', by='pm', step='1')": ["arg-type"],
    "lane.waits.paused = None": ["misc"],
}


def test_mypy_refuses_a_misspelt_field_a_wrong_type_and_a_change_in_place(tmp_path):
    opening = [
        "from relay_events.aggregates.copying import replace",
        "from relay_events.aggregates.lane import Lane",
        "from relay_events.aggregates.records import Requirement",
        "def fold(lane: Lane) -> None:",
    ]
    (tmp_path / "slips.py").write_text("\n".join([*opening, *(f"    {code}" for code in SLIPS)]))
    command = [sys.executable, "-m", "mypy", tmp_path / "slips.py"]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    errors = {
        code: re.findall(rf"slips.py:{line}: error: .*\[(.*)]$", said, re.MULTILINE)
        for line, code in enumerate(SLIPS, len(opening) + 1)
    }
    assert errors == SLIPS, said
