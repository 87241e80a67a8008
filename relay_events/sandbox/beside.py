"""Runs a server that the project's image cannot, in a second container that has this machine's system."""

import math
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import structlog

from relay_events.sandbox.container.backend import SCRIPTS
from relay_events.sandbox.container.lending import own_python
from relay_events.sandbox.run import run
from relay_events.sandbox.sandbox import Access, Sandbox

_MOST_AT_ONCE = 2
log = structlog.get_logger()


def serve_beside(program: Path, address: Path, access: Access, sandbox: Sandbox, cleanup: ExitStack) -> tuple[str, ...]:
    """Return a command that stands for `program` in a run that can read `address`. Each use of it starts `program`."""
    over, threads = threading.Event(), cleanup.enter_context(ThreadPoolExecutor(_MOST_AT_ONCE))
    listener = cleanup.enter_context(socket.create_server(str(address), family=socket.AF_UNIX))
    cleanup.callback(listener.shutdown, socket.SHUT_RDWR)
    cleanup.callback(over.set)

    def serve(client: socket.socket) -> None:
        def more_input() -> bytes | None:
            try:
                return client.recv(1 << 20, socket.MSG_DONTWAIT) or None
            except OSError as error:
                return b"" if isinstance(error, BlockingIOError) else None

        def pass_on(line: bytes) -> bool:
            with suppress(OSError):
                client.sendall(line + b"\n")
                return False
            return True

        finished = run(
            [str(program)],
            access=replace(access, on_machine=True),
            sandbox=sandbox,
            more_input=more_input,
            timeout=math.inf,
            stop=over,
            tag="server",
            on_line=pass_on,
            model_keys=False,
        )
        if finished.ended in ("missing", "out_of_memory"):
            log.warning("An MCP server failed", server=program.name, cause=finished.kept_from or finished.ended)

    def take_calls() -> None:
        with suppress(OSError):
            while not over.is_set():
                with listener.accept()[0] as client:
                    serve(client)

    for _ in range(_MOST_AT_ONCE):
        threads.submit(take_calls)
    return (*own_python().argv, str(SCRIPTS / "container/bridge.py"), str(address))
