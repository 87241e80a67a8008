"""Serves the track in a thread of its own."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from chatops.web import address
from chatops.web.app import make_app
from relay_events.bootstrap import Relay


@contextmanager
def serving(relay: Relay, port: int | None) -> Iterator[str]:
    """Gives the address, once it answers. Port 0 is any free one, and None the project's own."""
    with address.listen(relay, port) as listener, asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        # Sign-in links are in paths, so there is no access log.
        site = web.AppRunner(make_app(relay), access_log=None, handler_cancellation=True, shutdown_timeout=2)
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_forever, name="relay-track", daemon=True)
        thread.start()
        try:
            asyncio.run_coroutine_threadsafe(_start(site, listener), loop).result()
            with address.announced(relay, listener) as where:
                yield where
        finally:
            asyncio.run_coroutine_threadsafe(site.cleanup(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()


async def _start(site: web.AppRunner, listener: socket.socket) -> None:
    await site.setup()
    await web.SockSite(site, listener).start()
