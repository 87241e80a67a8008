import pytest

from tests.support.project import PEOPLE, ask

OWNERS = {"CODEOWNERS": "/ui/ @acme/product\n/pay/ @acme/payments\n"}


@pytest.fixture
def shop(project):
    return project.create(OWNERS, people=PEOPLE, owners={"review": "never"}, checks={"risky": ["ui/risky*"]})


def asks(project, *, path="ui/a", labels=("Wrap", "Shrink"), topic="Text overflow", **more):
    """Run a lane that changes `path` and asks. Returns its decision's card."""
    number = len(project.json("lanes")) + 1
    question = ask("It overflows", *labels, topic=topic, paths=["ui/a"], **more)
    project.script(f"Lane {number}:", build=[{"write": {f"{path}{number}.txt": "x\n"}, **question}, {}])
    project.relay("run", f"Lane {number}: translate", code=None)
    return project.json("show", f"D{number}")


def answer(project, card, *arguments):
    project.relay("answer", card["id"], *arguments)
    project.relay("run", code=None)


def states(project):
    return [(rule["id"], rule["state"]) for rule in project.json("rules")]


def test_the_same_answer_twice_is_offered_as_a_rule_which_answers_once_accepted(shop):
    answer(shop, asks(shop), 1)
    answer(shop, asks(shop), 2)
    assert states(shop) == []
    answer(shop, asks(shop), 1)
    [offer] = shop.json("rules")
    assert (offer["state"], offer["topic"], offer["sources"]) == ("offered", "text-overflow", ["D1", "D3"])
    assert asks(shop)["status"] == "open"

    assert shop.refused("rules", "accept", "L1", "--as", "bystander")["code"] == "not_allowed"
    shop.relay("rules", "accept", "L1")
    given = asks(shop, labels=("Shrink", "wrap"))["answer"]
    assert (given["option"], given["by"], given["via"]) == (2, "L1", "rule")
    assert any(note.startswith("Rule L1 answered D5") for note in shop.notes())
    assert shop.requests("plan")[-1]["topics"][0]["topic"] == "text-overflow"

    shop.relay("rules", "delete", "L1")
    assert (states(shop), asks(shop)["status"]) == ([], "open")


def test_a_rule_needs_kind_topic_label_and_the_real_owners_to_match_and_spares_no_risky_lane(shop):
    answer(shop, asks(shop), 1, "--rule")
    assert states(shop) == [("L1", "active")]
    misses = [
        {"kind": "investigate"},
        {"topic": "colour"},
        {"labels": ("Cut", "Shrink")},
        {"path": "pay/a"},
        {"path": "ui/risky"},
    ]
    assert [asks(shop, **miss)["status"] for miss in misses] == ["open"] * 5
    assert asks(shop)["status"] == "released"


def test_a_rule_spares_the_forks_and_stops_for_good_once_overturned_twice(shop):
    answer(shop, asks(shop, kind="pick"), 1, "--rule")
    second, third = asks(shop, kind="pick"), asks(shop, kind="pick")
    assert len([request for request in shop.requests() if request["fork"]]) == 2
    shop.relay("overturn", second["id"], 2)
    assert states(shop) == [("L1", "active")]
    shop.relay("overturn", third["id"], 2)
    assert states(shop) == [("L1", "stopped")]

    shop.script("Again", plan=[ask("Again?", "Wrap", "Shrink", kind="pick", topic="text-overflow", paths=["ui/a"]), {}])
    shop.run("Again", "Again", code=3)
    for card in shop.hand():
        answer(shop, card, 1)
    assert states(shop) == [("L1", "stopped")]


def test_an_undone_answer_makes_no_rule_and_neither_does_one_without_a_topic(shop):
    card = asks(shop)
    shop.relay("answer", card["id"], 1, "--rule")
    shop.relay("undo", card["id"])
    answer(shop, card, 2)
    assert shop.refused("answer", asks(shop, topic=None)["id"], 1, "--rule")["code"] == "no_rule"
    assert (states(shop), len(shop.hand())) == ([], 1)


def test_a_switch_takes_the_recommendation_but_still_asks_without_one_or_on_a_risky_lane(shop):
    shop.configure(ask={"decide": False})
    given = asks(shop, recommended=2)["answer"]
    assert (given["option"], given["via"]) == (2, "switch")
    assert any("The switch ask.decide answered D1" in note for note in shop.notes())
    assert asks(shop)["status"] == "open"
    assert asks(shop, recommended=2, path="ui/risky")["status"] == "open"
    assert states(shop) == []


def test_autonomy_is_offered_with_its_record_never_taken_and_lost_by_one_overturn(shop):
    shop.script("Asks", plan=[ask("Which?", "A", "B", recommended=1), {}])
    shop.configure(auto_build=False)
    shop.run(*["Asks"] * 7, code=3)
    for number, option in enumerate((1, 2, 1, 1, 1, 1), 1):
        answer(shop, {"id": f"D{number}"}, option)
    assert states(shop) == []
    answer(shop, {"id": "D7"}, 1)
    [offer] = shop.json("rules")
    assert (offer["state"], offer["topic"], offer["sources"]) == ("offered", None, ["D3", "D4", "D5", "D6", "D7"])

    shop.run("Asks", code=3)
    shop.relay("cancel", 8)
    shop.relay("rules", "accept", "L1")
    shop.run("Asks")
    shop.relay("overturn", "D9", 2)
    assert states(shop) == [("L1", "stopped")]
    shop.run("Asks", code=3)
