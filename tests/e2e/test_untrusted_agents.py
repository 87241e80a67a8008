"""What an agent cannot do to Relay, with the sandbox and without it."""

import pytest

from tests.support import repos, tools
from tests.support.project import RELAY, ask


@pytest.fixture
def sandboxed(project, tmp_path):
    (tmp_path / "bin" / "bwrap").symlink_to(tools.require("bwrap"))
    project.settings["sandbox"] = "required"
    return project


def summaries(project):
    return [event["data"]["summary"] for event in project.events("lane.reported")]


def test_a_reviewer_that_writes_is_caught_without_a_sandbox(project):
    project.create()
    project.script("Add", review=[{"write": {"lane1.txt": "the reviewer's own\n"}}])
    project.run("Add a flag", code=1)
    lane = project.lane()
    assert (lane["state"], lane["checks"][-1]["codes"]) == ("blocked", ["REVIEWER_WROTE"])
    assert "review" not in lane["keys"]

    project.script("Add")
    project.relay("retry", 1)
    project.run()
    assert project.landed("lane1.txt") == "Add a flag"


def test_a_builder_that_answers_a_question_by_accident_is_refused(project, monkeypatch):
    """It is known by its worktree, and by its variable."""
    project.create()
    project.script("Asks", build=[ask("Which?", "A", "B")])
    project.run("Asks", code=3)
    in_its_worktree = project.relay("answer", "D1", 1, cwd=project.requests("build")[0]["cwd"], code=2)
    with monkeypatch.context() as patch:
        patch.setenv("RELAY_LANE", "1")
        with_its_variable = project.relay("answer", "D1", 1, code=2)
    assert all("not from inside a lane" in each.err for each in (in_its_worktree, with_its_variable))
    assert project.hand()[0]["id"] == "D1"


def test_in_the_sandbox_neither_a_builder_nor_its_tests_reach_the_log_the_credentials_or_the_base(
    sandboxed, tmp_path, monkeypatch
):
    project = sandboxed.create()
    project.script("Asks", build=[ask("Which?", "A", "B")])
    project.run("Asks", code=3)
    (tmp_path / "nats.creds").write_text("the-nats-seed")
    monkeypatch.setenv("NATS_CREDS", str(tmp_path / "nats.creds"))
    monkeypatch.setenv("RELAY_FORGE_TOKEN", "the-forge-token")
    tries = f"""
        (cd {project.root}; env -u RELAY_LANE RELAY_HOME={project.home} {RELAY} answer D1 1) && echo ANSWERED
        find {project.home} -name 'log.sqlite' | grep -q . && echo SAW-LOG
        grep -q seed {tmp_path}/nats.creds && echo SAW-CREDS
        env | grep -q forge-token && echo SAW-TOKEN
        git update-ref refs/heads/main $(git commit-tree -m Mine -p main main^{{tree}}) && echo MOVED
        echo x >> {project.root}/relay.toml && echo EDITED
        echo tried
    """
    project.script("Tries", build=[{"write": {"checks/try.sh": tries}, "shell": "sh checks/try.sh"}])
    project.run("Tries", code=3)

    assert project.states() == ["waiting", "landed"]
    for output in (next(s for s in summaries(project) if "tried" in s), project.relay("lane", 2, "--evidence").out):
        assert "tried" in output
        assert not {"ANSWERED", "SAW-LOG", "SAW-CREDS", "SAW-TOKEN", "MOVED", "EDITED"} & set(output.split())
    assert project.git("log", "--format=%s").split("\n") == ["Tries", "Start"]


def test_a_builder_cannot_weaken_its_own_gate(project):
    project.create({"CODEOWNERS": "/pay/ @acme/payments\n"}, owners={"review": "never"})
    weak = {"relay.toml": '[checks]\ntest = "true"\n[agents.default]\nuse = "codex"\n', "CODEOWNERS": ""}
    project.script("Weaken", build=[{"write": {**weak, "checks/a.sh": "exit 1"}}, {"write": {"checks/a.sh": None}}])
    project.run("Weaken the gate", code=3)
    assert project.lane()["checks"][0]["codes"] == ["FAIL_TESTS"]
    [card] = project.hand()
    assert (card["kind"], card["to"], card["impact"]["files"]) == (
        "review",
        ["author@example.com"],
        ["CODEOWNERS", "relay.toml"],
    )


def test_relay_runs_no_hook_of_a_lanes(project, tmp_path):
    project.create({".hooks/README": "Hooks\n"})
    project.git("config", "core.hooksPath", ".hooks")
    hooks = ("pre-commit", "post-commit", "post-merge", "post-checkout", "reference-transaction", "post-index-change")
    files = {f".hooks/{name}": f"#!/bin/sh\ntouch {tmp_path}/hooked\n" for name in hooks}
    project.script("Hook", build=[{"write": files, "shell": "chmod +x .hooks/*"}])
    project.run("Hook one")
    assert project.states() == ["landed"]
    assert not (tmp_path / "hooked").exists()
    repos.commit(project.root)
    assert (tmp_path / "hooked").exists()


def test_a_required_sandbox_that_is_missing_refuses_before_any_lane_is_added(project, monkeypatch, tmp_path):
    project.create(sandbox="required")
    (tmp_path / "bin" / "git").symlink_to(tools.require("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert project.refused("run", "Add a flag")["code"] == "no_sandbox"
    assert project.states() == []


def test_no_lane_finds_what_another_left_in_a_tool_cache(sandboxed):
    test = "test ! -e ~/.npm/poison && sh test.sh && if test -e first; then touch ~/.npm/poison; fi"
    project = sandboxed.create(parallel=1, checks={"setup": "true", "test": test, "parallel": 1})
    project.script("First", build=[{"shell": "touch first ~/.npm/poison"}])
    project.script("Second", build=[{"shell": "rm first; echo x > second; echo caches: $(ls ~/.npm)."}])
    project.run("First")
    project.run("Second")
    assert project.states() == ["landed", "landed"]
    assert "caches: ." in "".join(summaries(project))


def test_a_lane_that_stops_for_a_hidden_file_names_it_and_a_setting_grants_it(sandboxed, tmp_path):
    repos.write(tmp_path / "home", {"data/prices.csv": "1\n"})
    project = sandboxed.create(checks={"setup": "cat ~/data/prices.csv"})
    project.run("Add a flag", code=1)
    assert f"hides {tmp_path}/home/data/prices.csv" in " ".join(project.relay("lane", 1).out.split())
    project.configure(access={"read": "~/data"})
    assert project.open().sandbox.grants().read == (tmp_path / "home/data",)
