import contextlib
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from relay_events.sandbox import scratch
from relay_events.sandbox.run import run
from relay_events.sandbox.sandbox import Access
from relay_events.sandbox.tree import reap
from tests.support.confined import plant
from tests.support.project import until

DAEMON = "import os, signal, sys, time; os.setsid(); {}; open(sys.argv[1], 'w').close(); time.sleep(200)"


def daemon(place, name, first="pass"):
    """A shell line that leaves a process in a session of its own, holding the output pipe."""
    return f'{place.python} -c "{DAEMON.format(first)}" {name} & while [ ! -e {name} ]; do sleep 0.02; done'


def alive(name):
    return [process for process in psutil.process_iter(["cmdline"]) if name in (process.info["cmdline"] or ())]


def start(place, *argv, **options):
    access = Access(place.worktree, writable=True, readable=(place.repository / ".git",))
    defaults = {"timeout": 60, "stop": threading.Event(), "tag": "test"}
    return run(argv, access=access, sandbox=place.sandbox, **defaults | options)


@pytest.fixture
def name():
    return uuid.uuid4().hex


def test_a_shell_line_gives_its_code_and_both_streams_in_order(anywhere):
    done = anywhere.shell("echo one; echo two >&2; echo three; exit 3")
    assert (done.ended, done.exit_code, done.output) == ("exited", 3, b"one\ntwo\nthree\n")


def test_a_signal_has_the_same_code_in_and_out_of_the_sandbox(anywhere):
    assert start(anywhere, "sh", "-c", "kill -9 $$").exit_code == 137


def test_large_input_and_output_do_not_block_each_other(anywhere):
    lines = []
    done = start(anywhere, "cat", stdin=b"line\n" * 100_000 + b"last", on_line=lines.append)
    assert lines == [b"line"] * 100_000 + [b"last"]
    assert (len(done.stdout), done.stderr) == (500_004, b"")


def test_input_may_go_unread(place):
    assert start(place, "true", stdin=b"x" * 1_000_000).exit_code == 0


@pytest.mark.parametrize("program", ["no-such-program", "./not-executable"])
def test_a_program_that_cannot_start_is_missing(place, program):
    (place.worktree / "not-executable").write_text("true\n")
    done = start(place, program)
    assert (done.ended, done.exit_code) == ("missing", None)
    assert program.encode() in done.output


def test_a_program_that_the_sandbox_hides_is_missing_not_failed(each_sandbox):
    hidden = each_sandbox.state / "tool"
    hidden.write_text("#!/bin/sh\n")
    hidden.chmod(0o755)
    assert start(each_sandbox, str(hidden)).ended == "missing"


def test_a_daemon_neither_hangs_nor_outlives_a_run(anywhere, name):
    done = anywhere.shell(daemon(anywhere, name) + "; echo done")
    assert (done.exit_code, done.output) == (0, b"done\n")
    assert not alive(name)


def set_clock(monkeypatch, ahead):
    """Runs go by a clock that is `ahead()` seconds fast."""
    for module in ("run", "pipes"):
        clock = SimpleNamespace(monotonic=lambda: time.monotonic() + ahead())
        monkeypatch.setattr(f"relay_events.sandbox.{module}.time", clock)


def test_a_time_out_keeps_the_output(anywhere, monkeypatch):
    lines = []
    set_clock(monkeypatch, lambda: 60 * bool(lines))
    done = start(anywhere, "/bin/sh", "-c", "echo started; sleep 200", timeout=60, on_line=lines.append)
    assert (done.ended, done.exit_code) == ("timeout", None)
    assert done.output.startswith(b"started\n")


def test_a_stop_ends_even_a_child_that_has_no_mark_and_ignores_signals(anywhere, name):
    stop = threading.Event()
    line = "env -i " + daemon(anywhere, name, "signal.signal(signal.SIGTERM, signal.SIG_IGN)") + "; echo up; sleep 200"
    assert start(anywhere, "/bin/sh", "-c", line, stop=stop, on_line=lambda _: stop.set()).ended == "stopped"
    assert not alive(name)


def test_a_listener_that_fails_leaves_nothing_running(anywhere, name):
    with pytest.raises(ZeroDivisionError):
        start(anywhere, "/bin/sh", "-c", daemon(anywhere, name) + "; echo up; sleep 200", on_line=lambda _: 1 / 0)
    assert not alive(name)


def test_a_run_has_a_folder_and_a_port_of_its_own(anywhere):
    listen = "import os, socket; socket.create_server(('127.0.0.1', int(os.environ['PORT'])))"
    done = anywhere.shell(f'{anywhere.python} -c "{listen}" && mkdir -m 0 $TMPDIR/x && echo $TMPDIR $PORT $RELAY_PORT')
    folder, port, relay_port = done.output.decode().split()
    assert port == relay_port
    assert not Path(folder).exists()


def test_no_port_is_given_twice_at_once():
    with contextlib.ExitStack() as stack:
        assert len({stack.enter_context(scratch.port()) for _ in range(200)}) == 200


def test_credentials_are_withheld(anywhere, monkeypatch):
    relays = ["SLACK_BOT_TOKEN", "NATS_CREDS", "RELAY_FORGE_TOKEN", "RELAY_STORE", "GH_TOKEN", "SSH_AUTH_SOCK"]
    models = ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY"]
    for variable in (*relays, *models, "DATABASE_URL"):
        monkeypatch.setenv(variable, "planted")

    def seen(done):
        return {line.removesuffix("=planted") for line in done.output.decode().split() if line.endswith("=planted")}

    assert seen(start(anywhere, "/bin/sh", "-c", "env")) == {*models, "DATABASE_URL"}
    assert seen(done := anywhere.shell("env")) == {"DATABASE_URL"}
    assert b"RELAY_LANE=7" in done.output.split()


RELAY = """
import sys, threading, pathlib
from relay_events.sandbox.run import shell
from relay_events.sandbox.sandbox import Access, Sandbox
options = dict(access=Access(pathlib.Path.cwd(), True), sandbox=Sandbox("off"), timeout=200, stop=threading.Event())
for tag, line in zip(sys.argv[1::2], sys.argv[2::2]):
    threading.Thread(target=shell, args=[line], kwargs=dict(options, tag=tag, lane=1)).start()
"""


def test_reaping_ends_what_a_dead_relay_left_and_only_that(bare, name):
    roles, stop = ("orphan", "other-project", "still-owned"), threading.Event()
    # The shell itself says when it is ready, so that its last `sleep` is not among what is counted.
    orphan, other, owned = (f"{daemon(bare, name + role)}; : > {role}; wait" for role in roles)
    dying = [sys.executable, "-c", RELAY, f"{name}/1", orphan, f"other-{name}/1", other]
    with ThreadPoolExecutor() as threads, contextlib.ExitStack() as cleanup:
        cleanup.callback(stop.set)
        for tag in (name, f"other-{name}"):
            cleanup.callback(reap, tag)
        threads.submit(bare.shell, owned, tag=f"{name}/2", stop=stop, timeout=200)
        with subprocess.Popen(dying, cwd=bare.worktree) as relay:
            try:
                until(lambda: all((bare.worktree / role).exists() for role in roles))
            finally:
                relay.kill()
        assert reap(name) == 2
        assert [role for role in roles if alive(name + role)] == ["other-project", "still-owned"]
        assert not list(scratch.root().glob(f"{relay.pid}-*"))


def vanishing(place, monkeypatch, times):
    """Have a hidden file in git's folder go just after the view is built, that many times. Returns the starts."""
    confine, starts = place.sandbox.confine, []

    @contextlib.contextmanager
    def confine_then_remove(*arguments):
        passing = plant(place.repository / ".git/passing")
        with confine(*arguments) as confined:
            starts.append(confined)
            if len(starts) <= times:
                passing.unlink()
            yield confined

    monkeypatch.setattr(place.sandbox, "confine", confine_then_remove)
    return starts


def test_a_second_start_gets_all_the_input_that_the_first_was_given(each_sandbox, monkeypatch):
    starts, more = vanishing(each_sandbox, monkeypatch, 1), iter([b"initialize\n"])
    done = start(each_sandbox, "cat", stdin=b"brief\n", more_input=lambda: next(more, None))
    assert (done.stdout, len(starts)) == (b"brief\ninitialize\n", 2)


def test_a_run_is_started_only_a_few_times(sandboxed, monkeypatch):
    starts = vanishing(sandboxed, monkeypatch, 6)
    assert (start(sandboxed, "true").ended, len(starts)) == ("missing", 3)


def test_all_starts_share_one_time_out(sandboxed, monkeypatch):
    starts = vanishing(sandboxed, monkeypatch, 1)
    set_clock(monkeypatch, lambda: 60 * (len(starts) > 1))
    assert (start(sandboxed, "sleep", "30").ended, len(starts)) == ("timeout", 2)
