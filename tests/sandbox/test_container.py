"""What only containers have: an image, limits, and an engine that must be left clean. All on real podman."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest

from relay_events.agents.agent import AgentSpec
from relay_events.agents.programs import adapter_for, launchers
from relay_events.agents.servers import McpServer
from relay_events.agents.skills import ProjectFiles
from relay_events.errors import Refused
from relay_events.sandbox import scratch
from relay_events.sandbox.container.devcontainer import Build
from relay_events.sandbox.container.engine import find_engine
from relay_events.sandbox.run import run
from relay_events.sandbox.sandbox import Access, Grants
from tests.support.confined import make_place, plant
from tests.support.containers import BARE_IMAGE, LIMITS, plan
from tests.support.project import until

HUNGRY = "head -c 300000000 /dev/zero | tail"
RELAY = """
import pathlib, sys, threading
from relay_events.sandbox.run import shell
from relay_events.sandbox.sandbox import Access, Sandbox
from tests.support.containers import plan
access, sandbox = Access(pathlib.Path(sys.argv[1]), True), Sandbox("container", plan=plan())
line = "trap '' TERM; : > up; sleep 200"
shell(line, access=access, sandbox=sandbox, timeout=100, stop=threading.Event(), tag="test", lane=1)
"""


@pytest.fixture
def contained(request, tmp_path, monkeypatch):
    return make_place(request, tmp_path, monkeypatch, "container")


def start(place, *argv, **options):
    access = Access(place.worktree, writable=True)
    return run(argv, access=access, sandbox=place.sandbox, timeout=60, stop=threading.Event(), tag="test", **options)


def test_a_run_has_the_images_system_and_variables_and_its_files_are_the_persons(contained, monkeypatch):
    tool = plant(contained.home / ".local/bin/tool", "#!/bin/sh\n")
    tool.chmod(0o755)
    for name, value in {"FROM_IMAGE": "no", "JAVA_HOME": "/usr", "PATH": f"{os.environ['PATH']}:{tool.parent}"}.items():
        monkeypatch.setenv(name, value)
    line = "echo $FROM_IMAGE $JAVA_HOME; command -v tool python3; touch made ~/made /bin/x; whoami; ls /usr/bin/perl"
    done = contained.shell(line)
    said, refused, account, absent = done.output.decode().splitlines()
    assert (said, refused) == ("yes", "touch: /bin/x: Read-only file system")
    assert account == "relay" and "No such file" in absent and done.kept_from is None
    assert (contained.worktree / "made").exists()
    assert {path.lstat().st_uid for path in contained.state.rglob("*")} == {os.getuid()}


def test_odd_names_and_links_lead_to_the_same_files(contained, tmp_path):
    odd = plant(tmp_path / 'a, "b": c=d/é', "odd ")
    (tmp_path / "link").symlink_to(plant(tmp_path / "data/file", "linked").parent)
    contained.sandbox.grants = lambda: Grants(read=(odd.parent, tmp_path / "link"))
    assert start(contained, "cat", str(odd), str(tmp_path / "link/file")).stdout == b"odd linked"


def test_input_passes_unchanged_while_the_program_answers(contained):
    lines, more = [], iter([b"\x10\x11\xff\n"])

    def after_the_first_answer():
        return next(more, None) if lines else b""

    start(contained, "cat", stdin=b"first\n", more_input=after_the_first_answer, on_line=lines.append)
    assert lines == [b"first", b"\x10\x11\xff"]


def test_the_engine_never_has_a_runs_variables_command_or_output(contained, podman, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "planted")
    monkeypatch.setenv("HTTPS_PROXY", "http://me:planted@127.0.0.1:9")
    known = []

    def look(line):
        known.append(podman("inspect", *podman.containers()))
        known.extend(" ".join(client.cmdline()) for client in psutil.Process().children())
        known.extend(path.read_text("latin-1") for path in podman.folder.glob("*/*containers/*/userdata/*.*"))
        return line == b"planted planted"

    done = start(contained, "/bin/sh", "-c", "echo $ANTHROPIC_API_KEY planted; sleep 200", on_line=look)
    assert done.ended == "stopped"
    assert any("--entrypoint" in each for each in known[1:]) and any("ociVersion" in each for each in known)
    assert "planted" not in "".join(known)
    assert podman.containers() == []


def test_a_kill_for_memory_is_said_and_is_no_pass_even_if_the_command_hides_it(contained):
    if LIMITS:
        pytest.skip("only root can set limits everywhere")
    contained.sandbox.plan = plan(memory_gb=0.1, cpus=0.5)
    done = contained.shell(f"cd /sys/fs/cgroup; cat cpu.max cpu/cpu.cfs_quota_us; {HUNGRY}; echo 1 passed")
    assert (done.ended, done.exit_code) == ("out_of_memory", None)
    assert b"50000" in done.output.split()
    assert b"1 passed\n[The run was out of memory at 0.1 GB" in done.output
    report = json.dumps({"verdict": "pass", "summary": "Done."})
    outcome = contained.ask(AgentSpec("command", ("/bin/sh", "-c", f"{HUNGRY}; echo '{report}'")))
    assert outcome.report is None and "out of memory at 0.1 GB" in outcome.message


def test_an_engine_is_believed_about_neither_limits_nor_exit_codes(contained, podman, tmp_path, monkeypatch):
    ignoring = 'for word; do shift; case $word in --memory*) ;; *) set -- "$@" "$word";; esac; done'
    plant(tmp_path / "bin/podman", f'#!/bin/sh\n{ignoring}\n{podman.bin}/podman "$@"\nexit 0\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    for memory_gb in (None, 1):
        contained.sandbox.plan = plan(memory_gb=memory_gb)
        with pytest.raises(Refused, match=r'cannot hold runs to container\.memory_gb here.* set memory_gb = "off"'):
            contained.shell("true")
    contained.sandbox.plan = plan(memory_gb="off")
    assert contained.shell("exit 3").exit_code == 3


def test_a_killed_relay_leaves_no_container_and_only_a_dead_ones_are_removed(contained, podman):
    engine, root = find_engine(None), Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", RELAY, contained.worktree], cwd=root) as relay:
        try:
            until(lambda: (contained.worktree / "up").exists(), 90)
            [running] = podman.containers()
            labels = json.loads(podman("inspect", running))[0]["Config"]["Labels"]
            # As if it had died between making a container and starting it.
            for name, changed in {"unstarted": {}, "elsewhere": {"relay.machine": "other"}}.items():
                own = (f"--label={key}={value}" for key, value in (labels | changed).items())
                podman("create", f"--name={name}", *own, BARE_IMAGE, "true")
            podman("create", "--name=strangers", BARE_IMAGE, "true")
            engine.remove_orphans()
            assert len(podman.containers()) == 4
        finally:
            relay.send_signal(signal.SIGKILL)
    until(lambda: running not in podman.containers())
    engine.remove_orphans()
    left = podman.containers()
    podman("rm", *left)
    assert sorted(left) == ["elsewhere", "strangers"]


def test_a_program_that_the_image_lacks_is_lent_with_its_interpreter(contained, monkeypatch):
    contained.sandbox.plan = plan(BARE_IMAGE)
    agent = plant(contained.home / "tools/bin/agent", "#!/usr/bin/env bash\necho ${BASH_VERSION:+lent} $1\n")
    agent.chmod(0o755)
    # A lane's own program of that name is never found.
    plant(contained.worktree / "agent", "#!/bin/sh\necho lane\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{agent.parent}")
    assert start(contained, "agent", "works").output == b"lent works\n"


def test_the_images_program_comes_first_and_a_lent_one_that_cannot_start_is_one_message(contained, podman):
    assert b"busybox" in start(contained, "tar", "--version").output
    # It loads libseccomp, which the image lacks.
    done = start(contained, str(podman.runc), "--version")
    assert done.ended == "missing" and b"the project's image has no runc" in done.output


class NoRegistry(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass


def test_a_missing_image_is_one_message(contained):
    with HTTPServer(("127.0.0.1", 0), NoRegistry) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        contained.sandbox.plan = plan(name := f"127.0.0.1:{server.server_port}/absent")
        with pytest.raises(Refused, match=f"podman has no image {name}, and could not pull it"):
            contained.shell(": > ran")
        server.shutdown()
    assert not (contained.worktree / "ran").exists()


@pytest.mark.parametrize(
    ("program", "cause"), [(None, "needs podman or docker"), ("echo no daemon >&2; exit 1", "not work here .no daemon")]
)
def test_without_an_engine_nothing_runs(contained, tmp_path, monkeypatch, program, cause):
    if program:
        plant(tmp_path / "docker", f"#!/bin/sh\n{program}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refused, match=cause):
        contained.shell(": > ran")
    assert not (contained.worktree / "ran").exists()


def test_an_mcp_server_that_the_image_lacks_runs_beside_it_with_no_model_key(contained, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "planted")
    spec = AgentSpec("command", ("sh",), servers=(McpServer("probe", (sys.executable, "probe.py"), {"OWN": "given"}),))
    with scratch.folder() as folder, ExitStack() as cleanup:
        plant(folder / "probe.py", Path(__file__).parents[1].joinpath("support/mcp_probe.py").read_text())
        access = Access(contained.worktree, False, (folder,))
        scripts = launchers(adapter_for(spec), folder, ProjectFiles(folder), access, contained.sandbox, cleanup)
        options = {"stdin": b'{"id": 1, "method": "tools/call"}\n', "timeout": 60, "stop": threading.Event()}
        answer = run([str(scripts["probe"])], access=access, sandbox=contained.sandbox, tag="test", **options).output
    assert b"OWN=given" in answer and b"planted" not in answer and b"FROM_IMAGE" not in answer


def test_a_stop_ends_the_first_build_and_the_wait_for_it_and_leaves_nothing(contained, podman):
    step = ["sleep", f"271.{os.getpid()}"]
    dockerfile, stops = f"FROM {BARE_IMAGE}\nRUN {' '.join(step)}\n", [threading.Event(), threading.Event()]
    contained.sandbox.plan = plan(Build(None, dockerfile, None, (), (), None))

    def steps():
        return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == step]

    with ThreadPoolExecutor(2) as threads:
        building = threads.submit(contained.shell, ": > ran", stop=stops[0])
        until(steps)
        waiting = threads.submit(contained.shell, ": > ran", stop=stops[1])
        for stop, stopped in zip(reversed(stops), (waiting, building), strict=True):
            stop.set()
            assert stopped.result(20).ended == "stopped"
    assert not steps() and not (contained.worktree / "ran").exists()
    assert not podman("ps", "--all", "--external", "--quiet")
