import json

from tests.support import repos
from tests.support.project import ask

PRICE = "def price_in_cents(amount):\n    return round_amount(amount, mode='$ANSWER')\n"


def answers(project, place):
    return [(each["id"], each["link"], each["answer"]) for each in project.json("why", place)["decisions"]]


def test_a_story_follows_an_overturn_and_survives_a_squash_and_a_fresh_clone(project, tmp_path):
    project.create()
    start = project.git("rev-parse", "HEAD")
    false_claims = [{"path": "price.py", "start": 1, "end": 2, "decision": "D9", "requirement": 9}]
    project.script(
        "Price", build=[ask("Round how?", "up", "down"), {"write": {"price.py": PRICE}, "links": false_claims}]
    )
    project.script("Follow up", build=[{"write": {"price.py": PRICE}}])
    project.run("Price things", code=3)
    project.relay("answer", "D1", 1)
    project.run()
    assert answers(project, "price.py:2") == [("D1", "step", "up")]

    project.relay("overturn", "D1", 2)
    project.run()
    assert (answers(project, "price.py:1"), answers(project, "price.py:2")) == (
        [("D1", "step", "up")],
        [("D1", "step", "down")],
    )
    assert [lane["lane"] for lane in project.json("why", "price.py:2")["earlier"]] == [1]
    assert [(line["lane"], line["answer"]) for line in project.json("show", "D1")["lines"]] == [(1, "up"), (2, "down")]

    project.git("reset", "--soft", start)
    squashed = repos.commit(project.root, {"theirs.py": "THEIR_OWN_SETTING = 1\n"}, "Release")
    project.root = repos.clone(project.root, tmp_path / "clone")
    told = project.json("why", "price.py:2")
    assert (told["lane"], told["matched_by"], told["commit"]) == (2, "content", squashed)
    assert "matched by its content" in project.relay("why", "price.py:2").out
    assert project.json("why", "theirs.py:1")["origin"] == "other"


def test_an_added_requirement_is_told_beside_a_cited_one_and_a_step_in_doubt_is_left_open(project):
    old = "@cached\ndef audit(coupon):\n    send_order(basket, 206)\n    log.debug('done')\n    price(refund, 24)\n"
    new = "@cached\ndef ship(parcel):\n    log.debug('done')\n    merge_tariff(order, 300, 'late')\n"
    cited = [{"path": "a.py", "start": 1, "end": 4, "requirement": 1}]
    project.create().script(
        "Ship",
        build=[{"write": {"a.py": old}}, {"write": {"a.py": new}, "links": cited}],
        review=[ask("Go?", "Yes", "No"), {}],
    )
    project.run("Ship it", code=3)
    project.relay("tell", 1, "Merge the tariffs")
    project.relay("answer", "D1", 1)
    project.run()
    told = project.relay("why", "a.py:4").out
    assert ("cited for this line" in told, "Merge the tariffs  (A1, added by" in told) == (True, True)
    doubted = project.json("why", "a.py:3")
    assert (doubted["origin"], doubted["lane"], doubted["step"]) == ("relay", 1, None)
    assert "More than one of its steps" in project.relay("why", "a.py:3").out
    [file] = json.loads(project.relay("blame", "a.py", "--format", "agent-trace").out)["files"]
    assert {each["contributor"]["type"] for each in file["conversations"]} == {"ai"}
