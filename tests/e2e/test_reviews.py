"""Owners' reviews, from the terminal."""

import pytest

from tests.support.project import PEOPLE

OWNERS = {"CODEOWNERS": "/pay/ @acme/payments\n/ui/ @acme/product\n/legal/ @acme/legal\n", "pay/old.txt": "old\n" * 9}


def writing(folder):
    return {"shell": f"mkdir -p {folder}; echo $RELAY_LANE > {folder}/$RELAY_LANE.txt"}


@pytest.fixture
def shop(project):
    project.create(OWNERS, people=PEOPLE)
    for name in ("pay", "ui", "legal"):
        project.script(name, build=[writing(name)])
    return project


def reviews(project):
    return [(card["id"], card["to"], card["lanes"]) for card in project.hand()]


def test_an_owner_gets_one_review_for_all_their_lanes_and_only_they_can_give_it(shop):
    shop.run("pay one", "unowned", code=3)
    seen = shop.hand()[0]["shown"]
    shop.run("pay three", code=3)
    assert reviews(shop) == [("R1", ["payments"], [1, 3])]
    shown = shop.relay("show", "R1").out
    assert "+++ b/pay/3.txt" in shown and "1 passed" in shown

    for name in ("author", "lead", "pm"):
        assert "Ask payments" in shop.refused("review", "R1", "--approve", "--as", name)["message"]
    assert shop.refused("review", "R1", "--approve", "--as", "payments", "--shown", seen)["code"] == "stale_card"
    shop.relay("review", "R1", "--approve", "--as", "payments")
    shop.run()
    assert shop.states() == ["landed"] * 3


def test_passing_tests_do_not_bury_the_diff_under_review(shop):
    shop.configure(checks={"test": "seq 500"})
    shop.run("pay one", code=3)
    shown = shop.relay("show", "R1").out
    assert "490 lines before these" in shown and "│ 500" in shown


def test_a_question_gets_a_run_and_changes_go_back_by_lane(shop):
    reading = {"as": "question", "text": "It holds the lane's number."}
    reply = {"reading": reading, "claims": {"commands": ["echo the number $(cat pay/1.txt)"]}}
    shop.script("pay", build=[writing("pay")], readback={"What is in it?": reply})
    shop.run("pay one", "pay two", code=3)
    shop.relay("review", "R1", "--ask", "What is in it?", "--lane", 1, "--as", "payments")
    shop.run(code=3)
    shown = shop.relay("show", "R1").out
    assert "It holds the lane's number." in shown and "(exit 0)\n    │ the number 1" in shown

    assert shop.refused("review", "R1", "--changes", "Round down", "--as", "payments")["code"] == "which_lane"
    shop.relay("review", "R1", "--changes", "Round down", "--lane", 2, "--as", "payments")
    shop.relay("review", "R1", "--approve", "--as", "payments")
    shop.run(code=3)
    assert "Round down" in shop.requests("build", 2)[1]["feedback"][0]["message"]
    assert (shop.states(), reviews(shop)) == (["landed", "waiting"], [("R2", ["payments"], [2])])


@pytest.mark.parametrize(("path", "again"), [("ui/b.txt", [["pm"]]), ("pay/a.txt", [["payments"], ["pm"]])])
def test_a_new_step_voids_an_approval_only_on_that_owners_files(shop, path, again):
    shop.script("Both", build=[{"write": {"pay/a.txt": "1\n", "ui/a.txt": "1\n"}}, {"write": {path: "2\n"}}])
    shop.run("Both", code=3)
    ids = {card["to"][0]: card["id"] for card in shop.hand()}
    shop.relay("review", ids["payments"], "--approve", "--as", "payments")
    shop.relay("review", ids["pm"], "--changes", "More", "--as", "pm")
    shop.run(code=3)
    assert sorted(card["to"] for card in shop.hand()) == again


def test_an_owners_own_lane_needs_no_review_unless_always(shop):
    shop.relay("run", "pay one", "--as", "payments")
    shop.configure(owners={"review": "always"})
    shop.relay("run", "pay two", "--as", "payments", code=3)
    assert reviews(shop) == [("R1", ["payments"], [2])]


def test_a_renamed_or_deleted_file_counts_for_its_owner(shop):
    for prompt, change in {"Move": "git mv pay/old.txt moved.txt", "Delete": "rm pay/old.txt"}.items():
        shop.script(prompt, plan=[{"contract": {"change": "chore"}}], build=[{"shell": change}])
    shop.run("Move it", "Delete it", code=3)
    assert [(name, to, sorted(lanes)) for name, to, lanes in reviews(shop)] == [("R1", ["payments"], [1, 2])]


def test_an_owner_who_cannot_be_reached_is_reported_and_an_admin_may_stand_in(shop):
    shop.run("legal one", code=3)
    assert [card["unreachable"] for card in shop.json("hand")] == [["@acme/legal"]]
    assert "cannot be reached" in shop.refused("review", "R1", "--approve")["message"]
    shop.relay("review", "R1", "--approve", "--as", "lead")
    shop.run()
    assert shop.events("review.approved")[0]["data"]["standing_in"] is True


def test_adding_the_missing_owner_to_the_settings_sends_them_the_review(shop):
    shop.run("legal one", code=3)
    shop.configure(people={"counsel": {"handles": ["@acme/legal"]}})
    shop.run(code=3)
    assert reviews(shop) == [("R2", ["counsel"], [1])]
