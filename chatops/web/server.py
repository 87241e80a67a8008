"""Serves the track in a thread of its own."""

import asyncio
import socket
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

from aiohttp import web

from chatops.web import address
from chatops.web.app import make_app
from relay_events.server import Projects

MOST_THREADS = 256
"""Made as they are needed. Requests that wait for one project's log must leave threads for the others."""


@contextmanager
def serving(projects: Projects, port: int | None) -> Iterator[str]:
    """Gives the address, once it answers. Port 0 is any free one, and None the usual one."""
    started: Future[None] = Future()
    stop: Future[None] = Future()
    with address.listen(projects, port) as listener, ThreadPoolExecutor(1, "relay-track") as thread:
        server = thread.submit(asyncio.run, _serve(make_app(projects), listener, started, stop))
        try:
            wait([started, server], return_when=FIRST_COMPLETED)
            if server.done():
                server.result()
            with address.announced(projects, listener) as where:
                yield where
        finally:
            stop.set_result(None)


async def _serve(app: web.Application, listener: socket.socket, started: Future[None], stop: Future[None]) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MOST_THREADS, "relay-visit"))
    # Sign-in links are in paths, so there is no access log.
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=2)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        started.set_result(None)
        await asyncio.wrap_future(stop)
    finally:
        await runner.cleanup()
