"""Holds what all projects share of the one Slack app: its clients, their rate limits, and what Slack has said."""

import asyncio
import re
from collections.abc import Mapping

from chatops.slack.client import SlackClient
from chatops.slack.errors import SlackRefused
from chatops.slack.people import Lookups
from chatops.slack.retry import FailureLog

_CHANNEL_ID = re.compile(r"[CG][A-Z0-9]+")


class AppContext:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self.client = SlackClient.from_environment(environ, max_wait=0)
        self.reader = self.client.waiting(3600)
        """For reading messages back, which some workspaces allow only once a minute."""
        self.lookups = Lookups(self.client)
        self.failure_log = FailureLog()
        self._channels: dict[str, str] = {}
        self._listing = asyncio.Lock()

    async def channel_id(self, setting: str) -> str:
        """The settings may give a channel's name. Only the bot's own channels are searched."""
        if _CHANNEL_ID.fullmatch(setting):
            return setting
        if (name := _name(setting)) not in self._channels:
            async with self._listing:
                if name not in self._channels:
                    await self._list(self.reader)
        if name not in self._channels:
            raise SlackRefused("users.conversations", "channel_not_found", setting)
        return self._channels[name]

    async def naming(self, channel: str, settings: set[str]) -> set[str]:
        """Those of the settings that mean this channel. It waits for no rate limit."""
        names = {setting for setting in settings if not _CHANNEL_ID.fullmatch(setting)}
        if channel not in self._channels.values() and not self._channels.keys() >= set(map(_name, names)):
            await self._list(self.client)
        return {setting for setting in settings if channel in (setting, self._channels.get(_name(setting)))}

    async def _list(self, client: SlackClient) -> None:
        listed = client.each("users.conversations", "channels", types="public_channel,private_channel")
        self._channels |= {channel["name"]: channel["id"] async for channel in listed}


def _name(setting: str) -> str:
    return setting.removeprefix("#").lower()
