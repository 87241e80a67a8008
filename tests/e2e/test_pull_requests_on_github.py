"""Against a stand-in for GitHub: its differences, and the cases that are the same on every forge."""

import threading
from functools import partial

import pytest

from tests.support import repos
from tests.support.github import github  # noqa: F401
from tests.support.project import until
from tests.support.pull_requests import CODE, colleague_pushes, lane_events, on_github, outside_gate, why


@pytest.fixture
def forge(github):  # noqa: F811
    return github


@pytest.fixture
def create(project, forge, monkeypatch):
    project.script("Total", build=[{"write": {"total.py": f"{CODE}ROUND = {n}\n"}} for n in (1, 2, 3)])
    return partial(on_github, project, forge, monkeypatch)


def merges(forge):
    return [call for call in forge.calls if call[0] == "PUT"]


def test_a_squash_with_no_sha_and_no_branch_is_found_among_other_commits(project, create, forge):
    create().run("Total the prices", code=3)
    forge.run("success")
    project.run(code=3)
    assert project.lane()["reason"].endswith("a person has to merge it.")
    colleague_pushes(forge, "main", {"before.py": "BEFORE = 1\n"})
    squashed = forge.squash(named=False)
    colleague_pushes(forge, "main", {"after.py": "AFTER = 1\n"})

    project.run()
    assert (project.lane()["commit"], outside_gate(project), merges(forge)) == (squashed, [False], [])
    assert [why(project, place)["lane"] for place in ("total.py:2", "before.py:1", "after.py:1")] == [1, None, None]


def test_a_crash_while_opening_leaves_one_pull_request_even_if_it_is_closed_meanwhile(project, create, forge):
    create()
    crashed = threading.Event()
    forge.after_opening = lambda: crashed.wait(60)
    process = project.spawn("run", "Total the prices")
    until(lambda: forge.pulls)
    process.kill()
    process.wait()
    crashed.set()
    assert project.lane()["pull_request"] is None
    forge.pull()["state"] = "closed"

    project.run()
    assert (project.states(), len(forge.pulls)) == (["cancelled"], 1)


def test_commits_of_a_colleague_are_never_overwritten_or_merged_by_relay(project, create, forge):
    create(auto_merge=True)
    forge.after_opening = lambda: forge.run(None)
    project.run("Total the prices", code=3)
    theirs = colleague_pushes(forge, project.lane()["branch"], {"theirs.py": "DISCOUNT = 5\n"})
    forge.run("success")
    project.run(code=3)
    assert "commits that are not Relay's" in project.lane()["reason"]

    project.relay("tell", 1, "Round it")
    project.run(code=3)
    assert (forge.pull()["head"]["sha"], merges(forge), project.lane()["mark"]) == (theirs, [], "unpushed")

    forge.squash(named=False)
    project.run()
    assert outside_gate(project) == [True]
    assert [why(project, place)["lane"] for place in ("total.py:2", "theirs.py:1")] == [1, None]
    project.relay("audit", "verify")


def test_a_conflict_goes_back_to_build_and_updates_the_same_pull_request(project, create, forge):
    create().run("Total the prices", code=3)
    tip = colleague_pushes(forge, "main", {"total.py": "TOTAL = 0\n"})
    forge.pull().update(mergeable=False, mergeable_state="dirty")

    project.run(code=3)
    assert [finding["code"] for finding in project.requests("build")[1]["feedback"]] == ["CONFLICT"]
    head = forge.pull()["head"]["sha"]
    assert (len(forge.pulls), project.git("rev-parse", f"{head}^")) == (1, tip)
    assert head in forge.pull()["body"]


@pytest.mark.parametrize(("fate", "state"), [("merged", "landed"), ("closed", "cancelled")])
def test_the_end_of_a_paused_lanes_pull_request_is_noticed(project, create, forge, fate, state):
    create().run("Total the prices", code=3)
    project.relay("pause", 1)
    forge.squash() if fate == "merged" else forge.pull().update(state="closed")
    project.run()
    assert (project.states(), outside_gate(project)) == ([state], [False] * (fate == "merged"))


def test_a_merge_stops_a_lane_that_is_being_rebuilt(project, create, forge):
    create()
    project.script("Total", build=[{"write": {"total.py": CODE}}, {"await": "never"}])
    project.run("Total the prices", code=3)
    forge.run("failure")
    process = project.spawn("run")
    until(lambda: len(project.requests("build")) == 2)
    forge.squash()
    assert process.wait(90) == 0
    assert (project.states(), outside_gate(project)) == (["landed"], [True])


def test_a_merge_that_beats_the_cancel_is_on_the_record(project, create, forge):
    create().run("Total the prices", code=3)
    project.relay("cancel", 1)
    forge.squash()
    project.run()
    assert (project.states(), outside_gate(project)) == (["landed"], [True])
    assert project.notes() == ["It was merged outside the gate: the lane had been cancelled."]
    project.relay("audit", "verify")


def test_ci_that_keeps_failing_blocks_the_lane_which_is_still_followed(project, create, forge):
    create().configure(limits={"rounds": 1})
    project.run("Total the prices", code=3)
    for code in (3, 1):
        forge.run("failure", title="2 tests failed")
        project.run(code=code)
    assert "2 tests failed" in project.lane()["reason"]
    forge.pull()["state"] = "closed"
    project.run()
    assert project.states() == ["cancelled"]


def test_a_change_to_ci_is_merged_only_with_a_persons_standing_approval(project, create, forge):
    create(auto_merge=True)
    project.script("Speed up", build=[{"write": {".github/workflows/ci.yml": "on: push\n"}}])
    project.run("Speed up CI", code=3)
    forge.review("helper[bot]", "APPROVED")
    forge.review("bystander", "APPROVED")
    forge.review("lead", "APPROVED")["state"] = "DISMISSED"
    project.run(code=3)
    assert (merges(forge), project.events("lane.approved")) == ([], [])
    assert "a person has to approve it" in project.lane()["reason"]

    forge.review("payments", "APPROVED")
    project.run()
    assert "Relay-Lane: 1\nRelay-Log: " in repos.git(forge.remote, "log", "-1", "--format=%B", "main")
    assert [event["actor"]["kind"] for event in project.events("lane.pull_request_merged")] == ["relay"]


def test_auto_merge_waits_for_checks_and_protection_and_keeps_up_with_the_base(project, create, forge):
    create(auto_merge=True)
    forge.after_opening = lambda: forge.run(None)
    project.run("Total the prices", code=3)
    first = forge.pull()["head"]["sha"]
    forge.runs[first][0].update(status="completed", conclusion="cancelled")
    project.run(code=3)
    assert project.lane()["checks"][-1]["result"] == "inconclusive"

    forge.run("success")
    forge.pull()["mergeable_state"] = "blocked"
    project.run(code=3)
    assert (merges(forge), len(project.requests("build"))) == ([], 1)

    tip = colleague_pushes(forge, "main", {"other.py": "OTHER = 1\n"})
    forge.pull()["mergeable_state"] = "behind"
    project.run()
    assert project.git("rev-parse", f"{forge.pull()['head']['sha']}^") == tip
    assert (outside_gate(project), len(project.requests("build"))) == ([False], 1)


def test_an_edit_that_the_base_carries_into_another_file_is_gated_again(project, create, forge):
    old = "".join(f"option_{n} = {n}\n" for n in range(20))
    create({"ci.yml": old}, auto_merge=True)
    project.script("Tune", build=[{"write": {"ci.yml": f"{old}retries = 2\n"}}])
    forge.after_opening = lambda: colleague_pushes(forge, "main", {"ci.yml": None, ".github/workflows/ci.yml": old})
    project.run("Tune it", code=3)
    assert merges(forge) == []
    assert "a person has to approve it" in project.lane()["reason"]


def test_confirm_comes_before_anything_is_pushed(project, create, forge):
    create()
    project.script("Drop", build=[{"write": {"db/7.sql": "DROP TABLE coupons;\n"}}])
    project.run("Drop the coupons", code=3)
    assert (forge.calls, repos.git(forge.remote, "branch", "--list", "relay/*")) == ([], "")
    project.relay("answer", "D1", 1, "--confirm", "coupons")
    project.run(code=3)
    assert "author confirmed what cannot be undone (D1)" in forge.pull()["body"]


def test_a_forge_or_remote_that_is_away_costs_one_event_and_loses_nothing(project, create, forge):
    create()
    forge.replies[""] = (503, b"<html>Unicorn</html>", {})
    project.run("Total the prices", code=3)
    before = lane_events(project)
    project.run(code=3)
    assert lane_events(project) == before
    assert "is failing" in project.lane()["reason"]

    forge.replies.clear()
    away = forge.remote.rename(forge.remote.with_name("away.git"))
    project.run(code=3)
    assert "Check the remote" in project.lane()["reason"]

    away.rename(forge.remote)
    project.run(code=3)
    assert (len(forge.pulls), len(project.requests("build"))) == (1, 1)


def test_a_server_polls_without_writing_and_a_run_beside_it_exits_3(project, create, forge):
    create()
    with project.serving():
        project.run("Total the prices", code=3)
        before, calls = lane_events(project), len(forge.calls)
        until(lambda: len(forge.calls) > calls + 12)
        assert lane_events(project) == before
        assert {call[2] for call in forge.calls[-8:]} == {304}
        forge.squash()
        until(lambda: project.states() == ["landed"])
