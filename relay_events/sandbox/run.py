"""Runs an untrusted program to its end, and leaves nothing of it behind."""

import selectors
import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal

from relay_events.sandbox import environment, hints, scratch, tree
from relay_events.sandbox.pipes import Pipes
from relay_events.sandbox.sandbox import Access, Sandbox
from relay_events.stopping import Stopped, heeding

Ended = Literal["exited", "timeout", "stopped", "missing", "out_of_memory"]
_MOST_STARTS = 3
_ENDING_SECONDS = 20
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
    try:
        with heeding(stop):
            backend = sandbox.check()
    except Stopped:
        return Finished(None, "stopped", 0, b"", b"", b"")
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
            if not sandbox.finds(argv[0], access.cwd, whole):
                where = ", in the project's image or on this machine" if sandbox.has_image else ""
                return _missing(f"{argv[0]} was not found{where}, or is not executable.")
            try:
                confined = cleanup.enter_context(sandbox.confine(backend, argv, access, temp, whole))
                process = (wrapped := confined.wrapped).start(access.cwd)
            except (OSError, ValueError) as error:
                return _missing(f"{argv[0]} could not be started: {error}")
            with process, selectors.DefaultSelector() as selector:
                try:
                    pipes = Pipes(process, selector, bytes(given), more_and_keep, on_line)
                    ended: Ended = pipes.follow(started + timeout, stop)
                    if ended != "exited" and wrapped.ask_to_end():
                        pipes.wait(_ENDING_SECONDS)
                finally:
                    own_code = process.poll()
                    tree.end(process.pid, mark, running=own_code is None)
                    wrapped.clear_up(own_code)
                pipes.drain()
            output, stdout, stderr = bytes(pipes.output), bytes(pipes.stdout), bytes(pipes.stderr)
            code = wrapped.exit_code(process.returncode)
            failed = ended == "exited" and code and not stdout
            unstarted = wrapped.why_not_started(stderr) if failed else None
            if not (unstarted and starts_left and confined.view and confined.view.is_outdated()):
                break
    kept_from = confined.kept_from(argv, access.cwd, output, failed=code != 0)
    if unstarted:
        return _missing(f"{argv[0]} could not be started in the sandbox: {unstarted}", kept_from)
    if out_of_memory := wrapped.out_of_memory():
        ended, kept_from = "out_of_memory", " ".join(filter(None, (out_of_memory, kept_from)))
    seconds, output = time.monotonic() - started, hints.after(output, kept_from)
    return Finished(code if ended == "exited" else None, ended, seconds, output, stdout, stderr, kept_from)


def shell(
    line: str,
    *,
    access: Access,
    sandbox: Sandbox,
    env: Mapping[str, str] | None = None,
    timeout: float,
    stop: threading.Event,
    tag: str,
    lane: int,
) -> Finished:
    """Run one of the project's commands. It runs code that agents wrote, so it gets no model keys or logins either."""
    return run(
        # One pipe for both streams keeps their true order.
        ("/bin/sh", "-c", 'exec /bin/sh -c "$0" 2>&1', line),
        access=access,
        sandbox=sandbox,
        env={**(env or {}), "RELAY_LANE": str(lane)},
        timeout=timeout,
        stop=stop,
        tag=tag,
        model_keys=False,
    )


def _missing(why: str, kept_from: str | None = None) -> Finished:
    message = f"{why}\n".encode(errors="replace")
    return Finished(None, "missing", 0, hints.after(message, kept_from), b"", message, kept_from)
