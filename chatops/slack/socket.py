"""One Socket Mode connection that never reconnects by itself: `SlackConnection` decides that."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.web.async_client import AsyncWebClient

from chatops.slack.errors import SlackUnreachable
from chatops.slack.transport import SILENT

_ACK_SECONDS = 3


class Socket(SocketModeClient):
    def __init__(
        self,
        web: AsyncWebClient,
        url: str,
        ping_seconds: float,
        handle: Callable[["Socket", SocketModeRequest], Awaitable[None]],
    ) -> None:
        super().__init__("", logger=SILENT, web_client=web, auto_reconnect_enabled=False, ping_interval=ping_seconds)
        self.proxy = web.proxy
        self.wss_uri = url
        self.connections = 0
        self.greeted = asyncio.Event()
        self.dismissal: str | None = None
        self._handle = handle
        self._busy: set[asyncio.Future[None]] = set()

    async def run_message_listeners(self, message: dict[str, Any], raw_message: str) -> None:
        if message.get("type") == "hello":
            self.connections = message.get("num_connections", 1)
            self.greeted.set()
        elif message.get("type") == "disconnect":
            self.dismissal = message.get("reason", "unknown")
        elif request := SocketModeRequest.from_dict(message):
            handling = asyncio.ensure_future(self._handle(self, request))
            self._busy.add(handling)
            handling.add_done_callback(self._busy.discard)

    async def greet(self, seconds: float) -> None:
        """Connect, and wait for Slack's greeting. The SDK would try one address for ever."""
        try:
            async with asyncio.timeout(seconds):
                await self.connect()  # type: ignore[no-untyped-call]
                await self.greeted.wait()
        except TimeoutError:
            raise SlackUnreachable("the socket", "no greeting") from None

    async def finish(self) -> None:
        """Let what is in hand be acknowledged, then close without waiting long for a peer that may be dead."""
        try:
            if self._busy:
                await asyncio.wait(self._busy, timeout=_ACK_SECONDS)
            with suppress(TimeoutError, OSError):
                await asyncio.wait_for(self.disconnect(), 1)  # type: ignore[no-untyped-call]
        finally:
            await self.close()  # type: ignore[no-untyped-call]
