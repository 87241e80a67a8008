"""Talks to a short-lived program. `Popen.communicate` with a time limit sleeps for longer than most git calls take."""

import os
import select
import subprocess
import time
from contextlib import suppress


def converse(process: subprocess.Popen[bytes], given: bytes, seconds: float | None) -> tuple[bytes, bytes]:
    """Its output and its errors, once it has exited. Raises TimeoutError if they stay open for longer than that."""
    assert process.stdout and process.stderr
    deadline, unsent, poll = seconds and time.monotonic() + seconds, memoryview(given), select.poll()
    heard: dict[int, list[bytes]] = {process.stdout.fileno(): [], process.stderr.fileno(): []}
    for pipe in heard:
        poll.register(pipe, select.POLLIN)
    if process.stdin:
        os.set_blocking(process.stdin.fileno(), False)
        poll.register(process.stdin, select.POLLOUT)
    unclosed = len(heard)
    while unclosed:
        if deadline and time.monotonic() > deadline:
            raise TimeoutError
        for pipe, _ in poll.poll(deadline and 1000 * max(deadline - time.monotonic(), 0)):
            if pipe not in heard:
                if not (unsent := _send(pipe, unsent)) and process.stdin:
                    poll.unregister(pipe)
                    process.stdin.close()
            elif chunk := os.read(pipe, 1 << 16):
                heard[pipe].append(chunk)
            else:
                poll.unregister(pipe)
                unclosed -= 1
    process.wait()
    output, errors = map(b"".join, heard.values())
    return output, errors


def _send(pipe: int, unsent: memoryview) -> memoryview:
    """What is left to send. Nothing is, once the program has stopped reading."""
    with suppress(BrokenPipeError):
        return unsent[os.write(pipe, unsent) :]
    return unsent[:0]
