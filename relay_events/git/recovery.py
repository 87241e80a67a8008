"""Frees the person's checkouts when Relay dies while it moves the base, without waiting for Relay to run again."""

import fcntl
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from relay_events.git.checkout import recover_checkouts
from relay_events.git.repo import Repo


@contextmanager
def moving_alone(repo: Repo) -> Iterator[None]:
    """One move at a time, across threads and processes, and none before the last one is cleared up."""
    path = repo.common_dir / "relay" / "moving"
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # The system frees it when its holder dies.
        recover_checkouts(repo)
        yield


@contextmanager
def watchdog(repo: Repo) -> Iterator[None]:
    """A shell waits on a pipe, and runs this module if the pipe closes without a word."""
    command = ["/bin/sh", "-c", 'read -r _ || exec "$@"', "sh", sys.executable, "-Pm", __name__, str(repo.root)]
    quiet = subprocess.DEVNULL
    shell = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True)
    try:
        yield
    finally:
        shell.communicate(b"\n")


if __name__ == "__main__":
    with moving_alone(Repo.discover(Path(sys.argv[1]))):
        pass
