"""Whom an agent's question goes to, and what its answer or an overturn does to the lane."""

from datetime import timedelta

import pytest

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.decision.events import CheckRan, ForkBuilt
from relay_events.aggregates.records import Check
from relay_events.application.decisions import commands as decisions
from relay_events.application.decisions import open_cards
from relay_events.application.lanes import commands as lanes
from relay_events.projections.views import Task
from tests.support.backend import DONE
from tests.support.project import ask
from tests.support.questions import at_once, three
from tests.support.states import cases

OWNERS = "* @acme/payments\n/pay/ @acme/payments\n/legal/ @acme/legal\n"
WHICH = ask("Which?", "A", "B", "C")


def answers(backend, lane=1):
    return [answer.text for answer in backend.lane(lane).inputs.answers]


@cases(
    ("question", "wrote", "to"),
    {
        "owned paths": ({"paths": ["pay/fee.py"]}, "a.txt", "payments"),
        "a Decide that only the catch-all covers": ({"paths": ["ui/page.html"]}, "a.txt", "pm"),
        "another kind that only it covers": ({"paths": ["ui/page.html"], "kind": "investigate"}, "a.txt", "payments"),
        "with no paths, the lane's": ({}, "pay/fee.py", "payments"),
        "an owner who is not listed": ({"paths": ["legal/terms.md"]}, "a.txt", "author"),
    },
)
def test_a_question_goes_to_the_owners_else_to_product_else_to_the_author(backend, question, wrote, to):
    lane = backend.advance(backend.configure(OWNERS).add(), "build")
    backend.report(lane, ask("Which?", "A", "B", **question), write={wrote: "new"})
    [card] = backend.views.hand()
    assert card["to"] == [to] and card["why"]
    assert [name for name in ("payments", "pm", "author") if backend.views.hand(name)] == [to]
    assert any("@acme/legal cannot be reached" in note for note in backend.notes()) == (to == "author")


def test_the_hand_is_ranked_by_all_the_lanes_behind_an_answer_and_then_by_age(backend):
    for after in ([], [], [], [3], [4], [4, 5]):
        backend.configure(OWNERS).add(after=after)
    for lane in (1, 2, 3):
        backend.report(lane, ask("Which?", "A", "B", paths=["pay/fee.py"]))
    assert (backend.hand(), backend.hand("unblocks")) == (["D3", "D1", "D2"], [4, 1, 1])
    impact = {"lanes": [3, 4, 5, 6], "files": ["pay/fee.py"], "owners": ["@acme/payments"]}
    assert backend.hand("impact")[0] == impact


def test_silence_brings_a_reminder_then_the_author_and_never_an_answer(backend):
    backend.report(backend.add(), ask("Which?", "A", "B", recommended=1))
    start, seen = backend.now, []
    for hours in (3, 5, 24, 9600):
        backend.now = start + timedelta(hours=hours)
        for command in (open_cards.remind, open_cards.release):
            backend.do(RELAY, command, "D1")
        seen.append((*backend.hand("reminders"), bool(backend.views.hand("author"))))
    assert (seen, backend.states()) == ([(0, False), (1, False), (2, True), (2, True)], ["waiting"])


def test_a_switch_answers_what_it_can_and_a_person_gets_the_rest(backend):
    backend.report(backend.configure(ask={"decide": False}).add(), three())
    assert (answers(backend), backend.states()) == (["Blue", "Round"], ["waiting"])
    assert (backend.hand(), backend.hand("sent_with")) == (["D2"], [[]])
    assert backend.refused("pm", decisions.answer, "D2", None, text="30", rule=True).code == "no_rule"


def test_an_answer_withdraws_what_it_makes_moot_but_only_once_it_is_released(backend):
    first = ask("Refund at all?", "Yes", {"label": "No", "moots": [2]}, recommended=2)
    more = ask("To the card?", "Yes", "No", recommended=1), ask("Tell them?", "Yes", "No", recommended=1)
    backend.report(backend.add(), at_once(first, *more))
    assert backend.hand("options")[0][1]["detail"] == "It withdraws D2."
    assert backend.do("pm", decisions.take_recommendations, dict.fromkeys(backend.hand())) == ["D1", "D3"]
    assert backend.hand() == ["D2"]

    for key in ("D1", "D3"):
        backend.do(RELAY, open_cards.release, key)
    assert backend.views.card("D2")["reason"] == "It is moot, since D1 was answered: No"
    assert (answers(backend), backend.states()) == (["No", "Yes"], ["running"])


def test_cancelling_the_lane_withdraws_all_of_its_questions(backend):
    backend.report(backend.add(), three())
    backend.do("author", lanes.cancel, 1)
    assert {backend.views.card(key)["status"] for key in ("D1", "D2", "D3")} == {"withdrawn"}
    assert backend.lane().waits.questions == ()
    assert backend.refused("author", decisions.answer, "D1", 1).code == "too_late"


def investigate(backend):
    options = [{"label": "Fix the race", "if_check": "fails"}, {"label": "Ship it", "if_check": "passes"}]
    backend.report(backend.add(), ask("Race?", *options, kind="investigate", check={"command": "make"}, recommended=2))


def test_a_person_may_decide_an_investigate_at_once(backend):
    investigate(backend)
    backend.answer("D1", 2)
    assert answers(backend) == ["Ship it"]
    assert [task.name for task in backend.views.due(backend.now.timestamp())] == ["plan"]


def test_switched_off_an_investigate_gathers_its_evidence_and_then_takes_the_recommendation(backend):
    investigate(backend.configure(ask={"investigate": False}))
    assert (answers(backend), backend.hand()) == ([], [])
    failed, task = CheckRan(result="failed", summary="", runs=()), Task("decision:D1", "investigate", "")
    backend.run(task, 1, lambda unit, run: open_cards.record_investigation(unit, "D1", run, failed))
    assert answers(backend) == ["Fix the race"]


def build_fork(backend, option, result, **more):
    check, work = Check(stage="test", by="relay", result=result, summary=""), backend.work(1, {"a.txt": "fork"})

    def record(unit, run):
        own = work.model_copy(update={"commit": f"fork {option}"})
        fork = ForkBuilt(option=option, run=run, branch="b", work=own, check=check, **more)
        open_cards.record_fork(unit, "D1", DONE, fork)

    backend.run(Task("decision:D1", "fork", str(option)), 1, record)


@pytest.mark.parametrize(
    ("stage", "option", "note", "phase"),
    [
        ("build", 1, None, "build"),
        ("build", 2, None, "build"),
        ("review", 1, None, "check"),
        ("review", 2, None, "check"),
        ("review", 2, "But smaller", "build"),
        ("review", 3, None, "build"),
    ],
)
def test_the_chosen_fork_becomes_the_lanes_work_and_brings_only_what_it_declared(backend, stage, option, note, phase):
    backend.report(backend.advance(backend.add(), stage), ask("How?", "Mail", "Banner", "Broken", kind="pick"))
    build_fork(backend, 1, "passed", declared=["Mails everyone"], notes=["It is slow"])
    build_fork(backend, 2, "passed")
    build_fork(backend, 3, "failed")
    backend.answer("D1", option, note=note)
    lane, mails = backend.lane(), option == 1
    assert (lane.build.head, lane.phase) == (f"fork {option}", phase)
    assert (lane.proof.declared, "It is slow" in backend.notes()) == (("Mails everyone",) * mails, mails)


def test_a_reviewers_pick_is_built_even_when_a_switch_spares_the_forks(backend):
    lane = backend.advance(backend.configure(ask={"pick": False}).add(), "review")
    backend.report(lane, ask("Which?", "Cut", "Wrap", kind="pick", recommended=2))
    assert (backend.lane().phase, "with: Wrap" in backend.feedback()) == ("build", True)


def test_an_overturn_sends_an_unlanded_lane_back_with_the_new_answer_alone(backend):
    backend.report(backend.configure(owners={"review": "always"}).add(), WHICH)
    backend.answer("D1", 1)
    assert not backend.gate(1)
    assert backend.do("author", decisions.overturn, "D1", 2) == []
    assert (backend.lane().phase, answers(backend), backend.hand()) == ("build", ["B"], [])


def test_an_overturn_follows_up_a_landed_lane_and_a_second_replaces_the_follow_up_that_is_under_way(backend):
    backend.report(backend.add(), WHICH)
    backend.answer("D1", 1)
    backend.land(1)
    assert [backend.do("pm", decisions.overturn, "D1", option) for option in (2, 1, 2, 3)] == [[2], [], [3], [4]]
    backend.land(4)
    assert backend.states() == ["landed", "cancelled", "cancelled", "landed"]
    assert (answers(backend, 4), backend.lane(4).follows) == (["C"], 1)
    assert backend.do("pm", decisions.overturn, "D1", 1) == [5]
