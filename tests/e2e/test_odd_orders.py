"""People and agents in orders that the plain path never meets: nothing loops, sticks or is asked twice."""

import pytest

from tests.support.project import PEOPLE, ask

WRITES_ANSWER = {"write": {"a.txt": "$ANSWER\n"}}
REVISE = {"verdict": "revise", "findings": [{"message": "Name it better"}]}


def test_a_switch_does_not_answer_an_agent_that_asks_the_same_again(project):
    project.create(ask={"decide": False})
    project.script("Add", plan=[*[ask("Which?", "A", "B", recommended=1)] * 3, {}])
    project.run("Add a flag", code=3)
    assert [card["id"] for card in project.hand()] == ["D2"]


def test_a_switch_does_not_answer_new_questions_without_end(project):
    project.create(ask={"decide": False})
    project.script("Add", plan=[*(ask(f"Which, {n}?", "A", "B", recommended=1) for n in range(12)), {}])
    project.run("Add a flag", code=3)
    assert [card["id"] for card in project.hand()] == ["D11"]


def test_a_finding_that_a_person_has_upheld_is_not_put_to_them_again(project):
    project.create(limits={"rounds": 1})
    step = {"write": {"a.py": "def pay():\n    pass\n"}, "disputes": [{"code": "FAIL_EMPTY_IMPL", "reason": "A hook"}]}
    project.script("Add", build=[step])
    project.run("Add a hook", code=3)
    project.relay("answer", "D1", 1)
    project.run(code=1)
    assert project.landed("a.py") is None


def test_nor_is_a_reviewers_finding_or_a_persons_own_requirement(project):
    project.create(owners={"review": "always"})
    disputes = {"disputes": [{"code": "review", "reason": "It is well named"}]}
    project.script("Add", build=[{"write": {"a.txt": "a\n"}}, disputes], review=[REVISE, {}])
    project.run("Add a flag", code=3)
    project.relay("answer", "D1", 1)
    project.run(code=3)
    project.relay("tell", 1, "Make it blue")
    project.run(code=3)
    assert len(project.events("decision.raised")) == 1


def test_a_fix_that_the_reviewer_asked_for_is_worth_knowing(project):
    project.create()
    project.script("Add", build=[{"write": {"a.txt": "a\n"}}, {"write": {"a.txt": "b\n"}}], review=[REVISE, {}])
    project.run("Add a flag")
    assert project.notes() == ["Fixed after the review agent sent it back: Name it better"]


def test_the_builder_is_not_told_to_mend_the_contract(project):
    project.create()
    project.script("Add", plan=[{"contract": {"requirements": ["a", "b", "c"]}}], vet=[REVISE, {}])
    project.run("Add a flag")
    assert project.requests("build")[0]["feedback"] == []


def test_a_reviewers_pick_is_built_even_when_a_switch_spares_the_forks(project):
    project.create(ask={"pick": False})
    project.script("Add", build=[WRITES_ANSWER], review=[ask("Which?", "Cut", "Wrap", kind="pick", recommended=2), {}])
    project.run("Add a label")
    assert project.landed("a.txt") == "Wrap"


def test_a_second_overturn_replaces_the_follow_up_that_is_under_way(project):
    project.create()
    project.script("Add", build=[ask("Which?", "A", "B", "C"), WRITES_ANSWER])
    project.script("Follow", build=[WRITES_ANSWER])
    project.run("Add a flag", code=3)
    project.relay("answer", "D1", 1)
    project.run()
    assert project.json("overturn", "D1", 2)["follow_ups"] == [2]
    assert project.json("overturn", "D1", 1)["follow_ups"] == []
    assert project.json("overturn", "D1", 2)["follow_ups"] == [3]
    assert project.json("overturn", "D1", 3)["follow_ups"] == [4]
    project.run()
    assert (project.states(), project.landed("a.txt")) == (["landed", "cancelled", "cancelled", "landed"], "C")
    assert project.json("overturn", "D1", 1)["follow_ups"] == [5]


def test_an_overturn_that_could_reach_no_lane_is_refused(project):
    project.create()
    project.script("Drop", build=[{"write": {"db/2.sql": "DROP TABLE carts;\n"}}])
    project.run("Drop carts", code=3)
    project.relay("answer", "D1", 3)
    project.run()
    assert project.refused("overturn", "D1", 2)["code"] == "too_late"


def test_overturning_a_clash_turns_round_which_lane_gives_way(project):
    project.create({"checks/both.sh": "test ! -e lane1.txt || test ! -e lane2.txt\n"}, owners={"review": "always"})
    project.run("First", "Second", code=3)
    project.relay("review", "R1", "--approve")
    project.run(code=3)
    assert project.hand()[0]["options"][0]["label"] == "Lane 2 adapts to lane 1"
    project.relay("pause", 1)
    project.relay("answer", "D1", 1)
    project.run()
    project.relay("overturn", "D1", 2)
    assert [row["after"] for row in project.json("lanes")] == [[2], []]


def test_a_contract_that_waits_for_a_cancelled_lane_blocks_until_a_person_lets_it_go_on(project):
    project.create()
    project.relay("add", "First")
    project.relay("cancel", 1)
    project.script("Second", plan=[{"contract": {"after": [1]}}])
    project.run("Second", code=1)
    assert "lane 1, which was cancelled" in project.lane(2)["reason"]
    project.relay("retry", 2)
    project.run()
    assert project.states() == ["cancelled", "landed"]


def test_a_retry_finds_the_owners_afresh_for_a_lane_that_waits_for_one_who_has_left(project):
    project.create({"CODEOWNERS": "* @acme/gone\n"}, people=PEOPLE)
    project.run("Add a flag", code=3)
    (project.root / "CODEOWNERS").write_text("* @acme/payments\n")
    project.git("commit", "-qam", "Name the new owners")
    project.relay("retry", 1)
    project.run(code=3)
    assert [card["to"] for card in project.hand()] == [["payments"]]


def test_an_admin_stands_in_only_for_the_lanes_whose_owners_are_too_few(project):
    owners = "[One]\n/lane1.txt @acme/payments\n[Two][2]\n/lane2.txt @acme/payments\n"
    project.create({".gitlab/CODEOWNERS": owners}, people=PEOPLE)
    project.run("First", "Second", code=3)
    assert project.refused("review", "R1", "--approve", "--lane", 1, "--as", "lead")["code"] == "not_allowed"
    project.relay("review", "R1", "--approve", "--as", "lead")
    project.run(code=3)
    assert project.states() == ["waiting", "landed"]


def test_steering_a_lane_that_still_cannot_move_says_why(project):
    project.create()
    project.script("Add", plan=[{"verdict": "reject"}])
    project.run("Add a flag", code=1)
    assert "relay retry 1" in project.relay("tell", 1, "A red one").out
    project.relay("add", "Later", "--backlog", "--after", 1)
    assert "Waits for lane 1" in project.relay("start", 2).out


@pytest.mark.parametrize(("verdict", "plans"), [("reject", 2), ("revise", 3)])
def test_vetting_that_gets_nowhere_ends_as_other_loops_do(project, verdict, plans):
    project.create()
    project.script("Add", plan=[{"contract": {"requirements": ["a", "b", "c"]}}], vet=[{"verdict": verdict}])
    project.run("Add a flag", code=1)
    assert len(project.requests("plan")) == plans


def test_a_rule_made_from_one_answer_stops_when_that_answer_is_overturned(project):
    project.create(auto_build=False)
    project.script("Add", plan=[ask("Which?", "A", "B", topic="letter"), {}])
    project.run("Add a flag", code=3)
    project.relay("answer", "D1", 1, "--rule")
    project.run()
    project.relay("overturn", "D1", 2)
    assert [rule["state"] for rule in project.json("rules")] == ["stopped"]
