import json
import re
from itertools import groupby
from typing import Literal

import pytest
from pydantic import BaseModel

from relay_events.aggregates.base import Event
from relay_events.aggregates.catalogue import EVENTS
from relay_events.aggregates.chat.delivery import Look
from relay_events.aggregates.terms import Contract, EvidenceHash, Score, Value
from relay_events.audit.bundle import Bundle
from relay_events.audit.evidence_references import evidence_fields, evidence_in
from relay_events.audit.replay import Replay
from relay_events.log.commit import FORMAT, parse
from relay_events.log.mapper import decode
from tests.support.formats import reference, shapes
from tests.support.formats.archive import kept_logs, kept_types, unpack

RECORD = "run: python -m tests.support.formats"


def trimmed(actual, expected):
    """`actual` without the keys that later versions have added."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: trimmed(actual[key], expected[key]) for key in expected if key in actual}
    if isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        return [trimmed(*pair) for pair in zip(actual, expected, strict=True)]
    return actual


def turning_points(states):
    """The first state after each change of the lanes, the hand or the rules, and the last."""
    return [*(next(same) for _, same in groupby(states, lambda state: state | {"position": None})), states[-1]]


@pytest.mark.parametrize("archive", kept_logs(), ids=lambda path: path.name)
def test_a_log_of_any_earlier_version_still_replays_explains_and_exports(project, archive, tmp_path):
    bundle = unpack(archive, project)
    expected = json.loads((bundle / "expected.json").read_text())
    states = expected["replays"] if archive == kept_logs()[-1] else turning_points(expected["replays"])
    with Replay(Bundle(bundle).commits()) as views:
        for state in states:
            assert views.advance(state["position"])
            assert trimmed(views.state(), state) == state
    for path, lines in expected["blame"].items():
        assert trimmed(project.json("blame", path), lines) == lines
    assert project.json("audit", "export", tmp_path / "again")["ok"]


def test_a_log_of_the_present_format_is_kept():
    assert any(path.name.endswith(f"-format-{FORMAT}.tar.xz") for path in kept_logs()), f"{RECORD} --log"


def test_every_type_of_event_is_in_a_kept_log():
    assert set(EVENTS) - kept_types() == set(), f"make tests/support/formats/sample.py cause it, then {RECORD} --log"


def test_no_stored_event_has_changed_without_an_upcaster():
    assert shapes.breaks(shapes.read_record(), EVENTS) == []


def test_additions_are_recorded_and_documented():
    assert shapes.shapes_of(EVENTS) == shapes.read_record(), RECORD
    assert reference.PAGE.read_text() == reference.reference(EVENTS), RECORD
    assert [name for name, kind in EVENTS.items() if not vars(kind).get("__doc__")] == []


class Part(Value):
    size: int = 1


def event(base=Event, **fields):
    annotations = {name: field[0] for name, field in fields.items()}
    defaults = {name: field[1] for name, field in fields.items() if field[1:]}
    return type("Sample", (base,), {"__module__": __name__, "__annotations__": annotations, **defaults})


class Raised(Event):
    schema_version = 2


class Upcast(Raised):
    @classmethod
    def upcast(cls, version, data):
        return data


OLD = {"name": (str,), "mode": (Literal["a", "b"], "a"), "parts": (tuple[Part, ...], ())}


@pytest.mark.parametrize(
    ("base", "fields", "complaint"),
    [
        (Event, {"more": (Score | None, None)}, None),
        (Event, {"mode": (Literal["a", "b", "c"], "a"), "name": (str | None, None)}, None),
        (Upcast, {"name": (int,)}, None),
        (Raised, {"name": (int,)}, "no upcaster"),
        (Event, {"name": (int,)}, "name no longer takes string"),
        (Event, {"more": (int,)}, "more is new"),
        (Event, {"mode": (Literal["a"], "a")}, "no longer takes 'b'"),
        (Event, {"mode": (Literal["a", "b"], "b")}, "went from default 'a'"),
        (Event, {"parts": (tuple[Contract, ...], ())}, "parts.[].size is gone"),
    ],
)
def test_only_changes_that_old_logs_survive_are_let_through(base, fields, complaint):
    found = shapes.breaks(shapes.shapes_of({"a.b": event(**OLD)}), {"a.b": event(base, **{**OLD, **fields})})
    assert (found == []) if complaint is None else complaint in found[0]


def test_a_removed_event_is_a_break():
    assert shapes.breaks(shapes.shapes_of({"a.b": event(**OLD)}), {}) == ["a.b is gone"]


def test_evidence_is_found_however_its_field_is_wrapped():
    inner = event(Value, one=(EvidenceHash,), plain=(str,))
    outer = event(
        Value, maybe=(EvidenceHash | None,), named=(dict[str, tuple[EvidenceHash, ...]],), inner=(inner | None,)
    )
    a, b, c, d = (letter * 64 for letter in "abcd")
    assert list(evidence_in(outer(maybe=a, named={"x": (b,)}, inner=inner(one=c, plain=d)))) == [a, b, c]


def test_everything_in_a_real_store_is_named_by_a_marked_field(exported):
    entries = [entry for line in Bundle(exported).commits() for entry in parse(line).events]
    named = {hash for entry in entries for hash in evidence_in(decode(entry, EVENTS).data)}
    erased = {entry["data"]["hash"] for entry in entries if entry["type"] == "evidence.erased"}
    assert {file.name for file in (exported / "evidence").iterdir()} == named - erased


def test_a_field_that_sounds_like_evidence_is_marked():
    def models(annotation):
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            yield annotation
            yield from (model for field in annotation.model_fields.values() for model in models(field.annotation))
        else:
            yield from (model for part in getattr(annotation, "__args__", ()) for model in models(part))

    sounds = re.compile("evidence|output|diff|pictures?|transcript|report|shown|footprint|statement")
    stored = {model for kind in EVENTS.values() for model in models(kind)}
    unmarked = {
        (m, name)
        for m in stored
        for name in m.model_fields
        if sounds.fullmatch(name) and (name, True) not in evidence_fields(m)
    }
    assert unmarked == {(Contract, "evidence"), (Score, "evidence"), (Look, "shown")}, "give it the type EvidenceHash"
