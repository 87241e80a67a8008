import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay_events.errors import RelayError
from relay_events.log.commit import EMPTY, compose, parse, storable
from tests.log.sample import add, entry, event_log, fails, filled
from tests.support.strategies import checked

ANY_TEXT = st.text(st.characters(exclude_categories=[]) | st.sampled_from('\n\r\x85\u2028\u2029\udce9\ud83d\\"'))
JSON = st.recursive(st.none() | st.booleans() | st.integers() | st.text(max_size=3), st.lists, max_leaves=3)


def test_format_1(opened):
    journal = opened("local")
    add(event_log(journal), "né", "k")
    assert next(journal.commits()).decode() == (
        f'{{"format":1,"seq":1,"prev":"{"0" * 64}","id":"{journal.log_id()}","key":"k","events":[{{"position":1,'
        '"stream":"note:1","index":1,"type":"note.made","version":1,"at":"2026-12-25T12:00:00.000000Z",'
        '"actor":{"kind":"person","name":"pm","via":"cli","verified":false,"typed_by":null},"lanes":[1],'
        '"data":{"text":"né","category":"chore","extra":{}}}]}'
    )


@checked
@given(ANY_TEXT)
def test_any_text_makes_one_line_of_utf8(text):
    commit = compose(EMPTY, [entry() | {"data": {"text": text}}], text)
    assert len(commit.raw.decode().splitlines()) == 1
    assert commit.key == commit.events[0]["data"]["text"] == storable(text)


def test_a_newer_format_asks_for_an_upgrade():
    with fails("upgrade_needed", "Upgrade Relay"):
        parse(b'{"format":2}')


@pytest.mark.parametrize(
    "raw", [b"", b"[]", b"null", b"\xff", b'{"format":1}', b'{"format":"1"}', b"[" * 100_000], ids=len
)
def test_rubbish_is_named(raw):
    with fails("bad_commit"):
        parse(raw)


@checked
@given(st.sampled_from(["seq", "prev", "id", "key", "events", *entry()]), JSON)
def test_a_commit_with_any_field_spoilt_is_usable_or_named(name, value):
    fields = json.loads(filled(1)[0])
    (fields if name in fields else fields["events"][0])[name] = value
    try:
        commit = parse(json.dumps(fields).encode())
    except RelayError as error:
        assert error.code == "bad_commit"
    else:
        assert [type(part) for part in commit.head] == [int, str, int]
        assert commit.key is None or isinstance(commit.key, str)
