"""Joins its standard input and output to a Unix socket. It runs as a script, and so imports nothing of Relay's."""

import os
import socket
import sys
import threading
from contextlib import suppress


def _send(peer: socket.socket) -> None:
    with suppress(OSError):
        while chunk := os.read(0, 65536):
            peer.sendall(chunk)
        peer.shutdown(socket.SHUT_WR)


def _main(address: str) -> None:
    peer = socket.socket(socket.AF_UNIX)
    peer.connect(address)
    threading.Thread(target=_send, args=(peer,), daemon=True).start()
    with suppress(OSError):
        while chunk := peer.recv(65536):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _main(sys.argv[1])
