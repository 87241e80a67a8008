"""Gives each delivery that needs work a sender. One that is held up keeps no other waiting."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from chatops.slack.context import BotContext
from chatops.slack.errors import SlackRefused, SlackUnreachable
from chatops.slack.outgoing.sender import Sender
from chatops.slack.retry import NotYet, pause
from relay_events.aggregates.chat.delivery import Delivery
from relay_events.application.message_planner import EVERYTHING


class SendQueue:
    def __init__(self, context: BotContext) -> None:
        self._context = context
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._due: set[str] = set()
        self._stuck: set[str] = set()
        self._hints: dict[str, str] = {}
        self._posting, self._updating = asyncio.Lock(), asyncio.Lock()
        self.stopped = False

    @property
    def idle(self) -> bool:
        """All is sent, but for what Slack refuses until a person mends something."""
        return self._tasks.keys() <= self._stuck

    def stop(self) -> None:
        """The term is over. The next runner goes on from what the log says."""
        self.stopped = True
        for task in self._tasks.values():
            task.cancel()

    async def notice(self, moved: set[str]) -> None:
        """Look again at the deliveries that these streams bear on."""
        live = await asyncio.to_thread(self._context.relay.app.snapshots.live, Delivery)
        keys = [each.key for each in live if moved & {EVERYTHING, each.planned.about, each.stream}]
        for key in (*keys, *(stream.removeprefix("delivery:") for stream in moved if stream.startswith("delivery:"))):
            self._due.add(key)
            if key not in self._tasks and not self.stopped:
                self._tasks[key] = asyncio.create_task(self._carry(key))

    async def _carry(self, key: str) -> None:
        sender, failures = Sender(self._context, key, self._hints), 0
        while key in self._due:
            self._due.discard(key)
            try:
                await self._step(sender, key)
            except Exception as failure:
                if isinstance(failure, SlackRefused):
                    self._stuck.add(key)
                if not isinstance(failure, NotYet):
                    self._context.failure_log.report(failure)
                self._due.add(key)
                await asyncio.sleep(pause(failures))
                failures += 1
        self._stuck.discard(key)
        del self._tasks[key]

    async def _step(self, sender: Sender, key: str) -> None:
        context = self._context
        if (delivery := await context.delivery(key)) is None:
            return
        for double in delivery.doubles:
            await sender.remove(double)
        if not (delivery.posted or delivery.dropped):
            await sender.look_for(delivery)
        async with _turn(self._updating if delivery.posted else self._posting):
            # It is drawn only once its turn has come, which merges all that happened meanwhile.
            if (delivery := await context.delivery(key)) is None or delivery.dropped:
                return
            await (sender.redraw(delivery, delivery.posted) if delivery.posted else sender.post(delivery))


@asynccontextmanager
async def _turn(queue: asyncio.Lock) -> AsyncIterator[None]:
    """The whole queue waits out a rate limit."""
    async with queue:
        try:
            yield
        except SlackUnreachable as failure:
            await asyncio.sleep(failure.retry_after)
            raise
