"""One project's inbox and outbox, at work while this server leads it. It sleeps until the log moves."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from chatops.slack.context import BOT
from chatops.slack.incoming.processor import InboxProcessor
from chatops.slack.outgoing.activities import Activities
from chatops.slack.outgoing.send_queue import SendQueue
from relay_events.application.message_planner import EVERYTHING, MessagePlanner
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError


def planner_of(relay: Relay) -> MessagePlanner:
    """A log's first planner marks where its news begins."""
    return MessagePlanner(relay.app, BOT, "slack", lambda: relay.settings().slack.digest_minutes)


class ProjectBot:
    """Lasts for one term. `on_change` is called when the views have moved."""

    def __init__(self, processor: InboxProcessor, activities: Activities, on_change: Callable[[], None]) -> None:
        self._context = processor.context
        self._processor, self._activities, self._on_change = processor, activities, on_change
        self._send_queue = SendQueue(self._context)
        self._planner: MessagePlanner | None = None
        self._planning, self._woken = asyncio.Lock(), asyncio.Event()
        self._moved, self._name = {EVERYTHING}, ""

    def wake(self) -> None:
        self._woken.set()

    async def run(self, connected: asyncio.Event) -> None:
        """Until it is cancelled. What happens before Slack is `connected` is posted then."""
        with suppress(RelayError):  # It is tried again, and then reported.
            self._planner = await asyncio.to_thread(planner_of, self._context.relay)
        await connected.wait()
        self._processor.wake()
        try:
            async with asyncio.TaskGroup() as tasks:
                for step in (self._follow, self._processor.step):
                    tasks.create_task(self._context.failure_log.repeat(step))
        finally:
            self._send_queue.stop()
            self._processor.stop()

    async def is_done(self) -> bool:
        """Whether all that came is handled, and all that is due is posted."""
        quiet = self._processor.idle and self._send_queue.idle
        return quiet and not await self._plan() and self._send_queue.idle

    async def _follow(self) -> None:
        self._woken.clear()
        await self._plan()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), self._planner.seconds_to_digest if self._planner else None)

    async def _plan(self) -> bool:
        """Whether the log had moved."""
        async with self._planning:
            await asyncio.to_thread(self._advance)
            if not self._moved:
                return False
            if any(stream.startswith("incoming:") for stream in self._moved):
                self._processor.wake()  # A server that stands by may have taken it in.
            await self._send_queue.notice(self._moved)
            self._activities.watch(self._send_queue, self._context.relay)
            self._on_change()
            self._moved = set()
            return True

    def _advance(self) -> None:
        relay = self._context.relay
        relay.follower.catch_up(sync=False)
        self._planner = self._planner or planner_of(relay)
        if self._name != (name := self._context.label):
            self._name, self._moved = name, {EVERYTHING}
        self._planner.advance(self._moved)
