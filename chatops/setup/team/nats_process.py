"""Finds, starts and reloads the nats-server of a team's folder."""

import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from chatops.setup.team import nats_files
from chatops.setup.team.folder import ServerSettings, TeamFolder
from relay_events.errors import RelayError
from relay_events.log.nats import server as nats_server

OLDEST = (2, 10)
_INSTALL = "Install nats-server 2.10 or later, from https://nats.io/download or your package manager."


def lacking() -> str | None:
    """Say why NATS cannot be started here, if it cannot."""
    if (program := shutil.which("nats-server")) is None:
        return _INSTALL
    said = subprocess.run([program, "--version"], capture_output=True, text=True, check=False).stdout.strip()
    return None if tuple(map(int, re.findall(r"\d+", said)[:2])) >= OLDEST else f"{said} is too old. {_INSTALL}"


def find(team: TeamFolder) -> psutil.Process | None:
    """The server that runs on this configuration, whoever started it. A process id alone may have been used again."""
    with suppress(OSError, ValueError, psutil.Error):
        process = psutil.Process(int((team.nats / nats_files.PID).read_text()))
        if any(word.endswith(nats_files.CONFIGURATION) for word in process.cmdline()):
            opened = (each.path for each in process.open_files())
            return process if str(team.nats / nats_files.OUTPUT) in opened else None
    return None


def reload(team: TeamFolder, process: psutil.Process) -> None:
    """Have a running server take up its configuration, and wait until it has."""
    with (team.nats / nats_files.OUTPUT).open(errors="replace") as output:
        output.read()
        process.send_signal(signal.SIGHUP)
        deadline, said = time.monotonic() + nats_server.START_SECONDS, ""
        while "Reloaded server configuration" not in (said := said + output.read()):
            if (failed := re.search(r"Failed to reload.*\n", said)) or time.monotonic() > deadline:
                cause = (
                    f"nats-server did not take up its configuration ({failed[0].strip() if failed else 'no answer'})."
                )
                raise RelayError("nats_server_failed", f"{cause} Stop it, and run `relay team init` again.")
            time.sleep(0.02)


@contextmanager
def running(team: TeamFolder, server: ServerSettings) -> Iterator[psutil.Process]:
    """Use the server that runs already, or else start one, and stop it afterwards."""
    if process := find(team):
        yield process
        return
    if problem := lacking():
        raise RelayError("nats_server_missing", problem)
    options = ["--config", str(team.nats / nats_files.CONFIGURATION), "--addr", nats_files.listens_on(server)]
    try:
        started, _ = nats_server.start(team.nats, None, server.port, options)
    except RelayError as error:
        if "address already in use" not in error.message:
            raise
        mend = "Stop what uses it, or choose another with `relay team init --nats-port N`."
        raise RelayError("nats_server_failed", f"Port {server.port} is taken. {mend}") from None
    try:
        yield psutil.Process(started.pid)
    finally:
        nats_server.stop(started)
