"""Holds the clients, the people and the log that the parts of the bot share."""

import asyncio
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Concatenate, ParamSpec, TypeVar

from chatops.slack.blocks.markup import Json
from chatops.slack.blocks.surfaces import key_of
from chatops.slack.client import SlackClient
from chatops.slack.errors import SlackRefused
from chatops.slack.people import People
from chatops.slack.retry import FailureLog
from chatops.slack.views.render_context import RenderContext
from relay_events.aggregates.base import Actor
from relay_events.aggregates.chat.delivery import Delivery
from relay_events.application import outbox
from relay_events.application.unit_of_work import Unit
from relay_events.bootstrap import Relay
from relay_events.pictures import picture_format

P = ParamSpec("P")
T = TypeVar("T")
BOT = Actor(kind="relay", name="relay", via="slack")


class BotContext:
    def __init__(self, relay: Relay, environ: Mapping[str, str]) -> None:
        self.relay = relay
        self.client = SlackClient.from_environment(environ, max_wait=0)
        self.reader = SlackClient.from_environment(environ, max_wait=3600)
        """For reading messages back, which some workspaces allow only once a minute."""
        self.people = People(self.client, lambda: relay.settings().directory)
        self.failure_log = FailureLog()
        self._channels: dict[str, str] = {}
        self._uploads: dict[str, str] = {}

    async def channel(self) -> str:
        """The id of the channel in the settings, which may give its name. Only the bot's own channels are searched."""
        named = self.relay.settings().slack.channel or ""
        if re.fullmatch(r"[CG][A-Z0-9]+", named):
            return named
        if named not in self._channels:
            kinds = "public_channel,private_channel"
            async for channel in self.reader.each("users.conversations", "channels", types=kinds):
                if channel["name"] == named.removeprefix("#").lower():
                    return self._channels.setdefault(named, channel["id"])
            raise SlackRefused("users.conversations", "channel_not_found", named)
        return self._channels[named]

    async def record(self, command: Callable[Concatenate[Unit, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(lambda: self.relay.app.do(BOT, command, *args, **kwargs))

    async def delivery(self, key: str) -> Delivery | None:
        """As the log has it. Another thread may have recorded its post, and not yet have brought the views along."""

        def find() -> Delivery | None:
            self.relay.follower.catch_up(sync=False)
            return self.relay.app.snapshots.find(Delivery, key)

        return await asyncio.to_thread(find)

    async def delivery_at(self, channel: str, ts: str) -> Delivery | None:
        return await asyncio.to_thread(outbox.standing_at, self.relay.app, channel, ts)

    def mark(self, key: str) -> str:
        """A delivery's key as its message carries it. Another project may have posted a D1 in the same channel."""
        return f"{(self.relay.journal.log_id() or '')[:12]}:{key}"

    def marked(self, message: Json) -> str | None:
        """The key of the delivery, if this project posted the message."""
        key, ours = key_of(message) or "", self.mark("")
        return key.removeprefix(ours) if key.startswith(ours) else None

    async def sight(self, channel: str, message: Json) -> None:
        """Note any of the bot's messages that comes into view: it may be one whose reply was lost, or a double."""
        if message.get("bot_id") == (await self.client.identity()).bot_id and (key := self.marked(message)):
            threaded = message.get("thread_ts") not in (None, message["ts"])
            await asyncio.to_thread(outbox.sight, self.relay.app, BOT, key, channel, message["ts"], threaded)

    async def draw_without_pictures(self, draw: Callable[[RenderContext], T]) -> tuple[T, RenderContext]:
        """Draw with everyone who is named looked up, and with a placeholder for each picture."""
        render = RenderContext(self.relay.journal.evidence.get, self.relay.settings().web.url)
        while True:
            drawn = await asyncio.to_thread(draw, render)
            if not (unknown := render.named - render.ids.keys()):
                return drawn, render
            for name in unknown:
                render.ids[name] = await self.people.slack_id(name)

    async def upload_pictures(self, render: RenderContext) -> RenderContext:
        """`render` with those of its pictures that a block can show."""
        for evidence in render.pictured.keys() - self._uploads.keys():
            content = await asyncio.to_thread(render.read, evidence) or b""
            if (ending := picture_format(content)) in {"png", "jpeg", "gif"}:
                self._uploads[evidence] = await self.client.upload(f"{evidence[:8]}.{ending}", content)
        return replace(render, files={each: self._uploads[each] for each in render.pictured if each in self._uploads})
