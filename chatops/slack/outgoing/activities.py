"""Keeps the activity in lanes' messages fresh. It is a hint, so it leaves most of Slack's rate limit to the cards."""

import asyncio

from chatops.slack.context import BotContext
from chatops.slack.outgoing.send_queue import SendQueue

PAUSE_SECONDS = 3


class Activities:
    def __init__(self, context: BotContext, send_queue: SendQueue) -> None:
        self._context, self._send_queue = context, send_queue
        self._noticed: dict[int, str] = {}
        self._waiting: list[int] = []

    async def step(self) -> None:
        """Redraw one lane, the one that has waited longest."""
        now = self._context.relay.views.activities()
        changed = (lane for lane in {**self._noticed, **now} if now.get(lane) != self._noticed.get(lane))
        self._waiting, self._noticed = list(dict.fromkeys((*self._waiting, *changed))), now
        if self._waiting:
            await self._send_queue.notice({f"lane:{self._waiting.pop(0)}"})
        await asyncio.sleep(PAUSE_SECONDS)
