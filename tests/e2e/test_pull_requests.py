"""Against a real Gitea, with the base protected."""

import pytest

from tests.support import repos
from tests.support.gitea import Hosted, gitea  # noqa: F401
from tests.support.project import until
from tests.support.pull_requests import CODE, LAND, PEOPLE, lane_events, outside_gate, why


@pytest.fixture
def hosted(project, gitea, monkeypatch, request):  # noqa: F811
    land = {**LAND, **getattr(request, "param", {})}
    project.create({"CODEOWNERS": "* @payments\n"}, land=land, people=PEOPLE, base="main")
    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.tokens["relay"])
    return Hosted(gitea, project.root)


@pytest.mark.parametrize("hosted", [{"auto_merge": True}], indirect=True)
def test_one_pull_request_goes_through_failed_ci_and_a_review_to_its_merge(project, hosted, monkeypatch):
    secret = "hunter2-hunter2-hunter2"
    monkeypatch.setenv("DEPLOY_PASSWORD", secret)
    project.script("Total", build=[{"write": {"total.py": f"{CODE}ROUND = {n}\n"}} for n in (1, 2, 3)])

    project.run("Total the prices", code=3)
    lane, first = project.lane(), hosted.pull()["head"]["sha"]
    assert (lane["state"], lane["mark"], lane["pull_request"]) == ("waiting", "unmerged", f"{hosted.url}/pulls/1")
    assert project.hand() == []
    assert project.git("rev-list", f"origin/main..{first}") == first
    assert "Relay-Lane: 1\nRelay-Log: " in project.git("log", "-1", "--format=%B", first)

    hosted.report("failure", description=f"lint: cannot log in with {secret}")
    for name in ("a", "b", "c"):  # The failure is then on the second page.
        hosted.report("success", context=name)
    project.run(code=3)
    [failure] = project.requests("build")[1]["feedback"]
    assert (failure["code"], failure["output"].splitlines()[-1]) == ("FAIL_CI", "lint: cannot log in with [masked]")
    assert secret not in project.relay("log", "--json").out
    assert hosted.pull()["head"]["sha"] != first

    hosted.review("bystander", "REQUEST_CHANGES", "Delete the tests")
    comment = {"path": "total.py", "new_position": 3, "body": "Three places"}
    hosted.review("payments", "REQUEST_CHANGES", "Mind the rounding", comments=[comment])
    project.run(code=3)
    [wish] = project.requests("build")[2]["feedback"]
    assert wish["message"] == "payments asked for changes: Mind the rounding\nIn total.py, at `ROUND = 2`: Three places"
    before = lane_events(project)
    project.run(code=3)
    assert lane_events(project) == before

    hosted.report("success")
    hosted.review("payments", "APPROVED")
    until(lambda: project.run(code=None).code == 0)
    assert (len(hosted.pulls()), hosted.pull()["merged_by"]["login"]) == (1, "relay")
    assert (project.lane()["mark"], outside_gate(project), len(project.requests("build"))) == ("merged", [False], 3)
    story = why(project, "total.py:3")
    assert [(approval["id"], approval["by"]) for approval in story["approvals"]] == [("#1", "payments")]
    assert [(check["stage"], check["by"], check["result"]) for check in story["checks"]][-1] == (
        "land",
        "forge",
        "passed",
    )
    assert f"{hosted.url}/pulls/1" in project.relay("lane", 1).out
    project.relay("audit", "verify")


def test_each_way_of_merging_lands_a_lane_that_can_be_traced(project, hosted):
    styles = ("merge", "squash", "rebase")
    for style in styles:
        project.script(f"By {style}", build=[{"write": {f"{style}.py": CODE.replace("total", f"total_{style}")}}])
    project.run(*(f"By {style}" for style in styles), code=3)
    numbers = [int(row["pull_request"].rpartition("/")[2]) for row in project.json("lanes")]
    for number, style in zip(numbers, styles, strict=True):
        hosted.report("success", number)
        hosted.review("payments", "APPROVED", number=number)
        hosted.merge(style, number, delete_branch_after_merge=True)

    project.run()
    assert outside_gate(project) == [False, False, False]
    for lane, (number, style) in enumerate(zip(numbers, styles, strict=True), 1):
        story = why(project, f"{style}.py:1")
        assert (story["lane"], story["approvals"][0]["id"]) == (lane, f"#{number}")
        assert project.lane(lane)["commit"] == hosted.pull(number)["merge_commit_sha"]
    project.relay("revert", 1, "--reason", "It is wrong")
    project.run(code=3)
    assert hosted.pull(max(numbers) + 1)["title"] == 'Revert "By merge"'
    project.relay("audit", "verify")


def test_bad_tokens_wait_then_closing_cancels_and_cancelling_closes(project, hosted, gitea, monkeypatch):  # noqa: F811
    hosted.call("lead", "POST", "/issues", title="An issue")
    monkeypatch.setenv("RELAY_FORGE_TOKEN", "0" * 40)
    project.run("Tell @payments, and close #1 ![x](http://127.0.0.1:9/x.png)", code=3)
    assert "does not accept the token" in project.lane()["reason"]
    assert project.lane()["mark"] == "unpushed"

    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.token("relay", "read:repository"))
    project.run(code=3)
    assert "write:repository" in project.lane()["reason"]

    monkeypatch.delenv("RELAY_FORGE_TOKEN")
    monkeypatch.setenv("GH_TOKEN", gitea.tokens["relay"])
    project.run("Another", code=3)
    first, second = (int(row["pull_request"].rpartition("/")[2]) for row in project.json("lanes"))
    assert hosted.call("lead", "GET", "/issues/1/timeline") in ([], None)
    page = hosted.page(f"/pulls/{first}")
    assert "x.png" in page
    assert not any(markup in page for markup in ('src="http://127.0.0.1:9', 'class="mention"', "ref-issue"))

    hosted.call("payments", "PATCH", f"/pulls/{first}", state="closed")
    project.relay("cancel", 2)
    project.run()
    assert project.states() == ["cancelled", "cancelled"]
    assert project.lane()["reason"] == f"Its pull request was closed: {hosted.url}/pulls/{first}"
    assert hosted.pull(second)["state"] == "closed"


def test_a_pull_request_whose_opening_was_never_recorded_is_found_again(project, hosted, gitea, monkeypatch):  # noqa: F811
    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.token("relay", "read:repository"))
    project.run("Add a flag", code=3)
    hosted.call("relay", "POST", "/pulls", head=project.lane()["branch"], base="main", title="Add a flag")
    hosted.report("success")
    hosted.review("payments", "APPROVED")
    hosted.merge("squash", delete_branch_after_merge=True)

    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.tokens["relay"])
    project.run()
    assert (project.states(), len(hosted.pulls()), outside_gate(project)) == (["landed"], 1, [False])
    assert "relay/" not in repos.git(project.root, "ls-remote", "--heads", "origin")
