"""The bot: one connection, with the work of posting and of acting on replies beside it."""

import asyncio
import threading
from collections.abc import Mapping
from contextlib import suppress

from chatops.slack.blocks.markup import Json
from chatops.slack.client import token_from
from chatops.slack.connection import SlackConnection
from chatops.slack.context import BOT, BotContext
from chatops.slack.errors import SlackRefused
from chatops.slack.incoming.events import MessageEvents
from chatops.slack.incoming.listeners import Listeners
from chatops.slack.incoming.processor import InboxProcessor
from chatops.slack.outgoing.activities import Activities
from chatops.slack.outgoing.homes import Homes
from chatops.slack.outgoing.send_queue import SendQueue
from relay_events.application.message_planner import EVERYTHING, MessagePlanner
from relay_events.bootstrap import Relay

NAP_SECONDS = 0.3
PING_SECONDS = 5.0
REFUSED_SECONDS = 60


class Bot:
    def __init__(self, relay: Relay, environ: Mapping[str, str]) -> None:
        """Calls nobody, and raises `Refused` if a token is plainly not one."""
        self._relay, self._context, token = relay, BotContext(relay, environ), token_from(environ, "SLACK_APP_TOKEN")
        self._planner = MessagePlanner(relay.app, BOT, "slack", lambda: relay.settings().slack.digest_minutes)
        self._planning = asyncio.Lock()
        self._send_queue, self._homes = SendQueue(self._context), Homes(self._context)
        self._processor = InboxProcessor(self._context)
        self._events = MessageEvents(self._context, self._processor)
        self._connection = SlackConnection(
            self._context.client, token, on_event=self._on_event, on_connect=self._on_connect, ping_seconds=PING_SECONDS
        )
        Listeners(self._context, self._processor, self._connection.app)
        self._connected, self._moved = asyncio.Event(), {EVERYTHING}
        self._caught_up = self._refused = False

    async def run(self) -> None:
        """Until it is cancelled."""
        repeat = self._context.failure_log.repeat
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(repeat(self._stay_connected))
            await self._connected.wait()
            activities = Activities(self._context, self._send_queue)
            for step in (self._follow, self._processor.step, self._homes.step, activities.step):
                tasks.create_task(repeat(step))

    async def finish(self, seconds: float, stop: threading.Event) -> bool:
        """Wait until what was missed is read and what is due is posted. False if Slack does not allow it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (self._refused or self._connection.offline or stop.is_set()):
                    quiet = self._caught_up and self._processor.idle and self._send_queue.idle
                    if quiet and not await self._plan() and self._send_queue.idle:
                        return True
                    await asyncio.sleep(0.02)
        return False

    async def _stay_connected(self) -> None:
        try:
            await self._connection.run()
        except SlackRefused as refusal:
            self._refused = True
            self._context.failure_log.report(refusal)
            await asyncio.sleep(REFUSED_SECONDS)
            self._refused = False

    async def _follow(self) -> None:
        head = self._relay.journal.head()
        await self._plan()
        await asyncio.to_thread(self._relay.follower.wait, head, NAP_SECONDS)

    async def _plan(self) -> bool:
        """Whether the log had moved."""
        async with self._planning:
            await asyncio.to_thread(self._planner.advance, self._moved)
            if not self._moved:
                return False
            await self._send_queue.notice(self._moved)
            self._homes.refresh()
            self._moved = set()
            return True

    async def _on_connect(self) -> None:
        self._connected.set()
        await self._events.read_again()
        self._caught_up = True

    async def _on_event(self, body: Json) -> None:
        event = body["event"]
        if event["type"] == "message":
            await self._events.event(event)
        elif event["type"] == "app_home_opened" and event.get("tab") == "home":
            self._homes.opened(event["user"])
