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
