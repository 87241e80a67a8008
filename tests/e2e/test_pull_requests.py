"""Against a real Gitea, with the base protected."""

import pytest

from tests.support import repos
from tests.support.gitea import Hosted, gitea  # noqa: F401
from tests.support.pull_requests import CODE, ONE_LOOK, PEOPLE, outside_gate, why


@pytest.fixture
def hosted(project, gitea, monkeypatch):  # noqa: F811
    project.create({"CODEOWNERS": "* @payments\n"}, land=ONE_LOOK, people=PEOPLE, base="main")
    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.tokens["relay"])
    return Hosted(gitea, project.root)


def test_a_prompt_is_only_text_on_the_page_and_cancelling_closes(project, hosted, gitea, monkeypatch):  # noqa: F811
    hosted.ticket("lead", "An issue")
    monkeypatch.delenv("RELAY_FORGE_TOKEN")
    monkeypatch.setenv("GH_TOKEN", gitea.tokens["relay"])
    project.run("Tell @payments, and close #1 ![x](http://127.0.0.1:9/x.png)", code=3)
    assert hosted.call("lead", "GET", "/issues/1/timeline") in ([], None)
    page = hosted.page("/pulls/2")
    assert "x.png" in page
    assert not any(markup in page for markup in ('src="http://127.0.0.1:9', 'class="mention"', "ref-issue"))
    assert project.refused("add", "#2")["code"] == "not_a_ticket"

    project.relay("cancel", 1)
    project.run()
    assert hosted.pull(2)["state"] == "closed"


def test_bad_tokens_wait_and_a_pull_request_that_was_never_recorded_is_found(project, hosted, gitea, monkeypatch):  # noqa: F811
    project.script("Total", build=[{"write": {"total.py": CODE}}])
    monkeypatch.setenv("RELAY_FORGE_TOKEN", "0" * 40)
    project.run("Total the prices", code=3)
    lane = project.lane()
    assert ("does not accept the token" in lane["reason"], lane["mark"]) == (True, "unpushed")
    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.token("relay", "read:repository"))
    project.run(code=3)
    assert "write:repository" in project.lane()["reason"]

    hosted.call("relay", "POST", "/pulls", head=lane["branch"], base="main", title="Total the prices")
    hosted.report("success")
    hosted.review("payments", "APPROVED")
    hosted.merge("rebase", delete_branch_after_merge=True)
    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.tokens["relay"])
    project.run()
    assert (project.lane()["commit"], outside_gate(project)) == (hosted.pull()["merge_commit_sha"], [False])
    assert (len(hosted.pulls()), why(project, "total.py:1")["lane"]) == (1, 1)
    assert "relay/" not in repos.git(project.root, "ls-remote", "--heads", "origin")
