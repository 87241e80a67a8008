"""Bolt in Socket Mode, kept connected for as long as Relay runs."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import structlog
from slack_bolt import BoltResponse
from slack_bolt.adapter.socket_mode.async_internals import run_async_bolt_app, send_async_response
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError
from slack_sdk.socket_mode.request import SocketModeRequest

from chatops.slack.client import SlackClient
from chatops.slack.errors import SlackUnclear, SlackUnreachable
from chatops.slack.socket import Socket
from chatops.slack.transport import SILENT

# In pings, which are five seconds apart.
_READ_AGAIN, _READ_AGAIN_IF_CROWDED = 24, 3
_COUNT_AGAIN, _COUNT_AGAIN_IF_CROWDED = 12, 120
log = structlog.get_logger()


@dataclass
class SlackConnection:
    """Register listeners for clicks, modals and commands on `app`, then await `run()`; cancel it to stop.

    `on_event(body)` gets each event, the bot's own messages too, one at a time, and is awaited before the ack. If it
    raises there is no ack and Slack sends the event again, so it must record the event within three seconds and
    recognise one that it has seen. A retry may be the only copy.

    `on_connect()` runs after every connection and then from time to time, to read what was missed: Slack gives each
    payload to any of the app's sockets, dead ones too. It runs beside the traffic and never twice at once.
    After SlackUnclear or SlackUnreachable it runs again; any other error is logged.

    A listener acknowledges by `await ack()`. What no listener matches is acknowledged and dropped. Call Slack through
    `SlackClient`, not through Bolt's `client`, `say` or `respond`, which know nothing of its limits.
    """

    client: SlackClient
    app_token: str = field(repr=False)
    on_event: Callable[[dict[str, Any]], Awaitable[None]]
    on_connect: Callable[[], Awaitable[None]]
    ping_seconds: float = 5

    def __post_init__(self) -> None:
        self.offline = False
        self._in_order = asyncio.Lock()
        self._catch_up_due = asyncio.Event()
        self._crowded_hellos = 0
        self._sockets: list[Socket] = []
        # With our own `authorize`, Bolt makes no calls, and SLACK_CLIENT_ID cannot make it discard the token.
        self.app = AsyncApp(
            name="relay",
            client=self.client.transport.web,
            authorize=_authoriser(self.client),
            logger=SILENT,
            request_verification_enabled=False,
            ignoring_self_events_enabled=False,
            raise_error_for_unhandled_request=True,
        )
        self.app.use(self._record_event)
        self.app.error(self._on_error)

    async def run(self) -> None:
        """Wait out any outage. Raises SlackRefused if Slack refuses a token, now or later."""
        catching_up = asyncio.create_task(self._catch_up())
        try:
            while True:
                socket = await self._connect()
                recheck_at = await self._replace_others(socket)
                self._catch_up_due.set()
                while not socket.dismissal and await socket.is_connected() and time.monotonic() < recheck_at:
                    await asyncio.sleep(self.ping_seconds / 10)
                log.debug("slack.reconnecting", reason=socket.dismissal)
                # A socket that still works stays open until the next is, as Slack does not send a click again.
                if socket.dismissal == "too_many_websockets" or not await socket.is_connected():
                    await self._close(socket)
        finally:
            catching_up.cancel()
            await asyncio.gather(catching_up, *map(self._close, self._sockets), return_exceptions=True)

    async def _connect(self) -> Socket:
        pause = self.ping_seconds / 5
        while True:
            try:
                socket = await self._open()
            except (SlackUnclear, SlackUnreachable) as failure:
                if not self.offline:
                    log.warning("Slack is out of reach, and Relay keeps trying", cause=failure.message)
                    self.offline = True
                await asyncio.sleep(pause)
                pause = min(pause * 2, self.ping_seconds * 6)
            else:
                self.offline = False
                log.info("Connected to Slack")
                return socket

    async def _open(self) -> Socket:
        await self.client.identity()
        url = (await self.client.transport.call("apps.connections.open", {}, token=self.app_token))["url"]
        socket = Socket(self.client.transport.web, url, self.ping_seconds, self._dispatch)
        self._sockets.append(socket)
        try:
            async with asyncio.timeout(max(self.ping_seconds * 2, 2)):  # the SDK would try one address for ever
                await socket.connect()  # type: ignore[no-untyped-call]
                await socket.greeted.wait()
        except TimeoutError:
            await self._close(socket)
            raise SlackUnreachable("the socket", "no greeting") from None
        return socket

    async def _replace_others(self, socket: Socket) -> float:
        """Close our older socket, and say when to connect again to count the app's connections a second time."""
        ours = list(self._sockets)
        await asyncio.gather(*(self._close(other) for other in ours if other is not socket))
        # One extra may be a dead socket that Slack has yet to notice.
        self._crowded_hellos = self._crowded_hellos + 1 if socket.connections > len(ours) else 0
        if self._crowded_hellos == 2:
            log.warning(
                "Another program is connected to this Slack app, or seems to be, and takes some replies and clicks",
                cause="Stop it, or give each Relay an app of its own. If there is none, Slack still holds a dead "
                "connection. Meanwhile Relay looks for lost replies more often, and a lost click has to be made again.",
            )
        pings = {0: math.inf, 1: _COUNT_AGAIN}.get(self._crowded_hellos, _COUNT_AGAIN_IF_CROWDED)
        return time.monotonic() + self.ping_seconds * pings

    async def _close(self, socket: Socket) -> None:
        await socket.finish()
        self._sockets.remove(socket)

    async def _catch_up(self) -> None:
        await self._catch_up_due.wait()
        while True:
            self._catch_up_due.clear()
            began = time.monotonic()
            try:
                await self.on_connect()
            except (SlackUnclear, SlackUnreachable):
                await asyncio.sleep(self.ping_seconds)
                self._catch_up_due.set()
            except Exception:
                log.exception("What was missed in Slack could not be read")
            await self._rest(time.monotonic() - began)

    async def _rest(self, took: float) -> None:
        """At least as long as the reading took, so that a tight rate limit leaves room for other calls."""
        pings = _READ_AGAIN_IF_CROWDED if self._crowded_hellos else _READ_AGAIN
        with suppress(TimeoutError):
            await asyncio.wait_for(self._catch_up_due.wait(), max(self.ping_seconds * pings, took))

    async def _dispatch(self, socket: Socket, request: SocketModeRequest) -> None:
        try:
            response = await run_async_bolt_app(self.app, request)
            await send_async_response(socket, request, response, time.time())
        except ConnectionError:
            log.debug("slack.ack_lost", type=request.type)
        except Exception:
            log.exception("Slack sent something unreadable", type=request.type)

    async def _record_event(self, body: dict[str, Any], next: Callable[[], Awaitable[None]]) -> None:
        # Bolt acknowledges an event before its listener runs, but after global middleware.
        if body.get("type") == "event_callback":
            async with self._in_order:
                await self.on_event(body)
        await next()

    async def _on_error(self, error: Exception, body: dict[str, Any]) -> BoltResponse:
        if isinstance(error, BoltUnhandledRequestError):
            return BoltResponse(status=200, body="")
        log.error("Something from Slack could not be taken", type=body.get("type", "command"), exc_info=error)
        return BoltResponse(status=500, body="")


def _authoriser(client: SlackClient) -> Callable[[], Awaitable[AuthorizeResult]]:
    async def authorise() -> AuthorizeResult:  # Bolt cannot call a method here.
        bot, token = await client.identity(), client.transport.web.token
        return AuthorizeResult(
            enterprise_id=None, team_id=bot.team_id, bot_id=bot.bot_id, bot_user_id=bot.user_id, bot_token=token
        )

    return authorise
