"""Runs an untrusted program to its end, and leaves nothing of it behind."""

import os
import selectors
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from relay_events.sandbox import environment, hints, scratch, tree
from relay_events.sandbox.capture import Capture, Lines
from relay_events.sandbox.sandbox import Access, Confined, Sandbox

Ended = Literal["exited", "timeout", "stopped", "missing"]
_MOST_STARTS = 3
_TICK_SECONDS = 0.05
_PIPE_BYTES = 1024 * 1024
_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Finished:
    """How a run ended. `missing` means that it could not start, and the output says why. Only `exited` has a code."""

    exit_code: int | None
    ended: Ended
    seconds: float
    output: bytes
    stdout: bytes
    stderr: bytes
    kept_from: str | None = None
    """A sentence on what the sandbox kept from the run. It also ends the output."""

    @property
    def killed(self) -> bool:
        """Whether someone else killed it, such as a kernel short of memory. That says nothing about the work."""
        return self.exit_code is not None and self.exit_code - 128 in _FROM_OUTSIDE


def run(
    argv: Sequence[str],
    *,
    access: Access,
    sandbox: Sandbox,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    more_input: Callable[[], bytes | None] = lambda: None,
    timeout: float,
    stop: threading.Event,
    tag: str,
    on_line: Callable[[bytes], bool | None] | None = None,
    model_keys: bool = True,
) -> Finished:
    """Run a program. `env` adds to the person's; `on_line` gets standard output, and stops the run with True.

    Once `stdin` is written, `more_input` is asked again and again for more, until its None closes the pipe.
    """
    sandbox.check()
    # The monotonic clock stands still while the machine sleeps, on Linux and macOS alike.
    started, given = time.monotonic(), bytearray(stdin)

    def more_and_keep() -> bytes | None:
        given.extend((more := more_input()) or b"")
        return more

    # A hidden file that goes just as the sandbox starts cannot be covered, so the run starts again with a new view.
    for starts_left in reversed(range(_MOST_STARTS)):
        mark, owner = tree.mark(tag)
        with scratch.folder() as temp, ExitStack() as cleanup:
            port = str(access.serves or cleanup.enter_context(scratch.port()))
            own = {"TMPDIR": str(temp), "PORT": port, "RELAY_PORT": port, "PWD": str(access.cwd), mark: owner}
            whole = {"RELAY_LANE": "0", **environment.inherited(model_keys=model_keys), **(env or {}), **own}
            if not find_program(argv[0], access.cwd, whole):
                return _missing(f"{argv[0]} was not found, or is not executable.")
            try:
                confined = cleanup.enter_context(sandbox.confine(argv, access, temp, whole))
                process = _start(confined, access.cwd)
            except (OSError, ValueError) as error:
                return _missing(f"{argv[0]} could not be started: {error}")
            with process, selectors.DefaultSelector() as selector:
                try:
                    pipes = _Pipes(process, selector, bytes(given), more_and_keep, on_line)
                    ended = pipes.follow(started + timeout, stop)
                finally:
                    tree.end(process.pid, mark, running=process.poll() is None)
                pipes.drain()
            output, stdout, stderr = bytes(pipes.output), bytes(pipes.stdout), bytes(pipes.stderr)
            failed = ended == "exited" and process.returncode and not stdout
            unstarted = sandbox.active and failed and stderr.startswith(sandbox.backend.error_prefix)
            if not (unstarted and starts_left and confined.view and confined.view.is_outdated()):
                break
    kept_from = confined.kept_from(argv, access.cwd, output, failed=process.returncode != 0)
    if unstarted:
        cause = stderr.decode(errors="replace").strip()
        return _missing(f"{argv[0]} could not be started in the sandbox: {cause}", kept_from)
    # A shell and bubblewrap both report a signal as 128 plus its number.
    code = process.returncode if process.returncode >= 0 else 128 - process.returncode
    seconds, output = time.monotonic() - started, hints.after(output, kept_from)
    return Finished(code if ended == "exited" else None, ended, seconds, output, stdout, stderr, kept_from)


def shell(
    line: str,
    *,
    access: Access,
    sandbox: Sandbox,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float,
    stop: threading.Event,
    tag: str,
    lane: int,
    on_line: Callable[[bytes], bool | None] | None = None,
) -> Finished:
    """Run one of the project's commands. It runs code that agents wrote, so it gets no model keys or logins either."""
    return run(
        # One pipe for both streams keeps their true order.
        ("/bin/sh", "-c", 'exec /bin/sh -c "$0" 2>&1', line),
        access=access,
        sandbox=sandbox,
        env={**(env or {}), "RELAY_LANE": str(lane)},
        stdin=stdin,
        timeout=timeout,
        stop=stop,
        tag=tag,
        on_line=on_line,
        model_keys=False,
    )


def find_program(name: str, cwd: Path, env: Mapping[str, str]) -> str | None:
    return shutil.which(cwd / name if "/" in name else name, path=env.get("PATH", os.defpath))


def _start(confined: Confined, cwd: Path) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    return subprocess.Popen(
        confined.argv, cwd=cwd, env=confined.env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    )


def _missing(why: str, kept_from: str | None = None) -> Finished:
    message = f"{why}\n".encode(errors="replace")
    return Finished(None, "missing", 0, hints.after(message, kept_from), b"", message, kept_from)


class _Pipes:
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

    def follow(self, deadline: float, stop: threading.Event) -> Ended:
        """Waits for the process, not for the pipes, which a daemon may hold open."""
        while self._process.poll() is None:
            if stop.is_set() or self._enough:
                return "stopped"
            if time.monotonic() >= deadline:
                return "timeout"
            self._refill()
            if self._selector.get_map():
                self._move(_TICK_SECONDS)
            else:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_TICK_SECONDS)
        return "exited"

    def drain(self) -> None:
        """Read what is left. One read takes all that a pipe can hold."""
        self._move(0)
        self._lines.flush()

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
