"""What people are asked at the gate, a Confirm, a review or a clash, and what their word does to the lane."""

import pytest

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.decision import CANCEL_LANE, GO_AHEAD
from relay_events.aggregates.records import Check, Irreversible
from relay_events.aggregates.terms import Finding
from relay_events.application import reviews
from relay_events.application.decisions import commands as decisions
from relay_events.application.decisions import open_cards
from relay_events.application.lanes import commands as lanes
from relay_events.application.lanes import landings
from relay_events.application.leadership import follow_owners
from tests.support.project import ask
from tests.support.states import cases

OWNERS = "/pay/ @acme/payments\n/ui/ @acme/product\n/legal/ @acme/legal\n"
DROP = Irreversible(fingerprint="f", word="carts", losses=(Finding(message="Drops carts"),))
REVERSIBLE = 2


@pytest.fixture
def dropping(backend):
    """D1 asks to confirm lane 1, which payments must then review."""
    assert not backend.gate(backend.configure(OWNERS).built({"pay/2.sql": "drop"}), DROP)
    assert backend.hand("kind") == ["confirm"]
    return backend


@cases(
    ("option", "more", "phase", "asked"),
    {
        "go ahead": (GO_AHEAD, {"confirm": "CARTS"}, "land", "review"),
        "go ahead, with a note": (GO_AHEAD, {"confirm": "carts", "note": "Log it"}, "build", "review"),
        "the reversible route, which the builder ignores": (REVERSIBLE, {}, "build", "confirm"),
    },
)
def test_an_answer_to_a_confirm_and_what_the_same_loss_then_asks(dropping, option, more, phase, asked):
    dropping.answer("D1", option, **more)
    assert dropping.lane().phase == phase
    assert not dropping.gate(1, DROP)
    assert dropping.hand("kind") == [asked]


def test_the_third_option_cancels_the_lane_and_no_overturn_brings_it_back(dropping):
    dropping.answer("D1", CANCEL_LANE)
    assert dropping.states() == ["cancelled"]
    assert dropping.refused("author", decisions.overturn, "D1", REVERSIBLE).code == "too_late"


def test_an_overturn_takes_a_confirmation_back(dropping):
    dropping.answer("D1", GO_AHEAD, confirm="carts")
    dropping.gate(1, DROP)
    dropping.do("author", decisions.overturn, "D1", REVERSIBLE)
    dropping.gate(1, DROP)
    assert (dropping.hand(), dropping.hand("kind")) == (["D2"], ["confirm"])


def test_going_back_to_build_withdraws_an_open_confirm(dropping):
    dropping.do("author", lanes.tell, 1, "Keep the carts")
    assert dropping.refused("author", decisions.answer, "D1", GO_AHEAD, confirm="carts").code == "too_late"


@cases(
    ("declares", "asked"),
    {
        "in its report": ({"irreversible": ["Mail everyone?"]}, []),
        "as a question, which no switch answers": (
            ask("Mail everyone?", "Yes", "No", kind="confirm", recommended=1),
            ["D1"],
        ),
    },
)
def test_what_an_agent_declares_stands_although_its_later_reports_are_silent(backend, declares, asked):
    backend.report(backend.configure(ask={"decide": False}).add(), declares)
    assert backend.hand() == asked
    for key in asked:
        backend.answer(key, 1)
    assert backend.lane(backend.advance(1, "land")).proof.declared == ("Mail everyone?",)


@pytest.fixture
def rerouted(backend):
    """Lane 1 has declared a loss, and a person has chosen the reversible route."""
    backend.report(backend.advance(backend.add(), "build"), write={"mail.txt": "all"}, irreversible=["Mails everyone"])
    backend.gate(1, DROP)
    backend.answer("D1", REVERSIBLE)
    return backend


@pytest.mark.parametrize("again", [(), ("Mails everyone",)])
def test_a_declaration_ends_when_the_reversible_route_is_built_and_it_is_not_made_again(rerouted, again):
    rerouted.report(1, write={"mail.txt": "fewer"}, irreversible=again)
    assert rerouted.lane().proof.declared == again


def test_going_ahead_after_all_keeps_the_declaration_through_a_later_change(rerouted):
    rerouted.gate(1, DROP)
    rerouted.answer("D2", GO_AHEAD, confirm="carts", note="Mend the greeting")
    rerouted.report(1, write={"mail.txt": "all, twice"})
    assert rerouted.lane().proof.declared == ("Mails everyone",)


def test_only_the_named_lanes_are_assessed_afresh_for_new_owners(backend):
    for _ in range(2):
        backend.gate(backend.configure("/pay/ @acme/payments").built({"pay/fee.py": "2"}))
    backend.do(RELAY, follow_owners, backend.codeowners, {"lane:1"})
    assert all(backend.lane(number).proof.assessment for number in (1, 2))
    backend.do(RELAY, follow_owners, backend.configure("/pay/ @acme/product").codeowners, {"lane:2"})
    assert [bool(backend.lane(number).proof.assessment) for number in (1, 2)] == [True, False]


@cases(
    ("author", "mode", "asked"),
    {
        "another's code": ("author", "others", [["payments"]]),
        "one's own": ("payments", "others", []),
        "one's own, where every lane is reviewed": ("payments", "always", [["payments"]]),
        "where none is": ("author", "never", []),
    },
)
def test_whose_lane_needs_an_owners_review(backend, author, mode, asked):
    lane = backend.configure(OWNERS, owners={"review": mode}).built({"pay/a.txt": "1"}, by=author)
    assert (backend.gate(lane), backend.hand("to")) == (not asked, asked)


@pytest.mark.parametrize(("path", "again"), [("ui/b.txt", [["pm"]]), ("pay/a.txt", [["payments"], ["pm"]])])
def test_a_new_step_voids_an_approval_only_on_that_owners_files(backend, path, again):
    backend.gate(backend.configure(OWNERS).built({"pay/a.txt": "1", "ui/a.txt": "1"}))
    backend.approve("R1", "payments")
    backend.do("pm", reviews.request_changes, "R2", "More")
    backend.do(RELAY, open_cards.release, "R2")
    backend.report(1, write={path: "2"})
    backend.gate(1)
    assert sorted(backend.hand("to")) == again


def test_changes_go_back_by_lane(backend):
    for name in "ab":
        backend.gate(backend.configure(OWNERS).built({f"pay/{name}.txt": "1"}))
    assert backend.refused("payments", reviews.request_changes, "R1", "Round down").code == "which_lane"
    backend.do("payments", reviews.request_changes, "R1", "Round down", [2])
    backend.approve("R1", "payments")
    assert "Round down" in backend.feedback(2)
    assert (backend.gate(1), backend.gate(2)) == (True, False)
    assert (backend.hand(), backend.hand("lanes")) == (["R2"], [[2]])


def test_a_requirement_added_while_a_lane_waits_for_review_resets_its_keys(backend):
    backend.gate(backend.configure(owners={"review": "always"}).add())
    backend.do("author", lanes.tell, 1, "Name it well")
    assert (backend.lane().phase, backend.lane().proof.keys, backend.hand()) == ("build", {}, [])


def test_an_owner_who_cannot_be_reached_is_reported_and_an_admin_may_stand_in(backend):
    backend.gate(backend.configure(OWNERS).built({"legal/terms.md": "1"}))
    assert [card["unreachable"] for card in backend.views.hand("author")] == [["@acme/legal"]]
    assert "cannot be reached" in backend.refused("author", reviews.approve, "R1").message
    backend.approve("R1", "lead")
    backend.land(1)
    assert [(each.by, each.standing_in_for) for each in backend.lane().proof.approvals] == [("lead", ("@acme/legal",))]


def test_an_admin_stands_in_only_for_the_lanes_whose_owners_are_too_few(backend):
    backend.configure("[One]\n/lane1.txt @acme/payments\n[Two][2]\n/lane2.txt @acme/payments\n")
    assert not backend.gate(backend.add()) and not backend.gate(backend.add())
    assert backend.refused("lead", reviews.approve, "R1", [1]).code == "not_allowed"
    backend.approve("R1", "lead")
    assert (backend.gate(1), backend.gate(2)) == (False, True)


def test_a_retry_finds_the_owners_afresh_for_a_lane_that_waits_for_one_who_has_left(backend):
    backend.gate(backend.configure("* @acme/gone\n").add())
    backend.configure("* @acme/payments\n").do("author", lanes.retry, 1)
    assert [task.name for task in backend.views.due(backend.now.timestamp())] == ["gate"]
    backend.gate(1)
    assert backend.hand("to") == [["payments"]]


def test_overturning_a_clash_turns_round_which_lane_gives_way(backend):
    first, second = (backend.lane(backend.advance(backend.add(), "land")) for _ in range(2))
    failed = Check(stage="land", by="relay", result="failed", summary="", findings=(Finding(message="Both fail."),))
    backend.do(RELAY, landings.record_clash, second, first, failed, "both", backend.codeowners)
    assert backend.hand("options")[0][0]["label"] == "Lane 2 adapts to lane 1"
    backend.answer("D1", 1)
    assert [row["after"] for row in backend.views.lanes()] == [[], [1]]
    backend.do("author", decisions.overturn, "D1", 2)
    assert [row["after"] for row in backend.views.lanes()] == [[2], []]
