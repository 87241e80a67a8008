import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from relay_events.errors import Refused
from relay_events.process import sandbox, scratch
from relay_events.process.sandbox import Sandbox


def plant(path, text="planted"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_state_and_credentials_cannot_be_read(sandboxed, tmp_path, monkeypatch):
    stores = (".ssh/id_ed25519", ".config/gh/hosts.yml", ".netrc", ".git-credentials", ".cargo/credentials.toml")
    logins = (".claude/.credentials.json", ".claude.json", ".codex/auth.json")
    hidden = [plant(sandboxed.home / name) for name in (*stores, *logins)]
    hidden += [plant(sandboxed.state / "log.db"), plant(sandboxed.state / "lanes/8/a.py"), plant(tmp_path / "a.creds")]
    monkeypatch.setenv("NATS_CREDS", str(tmp_path / "a.creds"))
    visible = plant(tmp_path / "agent.py", "visible")
    with scratch.folder() as other_run:
        output = sandboxed.shell(f"cat {visible} {plant(other_run / 'a')} {' '.join(map(str, hidden))}").output
    assert output.startswith(b"visible")
    assert b"planted" not in output


def test_other_processes_cannot_be_seen(sandboxed):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"SLACK_BOT_TOKEN": "planted"}) as other:
        assert sandboxed.shell(f"test -e /proc/{other.pid}/environ").exit_code == 1


def test_only_the_worktree_and_the_temporary_folder_can_be_written(sandboxed):
    assert sandboxed.shell("touch a.py $TMPDIR/b && git status --short").output == b"?? a.py\n"
    git = sandboxed.repository / ".git"
    outside = (sandboxed.state / "x", "../x", sandboxed.home / ".bashrc", sandboxed.repository / "relay.toml")
    for path in (*outside, git / "hooks/post-commit", git / "config", ".git"):
        assert sandboxed.shell(f"echo x >> {path}").exit_code != 0, path
    for line in ("git add a.py", "git branch other", "rm .git"):
        assert sandboxed.shell(line).exit_code != 0, line


def test_a_write_to_tmp_does_not_outlive_the_run(sandboxed):
    sandboxed.shell("echo $TMPDIR > name; touch /tmp/relay-test-$(basename $TMPDIR)")
    assert sandboxed.shell("ls /tmp/relay-test-$(basename $(cat name))").exit_code != 0


def test_a_reader_cannot_write_the_worktree(sandboxed):
    assert sandboxed.shell("touch a.py", writable=False).exit_code == 1
    assert sandboxed.shell("git log --format=%s", writable=False).output == b"Start\n"


def test_the_network_can_be_cut_off(sandboxed):
    with socket.create_server(("127.0.0.1", 0)) as server:
        line = f'{sys.executable} -c "import socket; socket.create_connection({server.getsockname()})"'
        assert sandboxed.shell(line).exit_code == 0
        assert b"ConnectionRefusedError" in sandboxed.shell(line, network=False).output


@pytest.mark.parametrize("overlays", ["where they work", "never"])
def test_a_lane_keeps_its_caches_and_cannot_poison_the_persons(sandboxed, monkeypatch, overlays):
    if overlays == "never":
        monkeypatch.setattr(sandbox, "_keeps_overlays", lambda *_: False)
    theirs = plant(sandboxed.home / ".cache/wheel", "theirs")
    plant(sandboxed.home / ".cargo/config.toml", "mirror\n")
    wheel = "${XDG_CACHE_HOME:-$HOME/.cache}/wheel"
    assert sandboxed.shell(f"echo ours > {wheel} && touch ${{npm_config_cache:-$HOME/.npm}}/a").exit_code == 0
    with ThreadPoolExecutor() as pool:
        runs = pool.map(sandboxed.shell, [f"cat {wheel} ${{CARGO_HOME:-$HOME/.cargo}}/config.toml; sleep 0.1"] * 3)
    assert {done.output for done in runs} == {b"ours\nmirror\n"}
    assert theirs.read_text() == "theirs"

    shutil.rmtree(sandboxed.worktree)
    sandboxed.worktree = plant(sandboxed.state / "lanes/8/a.py").parent
    assert b"ours" not in sandboxed.shell(f"cat {wheel}").output.split()
    assert len(list((sandboxed.state / "caches").iterdir())) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap runs only on Linux")
@pytest.mark.parametrize(
    ("program", "cause"), [(None, "not installed"), ("echo no namespaces >&2; exit 1", "no names")]
)
def test_without_a_working_bubblewrap_auto_says_why_and_required_refuses(tmp_path, monkeypatch, program, cause):
    if program:
        plant(tmp_path / "bwrap", f"#!/bin/sh\n{program}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not Sandbox("auto").active
    assert cause in Sandbox("auto").why_not
    with pytest.raises(Refused, match=cause):
        Sandbox("required")
