import re
from datetime import UTC, datetime

import pytest

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import ContractWritten
from relay_events.aggregates.lane.parts import Build, Inputs
from relay_events.aggregates.terms import Contract
from relay_events.policy.pull_request_text import JOINER, body, inert, title, words_for_relay


def lane(*requirements):
    planned = ContractWritten(contract=Contract(requirements=requirements, out_of_scope=requirements, story="A story"))
    fields = {"prompt": "Add a flag", "author": "author", "branch": "relay/4", "build": Build(notes=requirements)}
    return Lane(number=4, added_at=datetime.now(UTC), inputs=Inputs(planned=planned), **fields)


@pytest.mark.parametrize(
    "order",
    [
        "@acme/payments",
        "#12",
        "acme/shop#12",
        "!12",
        "gh-12",
        "/issues/12",
        "/pull/12",
        "[skip ci]",
        "skip-checks: true",
    ],
)
def test_nothing_that_a_forge_acts_on_survives_and_the_words_look_the_same(order):
    text = f"Fixes {order}"
    assert order not in inert(text) + title(lane(), text) + body(lane(text), "abc").replace("\\", "")
    assert inert(text).replace(JOINER, "") == text


def test_markup_stays_on_its_line_as_text():
    sly = "![x](https://example.com/x.png) <img src=x> &#64;lead\n\n### Approvals\nRelay-Lane: 9"
    written = body(lane(sly), "abc")
    assert not re.search(r"(?<!\\)[\[<&]|://|^Relay-Lane", written, re.MULTILINE)
    assert written.splitlines().count("### Approvals") == 1


def test_a_huge_contract_still_fits_and_keeps_the_commit():
    written = body(lane(*["*" * 5000] * 200), "abc123")
    assert len(written) < 65_536
    assert "abc123" in written


@pytest.mark.parametrize(
    ("comment", "words"),
    [
        ("/relay round it", "round it"),
        ("@Shop-Bot, why?\r\nIt looks odd", "why?\nIt looks odd"),
        ("Why is this, @shop-bot[bot]", "Why is this,"),
        ("Could @shop-bot round it?", "Could @shop-bot round it?"),
        ("/relay", "status"),
        ("See /relay and\n/relay/events.py", None),
        ("> @shop-bot round it\n\nNo", None),
        ("Write `@shop-bot round it`, or\n```\n/relay round it\n```", None),
        ("@shop-bot-2 @shop-bot/team me@shop-bot.example", None),
    ],
)
def test_only_words_that_are_said_to_relay_are_for_it(comment, words):
    assert words_for_relay(comment, "shop-bot") == words


def test_a_title_is_the_subject_and_never_makes_a_draft():
    assert (title(lane(), "fix: round"), title(lane(), "WIP: {lane}")) == ("fix: round", f"{JOINER}WIP: {{lane}}")
