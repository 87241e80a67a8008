"""Owners' reviews, from the terminal."""

import pytest

from tests.support.project import PEOPLE, ask

OWNERS = {
    "CODEOWNERS": "/pay/ @acme/payments\n/ui/ @acme/product\n/legal/ @acme/legal\n",
    "pay/old.txt": "old\n" * 9,
    "ui/old.css": "p {}\n",
}


def writing(folder):
    return {"shell": f"mkdir -p {folder}; echo $RELAY_LANE > {folder}/$RELAY_LANE.txt"}


@pytest.fixture
def shop(project):
    project.create(OWNERS, people=PEOPLE)
    for name in ("pay", "legal"):
        project.script(name, build=[writing(name)])
    return project


def reviews(project):
    return [(card["id"], card["to"], card["lanes"]) for card in project.hand()]


def test_an_owner_gets_one_review_for_all_their_lanes_and_only_they_can_give_it(shop):
    shop.run("pay one", code=3)
    seen = shop.hand()[0]["shown"]
    shop.run("pay two", code=3)
    assert reviews(shop) == [("R1", ["payments"], [1, 2])]
    shown = shop.relay("show", "R1").out
    assert "+++ b/pay/2.txt" in shown and "1 passed" in shown

    for name in ("author", "lead", "pm"):
        assert "Ask payments" in shop.refused("review", "R1", "--approve", "--as", name)["message"]
    assert shop.refused("review", "R1", "--approve", "--as", "payments", "--shown", seen)["code"] == "stale_card"
    shop.relay("review", "R1", "--approve", "--as", "payments")
    shop.run()
    assert shop.states() == ["landed"] * 2


def test_passing_tests_do_not_bury_the_diff_under_review(shop):
    shop.configure(checks={"test": "seq 500"})
    shop.run("pay one", code=3)
    shown = shop.relay("show", "R1").out
    assert "490 lines before these" in shown and "│ 500" in shown


def test_a_question_gets_a_run_and_a_request_for_changes_reaches_the_builder(shop):
    reading = {"as": "question", "text": "It holds the lane's number."}
    reply = {"reading": reading, "claims": {"commands": ["echo the number $(cat pay/1.txt)"]}}
    shop.script("pay", build=[writing("pay"), ask("How far?", "Cents", "Euros")], readback={"What is in it?": reply})
    shop.run("pay one", code=3)
    shop.relay("review", "R1", "--ask", "What is in it?", "--lane", 1, "--as", "payments")
    shop.run(code=3)
    shown = shop.relay("show", "R1").out
    assert "It holds the lane's number." in shown and "(exit 0)\n    │ the number 1" in shown

    shop.relay("review", "R1", "--changes", "Round down", "--lane", 1, "--as", "payments")
    shop.run(code=3)
    assert "Round down" in shop.requests("build")[1]["feedback"][0]["message"]


def test_a_renamed_or_deleted_file_counts_for_its_owner(shop):
    change = "git mv pay/old.txt moved.txt; rm ui/old.css"
    shop.script("Tidy", plan=[{"contract": {"change": "chore"}}], build=[{"shell": change}])
    shop.run("Tidy up", code=3)
    assert sorted(to for _, to, _ in reviews(shop)) == [["payments"], ["pm"]]


def test_adding_the_missing_owner_to_the_settings_sends_them_the_review(shop):
    shop.run("legal one", code=3)
    assert [card["unreachable"] for card in shop.json("hand")] == [["@acme/legal"]]
    shop.configure(people={"counsel": {"handles": ["@acme/legal"]}})
    shop.run(code=3)
    assert reviews(shop) == [("R2", ["counsel"], [1])]
