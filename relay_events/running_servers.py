"""Finds the servers that run from this RELAY_HOME, so that a command can give one another project."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from relay_events.clone import Clone
from relay_events.errors import Refused, RelayError
from relay_events.served_folders import ServedFolders
from relay_events.state_folder import relay_home

_SERVERS, _GIVEN = "_servers", ".given.json"


class ServerFolder:
    """Holds a link to each project that was added to a server. A restart with the same folders finds it again."""

    def __init__(self, given: Iterable[Path]) -> None:
        self._given = sorted({folder.resolve() for folder in given})
        self.path = relay_home() / _SERVERS / _digest(*self._given)

    @contextmanager
    def running(self, port: int) -> Iterator[None]:
        """Let commands find the server, by a lock that the system frees if it dies."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.path / _GIVEN).write_text(json.dumps(list(map(str, self._given))))
        lock = self.path / f".{port}.{secrets.token_hex(4)}.lock"
        try:
            with FileLock(lock):
                yield
        finally:
            lock.unlink(missing_ok=True)

    def add(self, clone: Clone) -> None:
        for folder in ServedFolders(filter(Path.is_dir, self._given), self.path).now():
            if _project_in(folder) == clone.project:
                raise Refused("same_project", f"That server has the project {clone.project} already, in {folder}.")
        link = self.path / _digest(clone.checkout)
        link.unlink(missing_ok=True)
        link.symlink_to(clone.checkout)

    def remove(self, folder: Path) -> None:
        try:
            (self.path / _digest(folder.resolve())).unlink()
        except FileNotFoundError:
            advice = "Take it out of the server's folder of projects, or restart the server without it."
            raise Refused("not_added", f"{folder} did not come to that server by --add. {advice}") from None


def running_server(port: int | None) -> tuple[int, ServerFolder]:
    """Find the server on this port, or without one the only server."""
    locks = (relay_home() / _SERVERS).glob("*/.*.lock")
    found = sorted((int(lock.name.split(".")[1]), lock.parent) for lock in locks if _is_held(lock))
    if not (found := [each for each in found if port in (None, each[0])]):
        where = "" if port is None else f" on port {port}"
        advice = "Run this as the server's user, or start one with `relay serve DIR...`."
        raise Refused("no_server", f"No server runs{where} from {relay_home()}. {advice}")
    if found[1:]:
        ports = " or ".join(f"--port {each}" for each, _ in found)
        raise Refused("unclear_server", f"Several servers are running. Say which, with {ports}.")
    return found[0][0], ServerFolder(map(Path, json.loads((found[0][1] / _GIVEN).read_text())))


def _is_held(lock: Path) -> bool:
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


def _project_in(folder: Path) -> str | None:
    with suppress(RelayError, OSError):
        return Clone(folder).project
    return None


def _digest(*folders: Path) -> str:
    return hashlib.sha256(b"\0".join(map(os.fsencode, folders))).hexdigest()[:16]
