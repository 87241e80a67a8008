"""Bolt in Socket Mode, kept connected for as long as Relay runs."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import structlog
from slack_bolt import BoltResponse
from slack_bolt.adapter.socket_mode.async_internals import run_async_bolt_app, send_async_response
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError
from slack_sdk.socket_mode.request import SocketModeRequest

from chatops.slack.census import Census
from chatops.slack.client import SlackClient
from chatops.slack.errors import SlackError, SlackUnclear, SlackUnreachable
from chatops.slack.socket import Socket
from chatops.slack.transport import SILENT
from relay_events.errors import RelayError

# In pings, which are five seconds apart.
_READ_AGAIN, _READ_AGAIN_IF_CROWDED = 24, 3
_COUNT_AGAIN, _COUNT_ANYWAY = 12, 120
COUNTING_SECONDS = 1.5
"""An ack, which is due in three seconds, may wait for the count."""
log = structlog.get_logger()


class LeftForAnother(Exception):
    """The event is for a project that is not served here. It gets no ack, so Slack may send it to another server."""


@dataclass
class SlackConnection:
    """Register listeners for clicks, modals and commands on `app`, then await `run()`; cancel it to stop.

    `on_event(body)` gets each event, the bot's own messages too, one at a time in each thread, and is awaited before
    the ack. If it raises there is no ack and Slack sends the event again, so it must record the event within three
    seconds and recognise one that it has seen. A retry may be the only copy.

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
    ping_seconds: float
    peers: Callable[[], Awaitable[int]]
    """How many other servers have reason to be connected."""

    def __post_init__(self) -> None:
        self.offline = False
        self.census = Census(self.ping_seconds * _COUNT_AGAIN)
        self._in_order = WeakValueDictionary[object, asyncio.Lock]()
        self._counting, self._count_at = asyncio.Lock(), math.inf
        self._catch_up_due = asyncio.Event()
        self._sockets: list[Socket] = []
        self._probes: set[Socket] = set()
        self._retiring: dict[Socket, asyncio.Task[None]] = {}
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
        beside = [asyncio.create_task(work()) for work in (self._catch_up, self._count_again)]
        try:
            while True:
                socket = await self._connect()
                self._retire(*(other for other in self._sockets if other is not socket and other not in self._probes))
                self._catch_up_due.set()
                while not socket.dismissal and await socket.is_connected():
                    await asyncio.sleep(self.ping_seconds / 10)
                log.debug("slack.reconnecting", reason=socket.dismissal)
                # A socket that still works stays open until the next is, as Slack does not send a click again.
                if socket.dismissal == "too_many_websockets" or not await socket.is_connected():
                    await asyncio.wait(self._retire(socket))
        finally:
            leaving = asyncio.create_task(self._leave(beside))
            try:
                await asyncio.shield(leaving)
            finally:  # A server that stops cancels twice: as it steps down, and as it ends.
                await asyncio.wait([leaving])

    async def _leave(self, beside: list[asyncio.Task[None]]) -> None:
        for task in beside:
            task.cancel()
        await asyncio.gather(*beside, return_exceptions=True)
        await asyncio.gather(*self._retire(*self._sockets), return_exceptions=True)
        self.offline, self.census = False, Census(self.census.confirm_seconds)

    def catch_up_soon(self) -> None:
        if self._sockets:
            self._catch_up_due.set()

    def count_soon(self) -> None:
        """Something has come that another server on this app would explain."""
        self._count_at = 0

    async def others(self) -> float:
        """How many connections of other programs the app has now, dead ones too. Infinity if Slack does not say."""
        try:
            async with asyncio.timeout(COUNTING_SECONDS), self._counting:
                if self._retiring:  # Slack may or may not count one that is closing.
                    await asyncio.wait(self._retiring.values())
                self._retire(await self._open(probe=True))
        except (TimeoutError, SlackError):
            return math.inf
        return self.census.others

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

    async def _open(self, *, probe: bool = False) -> Socket:
        """Slack counts the app's connections only when it greets a new one."""
        await self.client.identity()
        url = (await self.client.transport.call("apps.connections.open", {}, token=self.app_token))["url"]
        socket = Socket(self.client.transport.web, url, self.ping_seconds, self._dispatch)
        self._sockets.append(socket)
        if probe:
            self._probes.add(socket)
        try:
            await socket.greet(max(self.ping_seconds * 2, 2))
            ours = [each for each in self._sockets if each.greeted.is_set() and await each.is_connected()]
            others = max(socket.connections - len(ours), 0)
            self.census.note(others, await self.peers() if others else 0)
        except BaseException:
            self._retire(socket)
            raise
        self._count_at = time.monotonic() + self.ping_seconds * (0 if self.census.in_doubt else _COUNT_ANYWAY)
        return socket

    async def _count_again(self) -> None:
        while True:
            await asyncio.sleep(self.ping_seconds * _COUNT_AGAIN)
            if time.monotonic() >= self._count_at and not self.offline:
                await self.others()

    def _retire(self, *sockets: Socket) -> list[asyncio.Task[None]]:
        """Close them in the background: a socket first waits for what is in hand, which may be whoever calls this."""
        for socket in set(sockets) - self._retiring.keys():
            self._retiring[socket] = asyncio.create_task(self._close(socket))
        return [self._retiring[socket] for socket in sockets]

    async def _close(self, socket: Socket) -> None:
        try:
            await socket.finish()
        finally:
            self._sockets = [each for each in self._sockets if each is not socket]
            self._probes.discard(socket)
            del self._retiring[socket]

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
        pings = _READ_AGAIN_IF_CROWDED if self.census.others else _READ_AGAIN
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
            event = body["event"]
            thread = event.get("channel"), (event.get("message") or event).get("thread_ts")
            async with self._in_order.setdefault(thread, asyncio.Lock()):
                await self.on_event(body)
        await next()

    async def _on_error(self, error: Exception, body: dict[str, Any]) -> BoltResponse:
        if isinstance(error, BoltUnhandledRequestError):
            return BoltResponse(status=200, body="")
        if isinstance(error, RelayError):
            log.warning("Something from Slack could not be taken", cause=error.message)
        elif not isinstance(error, LeftForAnother):
            log.error("Something from Slack could not be taken", type=body.get("type", "command"), exc_info=error)
        return BoltResponse(status=500, body="")


def _authoriser(client: SlackClient) -> Callable[[], Awaitable[AuthorizeResult]]:
    async def authorise() -> AuthorizeResult:  # Bolt cannot call a method here.
        bot, token = await client.identity(), client.transport.web.token
        return AuthorizeResult(
            enterprise_id=None, team_id=bot.team_id, bot_id=bot.bot_id, bot_user_id=bot.user_id, bot_token=token
        )

    return authorise
