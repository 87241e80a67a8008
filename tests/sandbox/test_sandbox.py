import ctypes
import os
import socket
import subprocess
import sys

import pytest

from relay_events.errors import Refused
from relay_events.sandbox import bubblewrap, scratch
from relay_events.sandbox.sandbox import Grants, Sandbox
from tests.support.confined import make_place, plant


def test_what_a_run_does_not_need_cannot_be_read(each_sandbox, tmp_path, monkeypatch):
    stores = (".ssh/id_ed25519", ".config/gh/hosts.yml", ".netrc", ".git-credentials", ".cargo/credentials.toml")
    logins = (".claude/.credentials.json", ".claude.json", ".codex/auth.json")
    hidden = [plant(each_sandbox.home / name) for name in (*stores, *logins)]
    hidden += [
        plant(each_sandbox.state / "log.db"),
        plant(each_sandbox.state / "lanes/8/a.py"),
        plant(tmp_path / "a.creds"),
    ]
    monkeypatch.setenv("NATS_CREDS", str(tmp_path / "a.creds"))
    hidden += [plant(each_sandbox.home / name) for name in ("notes/bank.txt", ".cache/app/session", ".npm/_logs/a.log")]
    hidden += [plant(each_sandbox.repository / name) for name in (".env", "nohup.out")] + [
        plant(tmp_path / "other/.env")
    ]
    visible = plant(each_sandbox.worktree / "a.py", "visible")
    with scratch.folder() as other_run:
        output = each_sandbox.shell(f"cat {visible} {plant(other_run / 'a')} {' '.join(map(str, hidden))}").output
    assert output.startswith(b"visible")
    assert b"planted" not in output


def test_other_processes_cannot_be_seen(each_sandbox):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"SLACK_BOT_TOKEN": "planted"}) as other:
        assert each_sandbox.shell(f"test -e /proc/{other.pid}/environ").exit_code == 1


def test_only_the_worktree_and_the_temporary_folder_can_be_written(each_sandbox):
    git = each_sandbox.repository / ".git"
    outside = (each_sandbox.state / "x", "../x", each_sandbox.repository / "relay.toml")
    lines = [f"echo x >> {path}" for path in (*outside, git / "hooks/post-commit", git / "config", ".git")]
    lines += ["git add a.py", "git branch other", "rm .git"]
    tries = "; ".join(f"({line}) 2>/dev/null || echo '{line}'" for line in lines)
    done = each_sandbox.shell(f"touch a.py $TMPDIR/b && git status --short; {tries}")
    assert done.output.decode().splitlines() == ["?? a.py", *lines]


def test_tmp_is_the_runs_own_and_the_home_folder_the_worktrees(each_sandbox):
    theirs = plant(each_sandbox.home / ".bashrc")
    assert each_sandbox.shell(f"echo x > /tmp/relay-test-{os.getpid()} && echo x >> ~/.bashrc").exit_code == 0
    assert each_sandbox.shell(f"test -e /tmp/relay-test-{os.getpid()} || cat ~/.bashrc").output == b"x\n"
    assert theirs.read_text() == "planted"


def test_a_reviewer_gets_nothing_that_the_builder_left_outside_the_worktree(each_sandbox):
    plant(each_sandbox.home / ".npm/_npx/reviewer.js", "theirs")
    assert each_sandbox.shell("echo ours | tee ~/.bashrc ~/.npm/_npx/reviewer.js ~/.npm/a").stdout.endswith(b"ours\n")
    assert b"ours" not in each_sandbox.shell("cat ~/.bashrc ~/.npm/_npx/reviewer.js ~/.npm/a", writable=False).output


def test_links_left_in_the_home_folder_move_no_mount(each_sandbox):
    secret = plant(each_sandbox.home / "notes/bank.txt")
    each_sandbox.shell(f"for name in .npmrc .pyenv .ssh; do ln -s {secret.parent} ~/$name; done")
    for name in (".npmrc", ".pyenv/version", ".ssh/id"):
        plant(each_sandbox.home / name, "registry=later\n")
    output = each_sandbox.shell("cat ~/.npmrc ~/.pyenv/version ~/notes/* ~/.ssh/* 2>/dev/null; true").output
    assert output == b"registry=later\n" * (1 if each_sandbox.sandbox.has_image else 2)
    assert list(secret.parent.iterdir()) == [secret]


def test_a_reader_cannot_write_the_worktree(each_sandbox):
    assert each_sandbox.shell("touch a.py 2>/dev/null || git log --format=%s", writable=False).output == b"Start\n"


def test_the_network_can_be_cut_off(each_sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        line = f'{each_sandbox.python} -c "import socket; socket.create_connection({server.getsockname()})"'
        assert each_sandbox.shell(line).exit_code == 0
        assert b"ConnectionRefusedError" in each_sandbox.shell(line, network=False).output


@pytest.mark.skipif(
    sys.platform != "linux" or ctypes.CDLL(None).syscall(444, 0, 0, 1) < 6, reason="needs Landlock of Linux 6.12"
)
def test_only_a_runs_own_abstract_sockets_can_be_reached(each_sandbox):
    name, unix = f"\0relay-test-{os.getpid()}", "socket.socket(socket.AF_UNIX)"
    own = f"s = {unix}; s.bind(''); s.listen(); {unix}.connect(s.getsockname()); print('own', flush=True)"
    plant(each_sandbox.worktree / "try.py", f"import socket; {own}; {unix}.connect({name!r})")
    with socket.create_server(name, family=socket.AF_UNIX):
        output = each_sandbox.shell(f"{each_sandbox.python} try.py").output
    assert output.startswith(b"own")
    assert b"PermissionError" in output


@pytest.mark.parametrize(("mode", "overlays"), [("required", True), ("required", False), ("container", False)])
def test_a_lane_keeps_its_caches_and_cannot_poison_the_persons_or_the_next_lanes(
    request, tmp_path, monkeypatch, mode, overlays
):
    sandboxed = make_place(request, tmp_path, monkeypatch, mode)
    if not overlays:
        monkeypatch.setattr(bubblewrap, "_keeps_overlays", lambda *_: False)
    theirs = plant(sandboxed.home / ".cache/pip/wheel", "theirs")
    assert sandboxed.shell("mkdir -p ~/.cache/pip; echo ours > ~/.cache/pip/wheel && touch ~/.npm/a").exit_code == 0
    assert sandboxed.shell("cat ~/.cache/pip/wheel ~/.npm/a").output == b"ours\n"
    assert theirs.read_text() == "theirs"

    sandboxed.worktree = sandboxed.worktree.rename(sandboxed.state / "lanes/8")
    assert b"ours" not in sandboxed.shell("cat ~/.cache/pip/wheel").output.split()
    assert len(list((sandboxed.state / "caches").iterdir())) == 1


def test_caches_are_emptied_for_the_next_user_of_a_shared_worktree(sandboxed):
    found = []
    for user in ("one", "one", "two"):
        sandboxed.sandbox.reserve_caches(sandboxed.worktree, user, lambda: "base")
        found.append(sandboxed.shell("ls ~/.npm; touch ~/.npm/left").output)
    assert found == [b"", b"left\n", b""]


def test_without_overlays_only_what_the_base_fetched_stays_warm(sandboxed, monkeypatch):
    monkeypatch.setattr(sandboxed.sandbox.backend, "placing", lambda _: "mount")
    found = []
    for user in ("base", "one", "two"):
        sandboxed.sandbox.reserve_caches(sandboxed.worktree, user, lambda: "base")
        found.append(sandboxed.shell(f"cat ~/.npm/*; echo {user} | tee ~/.npm/shared > ~/.npm/{user}").output.split())
    assert found[1:] == [[b"base", b"base"], [b"base", b"base"]]


def test_a_setting_shares_a_cache(sandboxed):
    theirs = plant(sandboxed.home / ".npm/_cacache/index")
    sandboxed.sandbox.grants = lambda: Grants(write=(sandboxed.home / ".npm",))
    sandboxed.shell(f"echo ours > {theirs}")
    assert theirs.read_text() == "ours\n"


def test_a_link_left_in_a_cache_opens_nothing(each_sandbox):
    plant(each_sandbox.home / ".cache/huggingface/hub/model")
    secret = plant(each_sandbox.home / "notes/bank.txt")
    each_sandbox.shell(f"mv ~/.cache/huggingface ~/.cache/old; ln -s {secret.parent} ~/.cache/huggingface")
    assert b"planted" not in each_sandbox.shell(f"cat ~/.cache/huggingface/bank.txt {secret}").output
    assert list(secret.parent.iterdir()) == [secret]


@pytest.mark.parametrize("line", ["cat ~/data/prices.csv", 'cat "$HOME/data/prices.csv" 2>/dev/null', "cat link"])
def test_a_run_that_fails_for_a_hidden_path_names_it(sandboxed, line):
    prices = plant(sandboxed.home / "data/prices.csv")
    (sandboxed.worktree / "link").symlink_to(prices)
    done = sandboxed.shell(line)
    assert f"hides {prices}. " in done.kept_from
    assert done.kept_from.encode() in done.output


def test_a_setting_shows_a_hidden_path_for_reading_only(sandboxed):
    prices = plant(sandboxed.home / "data/prices.csv")
    (sandboxed.worktree / "link").symlink_to(prices)
    sandboxed.sandbox.grants = lambda: Grants(read=(prices.parent,))
    assert sandboxed.shell("touch link 2>/dev/null || cat link ~/data/prices.csv").output == b"planted" * 2


def test_a_failure_for_another_cause_is_not_put_down_to_the_sandbox(sandboxed):
    assert (
        sandboxed.shell(f"cat ~/absent {plant(sandboxed.state / 'log.db')}; ls /usr/bin/env $HOME; exit 1").kept_from
        is None
    )


def test_no_setting_shows_relays_state_and_only_their_own_name_shows_credentials(each_sandbox, tmp_path):
    hidden = (
        plant(each_sandbox.state / "log.db"),
        plant(each_sandbox.home / ".ssh/id"),
        plant(each_sandbox.home / ".netrc"),
    )
    each_sandbox.sandbox.grants = lambda: Grants(
        read=(tmp_path, each_sandbox.home, hidden[0]), write=(each_sandbox.state,)
    )
    output = each_sandbox.shell(
        f"cat {plant(each_sandbox.home / 'notes', 'shown')} {' '.join(map(str, hidden))}"
    ).output
    assert output.startswith(b"shown")
    assert b"planted" not in output
    each_sandbox.sandbox.grants = lambda: Grants(read=(hidden[2],))
    assert each_sandbox.shell("cat ~/.netrc").output == b"planted"


_UNCONFINED = 'while [ "$1" != -- ] && [ $# -gt 0 ]; do shift; done; [ $# -gt 0 ] && shift && exec "$@"'


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap runs only on Linux")
@pytest.mark.parametrize("mode", ["auto", "required"])
@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (None, "not installed"),
        ("echo no namespaces >&2; exit 1", "no namespaces"),
        ("exit 0", "started nothing"),
        (_UNCONFINED, "forbidden write"),
    ],
)
def test_nothing_runs_without_a_sandbox_that_holds(bare, tmp_path, monkeypatch, mode, program, cause):
    if program:
        plant(tmp_path / "bwrap", f"#!/bin/sh\n{program}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    bare.sandbox = Sandbox(mode)
    with pytest.raises(Refused, match=f'{cause}.*sandbox = "off"'):
        bare.shell(": > ran")
    assert not (bare.worktree / "ran").exists()
