"""What differs on a real Gitea: who has a say, where checks and comments are, and who is asked again."""

from uuid import uuid4

import pytest

from relay_events.forges.gitea import Gitea
from relay_events.forges.rest import Rest
from relay_events.forges.terms import Account, ForgeError, Remark, read
from tests.support import repos
from tests.support.gitea import Hosted, gitea  # noqa: F401
from tests.support.project import until


def test_writers_and_teams_have_a_say_and_nobody_else(gitea):  # noqa: F811
    owner = f"acme-{uuid4().hex[:8]}"
    gitea.call("lead", "POST", "/orgs", username=owner)
    gitea.call("lead", "POST", f"/orgs/{owner}/repos", name="shop")
    forge = Gitea(Rest(f"{gitea.url}/api/v1", gitea.tokens["relay"]), f"{owner}/shop")

    def with_a_say(relays_permission):
        gitea.call("lead", "PUT", f"/repos/{owner}/shop/collaborators/relay", permission=relays_permission)
        return [name for name in ("lead", "payments", "bystander", "Ghost") if forge.has_say(Account(login=name))]

    gitea.call("lead", "PUT", f"/repos/{owner}/shop/collaborators/bystander", permission="read")
    assert with_a_say("write") == ["lead"]
    units = dict.fromkeys(("repo.code", "repo.issues", "repo.pulls"), "write")
    team = {"name": "payments", "permission": "write", "units_map": units, "includes_all_repositories": True}
    made = gitea.call("lead", "POST", f"/orgs/{owner}/teams", **team)
    gitea.call("lead", "PUT", f"/teams/{made['id']}/members/payments")
    assert with_a_say("write") == with_a_say("admin") == ["lead", "payments"]


def test_an_imported_comment_is_not_its_importers():
    comment = {"id": 1, "user": {"login": "lead"}, "body": "/relay cancel"}
    assert [read(Remark, {**comment, "original_author": name}).login for name in ("", "stranger")] == ["lead", ""]


@pytest.fixture(scope="module")
def hosted(gitea, tmp_path_factory):  # noqa: F811
    """Its pull request 1 is open."""
    hosted = Hosted(gitea, repos.make_repo(tmp_path_factory.mktemp("shop")))
    push(hosted, "ROUND = 1\n")
    hosted.call("relay", "POST", "/pulls", head="total", base="main", title="Total")
    return hosted


def push(hosted, text):
    repos.commit(hosted.folder, {"total.py": text})
    repos.git(hosted.folder, "push", "-q", "origin", "HEAD:refs/heads/total")


def client(hosted, token=None):
    return Gitea(Rest(f"{hosted.server.url}/api/v1", token or hosted.server.tokens["relay"]), hosted.name)


def test_a_comment_on_a_line_is_found_in_its_review_and_the_others_need_the_right_to_issues(hosted):
    hosted.review("relay", "COMMENT", comments=[{"path": "total.py", "new_position": 1, "body": "Round it"}])
    hosted.comment("payments", "Why a sum?")
    assert [(each.login, each.body) for each in client(hosted).remarks(1)] == [("payments", "Why a sum?")]

    narrow = client(hosted, hosted.server.token("relay", "write:repository"))
    [remark] = (each for each in narrow.review_remarks(1) if each.path)
    assert (remark.login, remark.body, remark.path) == ("relay", "Round it", "total.py")
    with pytest.raises(ForgeError, match="write:issue") as refusal:
        narrow.remarks(1)
    assert refusal.value.code == "forge_permission"


def test_checks_are_read_from_every_page_and_the_protection_says_which_are_required(hosted):
    hosted.report("failure", description="2 failed")
    for name in ("a", "b", "c"):  # The failure is then on the second page.
        hosted.report("success", context=name)
    checks = client(hosted).checks(hosted.pull()["head"]["sha"])
    assert [(each.name, each.summary) for each in checks if each.state != "passed"] == [("ci", "2 failed")]
    assert client(hosted).protection("main").required == ("ci",)


def test_an_approval_that_a_push_dismissed_is_asked_for_again_and_a_request_for_changes_stands(hosted):
    forge = client(hosted)
    hosted.call("lead", "PATCH", "/branch_protections/main", dismiss_stale_approvals=True)
    hosted.review("payments", "APPROVED")
    hosted.review("bystander", "REQUEST_CHANGES", "Delete the tests")
    line = {"path": "total.py", "new_position": 1, "body": "Round it"}
    hosted.review("lead", "REQUEST_CHANGES", "Not yet", comments=[line])
    push(hosted, "ROUND = 2\n")
    lost = until(lambda: forge.dismissed(1))
    assert forge.ask_again(1, [*lost, *forge.reviews(1)]) == ["payments"]
    assert "payments" in [user["login"] for user in hosted.pull()["requested_reviewers"]]
    [wish] = forge.reviews(1)
    assert (wish.login, wish.approves) == ("lead", False)
    assert [(each.place, each.body) for each in forge.comments(1, wish)] == [
        ("In total.py, at `ROUND = 1`", "Round it")
    ]
