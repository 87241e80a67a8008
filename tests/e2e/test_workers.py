import signal

import pytest

from relay_events.aggregates.base import Actor
from relay_events.application.decisions import free_text
from tests.support import repos
from tests.support.machines import Team, agents_of, kill, machine_of, says, stop
from tests.support.nats import NatsCluster
from tests.support.nats import ask as ask_nats
from tests.support.project import PEOPLE, ask, until

ON = {"enabled": True}


def test_lanes_land_once_through_kills_of_a_worker_the_nats_leader_and_the_server(project, tmp_path):
    with NatsCluster(tmp_path / "nats") as cluster:
        team = Team(project, cluster.url, workers=ON, silence=4)
        project.script("Add", build=[{"await": "go", "write": {"flag.txt": "on\n"}}])
        project.script("Ask", plan=[{"await": "go", **ask("Which?", "A", "B")}])
        server, _ = team.serve("server"), team.standby("standby")
        workers = {name: team.worker(name, "--name", name, "--parallel", 2) for name in ("one", "two")}
        project.relay("add", "Add a flag")
        first = team.agent_runs()
        [survivor] = set(workers) - {first}

        kill(workers[first])
        assert team.agent_runs(count=2) == survivor
        project.relay("add", "Ask")
        team.agent_runs("plan", lane=2)
        cluster.leader(project.open().journal).kill()
        kill(server)
        until(lambda: len(team.events("runner.started")) == 2)
        project.release("go")

        until(lambda: team.events("lane.tidied") and team.events("decision.raised"))
        assert team.base_lanes() == [1]
        runs = len(project.requests("build")), len(project.requests(lane=2))
        assert runs == (2, 1), "a change of server must not cost the workers' runs"
        assert f"The worker {first} fell silent." in [data["reason"] for data in team.data("run.abandoned")]
        claims = {entry["stream"]: entry["data"]["worker"] for entry in team.events("run.claimed")}
        assert [claims[f"run:{data['step']['run']}"] for data in team.data("lane.stepped")] == [survivor]
        claimed = {data["task"] for data in team.data("run.started") if f"run:{data['run']}" in claims}
        assert claimed == {"plan", "build", "check", "test", "review"}
        assert team.shared_refs() == []
        until(lambda: "lane-1" not in team.machine(survivor).worktrees())
        stop(workers[survivor])
        project.close()


def test_a_stalled_workers_late_result_is_refused(project, nats_url):
    team = Team(project, nats_url, workers=ON)
    project.script("Add", build=[{"await": "go", "shell": "pwd | tr / : > made-in.txt"}], review=[{"await": "end"}])
    team.serve("server")
    slow = team.worker("slow")
    project.relay("add", "Add a flag")
    team.agent_runs()
    slow.send_signal(signal.SIGSTOP)
    try:
        project.release("go")
        team.lane_is(waits_for="worker")
        team.worker("quick")
        team.agent_runs("review")
    finally:
        slow.send_signal(signal.SIGCONT)
    says(slow, "outcome=abandoned")
    project.release("end")

    until(lambda: team.events("lane.tidied"))
    assert ":quick:" in repos.git(team.remote, "show", "main:made-in.txt")
    [step] = team.data("lane.stepped")
    assert team.data("lane.pushed") == [{"head": step["step"]["work"]["commit"]}]
    assert team.shared_refs() == []
    until(lambda: team.machine("slow").worktrees() == team.machine("quick").worktrees() == [])


def test_a_pinned_lane_waits_for_its_authors_worker_and_runs_every_agent_there(project, nats_url):
    team = Team(project, nats_url, workers={**ON, "pin_to_author": True}, people=PEOPLE, silence=600)
    forks = {name: {"write": {"style.txt": name}} for name in ("wrap", "cut")}
    reading = {"the short one": {"reading": {"as": "option", "option": 2}}}
    project.script("Fit", build=[ask("How?", "Wrap", "Cut", kind="pick"), {}], forks=forks, readback=reading)
    team.serve("server")
    team.worker("shared")
    project.relay("add", "Fit the label")
    assert "the worker author" in team.lane_is(waits_for="worker")["reason"]
    assert "the worker author" in project.run(code=3).out

    team.worker("author", "--only-pinned")
    until(lambda: team.events("decision.raised") and team.hand())
    assert len(team.shared_refs()) == 2
    say_from_a_chat(project, "the short one")
    until(lambda: team.events("decision.read_back"))
    project.relay("answer", "D1", 2)

    until(lambda: team.events("lane.tidied"))
    assert repos.git(team.remote, "show", "main:style.txt") == "cut"
    assert {machine_of(request) for request in project.requests()} == {"author"}
    assert project.requests("readback")
    assert team.shared_refs() == []


def say_from_a_chat(project, text):
    project.open().app.do(Actor(kind="person", name="author", via="slack"), free_text.say, "D1", text)


def test_pause_tell_and_cancel_stop_a_workers_agent_and_sigterm_gives_its_run_back(project, nats_url):
    team = Team(project, nats_url, workers=ON, silence=600)
    project.script("Add", build=[{"write": {"half.txt": "done\n"}, "hang": True}])
    team.serve("server")
    worker = team.worker("one")
    project.relay("add", "Add a flag")
    for count, command in enumerate([("pause", 1), ("tell", 1, "In red")], 1):
        team.agent_runs(count=count)
        [agent] = agents_of(worker)
        project.relay(*command)
        until(lambda agent=agent: not agent.is_running())
        project.relay("start", 1)

    team.agent_runs(count=3)
    [agent] = agents_of(worker)
    stop(worker)
    assert not agent.is_running()
    team.lane_is(waits_for="worker")

    ask_nats(project.open().journal, "STREAM.DELETE", stream=f"RELAY_WORK_{project.settings['project']}")
    worker = team.worker("one")
    team.agent_runs(count=4)
    project.relay("cancel", 1)
    [note] = until(project.notes)
    assert note.endswith("on the worker one.")
    assert repos.git(team.machine("one").root, "show", f"{note.split()[8].rstrip(',')}:half.txt") == "done"
    assert agents_of(worker) == team.machine("one").worktrees() == []
    until(lambda: team.events("lane.tidied"))


def test_a_worker_keeps_the_servers_checks_and_waits_for_the_remote(project, nats_url):
    team = Team(project, nats_url, workers=ON, silence=600)
    project.script("Add", build=[{"await": "go", "write": {"checks/a.sh": "exit 1"}}, {"hang": True}])
    team.machine("lax", checks={"test": "true"}, agents={"default": {"use": "command", "command": ["false"]}})
    team.serve("server")
    team.worker("lax")
    project.relay("add", "Add a check")
    team.agent_runs()
    away = team.remote.rename(team.remote.with_name("away.git"))
    project.release("go")
    assert "The worker lax waits for the remote" in team.lane_is(waits_for="remote")["reason"]
    assert team.events("lane.stepped") == []

    away.rename(team.remote)
    team.agent_runs(count=2)
    assert [request["attempt"] for request in project.requests("build")] == [1, 2]
    assert project.lane()["checks"][0]["codes"] == ["FAIL_TESTS"]
    assert project.lane()["checks"][0]["stage"] == "test"


def test_a_pinned_lane_never_runs_on_the_runner(project):
    project.create().relay("add", "Add a flag", "--worker", "laptop")
    assert "Waits for the worker laptop. Workers need" in project.run(code=3).out
    assert project.requests() == []


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({}, "workers_off"),
        ({"workers": ON}, "workers_need_nats"),
        ({"workers": ON, "store": "nats"}, "workers_need_remote"),
    ],
)
def test_workers_say_what_they_need(project, nats_url, monkeypatch, settings, code):
    project.create(**{**settings, "store": nats_url if "store" in settings else "local"})
    if settings:
        assert project.refused("run", "Add a flag")["code"] == code
        assert project.states() == []
    monkeypatch.setenv("RELAY_LOG", "json")
    assert f'"code": "{code}"' in project.relay("worker", code=2).err
