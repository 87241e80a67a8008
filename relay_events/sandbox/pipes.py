"""Moves a running program's input and output."""

import os
import selectors
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Literal

from relay_events.sandbox.capture import Capture, Lines

_TICK_SECONDS = 0.05
_PIPE_BYTES = 1024 * 1024


class Pipes:
    """Feeds and reads a process without ever blocking on it."""

    def __init__(
        self,
        process: subprocess.Popen[bytes],
        selector: selectors.BaseSelector,
        stdin: bytes,
        more_input: Callable[[], bytes | None],
        on_line: Callable[[bytes], bool | None] | None,
    ) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.output, self.stdout, self.stderr = Capture(), Capture(), Capture()
        self._process, self._selector, self._unsent = process, selector, memoryview(stdin)
        self._on_line, self._lines, self._enough = on_line, Lines(self._pass_line), False
        self._more_input = more_input
        os.set_blocking(process.stdin.fileno(), False)
        if stdin:
            selector.register(process.stdin, selectors.EVENT_WRITE, process.stdin)
        selector.register(process.stdout, selectors.EVENT_READ, process.stdout)
        selector.register(process.stderr, selectors.EVENT_READ, process.stderr)

    def follow(self, deadline: float, stop: threading.Event) -> Literal["exited", "timeout", "stopped"]:
        """Waits for the process, not for the pipes, which a daemon may hold open."""
        while self._process.poll() is None:
            if stop.is_set() or self._enough:
                return "stopped"
            if time.monotonic() >= deadline:
                return "timeout"
            self._refill()
            self._tick()
        return "exited"

    def wait(self, seconds: float) -> None:
        """Wait for a process that is ending, which it could not do with a full pipe."""
        deadline = time.monotonic() + seconds
        while self._process.poll() is None and time.monotonic() < deadline:
            self._tick()

    def drain(self) -> None:
        """Read what is left. One read takes all that a pipe can hold."""
        self._move(0)
        self._lines.flush()

    def _tick(self) -> None:
        if self._selector.get_map():
            self._move(_TICK_SECONDS)
        else:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_TICK_SECONDS)

    def _move(self, timeout: float) -> None:
        for key, _ in self._selector.select(timeout):
            pipe: IO[bytes] = key.data
            if key.events == selectors.EVENT_WRITE:
                self._feed(pipe)
            elif not self._read(pipe):
                self._selector.unregister(pipe)
                pipe.close()

    def _refill(self) -> None:
        if (pipe := self._process.stdin) and not (pipe.closed or self._unsent):
            if (more := self._more_input()) is None:
                pipe.close()
            elif more:
                self._unsent = memoryview(more)
                self._selector.register(pipe, selectors.EVENT_WRITE, pipe)

    def _feed(self, pipe: IO[bytes]) -> None:
        try:
            self._unsent = self._unsent[os.write(pipe.fileno(), self._unsent) :]
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        except BlockingIOError:
            return
        if not self._unsent:
            self._selector.unregister(pipe)

    def _read(self, pipe: IO[bytes]) -> bool:
        chunk = os.read(pipe.fileno(), _PIPE_BYTES)
        self.output.add(chunk)
        if pipe is self._process.stderr:
            self.stderr.add(chunk)
        else:
            self.stdout.add(chunk)
            if self._on_line:
                self._lines.add(chunk)
        return bool(chunk)

    def _pass_line(self, line: bytes) -> None:
        if self._on_line and self._on_line(line):
            self._enough = True
