"""When a rule, a switch or earned autonomy answers in a person's place, and when it stops."""

import pytest

from relay_events.application import rules
from relay_events.application.decisions import commands as decisions
from tests.support.project import ask
from tests.support.states import cases

OWNERS = "/ui/ @acme/product\n/pay/ @acme/payments\n"


@pytest.fixture
def shop(backend):
    return backend.configure(OWNERS, checks={"test": "true", "risky": ["ui/risky*"]})


def asks(shop, *, path="ui/a", labels=("Wrap", "Shrink"), topic="overflow", stage="build", **more):
    """A new lane asks, by default having changed `path`. Returns the card."""
    lane = shop.advance(shop.add(), stage)
    wrote = {"write": {path: "x"}} if stage == "build" else {}
    shop.report(lane, ask("It overflows", *labels, topic=topic, paths=["ui/a"], **more), **wrote)
    return shop.views.card(f"D{lane}")


def answers(shop, *options, **question):
    for option in options:
        shop.answer(asks(shop, **question)["id"], option)


def taught(shop, **question):
    """L1 answers Wrap."""
    shop.answer(asks(shop, **question)["id"], 1, rule=True)


def states(shop):
    return [rule["state"] for rule in shop.views.rules()]


def test_the_same_answer_twice_is_offered_as_a_rule_which_answers_once_accepted(shop):
    answers(shop, 1, 2)
    assert states(shop) == []
    answers(shop, 1)
    [offer] = shop.views.rules()
    assert (offer["state"], offer["topic"], offer["sources"]) == ("offered", "overflow", ["D1", "D3"])
    assert asks(shop)["status"] == "open"

    assert shop.refused("bystander", rules.accept, "L1").code == "not_allowed"
    shop.do("author", rules.accept, "L1")
    given = asks(shop, labels=("Shrink", "wrap"))["answer"]
    assert (given["option"], given["by"], given["via"]) == (2, "L1", "rule")
    assert any(note.startswith("Rule L1 answered D5") for note in shop.notes())

    shop.do("author", rules.delete, "L1")
    assert (states(shop), asks(shop)["status"]) == ([], "open")


@cases(
    ("question", "status"),
    {
        "the same": ({}, "released"),
        "another kind": ({"kind": "investigate"}, "open"),
        "another topic": ({"topic": "colour"}, "open"),
        "without its label": ({"labels": ("Cut", "Shrink")}, "open"),
        "other owners' code, whatever paths the agent names": ({"path": "pay/a"}, "open"),
        "a risky lane": ({"path": "ui/risky"}, "open"),
    },
)
def test_what_a_rule_answers(shop, question, status):
    taught(shop)
    assert asks(shop, **question)["status"] == status


@cases(
    ("question", "taken"),
    {
        "a recommendation": ({"recommended": 2}, True),
        "none": ({}, False),
        "a risky lane": ({"recommended": 2, "path": "ui/risky"}, False),
    },
)
def test_what_a_switch_answers(shop, question, taken):
    given = asks(shop.configure(ask={"decide": False}), **question)["answer"]
    assert (given and (given["option"], given["via"])) == ((2, "switch") if taken else None)
    assert any("The switch ask.decide answered D1" in note for note in shop.notes()) == taken
    assert states(shop) == []


@cases(("titles", "card"), {"the same again": (["Which?"] * 2, "D2"), "without end": (list("abcdefghijk"), "D11")})
def test_a_switch_leaves_an_agent_that_goes_on_asking_to_a_person(shop, titles, card):
    lane = shop.configure(ask={"decide": False}).add()
    for title in titles:
        shop.report(lane, ask(title, "A", "B", recommended=1))
    assert shop.hand() == [card]


def test_a_rule_spares_a_picks_forks(shop):
    taught(shop, kind="pick", stage="plan")
    assert asks(shop, kind="pick", topic="colour")["status"] == "preparing"
    assert asks(shop, kind="pick")["status"] == "released"
    assert {task.key for task in shop.views.due(shop.now.timestamp()) if task.name == "fork"} == {"D2"}


def test_a_rule_stops_for_good_once_overturned_twice(shop):
    taught(shop)
    for card, state in zip((asks(shop), asks(shop)), ("active", "stopped"), strict=True):
        shop.do("author", decisions.overturn, card["id"], 2)
        assert states(shop) == [state]
    answers(shop, 1, 1)
    assert states(shop) == ["stopped"]


def test_a_rule_made_from_one_answer_stops_when_that_answer_is_overturned(shop):
    taught(shop)
    shop.do("author", decisions.overturn, "D1", 2)
    assert states(shop) == ["stopped"]


def test_an_undone_answer_makes_no_rule_and_neither_does_one_without_a_topic(shop):
    shop.do("author", decisions.answer, asks(shop)["id"], 1, rule=True)
    shop.do("author", decisions.undo, "D1")
    shop.answer("D1", 2)
    assert shop.refused("author", decisions.answer, asks(shop, topic=None)["id"], 1, rule=True).code == "no_rule"
    assert (states(shop), shop.hand()) == ([], ["D2"])


def test_autonomy_is_offered_with_its_record_never_taken_and_lost_by_one_overturn(shop):
    question = {"topic": None, "recommended": 1, "stage": "plan"}
    answers(shop, 1, 2, 1, 1, 1, 1, **question)
    assert states(shop) == []
    answers(shop, 1, **question)
    [offer] = shop.views.rules()
    assert (offer["state"], offer["topic"], offer["sources"]) == ("offered", None, ["D3", "D4", "D5", "D6", "D7"])
    assert asks(shop, **question)["status"] == "open"

    shop.do("author", rules.accept, "L1")
    assert asks(shop, **question)["status"] == "released"
    shop.do("author", decisions.overturn, "D9", 2)
    assert (states(shop), asks(shop, **question)["status"]) == (["stopped"], "open")
