"""`relay doctor --live`."""

import os

import pytest

from tests.support import repos
from tests.support.model_server import ModelServer, Shell, Verdict
from tests.support.project import AGENT

FIX = {"write": {"README.md": "# Greeter\n\nHello, world.\n"}}


def live(project, code):
    result = project.relay("doctor", "--live", code=code)
    return " ".join(result.out.partition(" live ")[2].split()), result.err


def test_a_lane_lands_elsewhere_after_a_word_on_its_cost_and_leaves_nothing(project, nats_url, monkeypatch):
    agent = {"use": "command", "command": ["python", "tools/agent.py", str(project.stage)]}
    project.create({"tools/agent.py": AGENT.read_text()}, agents={"default": agent}).script("Fix", build=[FIX])
    monkeypatch.setenv("RELAY_STORE", nats_url)
    before = project.git("for-each-ref")
    assert "costs" not in project.relay("doctor").err and project.requests() == []
    said, warned = live(project, 0)
    assert "A lane landed through command, with no sandbox: 3 runs" in said and "costs a little" in warned
    assert [request["stage"] for request in project.requests()] == ["plan", "build", "review"]
    assert (project.git("for-each-ref"), project.events(), os.environ["RELAY_STORE"]) == (before, [], nats_url)
    assert {each.name for each in project.home.iterdir()} == {project.settings["project"], "signing.key"}


def test_a_role_with_an_agent_of_its_own_is_tried_too(project):
    project.create(agents={role: project.agent(role) for role in ("test", "second")}).script("Fix", build=[FIX])
    live(project, 0)
    assert [request["argv"] for request in project.requests() if request["argv"]] == [["test"], ["second"]]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ({"plan": [{"exit": 77}]}, "has no valid login"),
        ({"build": [{"exit": 75}]}, "met a limit"),
        ({"build": [{"write": {"README.md": "Bye\n"}}]}, "without its typo fixed"),
    ],
)
def test_what_goes_wrong_is_a_failure_with_its_cause(project, script, cause):
    project.create().script("Fix", **script)
    assert cause in live(project, 1)[0]


def test_nothing_is_spent_while_the_agents_part_fails(project):
    project.create(agents={"review": {"use": "command", "command": ["no-such-agent"]}})
    said, warned = live(project, 1)
    assert said.startswith("Mend agents first") and "costs" not in warned and project.requests() == []


def model(turn):
    if not turn.results or (turn.stage == "build" and not any("mended" in each for each in turn.results)):
        return Shell("sed -i s/Helo/Hello/ README.md && echo mended" if turn.stage == "build" else "cat README.md")
    return Verdict({"verdict": "pass", "summary": "Done."})


def test_it_proves_a_real_programs_login_model_and_sandbox(project, tmp_path):
    with ModelServer(model, tmp_path / "home") as models:
        project.create(sandbox="auto", agents=None, access={"hosts": []})
        settings = (project.root / "relay.toml").read_text() + models.settings("default", "claude")
        repos.commit(project.root, {"relay.toml": settings})
        process = project.spawn("doctor", "--live", env=models.environment())
        assert process.wait(200) == 0, process.out.read_text() + process.err.read_text()
    assert "through claude (claude-sonnet-4-5), in the sandbox: 3 runs" in " ".join(process.out.read_text().split())
