"""Gives each run a temporary folder and a port of its own."""

import os
import random
import shutil
import socket
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from relay_events.errors import RelayError

# Below the ports that systems hand to outgoing connections, one of which could otherwise take ours.
_PORTS = range(20000, 25000)


def root() -> Path:
    """The parent of all runs' folders, so that the sandbox can hide them from each other at once."""
    path = Path(tempfile.gettempdir()).resolve() / f"relay-{os.getuid()}"
    path.mkdir(mode=0o700, exist_ok=True)
    found = path.lstat()
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode):
        raise RelayError(
            "temp_not_ours", f"{path} is not a folder of yours. Remove it, or set TMPDIR to another place."
        )
    return path


@contextmanager
def folder(parent: Path | None = None) -> Iterator[Path]:
    """Make a folder named after this process, so that one left by a crash can be told from one in use."""
    path = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=parent or root()))
    try:
        yield path
    finally:
        remove(path)


def sweep(parent: Path) -> None:
    """Remove the folders that processes which have died left there."""
    for path in parent.iterdir():
        pid = path.name.partition("-")[0]
        if pid.isdecimal() and not psutil.pid_exists(int(pid)):
            remove(path)


def remove(path: Path) -> None:
    """Remove a folder, with the read-only ones that Go and overlays leave."""
    with suppress(OSError):
        path.rmdir()  # Most are empty.
        return
    shutil.rmtree(path, ignore_errors=True)
    if not path.exists():
        return
    for parent, folders, _ in os.walk(path):
        for each in (Path(parent), *(Path(parent, name) for name in folders)):
            with suppress(OSError):
                if not each.is_symlink():
                    each.chmod(0o700)
    shutil.rmtree(path, ignore_errors=True)


@contextmanager
def port() -> Iterator[int]:
    """A free port. Holding a UDP twin of it reserves it among all Relays on the machine, and dies with us."""
    for _ in range(200):
        number = random.choice(_PORTS)
        with socket.socket(type=socket.SOCK_DGRAM) as twin:
            try:
                twin.bind(("127.0.0.1", number + len(_PORTS)))
                with socket.socket() as trial:
                    trial.bind(("127.0.0.1", number))
            except OSError:
                continue
            yield number
            return
    raise RelayError("no_port", f"No port from {_PORTS[0]} to {_PORTS[-1]} is free on 127.0.0.1. Free some and retry.")
