"""Against a stand-in for GitHub: its differences, and the cases that are the same on every forge."""

import threading
from functools import partial

import pytest

from tests.support import repos
from tests.support.github import github  # noqa: F401
from tests.support.project import until
from tests.support.pull_requests import (
    CODE,
    LAND,
    MERGING,
    ONE_LOOK,
    colleague_pushes,
    lane_events,
    on_github,
    outside_gate,
    why,
)


@pytest.fixture
def forge(github):  # noqa: F811
    return github


@pytest.fixture
def create(project, forge, monkeypatch):
    project.script("Total", build=[{"write": {"total.py": f"{CODE}ROUND = {n}\n"}} for n in (1, 2, 3)])
    return partial(on_github, project, forge, monkeypatch, **ONE_LOOK)


def merges(forge):
    return [call for call in forge.calls if call[0] == "PUT"]


def test_failed_ci_and_a_review_lead_to_a_merge_that_is_traced_and_reverted(project, create, forge, monkeypatch):
    monkeypatch.setenv("DEPLOY_PASSWORD", secret := "hunter2-hunter2-hunter2")
    create({"CODEOWNERS": "* @payments\n"}).run("Total the prices", code=3)
    lane, url, first = project.lane(), forge.pull()["html_url"], forge.pull()["head"]["sha"]
    assert (lane["state"], lane["mark"], lane["pull_request"], project.hand()) == ("waiting", "unmerged", url, [])
    assert project.git("rev-list", f"origin/main..{first}") == first
    assert "Relay-Lane: 1\nRelay-Log: " in project.git("log", "-1", "--format=%B", first)

    forge.run("failure", title=f"lint: cannot log in with {secret}")
    project.run(code=3)
    [failure] = project.requests("build")[1]["feedback"]
    assert (failure["code"], failure["output"].splitlines()[-1]) == ("FAIL_CI", "lint: cannot log in with [masked]")
    assert secret not in project.relay("log", "--json").out

    comment = {"path": "total.py", "diff_hunk": "@@ -0,0 +1,3 @@\n+ROUND = 2", "body": "Three places"}
    forge.review("payments", "CHANGES_REQUESTED", "Mind the rounding", comments=[comment])
    project.run(code=3)
    [wish] = project.requests("build")[2]["feedback"]
    assert wish["message"] == "payments asked for changes: Mind the rounding\nIn total.py, at `ROUND = 2`: Three places"
    assert [user["login"] for user in forge.pull()["requested_reviewers"]] == ["payments"]
    before = lane_events(project)
    project.run(code=3)
    assert lane_events(project) == before

    forge.run("success")
    forge.review("payments", "APPROVED")
    merged = forge.squash(as_merge=True)
    project.run()
    lane, story = project.lane(), why(project, "total.py:3")
    assert (lane["commit"], lane["mark"], outside_gate(project), len(forge.pulls)) == (merged, "merged", [False], 1)
    assert [(approval["id"], approval["by"]) for approval in story["approvals"]] == [("#1", "payments")]
    assert [story["checks"][-1][key] for key in ("stage", "by", "result")] == ["land", "forge", "passed"]
    assert url in project.relay("lane", 1).out

    project.relay("revert", 1, "--reason", "It is wrong")
    project.run(code=3)
    assert forge.pull(2)["title"] == 'Revert "Total the prices"'
    project.relay("audit", "verify")


def test_a_squash_with_no_sha_and_no_branch_is_found_among_other_commits(project, create, forge):
    create().run("Total the prices", code=3)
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
    assert project.lane()["reason"] == f"Its pull request was closed: {forge.pull()['html_url']}"


def test_commits_of_a_colleague_are_never_overwritten_or_merged_by_relay(project, create, forge):
    create(**MERGING)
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


def test_a_conflict_goes_back_to_build_and_updates_the_same_pull_request_and_its_title(project, create, forge):
    create(title="{subject} (lane {lane})")
    subjects = ("Total it", "feat: total it")
    project.script("Total", build=[{"write": {"total.py": CODE}, "commit": {"subject": each}} for each in subjects])
    project.run("Total the prices", code=3)
    tip = colleague_pushes(forge, "main", {"total.py": "TOTAL = 0\n"})
    forge.pull().update(mergeable=False, mergeable_state="dirty")

    project.run(code=3)
    assert [finding["code"] for finding in project.requests("build")[1]["feedback"]] == ["CONFLICT"]
    head = forge.pull()["head"]["sha"]
    assert (len(forge.pulls), project.git("rev-parse", f"{head}^")) == (1, tip)
    assert (forge.pull()["title"], head in forge.pull()["body"]) == ("feat: total it (lane 1)", True)


def test_a_merge_stops_a_lane_that_is_being_rebuilt(project, create, forge):
    create(**LAND)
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


def test_an_edit_that_the_base_carries_into_ci_is_merged_only_with_a_persons_approval(project, create, forge):
    old = "".join(f"option_{n} = {n}\n" for n in range(20))
    create({"ci.yml": old}, **MERGING)
    project.script("Tune", build=[{"write": {"ci.yml": f"{old}retries = 2\n"}}])
    forge.after_opening = lambda: colleague_pushes(forge, "main", {"ci.yml": None, ".github/workflows/ci.yml": old})
    project.run("Tune it", code=3)
    assert merges(forge) == []
    assert "a person has to approve it" in project.lane()["reason"]

    forge.review("payments", "APPROVED")
    project.run()
    assert "Relay-Lane: 1\nRelay-Log: " in repos.git(forge.remote, "log", "-1", "--format=%B", "main")
    assert [event["actor"]["kind"] for event in project.events("lane.pull_request_merged")] == ["relay"]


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
    create(**LAND)
    with project.serving():
        project.run("Total the prices", code=3)
        before, calls = lane_events(project), len(forge.calls)
        until(lambda: len(forge.calls) > calls + 12)
        assert lane_events(project) == before
        assert {call[2] for call in forge.calls[-8:]} == {304}
        forge.squash()
        until(lambda: project.states() == ["landed"])
