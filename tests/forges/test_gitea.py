"""Who has a say on a real Gitea."""

from uuid import uuid4

from relay_events.forges.gitea import Gitea
from relay_events.forges.rest import Rest
from relay_events.forges.terms import Account, Remark, read
from tests.support.gitea import gitea  # noqa: F401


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
