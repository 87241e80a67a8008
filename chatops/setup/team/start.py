"""Runs a team's nats-server and `relay serve` together."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

import psutil

from chatops.hosting import stopping_on_signals
from chatops.setup.team import nats_files, nats_process
from chatops.setup.team.folder import TeamFolder
from relay_events.errors import Refused, RelayError
from relay_events.pydantic_plugins import original_environment

POLL_SECONDS = 0.5


def check_no_other_store() -> None:
    for name in ("RELAY_STORE", "NATS_CREDS"):
        if os.environ.get(name):
            raise Refused("other_store", f"{name} is set, and would take the place of the team's NATS. Unset it.")


def start(team: TeamFolder, options: Sequence[str]) -> int:
    """Serve until stopped, and return the exit code of `relay serve`. It ends first, while it still has the log."""
    check_no_other_store()
    if not (projects := team.projects()):
        raise Refused("no_team", f"There is no team in {team.root}. Run `relay team init` in a project first.")
    server = team.settings()
    nats_files.write(team, server, projects)  # This renews the certificate, and follows a new release's permissions.
    if process := nats_process.find(team):
        nats_process.reload(team, process)
    command = [sys.executable, "-P", "-m", "chatops", "serve", str(team.links), *options]
    with stopping_on_signals() as stop, nats_process.running(team, server) as nats:
        serve = subprocess.Popen(command, cwd=team.root, env={**original_environment(), **team.variables()})
        try:
            while serve.poll() is None and not stop.wait(POLL_SECONDS):
                if not _is_alive(nats):
                    output = team.nats / nats_files.OUTPUT
                    raise RelayError("nats_server_failed", f"nats-server has stopped. See {output}, and start again.")
        finally:
            serve.terminate()
            serve.wait()
    return 0 if stop.is_set() else abs(serve.returncode)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
