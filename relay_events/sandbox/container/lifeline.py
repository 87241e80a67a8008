"""Holds Relay's end of the socket by which a container gets its command, and lives only as long as Relay wants."""

import marshal
import os
import socket
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from relay_events.sandbox import scratch


class Lifeline:
    """Answers one call, that of `init.py`. The command, its variables and its streams all go past the engine."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], cwd: Path, cleanup: ExitStack) -> None:
        variables = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
        self._orders = marshal.dumps(([*map(os.fsencode, argv)], variables, os.fsencode(cwd)))
        self.path = cleanup.enter_context(scratch.folder()) / "lifeline"
        self._listener = socket.create_server(str(self.path), family=socket.AF_UNIX)
        self._call: socket.socket | None = None
        self._is_cut, self._said = threading.Event(), b""
        self._thread: threading.Thread | None = None
        cleanup.callback(self._listener.close)
        cleanup.callback(self.cut)

    def open_streams(self) -> tuple[IO[bytes], IO[bytes], IO[bytes]]:
        """Wait for the call from now on. Returns Relay's ends of the run's standard input, output and error."""
        (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
        self._thread = threading.Thread(target=self._answer, args=([stdin, stdout, stderr],), daemon=True)
        self._thread.start()
        return os.fdopen(to_stdin, "wb"), os.fdopen(from_stdout, "rb"), os.fdopen(from_stderr, "rb")

    def cut(self) -> None:
        """Have the container end its processes, or never start them."""
        self._is_cut.set()
        for end, how in ((self._listener, socket.SHUT_RDWR), (self._call, socket.SHUT_WR)):
            with suppress(OSError):
                if end:
                    end.shutdown(how)

    def said(self) -> list[bytes]:
        """The words that a container which has ended sent."""
        self.cut()
        if self._thread:
            self._thread.join(5)
        return self._said.split()

    def _answer(self, streams: list[int]) -> None:
        with suppress(OSError), ExitStack() as closing:
            for stream in streams:
                closing.callback(os.close, stream)
            with self._listener:
                self._call = closing.enter_context(call := self._listener.accept()[0])
            if not self._is_cut.is_set():
                socket.send_fds(call, [b"!"], streams)
                call.sendall(self._orders)
                while words := call.recv(100):
                    self._said += words
