"""Keeps the activity in lanes' messages fresh. It is a hint, so it leaves most of Slack's rate limit to the cards."""

import asyncio

from chatops.slack.outgoing.send_queue import SendQueue
from relay_events.aggregates.run import Run
from relay_events.bootstrap import Relay

PAUSE_SECONDS = 3


class Activities:
    """All projects take turns, since the limit is the app's. Only those in which an agent runs are looked at."""

    def __init__(self) -> None:
        self._watched: dict[SendQueue, Relay] = {}
        self._noticed: dict[tuple[SendQueue, int], str] = {}
        self._waiting: list[tuple[SendQueue, int]] = []
        self._due = asyncio.Event()

    def watch(self, queue: SendQueue, relay: Relay) -> None:
        self._watched[queue] = relay
        self._due.set()

    async def step(self) -> None:
        """Redraw one lane, the one that has waited longest."""
        if not (self._watched or self._waiting):
            self._due.clear()
            await self._due.wait()
        watched, self._watched = self._watched, {}
        running = await asyncio.to_thread(_running, watched)
        self._watched |= {queue: watched[queue] for queue in running}
        now = {(queue, lane): text for queue, lanes in running.items() for lane, text in lanes.items()}
        changed = (each for each in {**self._noticed, **now} if now.get(each) != self._noticed.get(each))
        self._waiting, self._noticed = list(dict.fromkeys((*self._waiting, *changed))), now
        if self._waiting:
            queue, lane = self._waiting.pop(0)
            await queue.notice({f"lane:{lane}"})
        await asyncio.sleep(PAUSE_SECONDS)


def _running(watched: dict[SendQueue, Relay]) -> dict[SendQueue, dict[int, str]]:
    busy = (queue for queue, relay in watched.items() if not queue.stopped and relay.app.snapshots.live_keys(Run))
    return {queue: watched[queue].views.activities() for queue in busy}
