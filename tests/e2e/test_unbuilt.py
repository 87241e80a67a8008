"""Lanes that end at Plan: a question is answered, and a large task is split."""

from tests.support.project import PEOPLE, ask

PARTS = [{"prompt": "Page for refunds", "after": [2]}, {"prompt": "Table of refunds"}]
SPLIT = {"lanes": PARTS, "summary": "The page can land after its table."}


def test_a_question_is_answered_in_one_run_and_frees_what_waited_for_it(project):
    project.create().script("Why", plan=[{"answer": "test.sh:1 starts a shell for each check."}])
    tip = project.git("rev-parse", "main")
    project.relay("add", "Why is the suite slow?")
    project.relay("add", "Speed it up", "--after", 1, "--backlog")
    assert "starts a shell for each check" in project.run().out
    assert (project.states(), len(project.requests())) == (["answered", "backlog"], 1)
    assert (project.lane(2)["after"], project.git("rev-parse", "main")) == ([], tip)
    assert "was answered" in project.refused("tell", 1, "More")["message"]
    project.relay("audit", "verify")


def test_an_accepted_split_adds_its_parts_with_the_answers_and_why_leads_back_through_it(project):
    project.create(people=PEOPLE)
    project.script("Refunds", plan=[ask("How long?", "14 days", "30 days"), SPLIT])
    project.script("Table", build=[{"write": {"refunds.py": "REFUNDS_ARE_ALLOWED_FOR = '$ANSWER'\n"}}])
    project.relay("add", "Refunds, all of it")
    project.relay("add", "Announce refunds", "--after", 1)
    project.run(code=3)
    project.relay("answer", "D1", 2, "--as", "pm")
    project.run(code=3)
    [card] = project.hand()
    assert card["to"] == ["author"]
    assert [(each["label"], each["text"]) for each in card["facts"]] == [
        ("Part 1, after 2", "Page for refunds"),
        ("Part 2", "Table of refunds"),
    ]
    assert project.states() == ["waiting", "waiting"]

    project.relay("answer", "D2", 1)
    project.run()
    assert project.states() == ["split", "landed", "landed", "landed"]
    assert [entry["lanes"] for entry in project.events("lane.landed")] == [[4], [3], [2]]
    assert project.requests("plan", 4)[0]["part_of"]["prompt"] == "Refunds, all of it"
    line = project.json("why", "refunds.py:1")
    assert (line["lane"], [(each["id"], each["by"]) for each in line["decisions"]]) == (4, [("D1", "pm")])
    [whole] = line["split_from"]
    assert (whole["lane"], whole["prompt"]["text"], whole["decision"]["id"]) == (1, "Refunds, all of it", "D2")
    assert "accepted the split, in D2" in project.relay("why", "refunds.py:1").out
    assert "refunds.py" in [each["path"] for each in project.json("show", "D1")["lines"]]

    assert project.refused("overturn", "D2", 2)["code"] == "too_late"
    assert project.json("overturn", "D1", 1, "--as", "pm")["follow_ups"] == [5, 6]
    project.relay("audit", "verify")


def test_a_declined_split_adds_no_lane_and_is_not_proposed_again(project):
    project.create().script("Refunds", plan=[SPLIT])
    project.run("Refunds, all of it", code=3)
    project.relay("answer", "D1", 2)
    project.run(code=1)
    assert (project.states(), project.hand()) == (["blocked"], [])
    assert "keep this as one lane" in project.requests("plan")[-1]["problem"]


def test_a_requirement_withdraws_a_split_that_was_proposed_without_it(project):
    project.create().script("Refunds", plan=[SPLIT])
    project.run("Refunds, all of it", code=3)
    project.relay("tell", 1, "Gift cards too")
    assert project.json("show", "D1")["status"] == "withdrawn"
