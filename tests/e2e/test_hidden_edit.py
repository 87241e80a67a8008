"""A person's edit that `git status` hides is found only by moving the checkout, or by rehearsing all of that."""

import pytest

from tests.support import repos


@pytest.mark.parametrize("others", [[], ["Other"]])
def test_it_survives_and_holds_up_only_the_lane_that_would_overwrite_it(project, others):
    project.create({"a.txt": "a\n"}, owners={"review": "always"})
    project.script("Edit", build=[{"write": {"a.txt": "the lane's\n"}}])
    project.run("Edit", *others, code=3)
    project.git("update-index", "--assume-unchanged", "a.txt")
    repos.write(project.root, {"a.txt": "mine\n"})
    project.relay("review", project.hand()[0]["id"], "--approve")
    project.run(code=3)

    assert (project.landed("a.txt"), (project.root / "a.txt").read_text()) == ("a", "mine\n")
    assert project.states() == ["waiting", *("landed" for _ in others)]
    assert "a.txt" in project.relay("lane", 1).out
    hand = project.relay("hand").out
    assert hand.startswith("No card waits for anyone.\n\nCannot land yet\n  Lane 1: ") and "a.txt" in hand


def test_a_lane_that_waits_begins_no_more_moves_and_lands_once_the_edit_is_undone(project):
    project.create({"a.txt": "a\n"})
    project.script("Edit", build=[{"write": {"a.txt": "the lane's\n"}}])
    project.git("update-index", "--assume-unchanged", "a.txt")
    repos.write(project.root, {"a.txt": "mine\n"})
    project.run("Edit", code=3)
    begun = project.events("landing.intended")

    project.run(code=3)
    assert project.events("landing.intended") == begun

    repos.write(project.root, {"a.txt": "a\n"})
    project.run()
    assert (project.states(), (project.root / "a.txt").read_text()) == (["landed"], "the lane's\n")
