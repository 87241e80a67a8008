"""`relay team init` and `start`, with the nats-server and the `relay serve` that they set up."""

import json
import os
import shutil
import tomllib
from unittest.mock import patch
from urllib.parse import parse_qs, urlsplit

import psutil
import pytest

from chatops.setup.team import nats_process
from chatops.setup.team.folder import TeamFolder
from relay_events.errors import RelayError
from relay_events.log.nats.store import JetStreamStore
from tests.support import repos
from tests.support.machines import says, stop
from tests.support.nats import free_ports
from tests.support.project import ask, toml
from tests.support.slack.workspace import MANIFEST
from tests.support.tools import require


@pytest.fixture
def init(project, tmp_path):
    """Runs `relay team init` on a free port, in a project with a remote."""
    (tmp_path / "bin/nats-server").symlink_to(require("nats-server"))
    if why := nats_process.lacking():
        pytest.skip(why)
    project.create(base="main", people={"author": {"handles": ["author@example.com"], "roles": ["admin"]}})
    repos.add_remote(project.root, tmp_path / "shop.git")
    [port] = free_ports(1)
    return lambda *more, code=0: project.json("team", "init", "--nats-port", port, *more, code=code)


@pytest.fixture
def asked(project, init):
    """A lane that is half built, and waits for an answer."""
    question = {**ask("Which colour?", "Red", "Blue"), "write": {"before.txt": "kept\n"}}
    project.script("Paint", build=[question, {"write": {"after.txt": "$ANSWER"}}])
    project.run("Paint it", code=3)
    return project.events()


@pytest.fixture
def backlog(project, init):
    """A log of several commits."""
    for number in range(4):
        project.relay("add", f"Paint wall {number}", "--backlog")
    return project.events()


def nats():
    return nats_process.running(TeamFolder(), TeamFolder().settings())


def push(root):
    repos.commit(root)
    repos.git(root, "push", "-q", "origin", "main")


def test_a_lane_goes_on_after_the_move_and_a_project_joins_the_running_server(project, init, asked, tmp_path):
    [moved] = init()["projects"]
    assert (moved["moved"], moved["changed"]) == (len(asked), ["relay.toml", "relay-people.toml"])
    push(project.root)
    server = says(project.spawn("team", "start", "--port", "0"), "runs the project")
    started = psutil.Process(server.pid).children()
    assert project.events()[: len(asked)] == asked
    project.relay("answer", "D1", 2)
    says(server, "Landed as")
    assert repos.git(tmp_path / "shop.git", "show", "main:before.txt", "main:after.txt") == "kept\nBlue"
    project.relay("audit", "verify")

    api = repos.make_repo(tmp_path / "api", {"relay.toml": toml({**project.settings, "project": "api"})})
    repos.add_remote(api, tmp_path / "api.git")
    assert init(api)["steps"][-1].startswith("Commit and push")
    assert tomllib.loads((api / "relay.toml").read_text())["team"] == {"people": "../shop.git#main"}
    says(server, "runs the project", times=2)
    stop(server)
    assert len(started) == 2 and not any(child.is_running() for child in started)
    assert "Violation" not in (TeamFolder().nats / "nats-server.log").read_text()


def test_a_mistyped_project_and_a_missing_login_say_what_to_do(project, init, backlog):
    init()
    with nats():
        assert project.refused("lane", "nowhere#1")["code"] == "unknown_project"
        shutil.rmtree(TeamFolder().root / "joined")
        for name in ("1", "nowhere#1"):
            assert "relay team join" in project.relay("lane", name, code=1).err
        assert "Delete" not in project.relay("team", "join", TeamFolder().root / "logins/relay.json").out


def test_secrets_are_private_and_a_second_run_keeps_everything(project, init):
    def written():
        files = (path for top in (TeamFolder().root, project.root) for path in top.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if ".git" not in path.parts}

    report, team = init("--channel", "#relay"), TeamFolder()
    team.settings_file.write_text(team.settings_file.read_text().replace('BOT_TOKEN = ""', 'BOT_TOKEN = "xoxb-1"'))
    first = written()
    passwords = {path.stem: json.loads(path.read_text())["password"] for path in team.logins.iterdir()}
    assert set(passwords) == {"relay", "reader", "subscriber", "admin"} and len(set(passwords.values())) == 4
    for path, content in first.items():
        if any(password.encode() in content for password in passwords.values()):
            assert path.is_relative_to(project.home) and path.stat().st_mode & 0o077 == 0
    assert not any(password in json.dumps(report) for password in passwords.values())
    assert project.open().masker.mask(passwords["relay"]) != passwords["relay"]
    assert json.loads(parse_qs(urlsplit(report["slack_link"]).query)["manifest_json"][0]) == MANIFEST
    assert project.open().settings().slack.channel == "#relay"

    project.relay("team", "init", cwd=project.stage)
    assert written() == first
    with nats() as server:
        assert {each.laddr.ip for each in server.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
        assert init("--host", "localhost", code=2)["error"]["code"] == "running"


def test_with_a_host_another_machine_joins_over_tls_and_a_reader_cannot_write(project, init, backlog, tmp_path):
    init()
    assert init("--host", "localhost")["store"].startswith("tls://localhost:")
    push(project.root)
    laptop, logins = repos.clone(tmp_path / "shop.git", tmp_path / "laptop", "author@example.com"), TeamFolder().logins
    with nats(), patch.dict(os.environ, RELAY_HOME=str(tmp_path / "laptop-state")):
        project.relay("lanes", cwd=laptop, code=1)
        project.relay("team", "join", logins / "reader.json")
        assert "Paint wall" in project.relay("lanes", cwd=laptop).out
        assert project.relay("cancel", 1, cwd=laptop, code=None).code != 0
        project.relay("team", "join", logins / "relay.json")
        project.relay("cancel", 1, cwd=laptop)


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), RelayError("store_unreachable", "NATS is away.")])
def test_an_interrupted_move_loses_nothing_and_is_finished_by_the_next(project, init, backlog, fault):
    real, before = JetStreamStore.append, (project.root / "relay.toml").read_text()

    def append_some(store, commits):
        real(store, commits[:3])
        raise fault

    with patch.object(JetStreamStore, "append", append_some):
        assert project.relay("team", "init", "--nats-port", *free_ports(1), code=None).code != 0
    assert (project.root / "relay.toml").read_text() == before and project.events() == backlog
    if isinstance(fault, RelayError):
        project.relay("cancel", 1)
    else:
        assert "relay team init" in project.refused("cancel", 1)["message"]

    local = project.events()
    [moved] = init()["projects"]
    with nats():
        assert project.events() == local
    project.git("checkout", "relay.toml")
    assert project.refused("add", "On the old log")["code"] == "log_moved" and project.events() == local
    init()
    shutil.rmtree(moved["old_log"])
    with nats():
        project.relay("audit", "verify")


def test_what_would_go_wrong_is_refused_before_anything_is_written(project, init, asked, tmp_path, monkeypatch):
    def refused(*arguments):
        code = init(*arguments, code=2)["error"]["code"]
        assert not TeamFolder().root.exists() and project.git("status", "--porcelain", "--untracked-files=no") == ""
        return code

    assert refused("--host", "nats://relay:4222") == "usage"
    assert refused(project.root, repos.clone(tmp_path / "shop.git", tmp_path / "twin")) == "same_project"
    with project.serving():
        assert refused() == "running"
    repos.commit(project.root, {"unpushed.txt": ""})
    assert refused() == "not_pushed"
    monkeypatch.setenv("RELAY_HOME", str(project.root / "state"))
    assert refused() == "home_in_repository"
    monkeypatch.setenv("RELAY_STORE", "nats://127.0.0.1:1")
    assert refused() == "other_store"
