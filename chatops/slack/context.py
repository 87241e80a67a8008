"""Holds one project as the parts of the bot share it: its log, its people and its channel."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Concatenate, ParamSpec, TypeVar

from chatops.slack.app_context import AppContext
from chatops.slack.blocks import marks
from chatops.slack.blocks.marks import Mark
from chatops.slack.blocks.markup import Json
from chatops.slack.people import People, SlackUser
from chatops.slack.retry import FailureLog
from chatops.slack.views.render_context import RenderContext
from chatops.web import address
from relay_events.aggregates.base import Actor
from relay_events.aggregates.chat.delivery import Delivery
from relay_events.aggregates.project import Project
from relay_events.application import outbox
from relay_events.application.unit_of_work import Unit
from relay_events.bootstrap import Relay
from relay_events.pictures import picture_format

P = ParamSpec("P")
T = TypeVar("T")
BOT = Actor(kind="relay", name="relay", via="slack")
FETCHING_SECONDS = 3


class BotContext:
    def __init__(self, relay: Relay, app: AppContext) -> None:
        self.relay, self.app, self.client, self.reader = relay, app, app.client, app.reader
        self.people = People(app.lookups, lambda: relay.settings().directory)
        self.failure_log = FailureLog(lambda: self.label)
        self._uploads: dict[str, str] = {}
        self._log = ""
        # However many wait for a log that is slow or away, they hold only one thread for each of these.
        self._recording, self._finding = asyncio.Lock(), asyncio.Lock()

    @property
    def name(self) -> str:
        return self.relay.projects.short_name(self.relay)

    @property
    def label(self) -> str:
        """The name, where the server has other projects to tell it from."""
        projects = self.relay.projects
        return self.name if len(projects) + len(projects.unopened) > 1 else ""

    @property
    def leads(self) -> bool:
        return self.relay.projects.leads(self.relay)

    async def leader(self) -> str | None:
        """The host of the other server that leads the project, as far as the log tells."""
        if self.leads or self.relay.projects.problem(self.relay):
            return None
        project = await asyncio.to_thread(self.relay.app.snapshots.find, Project, "this")
        return project.host if project and project.running else None

    async def member(self, user: str, workspace: str | None) -> SlackUser:
        """Who this is. For a stranger Relay first fetches, since someone may have just pushed their entry."""
        if not (await self.people.member(user, workspace)).known:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.to_thread(self.relay.pushed.look), FETCHING_SECONDS)
        return await self.people.member(user, workspace)

    async def channel(self) -> str:
        """The id of the channel in the settings."""
        return await self.app.channel_id(self.relay.settings().slack.channel or "")

    async def record(self, command: Callable[Concatenate[Unit, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        async with self._recording:
            return await asyncio.to_thread(lambda: self.relay.app.do(BOT, command, *args, **kwargs))

    async def delivery(self, key: str) -> Delivery | None:
        """As the log has it. Another thread may have recorded its post, and not yet have brought the views along."""

        def find() -> Delivery | None:
            self.relay.follower.catch_up(sync=False)
            return self.relay.app.snapshots.find(Delivery, key)

        async with self._finding:
            return await asyncio.to_thread(find)

    async def delivery_at(self, channel: str, ts: str) -> Delivery | None:
        return await asyncio.to_thread(outbox.standing_at, self.relay.app, channel, ts)

    def mark(self, reader: SlackUser | None = None) -> Mark:
        """Give the `reader` of what only one person sees."""
        self._log = self._log or (self.relay.journal.log_id() or "")[:12]
        return Mark(self._log, self.relay.project, self.label, viewer=bool(reader and reader.viewer))

    async def sight(self, channel: str, message: Json) -> None:
        """Note any of the bot's messages that comes into view: it may be one whose reply was lost, or a double."""
        ours, post = message.get("bot_id") == (await self.client.identity()).bot_id, marks.of_post(message)
        if ours and post and post[0].log == self.mark().log:
            threaded = message.get("thread_ts") not in (None, message["ts"])
            await asyncio.to_thread(outbox.sight, self.relay.app, BOT, post[1], channel, message["ts"], threaded)

    async def draw_without_pictures(self, draw: Callable[[RenderContext], T]) -> tuple[T, RenderContext]:
        """Draw with everyone who is named looked up, and with a placeholder for each picture."""
        settings = self.relay.settings()
        render = RenderContext(
            self.relay.journal.evidence.get, address.configured(self.relay), settings.directory.is_viewer
        )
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
