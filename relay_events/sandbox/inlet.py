"""Lets the machine reach a port inside a sandbox that has no network."""

import socket
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from relay_events.sandbox import scratch
from relay_events.sandbox.launcher import join

_WAIT_SECONDS = 10


def open_inlet(port: int, cleanup: ExitStack) -> Path:
    """Listen on loopback, and hand each client to the launcher, which keeps a call waiting at the returned socket.

    The call comes from within, so Relay never connects to a path that the run could have replaced.
    """
    path = cleanup.enter_context(scratch.folder()) / "inlet"
    calls = cleanup.enter_context(socket.create_server(str(path), family=socket.AF_UNIX))
    clients = cleanup.enter_context(socket.create_server(("127.0.0.1", port)))
    calls.settimeout(_WAIT_SECONDS)
    cleanup.callback(clients.shutdown, socket.SHUT_RDWR)

    def serve(client: socket.socket) -> None:
        with client, suppress(OSError), calls.accept()[0] as call:
            call.sendall(b"!")
            join(client, call)

    def accept() -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=(clients.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return path
