"""The bot: one connection for all of a server's projects, open while it leads any of them."""

import asyncio
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial

from chatops.slack.app_context import AppContext
from chatops.slack.blocks.markup import Json
from chatops.slack.client import token_from
from chatops.slack.connection import SlackConnection
from chatops.slack.context import BotContext
from chatops.slack.errors import SlackRefused
from chatops.slack.incoming.events import MessageEvents
from chatops.slack.incoming.listeners import Listeners
from chatops.slack.incoming.reception import Reception
from chatops.slack.incoming.rereading import read_again
from chatops.slack.outgoing.activities import Activities
from chatops.slack.outgoing.homes import Homes
from chatops.slack.project_bot import ProjectBot, planner_of
from chatops.slack.served import Served
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.server import Projects

PING_SECONDS = 5.0
REFUSED_SECONDS = 60


class Bot:
    def __init__(self, projects: Projects, environ: Mapping[str, str]) -> None:
        """Does not call Slack, and raises `Refused` if a token is plainly not one."""
        self._projects = projects
        self._app, token = AppContext(environ), token_from(environ, "SLACK_APP_TOKEN")
        self._served = served = Served(projects, self._app)
        self._connection = SlackConnection(
            self._app.client, token, self._on_event, self._on_connect, PING_SECONDS, peers=served.peers
        )
        self._reception = Reception(served, self._connection)
        self._events = MessageEvents(served, self._reception)
        self._homes, self._activities = Homes(self._reception), Activities()
        Listeners(self._reception, self._connection.app)
        self._contexts: dict[Relay, BotContext] = {}
        self._hearing: dict[Relay, ExitStack] = {}
        self._working: dict[Relay, tuple[ProjectBot, asyncio.Task[None]]] = {}
        self._online: asyncio.Task[None] | None = None
        self._changed, self._connected = asyncio.Event(), asyncio.Event()
        self._arranged = self._caught_up = self._refused = False
        for relay in filter(_has_channel, filter(projects.leads, projects)):
            planner_of(relay)  # A short run can be over before the bot's thread has got to this.

    async def run(self) -> None:
        """Until it is cancelled."""
        repeat, loop = self._app.failure_log.repeat, asyncio.get_running_loop()
        try:
            with self._projects.watched(partial(_from_any_thread, loop, self._changed.set)):
                async with asyncio.TaskGroup() as self._tasks:
                    for step in (self._arrange, self._homes.step, self._activities.step):
                        self._tasks.create_task(repeat(step))
        finally:
            for hearing in self._hearing.values():
                hearing.close()

    async def finish(self, seconds: float, stop: threading.Event) -> bool:
        """Wait until what was missed is read and what is due is posted. False if Slack does not allow it."""
        with suppress(TimeoutError, RelayError):
            async with asyncio.timeout(seconds):
                while not (self._refused or self._connection.offline or stop.is_set()):
                    if self._arranged and (not self._working or (self._caught_up and await self._is_done())):
                        return True
                    await asyncio.sleep(0.02)
        return False

    async def _is_done(self) -> bool:
        return self._reception.idle and all([await project.is_done() for project, _ in list(self._working.values())])

    async def _arrange(self) -> None:
        """Bring the work in line with the projects that are open, have a channel and are led."""
        self._changed.clear()
        relays = list(self._projects)
        ready = await asyncio.to_thread(lambda: list(filter(_has_channel, relays)))
        self._hear(relays)
        self._contexts = {relay: self._contexts.get(relay) or BotContext(relay, self._app) for relay in ready}
        self._served.contexts = list(self._contexts.values())
        self._reception.keep_to(self._served.contexts)
        led = [relay for relay in ready if self._projects.leads(relay)]
        for relay in self._working.keys() - set(led):
            self._working.pop(relay)[1].cancel()
        for relay in led:
            if relay not in self._working:
                self._start(relay)
            self._working[relay][0].wake()
        await self._connect_while(bool(led))
        self._homes.refresh()
        self._arranged = True
        await self._changed.wait()

    def _hear(self, relays: list[Relay]) -> None:
        for relay in self._hearing.keys() - set(relays):
            self._hearing.pop(relay).close()
        for relay in set(relays) - self._hearing.keys():
            on_move = partial(_from_any_thread, asyncio.get_running_loop(), partial(self._on_move, relay))
            with suppress(RelayError), ExitStack() as hearing:  # The server reports a project that is out of order.
                hearing.enter_context(relay.journal.moved.heard(on_move))
                self._hearing[relay] = hearing.pop_all()

    def _on_move(self, relay: Relay) -> None:
        if relay in self._working:
            self._working[relay][0].wake()
        elif relay in self._contexts:
            self._homes.refresh()
        else:
            self._changed.set()  # Its settings may have gained a channel.

    def _start(self, relay: Relay) -> None:
        project = ProjectBot(self._reception.inbox(self._contexts[relay]), self._activities, self._homes.refresh)
        self._working[relay] = project, self._tasks.create_task(project.run(self._connected))
        self._connection.catch_up_soon()

    async def _connect_while(self, wanted: bool) -> None:
        """A standby must take no share of the clicks."""
        if wanted and self._online is None:
            self._online = self._tasks.create_task(self._app.failure_log.repeat(self._stay_connected))
        elif self._online and not wanted:
            self._online.cancel()
            await asyncio.wait([self._online])
            self._online, self._caught_up, self._refused = None, False, False
            self._connected.clear()

    async def _stay_connected(self) -> None:
        try:
            await self._connection.run()
        except SlackRefused as refusal:
            self._refused = True
            self._app.failure_log.report(refusal)
            await asyncio.sleep(REFUSED_SECONDS)
            self._refused = False

    async def _on_connect(self) -> None:
        self._connected.set()
        await read_again(self._served, self._events)
        self._caught_up = True

    async def _on_event(self, body: Json) -> None:
        event = body["event"]
        if event["type"] == "message":
            await self._events.event(event)
        elif event["type"] == "app_home_opened" and event.get("tab") == "home":
            self._homes.opened(event["user"])


def _has_channel(relay: Relay) -> bool:
    with suppress(RelayError):
        return bool(relay.settings().slack.channel)
    return False


def _from_any_thread(loop: asyncio.AbstractEventLoop, call: Callable[[], None]) -> None:
    with suppress(RuntimeError):  # The loop has just closed.
        loop.call_soon_threadsafe(call)
