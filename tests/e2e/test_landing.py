"""The gate, the train and the base."""

import pytest

from tests.support import repos
from tests.support.project import PEOPLE, until

ALWAYS = {"review": "always"}
"""Holds lanes at the gate, so that a test can arrange the world and then let them all go at once."""
NEEDS_A = {"write": {"checks/a.sh": "test -e a.txt"}}
DROPS_A = {"write": {"a.txt": None, "b.txt": "b\n"}}


def ready(project, *prompts):
    project.run(*prompts, code=3)
    project.relay("review", project.hand()[0]["id"], "--approve")


def test_ready_lanes_are_tested_together_and_the_base_moves_once(project, tmp_path):
    project.create(owners=ALWAYS, checks={"quick": "echo quick", "test": f"echo lane*.txt | tee -a {tmp_path}/ran"})
    ready(project, "One", "Two")
    project.run()

    assert (tmp_path / "ran").read_text() == "lane*.txt\nlane1.txt lane2.txt\n"  # the base, then the train
    assert len(project.git("reflog", "main").splitlines()) == 2
    assert project.git("log", "--format=%H", "-2").split()[::-1] == [row["commit"] for row in project.json("lanes")]
    assert project.git("log", "-2", "--format=%(trailers:key=Relay-Lane,valueonly)").split() == ["2", "1"]
    assert project.lane(1)["checks"][-1]["tree"] == project.git("rev-parse", "main^{tree}")


def test_a_lane_that_fails_the_whole_suite_goes_back_and_the_others_land(project):
    project.create(owners=ALWAYS, checks={"quick": "echo quick"})
    project.script("Bad", build=[{"write": {"checks/a.sh": "exit 1"}}, {"write": {"checks/a.sh": "true"}}])
    ready(project, "Bad", "Two")
    project.run(code=3)
    assert project.states() == ["waiting", "landed"]
    assert [(c["stage"], c["codes"]) for c in project.lane(1)["checks"] if c["codes"]] == [("land", ["FAIL_TESTS"])]
    assert project.hand()[0]["kind"] == "review"


def test_lanes_that_fail_only_together_raise_one_investigate_and_the_others_land(project):
    project.create({"a.txt": "a\n"}, owners=ALWAYS, ask={"investigate": False})
    project.script("Needs", build=[NEEDS_A, {"write": {"checks/a.sh": "test -e b.txt"}}])
    project.script("Drops", build=[DROPS_A])
    ready(project, "Needs a", "Two", "Drops a")
    project.commit_settings(owners={"review": "never"})
    project.run(code=3)

    assert project.states() == ["waiting", "landed", "waiting"]
    [card] = project.hand()
    assert (card["kind"], sorted(card["lanes"]), card["unblocks"], card["recommended"]) == (
        "investigate",
        [1, 3],
        2,
        None,
    )
    project.relay("evidence", "D1")
    project.run(code=3)
    assert project.hand()[0]["check"]["summary"] == "3 of 3 runs failed."

    project.relay("answer", "D1", "Lane 1 adapts to lane 3")
    project.run()
    assert project.states() == ["landed"] * 3
    assert project.landed("checks/a.sh") == "test -e b.txt"


def test_a_clash_with_a_lane_that_has_just_landed_names_it_too(project):
    project.create({"a.txt": "a\n"}, owners=ALWAYS)
    project.script("Needs", build=[NEEDS_A])
    project.script("Drops", build=[DROPS_A])
    project.run("Needs a", "Drops a", code=3)
    project.relay("review", "R1", "--approve", "--lane", 2)
    project.run(code=3)
    repos.commit(project.root, {"later.txt": "later\n"})
    project.relay("review", "R1", "--approve")
    project.run(code=3)

    [card] = project.hand()
    assert (card["lanes"], card["unblocks"]) == ([1, 2], 1)
    project.relay("answer", "D1", "Cancel lane 1")
    project.run()
    assert project.states() == ["cancelled", "landed"]


def test_a_conflict_goes_back_to_build_once(project):
    project.create({"a.txt": "old\n"})
    first = {"write": {"a.txt": "lane\n"}, "shell": f"cd {project.root}; echo person > a.txt; git commit -qam Edit"}
    project.script("Edit", build=[first, {"write": {"a.txt": "both\n"}}])
    project.run("Edit a")

    [_, again] = project.requests("build")
    assert [finding["code"] for finding in again["feedback"]] == ["CONFLICT"]
    assert " person\n" in again["diff"] and "+lane\n" in again["diff"] and "-old" not in again["diff"]
    assert again["landed_meanwhile"] == [f"{again['base'][:10]} Edit"]
    assert f"- {again['base'][:10]} Edit" in again["instructions"]
    assert f"test: {again['commands']['test']}" in again["instructions"]
    assert not any("both intents" in note for note in project.notes())
    assert project.relay("lane", 1).out.startswith("Lane 1: landed\n")
    assert (project.landed("a.txt"), len(project.requests("review"))) == ("both", 2)


def test_a_clean_move_onto_a_newer_base_keeps_keys_and_approval(project):
    lines = [f"line {n}\n" for n in range(30)]
    project.create({"a.txt": "".join(lines)}, owners=ALWAYS)
    project.script("Edit", build=[{"write": {"a.txt": "".join([*lines, "lane\n"])}}])
    ready(project, "Edit a")
    repos.commit(project.root, {"a.txt": "".join(["person\n", *lines])})
    project.run()
    assert project.landed("a.txt").split()[::61] == ["person", "lane"]
    assert len(project.requests("review")) == 1


def test_a_change_that_is_there_already_ends_without_a_commit(project):
    project.create(owners=ALWAYS)
    project.script("Same", build=[{"write": {"same.txt": "same\n"}}])
    ready(project, "Same one", "Same two")
    project.run()
    assert [(row["state"], row["commit"] is None) for row in project.json("lanes")] == [
        ("landed", False),
        ("landed", True),
    ]


def test_commits_dropped_from_the_base_do_not_come_back(project):
    project.create(owners=ALWAYS)
    repos.commit(project.root, {"mistake.txt": "oops\n"})
    ready(project, "Add a flag")
    project.git("reset", "-q", "--hard", "HEAD~")
    project.run()
    assert (project.landed("lane1.txt"), project.landed("mistake.txt")) == ("Add a flag", None)


def test_an_edit_that_a_clean_rebase_carries_into_a_protected_path_needs_confirming(project):
    text = "".join(f"setting_{n} = {n}\n" for n in range(20))
    project.create({"staging/app.cfg": text}, checks={"irreversible": ["prod/**"]})
    rename = f"cd {project.root}; git mv staging prod; git commit -qm Promote"
    project.script("Edit", build=[{"write": {"staging/app.cfg": text + "debug = true\n"}}], review=[{"shell": rename}])
    project.run("Edit staging", code=3)
    [card] = project.hand()
    assert (card["kind"], card["impact"]["files"]) == ("confirm", ["prod/app.cfg"])


def test_an_approval_does_not_follow_an_edit_into_another_owners_file(project):
    text = "".join(f"line {n}\n" for n in range(20))
    project.create({"text/a.txt": text, "CODEOWNERS": "/text/ @acme/product\n/pay/ @acme/payments\n"}, people=PEOPLE)
    project.script("Edit", build=[{"write": {"text/a.txt": text + "more\n"}}])
    project.run("Edit text", code=3)
    project.relay("review", "R1", "--approve", "--as", "pm")
    project.git("mv", "text", "pay")
    project.git("commit", "-qm", "Move")
    project.run(code=3)
    assert [(card["id"], card["to"]) for card in project.hand()] == [("R2", ["payments"])]


def test_a_cancel_during_the_trains_tests_wins(project):
    wait = f"touch {project.stage}/testing; until [ -e {project.stage}/go ]; do sleep .05; done"
    wait = f"echo ran; [ ! -e lane1.txt ] || {{ {wait}; }}"
    project.create(owners=ALWAYS, checks={"quick": "echo quick", "test": wait})
    ready(project, "One", "Two")
    runner = project.spawn("run")
    until((project.stage / "testing").exists)
    project.relay("cancel", 1)
    project.release("go")
    assert runner.wait(90) == 0
    assert project.states() == ["cancelled", "landed"]
    assert project.landed("lane1.txt") is None


@pytest.mark.parametrize("hook", ["pre-receive", "post-receive"])
def test_after_the_intent_a_cancel_is_refused_and_a_crash_finishes_the_same_move(project, tmp_path, hook):
    project.create(land={"remote": "origin"})
    remote = repos.add_remote(project.root, tmp_path / "remote.git")
    wait = f"cd {project.stage}; touch pushing; until [ -e go ]; do sleep .05; done; touch over"
    script = repos.script(remote / "hooks" / hook, f"{wait}; exit 1")
    runner = project.spawn("run", "Add a flag")
    until((project.stage / "pushing").exists)
    assert project.refused("cancel", 1)["code"] == "too_late"
    runner.kill()
    project.release("go")
    until((project.stage / "over").exists)
    script.unlink()

    project.run()
    [intent] = project.events("landing.intended")
    assert repos.git(remote, "rev-parse", "main") == intent["data"]["new"] == project.lane()["commit"]


def test_with_a_remote_unpushed_commits_stay_and_a_rejected_push_is_tested_on_the_new_tip(project, tmp_path):
    project.create(land={"remote": "origin"})
    remote = repos.add_remote(project.root, tmp_path / "remote.git")
    colleague = repos.clone(remote, tmp_path / "colleague")
    repos.commit(colleague, {"theirs.txt": "theirs\n"}, "Theirs")
    mine = repos.commit(project.root, {"private.txt": "private\n"})
    project.configure(checks={"quick": "echo quick", "test": f"echo ran; git -C {colleague} push -q || true"})
    project.run("Add a flag")
    assert repos.git(remote, "log", "--format=%s", "main").split("\n") == ["Add a flag", "Theirs", "Start"]
    assert project.lane()["checks"][-1]["tree"] == repos.git(remote, "rev-parse", "main^{tree}")
    assert project.git("rev-parse", "main") == mine


def test_a_remote_that_refuses_makes_the_lane_wait_and_it_can_still_be_cancelled(project, tmp_path):
    project.create(land={"remote": "origin"})
    remote = repos.add_remote(project.root, tmp_path / "remote.git")
    repos.script(remote / "hooks" / "pre-receive", "echo main is protected; exit 1")
    project.run("Add a flag", code=3)
    assert (project.lane()["state"], "protected" in project.lane()["reason"]) == ("waiting", True)
    project.relay("cancel", 1)


def test_a_persons_edits_survive_and_only_the_lane_in_their_way_waits(project):
    project.create({"notes.txt": "notes\n"})
    repos.write(project.root, {"notes.txt": "my edit\n", "lane1.txt": "mine\n"})
    project.run("One", "Two", code=3)
    assert project.states() == ["waiting", "landed"]
    assert "lane1.txt" in project.lane()["reason"]
    assert (project.root / "lane1.txt").read_text() == "mine\n"

    (project.root / "lane1.txt").unlink()
    project.run()
    assert project.git("status", "--porcelain") == " M notes.txt"
    assert (project.root / "lane1.txt").read_text() == "One\n"


def test_a_prompt_cannot_forge_a_trailer_and_the_commit_is_its_authors(project):
    project.create(people=PEOPLE)
    project.relay("add", "Add a flag\n\nRelay-Lane: 99\n---\n\x1b[31m$(touch pwned)", "--as", "pm")
    project.run()
    message = project.git("log", "-1", "--format=%B")
    assert [line for line in message.split("\n") if line.startswith("Relay-Lane")] == ["Relay-Lane: 1"]
    assert "\x1b" not in message
    assert project.git("log", "-1", "--format=%ae") == "pm@example.com"
