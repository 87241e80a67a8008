"""`relay people sync`, against the stand-ins for GitHub and Slack, and a real Gitea."""

import tomllib

import pytest

from tests.support import repos
from tests.support.gitea import gitea  # noqa: F401
from tests.support.github import TOKEN, github  # noqa: F401
from tests.support.project import toml
from tests.support.slack.fixtures import slack  # noqa: F401


@pytest.fixture
def sources(project, github, slack, monkeypatch):  # noqa: F811
    """Creates the project with these owners and people."""
    for name, value in {**slack.env, "RELAY_FORGE_TOKEN": TOKEN}.items():
        monkeypatch.setenv(name, value)

    def create(owners, **people):
        files = {"CODEOWNERS": f"* {owners}\n"} if owners else {}
        project.create(files, land={"api_url": github.url, "repository": "acme/shop"}, people=people)
        return github, slack

    return create


def synced(project, *options):
    found = project.json("people", "sync", *options)
    [file] = found["files"]
    added = {each["name"]: (each["handles"], each["slack"]) for each in file["additions"]}
    remarks = ({each["handle"]: each["reason"] for each in file[kind]} for kind in ("unmatched", "to_check"))
    return added, *remarks, {each["name"]: each["message"] for each in found["sources"] if not each["used"]}


def test_teams_are_read_page_by_page_and_matched_by_address(project, sources):
    hub, chat = sources("@acme/payments @writer docs@example.com")
    hub.teams["payments"] = ["lead", "tester", "Writer", "helper[bot]", "reviewer"]
    hub.profiles = {"lead": "LEAD@example.com", "tester": None, "Writer": "writer@example.com", "reviewer": None}
    hub.verified = {"tester": ["tester@example.com"]}
    for number in range(230):
        chat.person(f"other-{number}", in_channel=False)
    ids = {name: chat.person(name).id for name in ("lead", "tester", "writer", "docs", "reviewer")}
    chat.faults.rate_limit("users.list", retry_after=0.05, times=2)
    before = (project.root / "relay.toml").read_bytes()

    added, unmatched, to_check, unused = synced(project)
    assert added == {
        "lead": (["@lead", "LEAD@example.com", "@acme/payments"], ids["lead"]),
        "tester": (["@tester", "tester@example.com", "@acme/payments"], ids["tester"]),
        "writer": (["@Writer", "writer@example.com", "@acme/payments"], ids["writer"]),
        "docs": (["docs@example.com"], ids["docs"]),
    }
    # Slack has somebody of that very name, with an address that begins with it.
    assert list(unmatched) == ["@reviewer"] and "shows no address" in unmatched["@reviewer"]
    assert (to_check, unused) == ({}, {}) and (project.root / "relay.toml").read_bytes() == before

    synced(project, "--write")
    assert project.open().settings().directory.holders(["@acme/payments"]) == ("lead", "tester", "writer")
    assert synced(project)[0] == {}


@pytest.mark.parametrize(
    ("accounts", "reason"),
    [
        ([{"deactivated": True}], "deactivated"),
        ([{"more": {"is_restricted": True}}], "guest"),
        ([{"more": {"is_email_confirmed": False}}], "not been confirmed"),
        ([{}, {}], "could be any of"),
        ([{"bot": True}], "nobody in Slack"),
        ([{"outsider": True}], "nobody in Slack"),
        ([{"deactivated": True}, {}], None),
    ],
)
def test_only_one_full_member_of_slack_is_a_match(project, sources, accounts, reason):
    _, chat = sources("owner@example.com")
    last = [chat.person("owner", **traits) for traits in accounts][-1]
    added, unmatched, _, _ = synced(project)
    assert added == ({} if reason else {"owner": (["owner@example.com"], last.id)})
    assert reason in unmatched["owner@example.com"] if reason else not unmatched


def test_entries_gain_only_what_is_certain_and_doubts_are_listed(project, sources):
    hub, chat = sources(
        "@acme/core @acme/gone @@maintainer @nobody @split",
        boss={"handles": "@lead"},
        lead={"handles": ["another@example.com"]},
        one={"handles": ["@split"]},
        two={"handles": ["split@example.com"]},
        left={"handles": ["@left", "@acme/core"], "slack": "U0LEFT"},
        pinned={"slack": "U0PINNED"},
    )
    hub.teams["core"] = ["lead", "tester", "hidden"]
    hub.profiles = {"lead": None, "split": "split@example.com", "tester": "tester@example.com"}
    hub.profiles["hidden"] = "1+hidden@users.noreply.github.com"
    chat.person("left", id="U0LEFT", deactivated=True), chat.person("tester", id="U0PINNED")

    added, unmatched, to_check, _ = synced(project)
    assert added == {"boss": (["@acme/core"], None), "pinned": (["@tester", "tester@example.com", "@acme/core"], None)}
    assert set(unmatched) == {"@acme/gone", "@@maintainer", "@nobody", "@split", "@hidden"}
    assert unmatched["@split"] == "it could be any of one, two"
    assert to_check["left"] == "the forge does not have them in @acme/core"
    assert "U0LEFT has a deactivated Slack account" in project.relay("people", "sync").out


@pytest.mark.parametrize("absent", ["CODEOWNERS", "forge", "forge's limit", "Slack", "Slack's scope", "Slack's page"])
def test_it_goes_on_without_any_one_source(project, sources, monkeypatch, absent):
    hub, chat = sources(None if absent == "CODEOWNERS" else "@acme/core docs@example.com")
    hub.teams, hub.profiles = {"core": ["lead"], "readers": ["x"]}, {"lead": "lead@example.com", "x": "x@example.com"}
    chat.person("lead"), chat.person("docs")
    if absent in ("forge", "Slack"):
        monkeypatch.delenv("RELAY_FORGE_TOKEN" if absent == "forge" else "SLACK_BOT_TOKEN")
    elif absent == "forge's limit":
        hub.replies["GET /orgs/"] = 429, {}, {"Retry-After": 90}
    elif absent == "Slack's scope":
        chat.scopes.remove("users:read.email")
    elif absent == "Slack's page":
        chat.faults.server_error("users.list")

    added, unmatched, _, unused = synced(project)
    source = absent.partition("'")[0]
    assert list(unused) == [source]
    assert set(added) == {"CODEOWNERS": {"lead"}, "forge": {"docs"}, "Slack": {"lead", "docs"}}[source]
    assert list(unmatched) == ["@acme/core"] * (source == "forge")
    assert all((slack_id is None) == (source == "Slack") for _, slack_id in added.values())
    assert {"forge's limit": "2 minutes", "Slack's scope": "users:read.email"}.get(absent, "") in unused[source]


@pytest.mark.parametrize(
    "people",
    [
        '[people.lead]  # on call\nhandles = [\n  "@lead",  # at work\n]\n\n# The end\n[limits]\nrounds = 2\n',
        '[people]  # on call\nlead = { handles = "@lead" }  # at work\n# The end\n',
        '[people]  # on call\nlead.handles = ["@lead"]  # at work\n# The end',
        '[people.lead]  # on call\nhandles = ["@lead"]  # at work\n[limits]\n[people.pm]\n# The end\n',
    ],
)
def test_writing_keeps_comments_and_the_way_a_file_was_saved(project, sources, people):
    encoding, line_end = ("utf-16", "\r\n") if "[limits]" in people else ("utf-8", "\n")
    hub, chat = sources("@lead @tester")
    hub.profiles = {"lead": "lead@example.com", "tester": "tester@example.com"}
    lead, path = chat.person("lead"), project.root / "relay.toml"
    start = path.read_text().replace('["people"]\n', "")
    path.write_bytes((start + people).replace("\n", line_end).encode(encoding))
    synced(project, "--write")

    text = path.read_bytes().decode(encoding)
    assert text.count("\n") == text.count(line_end) and text.replace(line_end, "\n").startswith(start)
    assert all(comment in text for comment in ("# on call", "# at work", "# The end"))
    written = tomllib.loads(text)["people"]
    assert written["lead"] == {"handles": ["@lead", "lead@example.com"], "slack": lead.id}
    assert written["tester"] == {"handles": ["@tester", "tester@example.com"]}


def test_several_projects_fill_one_shared_list_under_the_names_that_they_use(project, github, monkeypatch, tmp_path):  # noqa: F811
    monkeypatch.setenv("RELAY_FORGE_TOKEN", TOKEN)
    github.profiles = {login: f"{login}@example.com" for login in ("lead", "tester", "writer")}
    land = {"remote": "origin", "api_url": github.url, "repository": "acme/shop"}
    own = {"boss": {"handles": ["lead@example.com"]}, "tester": {"handles": ["another@example.com"]}}
    files = {"CODEOWNERS": "* @lead", "relay-people.toml": '[people.docs]\nhandles = "writer@example.com"\n'}
    project.create(files, land=land, team={"people": "../shop.git#main"}, people=own)
    settings = {**project.settings, "project": "api", "people": {"writer": {"handles": ["writer@example.com"]}}}
    api = repos.make_repo(tmp_path / "api", {"relay.toml": toml(settings), "CODEOWNERS": "* @tester @writer"})
    for root in (project.root, api):
        repos.add_remote(root, tmp_path / f"{root.name}.git")
    assert project.refused("people", "sync", "--write", api)["code"] == "no_checkout"

    added, unmatched, to_check, _ = synced(project, "--write", project.root, api)
    assert added == {
        "boss": (["@lead", "lead@example.com"], None),
        "tester-2": (["@tester", "tester@example.com"], None),
    }
    assert (list(unmatched), list(to_check)) == (["@writer"], ["writer"])
    assert [repos.git(root, "diff", "--name-only") for root in (project.root, api)] == ["relay-people.toml", ""]


def test_giteas_teams_are_read_past_its_small_pages(project, gitea, monkeypatch):  # noqa: F811
    gitea.call("lead", "POST", "/orgs", username="acme")
    gitea.call("lead", "POST", "/orgs/acme/repos", name="shop")
    for name, right in (("a", "read"), ("b", "read"), ("c", "read"), ("Payments", "write")):
        team = gitea.call("lead", "POST", "/orgs/acme/teams", name=name, units_map={"repo.code": right})["id"]
        gitea.call("lead", "PUT", f"/teams/{team}/repos/acme/shop")
    for login in ("lead", "relay", "payments", "bystander"):
        gitea.call("lead", "PUT", f"/teams/{team}/members/{login}")
    gitea.call("bystander", "PATCH", "/user/settings", hide_email=True)
    land = {"api_url": f"{gitea.url}/api/v1", "repository": "acme/shop"}
    project.create({"CODEOWNERS": "* @acme/payments @acme/gone @nobody @acme\n"}, land=land)

    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.tokens["relay"])
    assert "read:organization" in synced(project)[1]["@acme/payments"]
    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.token("relay", "read:organization", "read:user", "read:repository"))
    added, unmatched, _, _ = synced(project)
    assert added == {
        login: ([f"@{login}", f"{login}@example.com", "@acme/payments"], None)
        for login in ("lead", "relay", "payments")
    }
    assert set(unmatched) == {"@acme/gone", "@nobody", "@acme", "@bystander"}

    repos.commit(project.root, {"CODEOWNERS": None})
    added, unmatched, _, _ = synced(project)
    assert added["payments"][0][-1] == "@acme/Payments" and "Must be a team member" in unmatched["@acme/Owners"]
