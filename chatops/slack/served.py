"""The projects that this server has in Slack, whether it leads them just now or stands by."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from chatops.slack.app_context import AppContext
from chatops.slack.blocks.marks import Mark
from chatops.slack.context import BotContext
from chatops.slack.people import SlackUser
from chatops.slack.views.home import Outlook
from relay_events import overview
from relay_events.aggregates.chat.delivery import Delivery
from relay_events.aggregates.chat.incoming import Incoming
from relay_events.application import outbox
from relay_events.errors import Refused, RelayError
from relay_events.server import Projects

T = TypeVar("T")


class Served:
    """Looks across them, in this machine's copies of their logs. One that cannot be read hides no other."""

    def __init__(self, projects: Projects, app: AppContext) -> None:
        self.projects, self.app = projects, app
        self.contexts: list[BotContext] = []

    def __iter__(self) -> Iterator[BotContext]:
        return iter(self.contexts)

    @property
    def only(self) -> BotContext | None:
        """The project of a server that has no other, not even one that is out of order."""
        return self.contexts[0] if len(self.contexts) == len(self.projects) + len(self.projects.unopened) == 1 else None

    def named(self, typed: str) -> BotContext:
        relay = self.projects.find(typed)
        if found := next((each for each in self if each.relay is relay), None):
            return found
        raise Refused("no_slack", f"{typed} has no channel under [slack] in its relay.toml, so nothing was done.")

    async def marked(self, mark: Mark) -> BotContext | None:
        """A log that was copied under another name has the same id, and then the name decides."""
        found = list(await self.where(lambda each: each.mark().log == mark.log))
        found = [each for each in found if len(found) == 1 or each.relay.project == mark.project]
        return found[0] if found else None

    async def holder(self, incoming: str) -> tuple[BotContext, Incoming] | None:
        """The project whose inbox has had this already."""
        found = await self.where(lambda each: each.relay.app.snapshots.find(Incoming, incoming))
        return next(iter(found.items()), None)

    async def poster(self, channel: str, ts: str) -> tuple[BotContext, Delivery] | None:
        found = await self.where(lambda each: outbox.standing_at(each.relay.app, channel, ts))
        return next(iter(found.items()), None)

    async def in_channel(self, channel: str) -> list[BotContext]:
        settings = await self.where(lambda each: each.relay.settings().slack.channel)
        meaning_it = await self.app.naming(channel, set(settings.values()))
        return [each for each, setting in settings.items() if setting in meaning_it]

    async def members(self, user: str, workspace: str | None) -> dict[BotContext, SlackUser]:
        """Who this person is in each project. Slack is asked once."""
        return {each: await each.people.member(user, workspace) for each in self}

    async def outlook(self, user: str, workspace: str | None, warning: str | None) -> Outlook:
        members = await self.members(user, workspace)
        names = {context.relay: member.names for context, member in members.items() if member.known}
        seen = await asyncio.to_thread(overview.of_server, self.projects, lambda relay: names.get(relay, ()))
        marks = await self.where(lambda each: each.mark(members[each]), members)
        closed = {each.name: mark for each, mark in marks.items() if not members[each].known}
        return Outlook(seen, {each.relay: mark for each, mark in marks.items() if members[each].known}, closed, warning)

    async def peers(self) -> int:
        """How many other servers lead projects of these, and so have reason to be connected to the app."""
        return len({await each.leader() for each in self} - {None})

    async def where(
        self, look: Callable[[BotContext], T | None], among: Iterable[BotContext] | None = None
    ) -> dict[BotContext, T]:
        """What `look` finds in each project where it finds anything."""

        def in_each(contexts: list[BotContext]) -> Iterator[tuple[BotContext, T]]:
            for context in contexts:
                try:
                    if found := look(context):
                        yield context, found
                except RelayError as error:
                    context.failure_log.report(error)

        return await asyncio.to_thread(lambda contexts: dict(in_each(contexts)), list(self if among is None else among))
