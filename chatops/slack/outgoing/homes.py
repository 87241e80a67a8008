"""Keeps App Home current for those who have looked at it lately."""

import asyncio
import time
from contextlib import suppress

from chatops.slack.blocks.markup import Json
from chatops.slack.incoming.reception import Reception
from chatops.slack.views import home
from relay_events.errors import Refused

WATCHED_SECONDS = 900
PAUSE_SECONDS = 1


class Homes:
    def __init__(self, reception: Reception) -> None:
        self._reception, self._served = reception, reception.served
        self._opened_at: dict[str, float] = {}
        self._published: dict[str, Json] = {}
        self._due = asyncio.Event()

    def opened(self, user: str) -> None:
        self._opened_at[user] = time.monotonic()
        self._published.pop(user, None)  # Another server may have drawn it since.
        self._due.set()

    def refresh(self) -> None:
        if self._opened_at:
            self._due.set()

    async def step(self) -> None:
        await self._due.wait()
        self._due.clear()
        recently = time.monotonic() - WATCHED_SECONDS
        self._opened_at = {user: at for user, at in self._opened_at.items() if at > recently}
        try:
            for user in list(self._opened_at):
                with suppress(Refused):
                    await self._publish(user)
        except Exception:
            self._due.set()
            raise
        await asyncio.sleep(PAUSE_SECONDS if self._opened_at else 0)

    async def _publish(self, user: str) -> None:
        view = await asyncio.to_thread(home.view, await self._served.outlook(user, None, self._reception.warning))
        if view != self._published.get(user):
            await self._served.app.client.call("views.publish", user_id=user, view=view)
            self._published[user] = view
