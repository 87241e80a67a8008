"""A rule's rules: a person switches it on, and overturns stop it."""

import pytest

from relay_events.aggregates import rule as e
from relay_events.aggregates.rule import Binding, Rule
from tests.support.aggregates import after, outcome

ACCEPTED, STOPPED, DELETED = e.RuleAccepted(), e.RuleStopped(reason="Wrong."), e.RuleDeleted()
OVERTURNED = e.RuleOverturned(decision="D1")


def rule(*events, topic="retries"):
    offered = e.RuleOffered(rule="U1", binding=Binding(kind="decide", topic=topic), sources=(), teachers=())
    return after(Rule, offered, *events)


@pytest.mark.parametrize(
    ("events", "state", "accept", "delete", "restore"),
    [
        ([], "offered", [e.RuleAccepted], [e.RuleDeleted], []),
        ([ACCEPTED], "active", [], [e.RuleDeleted], []),
        ([ACCEPTED, STOPPED], "stopped", "too_late", [e.RuleDeleted], []),
        ([ACCEPTED, DELETED], "deleted", "too_late", [], [e.RuleRestored]),
    ],
)
def test_what_a_person_can_do_with_a_rule(events, state, accept, delete, restore):
    it = rule(*events)
    assert (it.state, outcome(it.accept), outcome(it.delete), outcome(it.restore)) == (state, accept, delete, restore)


@pytest.mark.parametrize(
    ("topic", "events", "stops"),
    [("retries", [], False), ("retries", [OVERTURNED], True), (None, [], True), (None, [STOPPED], False)],
)
def test_a_learned_rule_stops_at_its_second_overturn_and_autonomy_at_its_first(topic, events, stops):
    assert outcome(rule(ACCEPTED, *events, topic=topic).overturn, "D2") == [e.RuleOverturned, *[e.RuleStopped] * stops]


@pytest.mark.parametrize("events", [[], [ACCEPTED], [ACCEPTED, STOPPED]])
def test_a_restored_rule_is_as_it_was(events):
    before, restored = rule(*events), rule(*events, DELETED, e.RuleRestored())
    assert (restored.state, restored.ended_at, restored.deleted_by) == (before.state, before.ended_at, None)
