import shutil
import signal
import time

import pytest

from tests.support import repos
from tests.support.machines import Team, agents_of, kill, says, stop
from tests.support.nats import NatsServer
from tests.support.project import PEOPLE, ask, until
from tests.support.slack.standin import Slack

ASK_AFTER_A_STEP = [{**ask("Which colour?", "Red", "Blue"), "write": {"a.txt": "a\n"}}, {"write": {"b.txt": "$ANSWER"}}]


@pytest.fixture
def slack(project, monkeypatch):
    with Slack() as standin:
        standin.person("author")
        for name, value in standin.env.items():
            monkeypatch.setenv(name, value)
        yield standin
        project.close()


def epochs(team):
    return [data["epoch"] for data in team.data("runner.started")]


def test_one_of_two_standbys_takes_over_and_lands_what_the_dead_server_built(project, nats_url):
    team = Team(project, nats_url)
    project.script("Paint", build=ASK_AFTER_A_STEP)
    server = team.serve("server")
    standbys = {name: team.standby(name) for name in ("left", "right")}
    project.run("Paint it", code=3)
    assert (epochs(team), team.agent_runs()) == ([1], "server")
    assert project.lane()["mark"] == "unmerged"

    kill(server)
    project.relay("answer", "D1", 2)
    winner = team.agent_runs(count=2)
    until(lambda: team.events("lane.tidied"))
    [loser] = set(standbys) - {winner}
    says(standbys[loser], "follows it", times=2)
    assert epochs(team) == [1, 2]
    assert (team.base_lanes(), len(team.events("decision.raised"))) == ([1], 1)
    assert repos.git(team.remote, "show", "main:a.txt", "main:b.txt") == "a\nBlue"
    assert team.shared_refs() == []


def is_signed(events):
    return events[-1]["type"] == "log.signed" and events[-1]["data"]["position"] == events[-2]["position"]


def test_nobody_waits_out_the_silence_after_a_clean_stop_or_on_the_same_seat(project, nats_url):
    team = Team(project, nats_url, silence=3600)
    kill(team.serve("server"))
    server = team.serve("server")
    until(lambda: is_signed(team.events()))
    before, standby = team.events(), team.standby("standby")
    team.hears(processes=2, beats=2)
    assert team.events() == before, "idle servers write nothing"
    stop(server)
    says(standby, "runs the project")
    assert epochs(team) == [1, 2, 3]
    assert team.data("runner.stopped") == [{"epoch": 2}]


def test_a_server_that_stalls_in_mid_push_and_mid_build_is_superseded_and_stands_by(project, nats_url, slack):
    team = Team(project, nats_url, people=PEOPLE, slack={"channel": slack.channel.id})
    project.script("Paint", plan=[ask("Which colour?", "Red", "Blue")])
    project.script("Hang", build=[{"shell": "case $PWD in */server/*) sleep 600;; esac; echo on > flag.txt"}])
    pushing, go = project.stage / "pushing", project.stage / "go"
    wait_once = f"[ -e {pushing} ] || {{ touch {pushing}; until [ -e {go} ]; do sleep 0.05; done; }}"
    repos.script(team.remote / "hooks/pre-receive", f"grep -q refs/heads/main || exit 0\n{wait_once}")
    server, standby = team.serve("server"), team.standby("standby")
    project.relay("add", "Add a flag")
    project.relay("add", "Hang on the first server")
    until(pushing.exists)
    team.agent_runs(lane=2)
    [agent] = agents_of(server)
    server.send_signal(signal.SIGSTOP)
    try:
        project.relay("add", "Paint it")
        team.lane_is(2, state="landed")
        until(lambda: slack.posts("Which colour?"))
    finally:
        go.touch()
        server.send_signal(signal.SIGCONT)
    says(server, "follows it")
    assert not agent.is_running()
    until(lambda: slack.connections == 1)
    assert (team.base_lanes(), len(team.events("lane.stepped"))) == ([1, 2], 2)
    first, _ = team.data("landing.intended")
    assert repos.git(team.remote, "rev-parse", "main~") == first["new"], "the standby must finish the very same move"

    stop(standby)
    says(server, "runs the project", times=2)
    stop(server)
    assert len(slack.posts("Which colour?")) == 1


def test_a_lane_whose_commits_cannot_be_had_is_blocked_until_they_are_fetched(project, nats_url):
    team = Team(project, nats_url, remote=False)
    project.script("Paint", build=ASK_AFTER_A_STEP)
    project.run("Paint it", code=3)
    project.relay("answer", "D1", 1)
    team.relay("other", "run", code=1)
    lane = team.lane_is(state="blocked")
    assert f"no remote shares it. Fetch the branch {lane['branch']}" in lane["reason"]

    other = team.machine("other").root
    repos.git(other, "fetch", project.root, f"{lane['branch']}:{lane['branch']}")
    project.relay("retry", 1)
    team.relay("other", "run")
    assert repos.git(other, "show", "main:a.txt", "main:b.txt") == "a\nRed"


def test_servers_sit_out_an_outage_without_a_takeover_and_stop_when_the_log_is_lost(project, tmp_path):
    with NatsServer(tmp_path / "nats") as nats:
        team = Team(project, nats.url, silence=4)
        project.script("Add", plan=[{"await": "go", **ask("Which colour?", "Red", "Blue")}])
        servers = [team.serve("server"), team.standby("standby")]
        project.relay("add", "Add a flag")
        team.agent_runs("plan")
        nats.kill()
        gone_at = time.monotonic()
        project.release("go")
        for server in servers:
            says(server, "Waiting for the log")
        until(lambda: time.monotonic() > gone_at + 5)
        nats.start()
        until(lambda: team.events("decision.raised"))
        assert (epochs(team), len(project.requests())) == ([1], 1)

        nats.kill()
        shutil.rmtree(next(nats.folder.rglob("jetstream")))
        nats.start()
        for server in servers:
            assert server.wait(60) == 1
            assert "which this machine has seen" in server.err.read_text()


def room(folder, size):
    """A configuration of nats-server with so much storage."""
    (folder / "nats.conf").write_text(f'jetstream {{ store_dir: "{folder}/nats", max_file_store: {size} }}')
    return folder / "nats.conf"


def test_a_server_that_cannot_write_names_the_cause_and_starts_once_it_can(project, tmp_path):
    with NatsServer(tmp_path / "nats", ["--config", str(room(tmp_path, "10"))]) as nats:
        team = Team(project, nats.url)
        project.relay("add", "Add a flag", "--backlog")  # NATS takes the one message that passes its limit.
        server = team.serve("server", "keeps trying")
        assert "has no room" in server.err.read_text()
        room(tmp_path, "1GB")
        nats.restart()
        says(server, "runs the project")
        stop(server)
    assert "Another Relay" not in server.err.read_text()
