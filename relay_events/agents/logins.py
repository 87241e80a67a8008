"""Lends the person's login to confined runs, in a way that cannot end it.

A refresh token works once, so two runs that each renewed the login would log each other out, and the person too. A
run therefore gets a copy without that token. When the login runs out, the program itself renews the person's file,
once and under its own lock, and every run's copy follows.
"""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from relay_events.errors import RelayError
from relay_events.sandbox import scratch
from relay_events.waking import Errand

# Both programs renew a login only in its last five minutes.
_RENEW_SECONDS = 240
_RETRY_SECONDS = 30
_LOOK_SECONDS = 0.25
_tried: dict[Path, float] = {}


@dataclass(frozen=True)
class Login:
    """A program's login file. `renewal` holds the arguments with which it renews that file and calls no model."""

    file: Path
    renewal: tuple[str, ...]
    hosts: tuple[str, ...]
    lendable: Callable[[dict[str, Any]], dict[str, Any]]
    expiry: Callable[[dict[str, Any]], float]
    """In seconds since 1970; 0 if there is nothing to renew."""

    def is_running_out(self) -> bool:
        return 0 < self.expiry(read_json(self.file)) < time.time() + _RENEW_SECONDS


@contextmanager
def lent(login: Login, copy: Path, renew: Callable[[], object]) -> Iterator[None]:
    """Keep `copy` up to date meanwhile. The run may write its folder, and must not be able to write the one above."""
    written = None

    def update() -> None:
        nonlocal written
        if login.is_running_out():
            _renew_once(login, renew)
        # A file that is being rewritten reads as empty, and the last copy stays.
        if (stored := read_json(login.file)) and stored != written:
            (draft := copy.parent.with_name("login")).touch(mode=0o600)
            draft.write_text(json.dumps(login.lendable(stored)))
            draft.replace(copy)
            written = stored

    def follow() -> None:
        while not follower.over.wait(_LOOK_SECONDS):
            with suppress(OSError, RelayError):
                update()

    update()
    follower = Errand("relay-login", follow)
    follower.ask()
    try:
        yield
    finally:
        follower.end(threading.TIMEOUT_MAX)  # A renewal that is cut short could end the login.


def read_json(path: Path) -> dict[str, Any]:
    """Read a file's JSON object, or else return an empty one."""
    with suppress(OSError, ValueError):
        if isinstance(value := json.loads(path.read_bytes()), dict):
            return value
    return {}


def _renew_once(login: Login, renew: Callable[[], object]) -> None:
    with FileLock(scratch.root() / "logins.lock"):
        if login.is_running_out() and time.monotonic() >= _tried.get(login.file, 0):
            renew()
            _tried[login.file] = time.monotonic() + _RETRY_SECONDS
