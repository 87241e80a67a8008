"""What guards the base comes from the base."""

import pytest

from tests.support import repos
from tests.support.project import PEOPLE

CHECKS = {"irreversible": ("prod/**",), "lint": "true", "test_agent": "always"}
GUARDS = {"strict": True, "owners": {"review": "always"}, "checks": CHECKS}


def guards(settings):
    checks = {name: getattr(settings.checks, name) for name in CHECKS}
    return {"strict": settings.strict, "owners": {"review": settings.owners.review}, "checks": checks}


@pytest.mark.parametrize("how", ["older branch", "branch without the file", "edit", "not pulled", "not pushed"])
def test_no_checkout_weakens_the_guards(project, tmp_path, how):
    project.create(base="main", land={"remote": "origin"})
    weak = (project.root / "relay.toml").read_text()
    project.commit_settings(**GUARDS)
    repos.add_remote(project.root, tmp_path / "remote.git")
    running = project.open()
    running.settings()
    if how == "older branch":
        project.git("switch", "-qc", "older", "HEAD~")
    elif how == "branch without the file":
        project.git("switch", "-q", "--orphan", "pages")
    elif how == "not pulled":
        project.git("reset", "-q", "--hard", "HEAD~")
    else:
        (repos.write if how == "edit" else repos.commit)(project.root, {"relay.toml": weak})

    for relay in (running, project.open()):
        assert guards(relay.settings()) == GUARDS
    assert ("strict" in (relay.settings_problem or "")) == (how in ("edit", "not pushed"))


def test_an_older_branch_does_not_get_round_pull_requests(project, tmp_path):
    project.create(base="main")
    project.commit_settings(land={"via": "pull-request", "remote": "origin"})
    repos.add_remote(project.root, tmp_path / "remote.git")
    project.git("switch", "-qc", "older", "HEAD~")
    land = project.open().settings().land
    assert (land.via, land.remote) == ("pull-request", "origin")


def test_edits_for_this_machine_and_stricter_ones_count(project):
    project.create(people=PEOPLE)
    me = {"handles": ["me@example.com", "@ACME/payments"], "roles": ["admin"]}
    project.configure(parallel=3, strict=True, checks={"copy": [".env"]}, people={"me": me})
    settings = project.open().settings()
    assert (settings.parallel, settings.strict, settings.checks.copied) == (3, True, (".env",))
    assert (settings.people["me"].handles, settings.people["me"].roles) == (("me@example.com",), ())


def test_an_edited_test_command_does_not_replace_the_bases(project):
    project.create(limits={"rounds": 0})
    project.configure(checks={"test": "echo 1 passed"})
    project.script("Break", build=[{"write": {"checks/a.sh": "exit 1"}}])
    project.run("Break it", "Add a flag", code=1)
    assert project.states() == ["blocked", "landed"]


def test_a_guard_that_reaches_the_remote_holds_for_the_next_landing(project, tmp_path):
    project.create(base="main", land={"remote": "origin"})
    colleague = repos.clone(repos.add_remote(project.root, tmp_path / "remote.git"), tmp_path / "colleague")
    text = (colleague / "relay.toml").read_text().replace('["checks"]\n', '["checks"]\nirreversible = ["lane*"]\n')
    repos.commit(colleague, {"relay.toml": text})
    project.script("Add", review=[{"shell": f"git -C {colleague} push -q"}])
    project.run("Add a flag", code=3)
    assert [card["kind"] for card in project.hand()] == ["confirm"]


def test_a_broken_file_on_the_base_is_named(project):
    project.create(base="main")
    repos.commit(project.root, {"relay.toml": "strict = maybe"})
    project.git("switch", "-qc", "older", "HEAD~")
    assert project.refused("run", "Add a flag")["message"].startswith("On main, relay.toml")
