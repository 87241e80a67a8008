import pytest

from relay_events.aggregates.project import Project
from relay_events.errors import Refused
from relay_events.runner.workers.settings import merge
from relay_events.settings import Settings


def settings(test="pytest", **more):
    return Settings.model_validate({"checks": {"test": test}, "agents": {"default": {"use": "claude"}}, **more})


def told(runners, **edits):
    return Project(base="trunk", settings_digest=runners.digest, settings={**runners.for_the_log(), **edits})


def test_the_runner_chooses_checks_agents_and_limits_and_the_worker_its_own_env():
    agents = {"default": {"use": "claude", "model": "big"}, "test": {"model": "small"}, "review": {"use": "codex"}}
    runners = settings(agents=agents, limits={"rounds": 2}, land={"remote": "origin"})
    ours = {"default": {"use": "claude", "env": {"KEY": "mine"}}, "second": {"use": "codex"}}
    merged = merge(told(runners), settings("true", agents=ours, limits={"rounds": 99}, land={"remote": "upstream"}))

    assert (merged.checks.test, merged.limits.rounds) == ("pytest", 2)
    assert (merged.base, merged.land.remote, merged.agents.second) == ("trunk", "upstream", None)
    chosen = [merged.agents.for_role(role) for role in ("build", "test", "review")]
    assert [(agent.use, agent.model, agent.env) for agent in chosen] == [
        ("claude", "big", {"KEY": "mine"}),
        ("claude", "small", {"KEY": "mine"}),
        ("codex", None, {}),
    ]


@pytest.mark.parametrize(("runners", "ours"), [("required", "off"), ("off", "required"), ("auto", "required")])
def test_the_stricter_sandbox_holds(runners, ours):
    assert merge(told(settings(sandbox=runners)), settings(sandbox=ours)).sandbox == "required"


def test_a_masked_command_is_never_run_as_the_log_has_it():
    runners = settings("TOKEN=hunter2hunter2 pytest")
    project = told(runners, checks={"test": "TOKEN=[masked] pytest"})
    assert merge(project, runners).checks == runners.checks
    with pytest.raises(Refused, match="holds a secret"):
        merge(project, settings())


def test_a_newer_servers_settings_are_not_half_followed():
    with pytest.raises(Refused, match="Upgrade"):
        merge(told(settings(), stricter=True), settings("true"))
