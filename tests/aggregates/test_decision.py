"""A decision's rules: it gets one answer, from someone who may give it, which can be undone until it is released."""

import pytest

from relay_events.aggregates.base import RELAY, Actor
from relay_events.aggregates.decision import CANCEL_LANE, GO_AHEAD, Decision
from relay_events.aggregates.decision import events as e
from relay_events.aggregates.records import Check, Irreversible
from relay_events.aggregates.terms import OfferedCheck, Option, Question, Reading
from tests.support.aggregates import ADMIN, OWNER, PM, after, minute, outcome, read

RULE, AGENT = Actor(kind="rule", name="rule 1"), Actor(kind="agent", name="builder")
YES, NO = e.Answer(option=1, text="Yes"), e.Answer(option=2, text="No")
OPENED, ANSWERED = e.DecisionOpened(), e.DecisionAnswered(answer=YES, release_at=minute(10))
RELEASED = [OPENED, ANSWERED, e.AnswerReleased()]
ANSWER, UNDO, RELEASE = [e.DecisionAnswered], [e.AnswerUndone], [e.AnswerReleased]
OVERTURN, WITHDRAW = [e.AnswerOverturned], [e.DecisionWithdrawn]


def decision(*events, kind="decide", guarded=False):
    options = (Option(label="Yes", if_check="passes"), Option(label="No", if_check="fails"), Option(label="Never"))
    question = Question(kind=kind, title="Retry?", options=options, recommended=1, check=OfferedCheck(command="make"))
    loss = Irreversible(fingerprint="f", word="drop", losses=()) if kind == "confirm" else None
    route = e.Route(to=("pm", "owner"), authors=("pm",))
    raised = e.DecisionRaised(
        decision="D1", question=question, cause="agent", route=route, guarded=guarded, irreversible=loss
    )
    return after(Decision, raised, *events)


def ran(result):
    return e.CheckRan(result=result, summary="", runs=())


def fork(option, result):
    check = Check(stage="test", by="relay", result=result, summary="")
    return e.ForkBuilt(option=option, run="r1", branch="b", work=None, check=check)


COMMANDS = {
    # What has happened: what an answer, undo, release, overturn and withdrawal then give.
    "preparing": ([], "not_ready", "not_answered", [], "not_answered", WITHDRAW),
    "open": ([OPENED], ANSWER, "not_answered", [], "not_answered", WITHDRAW),
    "answered": ([OPENED, ANSWERED], "already_answered", UNDO, RELEASE, "not_released", WITHDRAW),
    "undone": ([OPENED, ANSWERED, e.AnswerUndone()], ANSWER, "not_answered", [], "not_answered", WITHDRAW),
    "released": (RELEASED, "already_answered", "too_late", [], OVERTURN, []),
    "withdrawn": (
        [OPENED, ANSWERED, e.DecisionWithdrawn(reason="Moot.")],
        "too_late",
        "not_answered",
        [],
        "not_answered",
        [],
    ),
}


@pytest.mark.parametrize("case", COMMANDS)
def test_a_decision_gets_one_answer(case):
    events, *expected = COMMANDS[case]
    it = decision(*events)
    commands = (
        (it.give, PM, NO, minute(20)),
        (it.undo,),
        (it.release, minute(10)),
        (it.overturn, PM, NO),
        (it.withdraw, "?"),
    )
    assert [outcome(*command) for command in commands] == expected


def test_an_answer_is_not_released_early():
    assert decision(OPENED, ANSWERED).release(minute(9.99)) == []


@pytest.mark.parametrize(
    ("kind", "guarded", "actor", "option", "word", "expected"),
    [
        ("decide", False, RULE, 1, None, ANSWER),
        ("decide", True, RULE, 1, None, "needs_person"),
        ("decide", True, PM, 1, None, ANSWER),
        ("decide", False, AGENT, 1, None, "needs_person"),
        ("decide", False, RELAY, 1, None, "needs_person"),
        ("confirm", False, RULE, GO_AHEAD, "drop", "needs_person"),
        ("confirm", False, RULE, CANCEL_LANE, None, "needs_person"),
        ("confirm", True, PM, GO_AHEAD, None, "needs_word"),
        ("confirm", True, PM, GO_AHEAD, "confirm", "needs_word"),
        ("confirm", True, PM, GO_AHEAD, " Drop ", ANSWER),
        ("confirm", True, PM, CANCEL_LANE, None, ANSWER),
    ],
)
def test_who_may_answer(kind, guarded, actor, option, word, expected):
    it = decision(OPENED, kind=kind, guarded=guarded)
    assert outcome(it.give, actor, e.Answer(option=option, text="So"), minute(10), word) == expected


@pytest.mark.parametrize(
    ("kind", "answer", "expected"),
    [
        ("decide", YES, "same_answer"),
        ("confirm", e.Answer(option=GO_AHEAD, text="Go"), "needs_word"),
        ("confirm", NO, OVERTURN),
    ],
)
def test_an_overturn_changes_the_answer_and_never_confirms(kind, answer, expected):
    assert outcome(decision(*RELEASED, kind=kind).overturn, PM, answer) == expected


@pytest.mark.parametrize(
    ("events", "actor", "passed_over"),
    [
        ([], PM, ()),
        ([], ADMIN, ("pm", "owner")),
        ([], RULE, ()),
        ([(OWNER, e.DecisionHeld()), e.DecisionHoldLifted(people=("owner",))], PM, ("owner",)),
        ([(OWNER, e.WordsSaid(number=1, words="Hm"))], PM, ("owner",)),
        ([e.DecisionHandedOver(to="owner")], PM, ("owner",)),
        ([e.DecisionHandedOver(to="owner"), e.DecisionTakenBack()], PM, ()),
    ],
)
def test_an_answer_names_those_in_whose_place_it_was_given(events, actor, passed_over):
    [answered] = decision(OPENED, *events).give(actor, YES, minute(10))
    assert answered.passed_over == passed_over


@pytest.mark.parametrize(
    ("kind", "events", "option"),
    [
        ("decide", [], 1),
        ("confirm", [], None),
        ("investigate", [], None),
        ("investigate", [ran("inconclusive")], None),
        ("investigate", [ran("passed")], 1),
        ("investigate", [ran("failed")], 2),
        ("pick", [fork(1, "passed"), fork(2, "failed")], 1),
        ("pick", [fork(1, "failed"), fork(2, "passed")], None),
    ],
)
def test_what_is_recommended(kind, events, option):
    assert decision(*events, kind=kind).recommended == option


@pytest.mark.parametrize(
    ("events", "runs"),
    [
        ([], True),
        ([e.CheckRequested()], False),
        ([ran("failed")], False),
        ([e.CheckRequested(), ran("inconclusive")], True),
    ],
)
def test_the_offered_check_runs_until_it_has_shown_something(events, runs):
    assert decision(*events).request_check() == [e.CheckRequested()] * runs


def test_an_undo_tells_those_who_came_second_and_leaves_nothing_of_the_answer():
    events = OPENED, ANSWERED, e.RuleWanted(), e.DecisionRated(needed=True), (OWNER, e.LateAnswerRefused())
    [undone] = decision(*events).undo()
    assert undone.tell == ("owner",)
    nothing = dict.fromkeys(("answer", "answered_by", "release_at", "needed")) | {
        "rule_wanted": False,
        "turned_away": (),
    }
    assert read(decision(*events, undone), nothing) == nothing


@pytest.mark.parametrize(
    ("by", "read_as", "corrected"),
    [(PM, "option", True), (PM, None, True), (PM, "question", False), (OWNER, "option", False)],
)
def test_words_are_corrected_by_their_authors_next_possible_answer(by, read_as, corrected):
    reading = e.WordsReadBack(number=2, reading=read_as and Reading(as_=read_as))
    it = decision(e.WordsSaid(number=1, words="Yes"), (by, e.WordsSaid(number=2, words="No")), reading)
    assert it.is_corrected(it.sayings[0]) is corrected
