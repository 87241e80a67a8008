"""No confined run can write to a log on NATS."""

import sys

import pytest

from tests.support.nats import NatsServer
from tests.support.project import ask
from tests.support.tools import require

USER = "authorization { users: [{user: relay, password: made-up-word}] }\n"


@pytest.fixture
def confined(project, tmp_path):
    (tmp_path / "bin/bwrap").symlink_to(require("bwrap"))
    project.settings["sandbox"] = "auto"
    return project


def server_with(folder, config):
    (folder / "nats.conf").write_text(config)
    return NatsServer(folder / "nats", ["--jetstream", "--store_dir", str(folder), "-c", str(folder / "nats.conf")])


@pytest.mark.parametrize(
    ("config", "login", "committed", "words"),
    [
        ("", "", False, "takes clients with no login"),
        ("", "relay:made-up-word@", False, "takes clients with no login"),
        (f"{USER}no_auth_user: relay", "relay:made-up-word@", False, "takes clients with no login"),
        (USER, "relay:made-up-word@", True, "is committed in relay.toml"),
    ],
    ids=["no login", "a login that is not asked for", "a default user", "a committed login"],
)
def test_no_run_starts_if_nats_would_let_it_in(confined, tmp_path, monkeypatch, config, login, committed, words):
    with server_with(tmp_path, config) as server:
        store = server.url.replace("://", f"://{login}")
        if not committed:
            monkeypatch.setenv("RELAY_STORE", store)
        confined.create(store=store if committed else "local")
        refusal = confined.refused("run", "Add a flag")
        assert (refusal["code"], confined.states()) == ("log_exposed", [])
        assert words in refusal["message"] and "made-up-word" not in refusal["message"]


def output_of(project, line):
    """What a shell line gives in a lane's first run."""
    project.script("Add", plan=[{"shell": line, **ask("Which?", "A", "B")}])
    project.run("Add a flag", code=3)
    return project.events("lane.reported")[0]["data"]["summary"]


def test_a_list_of_hosts_keeps_runs_from_an_open_server(confined, nats_url):
    port = int(nats_url.rpartition(":")[2])
    confined.create(store=nats_url, access={"hosts": [f"127.0.0.1:{port}"]})
    reach = f"""{sys.executable} -c "import socket; socket.create_connection(('127.0.0.1', {port}))" 2>&1"""
    assert "ConnectionRefusedError" in output_of(confined, reach)


def test_the_login_reaches_no_run_by_another_variable_or_a_copied_file(confined, tmp_path, monkeypatch):
    with server_with(tmp_path, USER) as server:
        store = server.url.replace("://", "://relay:made-up-word@")
        for name, value in {"RELAY_STORE": store, "BUS_URL": store, "BUS_WORD": "made-up-word", "BUS": "on"}.items():
            monkeypatch.setenv(name, value)
        confined.create({".gitignore": ".env\n"})
        assert output_of(confined, "env | cut -d= -f1 | grep ^BUS").split() == ["exit", "0:", "BUS"]
        (confined.root / ".env").write_text(f"RELAY_STORE={store}\n")
        confined.configure(checks={**confined.settings["checks"], "copy": [".env"]})
        assert "login is in .env" in confined.refused("run", "Add another")["message"]
