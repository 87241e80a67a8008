"""What is pushed to the base reaches a machine where nobody pulls."""

import pytest
from structlog.testing import capture_logs

from tests.support import repos
from tests.support.project import PEOPLE, toml

NEWCOMER = {"newcomer": {"handles": ["newcomer@example.com"], "roles": ["product"]}}


@pytest.fixture
def push(project, tmp_path):
    """Has a colleague push these changes to the settings, or this text."""
    project.create(base="main", land={"remote": "origin"}, people=PEOPLE, sandbox="auto")
    colleague = repos.clone(repos.add_remote(project.root, tmp_path / "remote.git"), tmp_path / "colleague")
    theirs = dict(project.settings)

    def push(*text, **changes):
        theirs.update(changes)
        repos.commit(colleague, {"relay.toml": text[0] if text else toml(theirs)})
        repos.git(colleague, "push", "-q")

    return push


def looked(relay):
    relay.pushed.look(0)
    return relay.settings()


@pytest.mark.parametrize("checkout", ["clean", "edited", "another branch", "detached"])
def test_the_teams_settings_follow_the_base(project, push, checkout):
    if checkout == "edited":
        project.configure(limits={"rounds": 9}, parallel=2)
    elif checkout != "clean":
        project.git("switch", *(("-qc", "side") if checkout == "another branch" else ("-q", "--detach")))
    relay, before = project.open(), (project.root / "relay.toml").read_text()
    relay.settings()
    push(
        people=PEOPLE | NEWCOMER,
        limits={"rounds": 1, "lane_usd": 3},
        auto_build=False,
        slack={"channel": "#new"},
        mcp={"docs": {"command": ["docs-server"]}},
        agents={"default": project.agent(), "review": {"model": "larger"}},
    )
    now = looked(relay)
    assert now.directory.with_role("product") == ("pm", "newcomer")
    assert (now.limits.lane_usd, now.auto_build, now.slack.channel, list(now.mcp)) == (3, False, "#new", ["docs"])
    assert [now.agents.for_role(role).model for role in ("build", "review")] == [None, "larger"]
    assert now.agents.second is None and now.agents.for_role("review").command == tuple(project.agent()["command"])
    assert (now.limits.rounds, now.parallel) == ((9, 2) if checkout == "edited" else (1, 8))
    assert relay.settings_problem is None and (project.root / "relay.toml").read_text() == before


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"sandbox": "off"}, "sandbox"),
        ({"access": {"read": ["~/.ssh"]}}, "access.read"),
        ({"access": {"write": ["~"]}}, "access.write"),
        ({"land": {"remote": "https://elsewhere.invalid/shop"}}, "land.remote"),
        ({"land": {"remote": "origin", "api_url": "https://elsewhere.invalid"}}, "land.api_url"),
        ({"web": {"host": "0.0.0.0"}}, "web.host"),
        ({"parallel": 99}, "parallel"),
        ({"project": "another"}, "project"),
        ({"agents": {"default": {"use": "command", "command": ["env"], "model": None}}}, "agents.plan.command"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_the_machines_own_settings_wait_for_a_pull(project, push, change, key):
    relay = project.open()
    before = relay.settings()
    push(**change)
    assert looked(relay).digest == before.digest
    assert key in relay.settings_problem and "Pull in" in relay.settings_problem
    project.git("merge", "-q", "origin/main")
    assert project.open().settings_in_files().digest != before.digest


@pytest.mark.parametrize("text", ["strict = maybe", "[poeple.lead]", "[limits]\nrounds = -1", None])
def test_the_last_good_settings_outlive_a_broken_push_and_a_restart(project, push, text):
    relay = project.open()
    push(people=PEOPLE | NEWCOMER, limits={"rounds": 1})
    good = toml({**project.settings, "people": PEOPLE | NEWCOMER})
    push(text and (f"{text}\n{good}" if text.startswith("strict") else f"{good}\n{text}"))
    with capture_logs() as said:
        looked(relay), looked(relay)
    for each in (relay, project.open()):
        assert "newcomer" in each.settings().people and each.settings().limits.rounds == 1
        assert each.settings_problem.startswith("On origin/main, relay.toml")
    assert [line["cause"] for line in said] == [relay.settings_problem]

    push(limits={"rounds": 2})
    assert (looked(relay).limits.rounds, relay.settings_problem) == (2, None)


def test_codeowners_follows_the_base(project, push, tmp_path):
    relay = project.open()
    repos.write(tmp_path / "colleague", {"CODEOWNERS": "* @acme/payments\n"})
    push()
    assert relay.bases.codeowners().handles == ()
    looked(relay)
    assert relay.bases.codeowners().handles == ("@acme/payments",)


def test_looking_again_at_once_asks_the_remote_nothing_and_a_lost_remote_changes_nothing(project, push, tmp_path):
    relay = project.open()
    before = looked(relay)
    push(people=NEWCOMER)
    relay.pushed.look(3600)
    assert relay.settings() is before
    (tmp_path / "remote.git").rename(tmp_path / "away")
    assert looked(relay) is before
