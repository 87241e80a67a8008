"""Joins ports on a sandbox's own loopback to Unix sockets that lead out of it, then becomes the run's program.

It runs inside the sandbox, as a script, and so imports nothing of Relay's.
"""

import os
import signal
import socket
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

FILES = (Path(__file__).resolve(),)


def command(sockets: Mapping[int, Path], argv: Sequence[str]) -> list[str]:
    pairs = (f"{port}={path}" for port, path in sockets.items())
    return [os.path.realpath(sys.executable), "-IS", str(FILES[0]), *pairs, "--", *argv]


def join(one: socket.socket, other: socket.socket) -> None:
    """Pass bytes both ways until both sides have finished."""
    back = threading.Thread(target=_copy, args=(other, one), daemon=True)
    back.start()
    _copy(one, other)
    back.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(65536):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _forward(client: socket.socket, name: str) -> None:
    with client, socket.socket(socket.AF_UNIX) as outside, suppress(OSError):
        outside.connect(name)
        join(client, outside)


def _accept(listener: socket.socket, name: str) -> None:
    while True:
        threading.Thread(target=_forward, args=(listener.accept()[0], name), daemon=True).start()


def _main(arguments: list[str]) -> None:
    cut = arguments.index("--")
    pairs = (pair.split("=", 1) for pair in arguments[:cut])
    listeners = {socket.create_server(("127.0.0.1", int(port))): path for port, path in pairs}
    if child := os.fork():
        os.waitpid(child, 0)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a program would inherit that.
            signal.signal(number, signal.SIG_DFL)
        try:
            os.execvp(arguments[cut + 1], arguments[cut + 1 :])
        except OSError as error:
            sys.exit(f"bwrap: execvp {arguments[cut + 1]}: {error.strerror}")
    # Twice, so that the program has no child that it did not start.
    if os.fork():
        os._exit(0)
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    for listener, path in listeners.items():
        threading.Thread(target=_accept, args=(listener, path)).start()


if __name__ == "__main__":
    _main(sys.argv[1:])
