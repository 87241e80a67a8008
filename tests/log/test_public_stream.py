"""The copy of the log that other programs read."""

import json
from functools import partial

import pytest

from relay_events.log.commit import MAX_BYTES
from relay_events.log.mapper import masked_again
from relay_events.log.nats.public_stream import WINDOW, PublicStream
from relay_events.secrets.masking import Masker
from tests.log.sample import EVENTS, add, event_log, fails, filled, note
from tests.support.nats import ask, published


def public(journal, masker=None):
    return PublicStream(journal, partial(masked_again, events=EVENTS, masker=masker or Masker()), lambda: None)


def fill(stream, journal):
    position = stream.end()
    while position < journal.head().position:
        position = stream.extend(position)


def stored(journal):
    entries = (entry for raw in journal.source() for entry in json.loads(raw)["events"])
    return [
        (entry["position"], f"relay.{journal.connection.address.project}.events.note.made", entry) for entry in entries
    ]


@pytest.fixture
def journal(opened, nats_url):
    return opened(nats_url)


def test_an_imported_history_is_read_from_any_position_also_inside_a_commit(journal, nats_url, project):
    journal.restore(filled(2 * WINDOW))
    event_log(journal).append([note("note:a"), note("note:b"), note("note:c")], journal.head())
    fill(public(journal), journal)
    assert published(nats_url, project) == stored(journal)
    assert published(nats_url, project, 2 * WINDOW + 2) == stored(journal)[-2:]


def test_a_runner_that_has_fallen_behind_adds_no_second_copy(journal, opened, nats_url, project):
    journal.restore(filled(3))
    stale = public(journal)
    assert stale.end() == 0
    newer = opened(nats_url, "b")
    add(event_log(newer))
    fill(public(newer), newer)
    assert stale.extend(0) is None
    assert (stale.end(), stale.remade) == (3, 0)
    assert published(nats_url, project) == stored(newer)


@pytest.mark.parametrize("kept", [0, 2])
def test_the_copy_of_a_log_that_was_replaced_is_made_anew_and_only_by_one_who_has_the_new(
    journal, opened, nats_url, project, kept
):
    journal.restore(lines := filled(5))
    fill(public(journal), journal)
    ask(journal, "STREAM.DELETE")
    restored = opened(nats_url, "b")
    restored.restore(lines[:kept])
    add(event_log(restored), "afterwards")
    fill(stream := public(restored), restored)
    assert stream.remade == 1
    with fails("log_diverged"):
        public(journal).end()
    assert published(nats_url, project) == stored(restored)


def test_a_message_that_is_no_event_is_noticed(journal, nats_url, project):
    journal.restore(filled(2))
    fill(stream := public(journal), journal)
    journal.connection.call(lambda client: client.request(f"relay.{project}.events.note.made", b'{"position": 3}'))
    add(event_log(journal))
    assert stream.extend(2) is None
    fill(stream, journal)
    assert published(nats_url, project) == stored(journal)


def test_an_administrators_limit_is_left_alone(journal, nats_url, project):
    journal.restore(filled(5))
    fill(stream := public(journal), journal)
    settings = ask(journal, "STREAM.INFO", stream=stream.name)["config"]
    ask(journal, "STREAM.UPDATE", {**settings, "max_msgs": 2}, stream.name)
    add(event_log(journal))
    fill(stream, journal)
    assert published(nats_url, project) == stored(journal)[-2:]


def test_the_largest_commit_fits_and_a_secret_learnt_later_is_masked(journal, nats_url, project):
    log, masker = event_log(journal), Masker()
    add(log, "x" * (MAX_BYTES - 420))
    add(log, f"Log in with {(secret := 'q7Zk2Lp9')} today")

    masker.learn({"DB_PASSWORD": secret})
    fill(public(journal, masker), journal)
    large, masked = (event for _, _, event in published(nats_url, project))
    assert large == stored(journal)[0][2]
    assert masked["data"]["text"] == masker.mask(f"Log in with {secret} today") != f"Log in with {secret} today"


def test_an_event_that_masking_makes_too_large_does_not_block_the_rest(journal, nats_url, project):
    journal.restore(filled(2))
    fill(PublicStream(journal, lambda entry: {**entry, "data": {"text": "x" * MAX_BYTES}}, lambda: None), journal)
    assert published(nats_url, project) == [(*place, {**event, "data": None}) for *place, event in stored(journal)]
