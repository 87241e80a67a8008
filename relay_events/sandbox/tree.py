"""Finds and ends all that a run started. A mark in the environment follows a child into any session."""

import io
import os
import secrets
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import psutil

from relay_events.sandbox import scratch

# The name is unique, not the value, so that a Relay started by a run does not overwrite the outer mark.
_MARK = "RELAY_RUN_"
_GRACE_SECONDS = 2.0


def mark(tag: str) -> tuple[str, str]:
    """A variable that names one run, and the Relay that answers for it."""
    return _MARK + secrets.token_hex(8).upper(), f"{owner()}:{tag}"


def is_mark(name: str) -> bool:
    return name.startswith(_MARK)


def owner() -> str:
    """Names this process, and no later one that gets its number."""
    return f"{os.getpid()}:{_birth(os.getpid())}"


def has_died(named: str) -> bool:
    """Whether the process that an `owner` named is gone."""
    pid, _, birth = named.partition(":")
    return pid.isdecimal() and _birth(int(pid)) != birth


def end(leader: int, mark_name: str, *, running: bool) -> None:
    """End the leader's group, its descendants and all that carry the mark."""
    family: list[psutil.Process] = []
    if running:
        with suppress(psutil.Error):
            family = psutil.Process(leader).children(recursive=True)
    _end(lambda: _marked(lambda name, _: name == mark_name), family)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def reap(tag_prefix: str) -> int:
    """End what a dead Relay left of runs with such a tag, and say how many processes that was."""

    def orphaned(name: str, value: str) -> bool:
        if not is_mark(name) or value.count(":") < 2:
            return False
        pid, birth, tag = value.split(":", 2)
        return tag.startswith(tag_prefix) and has_died(f"{pid}:{birth}")

    ended = _end(lambda: _marked(orphaned), [])
    scratch.sweep(scratch.root())
    return ended


def _birth(pid: int) -> str | None:
    """Tells a process from a later one with its number. Linux counts from boot, which moves when the clock is set."""
    try:
        process = psutil.Process(pid)
        since = psutil.boot_time() if psutil.LINUX else 0
        return f"{process.create_time() - since:.2f}" if _alive(process) else None
    except psutil.Error:
        return None


def _marked(matches: Callable[[str, str], bool]) -> Iterator[psutil.Process]:
    for pid in set(psutil.pids()) - {os.getpid()}:
        with suppress(psutil.Error, OSError):
            if psutil.LINUX and not _has_a_mark(pid):
                continue
            process = psutil.Process(pid)
            if any(matches(name, value) for name, value in process.environ().items()):
                yield process


def _has_a_mark(pid: int) -> bool:
    """Whether a process carries a mark. Few do, and this passes over the others far faster than psutil."""
    with io.FileIO(f"/proc/{pid}/environ") as environment:
        return _MARK.encode() in environment.readall()


def _end(find: Callable[[], Iterable[psutil.Process]], known: list[psutil.Process]) -> int:
    """Terminate, then kill. Looks again each time, since a dying process may still fork."""
    started = time.monotonic()
    asked: set[psutil.Process] = set()
    while left := [process for process in {*known, *asked, *find()} if _alive(process)]:
        waited = time.monotonic() - started
        for process in left:
            with suppress(psutil.Error):
                if waited > _GRACE_SECONDS:
                    process.kill()
                elif process not in asked:
                    process.terminate()
        asked.update(left)
        if waited > 3 * _GRACE_SECONDS:
            break
        time.sleep(min(0.005 + waited / 4, 0.1))
    return len(asked)


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
