"""A server and a worker as the compose file sets them up: its NATS configuration, its login and JSON logs."""

import json

import psutil
import pytest

from tests.support.machines import Team, says, stop
from tests.support.nats import GuardedServer
from tests.support.project import ask, until


@pytest.fixture
def guarded_store(project, tmp_path):
    with GuardedServer(tmp_path / "nats", project.settings["project"]) as server:
        yield server.store()
        project.close()


def lines_of(process):
    return [json.loads(line) for line in process.err.read_text().splitlines()]


def test_relays_nats_user_may_run_a_worker_and_every_log_line_is_json(project, guarded_store, tmp_path, monkeypatch):
    monkeypatch.setenv("RELAY_LOG", "json")
    team = Team(project, guarded_store, workers={"enabled": True}, silence=600)
    project.script("Add", plan=[ask("Which colour?", "Red", "Blue")])
    server, worker = team.serve("server"), team.worker("one")
    project.relay("add", 'Add a "flag"\nin two lines')
    says(server, '"decision.raised"')
    stop(worker)
    stop(server)

    [asked] = [line for line in lines_of(server) if line.get("type") == "decision.raised"]
    assert (asked["lanes"], asked["level"]) == ([1], "info") and "Which colour?" in asked["event"]
    assert [line["task"] for line in lines_of(worker) if line["event"] == "Run started"] == ["plan"]
    assert "Violation" not in (tmp_path / "nats" / "nats-server.log").read_text()
    assert "1relayword" not in server.err.read_text() + worker.err.read_text()


def test_sigterm_ends_the_agents_and_the_next_start_goes_on_with_their_files(project):
    project.create().script("Add", build=[{"write": {"half.txt": "kept\n"}, "hang": True}])
    project.relay("add", "Add a flag")
    with project.serving() as server:
        until(lambda: any(project.home.glob("*/worktrees/lane-1/half.txt")))
        says(server, "lane 1: Plan: plan done")
        agents = psutil.Process(server.pid).children(recursive=True)
    assert agents and not any(agent.is_running() for agent in agents)
    assert project.events("run.finished")[-1]["data"]["outcome"] == "stopped"

    project.script("Add", build=[{"write": {"rest.txt": "new\n"}}])
    project.run()
    assert (project.landed("half.txt"), project.landed("rest.txt")) == ("kept", "new")
