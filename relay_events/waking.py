"""Ways to sleep until there is work, so that an idle project costs no thread of its own and next to no time."""

import contextvars
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

ROUNDS_SHARE = 0.004
"""The share of a core that rounds may take. With many projects they come less often."""
LONGEST_ROUND_SECONDS = 5.0


class Signal:
    """Tells its listeners, on the teller's thread, that something may have changed. A listener must not block."""

    def __init__(self, on_listen: Callable[[], object] = lambda: None) -> None:
        self._on_listen, self._lock = on_listen, threading.Lock()
        self._listeners: dict[object, Callable[[], object]] = {}

    def __len__(self) -> int:
        return len(self._listeners)

    @contextmanager
    def heard(self, listener: Callable[[], object]) -> Iterator[None]:
        # In the listener's own context, so that what it logs names its project.
        context = contextvars.copy_context()
        self._listeners[key := object()] = lambda: context.copy().run(listener)
        try:
            with self._lock:
                self._on_listen()
            yield
        finally:
            del self._listeners[key]

    def tell(self) -> None:
        for listener in self._listeners.copy().values():
            try:
                listener()
            except Exception:
                _report_fault()


class Rounds(Signal):
    """Tells its listeners again and again, from one thread. They glance at what rings no bell: a file, a clock."""

    def __init__(self, seconds: float) -> None:
        super().__init__(self._start)
        self._seconds, self._hurry = seconds, threading.Event()
        self._walking = False

    def hurry(self) -> None:
        self._hurry.set()

    def _start(self) -> None:
        if not self._walking:
            self._walking = True
            threading.Thread(target=self._walk, name="relay-rounds", daemon=True).start()

    def _walk(self) -> None:
        spent = 0.0
        while self._walking:
            self._hurry.wait(min(max(self._seconds, spent / ROUNDS_SHARE), LONGEST_ROUND_SECONDS))
            self._hurry.clear()
            began = time.thread_time()
            self.tell()
            spent = time.thread_time() - began
            with self._lock:
                if not self._listeners:
                    self._walking = False
                    return


rounds = Rounds(1.0)


class Errand:
    """Does its work when asked, in a thread that lasts no longer. Asked meanwhile, it does the work once more."""

    def __init__(self, name: str, work: Callable[[], object], *, after: float = 0) -> None:
        """With `after`, it first waits so many seconds, and serves all who ask meanwhile at once."""
        self._name, self._work, self._after, self._context = name, work, after, contextvars.copy_context()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._asked = False
        self.over = threading.Event()

    def ask(self) -> None:
        with self._lock:
            self._asked = True
            if self._thread is None and not self.over.is_set():
                run = self._context.copy().run
                self._thread = threading.Thread(target=run, args=(self._do,), name=self._name, daemon=True)
                self._thread.start()

    def end(self, seconds: float = 5) -> None:
        """Work under way gets a little time, as a server that does not answer must not hold up a stop."""
        with self._lock:
            self.over.set()
            thread = self._thread
        if thread:
            thread.join(seconds)

    def _do(self) -> None:
        while self._take_request():
            try:
                self._work()
            except Exception:
                _report_fault()

    def _take_request(self) -> bool:
        if self._after and self._asked:
            self.over.wait(self._after)
        with self._lock:
            asked, self._asked = self._asked and not self.over.is_set(), False
            if not asked:
                self._thread = None
            return asked


def _report_fault() -> None:
    import structlog  # A query would take longer to start.

    structlog.get_logger().exception("Relay met a fault of its own")
