"""Shares a server between its projects. A free slot for an agent run goes to the one that runs fewest."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

FETCH_SECONDS = 6.0
"""An idle server fetches one project's base this often, at most."""
CLAIM_SECONDS = 5.0
"""A project that waits asks again each second. One that has stopped asking is stuck, and nothing is kept for it."""


@dataclass(eq=False)
class Share:
    """One project's part in the limit. `running` counts its runs, and `parallel` is its own limit."""

    limit: "RunLimit"
    running: Callable[[], int]
    wake: Callable[[], None]
    parallel: int = 1
    served_at: float = 0.0
    asked_at: float | None = None

    def take(self, start: Callable[[], None]) -> bool:
        """Call `start`, after which `running` counts one more, if it is this project's turn. Otherwise queue."""
        with self.limit.lock:
            self.asked_at = time.monotonic()
            if self not in self.limit.next_in_line():
                return False
            start()
            self.served_at = self.asked_at
            return True

    def pass_on(self, *, waits: bool) -> None:
        """Say whether this project still waits, and wake those whose turn it is."""
        with self.limit.lock:
            if not waits:
                self.asked_at = None
            for share in self.limit.next_in_line():
                share.wake()


@dataclass
class RunLimit:
    """Without a `size`, it is the highest of the projects' own limits."""

    size: int | None
    lock: threading.RLock = field(default_factory=threading.RLock)
    _shares: list[Share] = field(default_factory=list)

    @contextmanager
    def share(self, running: Callable[[], int], wake: Callable[[], None]) -> Iterator[Share]:
        with self.lock:
            self._shares.append(share := Share(self, running, wake))
        try:
            yield share
        finally:
            with self.lock:
                self._shares.remove(share)
                share.pass_on(waits=False)

    def next_in_line(self) -> list[Share]:
        """The waiting projects for which a slot is free. Of two that run as many, the one served last goes last."""
        since = time.monotonic() - CLAIM_SECONDS
        waiting = [share for share in self._shares if share.asked_at is not None and share.asked_at > since]
        if not waiting:
            return []
        size = self.size or max(share.parallel for share in self._shares)
        running = {share: share.running() for share in self._shares}
        free = max(size - sum(running.values()), 0)
        return sorted(waiting, key=lambda share: (running[share], share.served_at))[:free]


@dataclass
class Allowance:
    """What the projects of one process may use together."""

    parallel: int | None = None
    projects: Callable[[], int] = lambda: 1

    def __post_init__(self) -> None:
        self.limits = {"agents": RunLimit(self.parallel), "talk": RunLimit(self.parallel)}
        """As in one project, agents that reply to people do not queue behind those that build."""

    def fetch_pause(self) -> float:
        return FETCH_SECONDS * (self.projects() - 1)
