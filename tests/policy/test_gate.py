"""What a lane needs in order to land. Each row adds events to a lane that is ready."""

import pytest

from owners.directory import Directory, Person
from relay_events.policy import gate
from relay_events.policy.gate import GateSettings
from tests.support.states import (
    READY,
    approved,
    assessed,
    cases,
    checked,
    event,
    folded,
    key,
    loss,
    need,
    offered,
    planned,
    scored,
    settings,
    stepped,
    to,
)

KEY, UNSCORED = "its last step lacks a key", "a requirement is not accounted for"
UNASSESSED, UNTESTED = "its last step was not assessed", "the tests had not passed on the tree that landed"
UNCONFIRMED, UNREVIEWED = "its irreversible part is not confirmed", "an owner's review is missing"
HEAVY, SECOND = "it is risky, and lacks the heavy check", "it is risky, and lacks the second reviewer's key"
RISKY, DROPS = event("lane.flagged"), assessed(irreversible=loss("drop"))
OWNED, TWICE = assessed(need("owner", "deputy")), assessed(need("owner", "deputy", approvals=2))


def delivered(confirms):
    answer = {"decision": "D1", "question": "Go ahead?", "option": 1, "text": "Yes", "by": "owner"}
    return event("lane.answered", answer=answer, confirms=confirms)


@cases(
    ("events", "objections"),
    {
        "ready": ([], []),
        "cancelled": ([event("lane.cancelled", reason="No")], ["it has ended"]),
        "paused": ([event("lane.paused", reason="Wait")], ["it is stopped"]),
        "blocked": ([event("lane.blocked", code="budget", reason="Spent")], ["it is stopped"]),
        "handed on": ([to("second")], ["it is not at Land", UNASSESSED]),
        "after another lane": ([event("lane.queued", after=[2])], ["it waits for other lanes"]),
        "asking": ([event("lane.asked", decision="D1")], ["it has an open decision"]),
        "test key of another step": ([key("test", step=0)], [KEY]),
        "review key of another step": ([key("review", step=0)], [KEY]),
        "a new step voids all": ([stepped(2)], [KEY, UNASSESSED, "it was not its last step that landed", UNTESTED]),
        "requirement unmet": ([scored(False)], [UNSCORED]),
        "requirement left out": ([planned("Retry", "Log it")], [UNSCORED]),
        "the prompt alone needs no score": ([planned("Retry", default=True), scored()], []),
        "a request for changes does": (
            [planned("Retry", default=True), event("lane.told", "owner", text="Log it", review="R1")],
            [UNSCORED],
        ),
        "another step assessed": ([assessed(step=0)], [UNASSESSED]),
        "tested on another tree": ([checked("relay", "land", tree="older")], [UNTESTED]),
        "tests inconclusive": ([checked("relay", "land", "inconclusive", tree="merged")], [UNTESTED]),
        "irreversible": ([DROPS], [UNCONFIRMED]),
        "confirmed": ([DROPS, delivered("drop")], []),
        "another loss confirmed": ([DROPS, delivered("other")], [UNCONFIRMED]),
        "confirmation overturned": ([DROPS, delivered("drop"), delivered(None)], [UNCONFIRMED]),
        "owned": ([OWNED], [UNREVIEWED]),
        "any owner approves": ([OWNED, approved("deputy")], []),
        "a bystander approves": ([OWNED, approved("bystander")], [UNREVIEWED]),
        "other edits approved": ([OWNED, approved("owner", {"pay.py": "earlier"})], [UNREVIEWED]),
        "one file of two approved": (
            [assessed(need("owner", edits={"pay.py": "edit", "tax.py": "edit"})), approved("owner")],
            [UNREVIEWED],
        ),
        "an admin stands in": ([OWNED, approved("admin", standing_in_for=["@pay"])], []),
        "an admin stands in for others": ([OWNED, approved("admin", standing_in_for=["@web"])], [UNREVIEWED]),
        "one owner twice is not two": ([TWICE, approved("owner"), approved("owner")], [UNREVIEWED]),
        "two owners": ([TWICE, approved("owner"), approved("deputy")], []),
        "risky": ([RISKY], [HEAVY, SECOND]),
        "risky, checked since": ([RISKY, checked("relay", "test")], [SECOND]),
        "risky, second key of another step": ([RISKY, checked("relay", "test"), key("second", step=0)], [SECOND]),
        "risky, with both": ([RISKY, checked("relay", "test"), key("second")], []),
    },
)
def test_the_gate(events, objections):
    demanding = GateSettings(heavy_check=True, second_review=True)
    assert gate.landing_objections(folded(*READY, *events), 1, "merged", demanding) == objections


def by_relay(kind="new_tests", lines=200, step=1):
    grounds = {"kind": kind, "names": ["test_pay.py::test_retry"], "lines": lines}
    return checked("relay", "test", step=step, grounds=grounds), event(
        "lane.key_turned", key="test", step=1, grounds=grounds
    )


@cases(
    ("events", "always", "holds"),
    {
        "small": (by_relay(), False, True),
        "the agent is always asked for": (by_relay(), True, False),
        "too many lines": (by_relay(lines=201), False, False),
        "too many requirements": ([*by_relay(), planned("A", "B", "C"), scored(True, True, True)], False, False),
        "evidence of another step": (by_relay(step=0), False, False),
        "no check holds the evidence": (by_relay()[1:], False, False),
        "docs, where behaviour was promised": (by_relay("docs"), False, False),
        "risky since": ([*by_relay(), RISKY], False, False),
        "risky, and the agent has passed it since": ([*by_relay(), RISKY, key("test")], True, True),
    },
)
def test_when_a_test_key_that_relay_turned_holds(events, always, holds):
    found = gate.landing_objections(folded(*READY, *events), 1, "merged", GateSettings(test_agent_always=always))
    assert found == ([] if holds else ["Relay turned its Test key, where it needs the test agent's"])


def test_risk_asks_nothing_that_is_not_set():
    assert gate.landing_objections(folded(*READY, RISKY), 1, "merged", GateSettings()) == []


CI = {".github/workflows/ci.yml": "edit"}


@cases(
    ("edits", "approvals", "strict", "lacks"),
    {
        "ordinary files are the forge's affair": ({"pay.py": "edit"}, [], False, False),
        "CI": (CI, [], False, True),
        "Relay's settings": ({"relay.toml": "edit"}, [], False, True),
        "CODEOWNERS": ({"CODEOWNERS": "edit"}, [], False, True),
        "approved": (CI, [approved("owner", CI)], True, False),
        "approved before other files changed": (CI | {"pay.py": "new"}, [approved("owner", CI)], False, False),
        "approved before CI changed again": (dict.fromkeys(CI, "new"), [approved("owner", CI)], False, True),
        "by the author": (CI, [approved("author", CI)], False, False),
        "by the author under strict": (CI, [approved("author", CI)], True, True),
        "by the author under a later name": (CI, [approved("listed later", CI)], True, True),
    },
)
def test_when_a_pull_request_lacks_an_approval(edits, approvals, strict, lacks):
    given = [data.approval for data, _ in approvals]
    settings = GateSettings(strict=strict, directory=Directory([Person("listed later", ("author",))]))
    assert gate.lacks_forge_approval(folded(*READY, offered(edits)), given, settings) == lacks


def test_a_pull_request_that_changes_the_images_dockerfile_needs_an_approval():
    found = event("lane.assessed", assessment={"step": 1, "paths": ["ops/image"], "dockerfiles": ["ops/image"]})
    lane = folded(*READY, found, offered({"ops/image": "edit"}))
    assert gate.lacks_forge_approval(lane, [], GateSettings(containers=True))


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        ({}, GateSettings()),
        ({"strict": True}, GateSettings(strict=True)),
        ({"checks": {"test": "true", "heavy": "make soak"}}, GateSettings(heavy_check=True)),
        ({"checks": {"test": "true", "test_agent": "Always"}}, GateSettings(test_agent_always=True)),
        ({"agents": {"default": {"use": "claude"}, "second": {}}}, GateSettings(second_review=True)),
    ],
)
def test_the_runner_and_the_audit_read_the_same_settings(tables, expected):
    live = settings(**tables)
    assert GateSettings.of(live) == GateSettings.logged(live.for_the_log()) == expected
