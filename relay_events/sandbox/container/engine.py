"""Talks to podman or Docker: starts bare containers, labels them, and removes those that a dead Relay left."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from typing import Any

import psutil

from relay_events.errors import Refused
from relay_events.sandbox import environment, tree
from relay_events.stopping import check_stop

ENGINES = ("podman", "docker")
LOOK_SECONDS = 0.2
_ANSWER_SECONDS = 120
_MACHINE, _OWNER = "relay.machine", "relay.owner"
_BARE = (
    *("--rm", "--pull=never", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--ipc=private"),
    # SELinux would otherwise have the person's files relabelled.
    *("--security-opt=label=disable", "--log-driver=none", "--no-healthcheck", "--init=false", "--stop-timeout=0"),
    # Both engines would store the person's proxies, logins included, with the container.
    *(f"--env={case(f'{kind}_proxy')}=" for kind in ("http", "https", "ftp", "all") for case in (str.lower, str.upper)),
    *("--env=LD_PRELOAD=", "--workdir=/"),
)


def find_engine(wanted: str | None) -> "Engine":
    """Return the engine that the settings name, or else the first that is installed."""
    if sys.platform != "linux":
        raise Refused("no_sandbox", 'sandbox = "container" works only on Linux. Run Relay in a Linux VM.')
    names = (wanted,) if wanted else ENGINES
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        cause = f'sandbox = "container" needs {" or ".join(names)}, which is not on PATH.'
        raise Refused("no_sandbox", f"{cause} Install it, for example with `apt install {names[0]}`.")
    return _engine_at(program)


@cache
def _engine_at(program: str) -> "Engine":
    (engine := Engine(program)).remove_orphans()
    return engine


class Engine:
    """One engine on this machine. Its client gets no run's variables, and no model key."""

    def __init__(self, program: str) -> None:
        self.program, self.name, self.env = program, os.path.basename(program), environment.inherited(model_keys=False)
        # A client that carried the mark of an outer Relay's run could be ended before it had removed its container.
        self.env = {name: value for name, value in self.env.items() if not tree.is_mark(name)}
        done, info = self.attempt("info", "--format={{json .}}"), dict[str, Any]()
        with suppress(ValueError):
            info = json.loads(done.stdout)
        if done.returncode or not info or info.get("ServerErrors"):
            cause = f"{self.name} does not work here ({complaint(done)})."
            raise Refused("no_sandbox", f"{cause} Start it, and see that `{self.name} info` works for you.")
        self._own_options = _own_options(info)

    def attempt(self, *words: str, seconds: float = _ANSWER_SECONDS) -> subprocess.CompletedProcess[bytes]:
        """Run the client. It has its own session and no pipes, so it finishes its work even if Relay dies.

        A pull or a build ends when the work that wants it is told to stop.
        """
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            argv, nothing = [self.program, *words], subprocess.DEVNULL
            with subprocess.Popen(
                argv, stdin=nothing, stdout=out, stderr=errors, cwd="/", env=self.env, start_new_session=True
            ) as process:
                try:
                    deadline = time.monotonic() + seconds
                    while process.returncode is None:
                        if words[0] in ("pull", "build"):
                            check_stop()
                        if time.monotonic() > deadline:
                            raise Refused("no_sandbox", f"`{self.name} {words[0]}` gave no answer in {seconds:g} s.")
                        with suppress(subprocess.TimeoutExpired):
                            process.wait(LOOK_SECONDS)
                finally:
                    if process.returncode is None:
                        _end(process)
            out.seek(0), errors.seek(0)
            return subprocess.CompletedProcess(argv, process.returncode, out.read(), errors.read())

    def run_words(self, name: str | None = None) -> list[str]:
        """Begin a command that runs a container as the person, with no privileges, and marks it as this process's."""
        labels = (f"--label={_MACHINE}={_machine()}", f"--label={_OWNER}={tree.owner()}")
        return ["run", f"--name={name or new_name()}", *labels, *_BARE, *self._own_options]

    def remove(self, *names: str) -> None:
        with suppress(Refused):
            self.attempt("rm", "--force", "--volumes", *names)

    def remove_orphans(self) -> None:
        """Remove the containers of Relays that have died. A running one goes by itself, but one never started stays."""
        listed = self.attempt("ps", "--all", "--quiet", f"--filter=label={_MACHINE}={_machine()}").stdout.decode()
        if not listed.split():
            return
        line = '--format={{.Id}} {{index .Config.Labels "' + _OWNER + '"}}'
        owned = (each.partition(" ") for each in self.ask_lines("container", "inspect", line, *listed.split()))
        if orphans := [name for name, _, owner in owned if tree.has_died(owner)]:
            self.remove(*orphans)

    def ask_lines(self, *words: str) -> list[str]:
        return self.attempt(*words).stdout.decode(errors="replace").splitlines()


def _end(client: subprocess.Popen[bytes]) -> None:
    """Kill a build's step first: podman removes its working container when a step fails, but not when it is ended."""
    with suppress(psutil.Error, OSError, subprocess.TimeoutExpired):
        for each in psutil.Process(client.pid).children(recursive=True):
            if not os.path.samefile(f"/proc/{each.pid}/ns/pid", "/proc/self/ns/pid"):
                each.kill()
                client.wait(10)
    if client.returncode is None:
        tree.end(client.pid, "", running=True)


def new_name() -> str:
    return f"relay-{secrets.token_hex(8)}"


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """The end of what a client said, on one printable line."""
    lines = [line for line in (done.stdout + done.stderr).decode(errors="replace").splitlines() if line.strip()]
    said = " ".join(line.strip() for line in lines[-3:] if not line.startswith("{"))[-400:]
    return "".join(filter(str.isprintable, said)) or f"exit code {done.returncode}"


def _own_options(info: dict[str, Any]) -> tuple[str, ...]:
    """Choose the account whose files are the person's outside. `docker` may be podman under that name."""
    person = f"--user={os.getuid()}:{os.getgid()}"
    if host := info.get("host"):
        return person, "--userns=keep-id" if host["security"]["rootless"] else "--userns=host"
    return ("--user=0:0",) if "name=rootless" in (info.get("SecurityOptions") or ()) else (person, "--userns=host")


def _machine() -> str:
    """Names the place where process numbers mean the same as here. Others may share the engine."""
    return f"{socket.gethostname()}-{os.stat('/proc/self/ns/pid').st_ino}-{os.getuid()}"
