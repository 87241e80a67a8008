from datetime import timedelta, timezone

import pytest
from pydantic import Field

from relay_events.aggregates.base import Actor, Event
from relay_events.log.commit import EMPTY
from relay_events.log.event_log import EventLog
from relay_events.log.mapper import decode, encode
from relay_events.secrets.masking import Masker
from tests.log.sample import EVENTS, NOON, add, entry, event_log, fails, note


class NotedThird(Event):
    type = "note.made"
    schema_version = 3
    words: tuple[str, ...] = Field(max_length=2)

    @classmethod
    def upcast(cls, version, data):
        if version == 1:
            data["body"] = data.pop("text")
            return data
        return {"words": data["body"].split()}


class Coded(Event):
    type = "coded"
    code: str = Field(pattern="^[a-z]+$")


def knowing(*secrets):
    return Masker.from_environment({f"PASSWORD_{number}": secret for number, secret in enumerate(secrets)})


def test_an_old_event_is_upcast_step_by_step_and_its_entry_left_alone():
    old = entry(text="two words")
    assert decode(old, {"note.made": NotedThird}).data == NotedThird(words=("two", "words"))
    assert old == entry(text="two words")


@pytest.mark.parametrize("change", [{"type": "note.burnt"}, {"version": 2}])
def test_an_event_from_a_newer_relay_asks_for_an_upgrade(change):
    with fails("upgrade_needed", "upgrade Relay"):
        decode(entry() | change, EVENTS)


@pytest.mark.parametrize("change", [{"data": {}}, {"at": "noon"}, {"actor": {"kind": []}}, {"version": 0}])
def test_an_unreadable_event_is_named(change):
    with fails("bad_event", "note:1"):
        decode(entry() | change, EVENTS)


def test_times_are_stored_in_utc():
    in_delhi = note()._replace(at=NOON.astimezone(timezone(timedelta(hours=5.5))))
    assert encode(in_delhi, Masker())["at"] == "2026-12-25T12:00:00.000000Z"


def test_every_string_is_masked_before_it_is_escaped(opened):
    secret = 'quo"te\\and-é'
    log = event_log(opened("local"), knowing(secret))
    log.append([note(text=f"a {secret} b", extra={secret: [{"deep": secret}]})], EMPTY, None)
    [stored] = log.repository.get("note:1", projector_func=lambda _, events: list(events))
    assert (stored.data.text, stored.data.extra) == ("a [masked] b", {"[masked]": [{"deep": "[masked]"}]})


def test_a_password_that_is_one_of_the_events_own_words_does_not_break_it():
    data = encode(note(text="password=behaviour", category="behaviour"), knowing("behaviour", "category"))["data"]
    assert data == {"text": "password=[masked]", "category": "behaviour", "extra": {}}


def test_names_and_ids_stay_even_when_a_secret_is_the_same():
    person, commit = "ops-team-2024", "3f786850e387550fdab836ed7e6dc881de23001b"
    made = note(text=f"{person} {commit}", extra={"commit": commit, "owners": [person]})
    stored = encode(made._replace(actor=Actor(kind="person", name=person)), knowing(person, commit))
    assert (stored["actor"]["name"], stored["data"]["extra"]) == (person, {"commit": commit, "owners": [person]})
    assert stored["data"]["text"] == "[masked] [masked]"


def test_an_actor_holds_no_free_text_that_a_secret_learnt_later_could_be_in():
    texts = {name for name, field in Actor.model_fields.items() if field.annotation in (str, str | None)}
    assert texts == {"name", "typed_by"}, "the mapper remembers how it stored each actor"


def test_what_could_not_be_read_back_is_never_stored(opened):
    log = EventLog(opened("local"), knowing("xkcdqzvbnm"), {"coded": Coded})
    with fails("bad_event") as raised:
        log.append([note()._replace(data=Coded(code="xkcdqzvbnm"))], EMPTY, None)
    assert "xkcdqzvbnm" not in raised.value.message
    with pytest.raises(TypeError, match="not registered"):
        log.append([note()], EMPTY, None)
    assert log.journal.head() == EMPTY


def test_the_users_environment_does_not_configure_the_library(opened, monkeypatch):
    monkeypatch.setenv("PERSISTENCE_MODULE", "no.such.module")
    monkeypatch.setenv("AGGREGATE_CACHE_MAXSIZE", "10")
    log = event_log(opened("local"))
    assert add(log).seq == 1
    assert log.repository.cache is None
