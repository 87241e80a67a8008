"""One thing that a person sent, on its way to a command."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Concatenate, ParamSpec, TypeVar

from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.elements import Button
from chatops.slack.blocks.marks import Mark
from chatops.slack.blocks.markup import Text
from chatops.slack.blocks.surfaces import Message
from chatops.slack.context import BotContext
from chatops.slack.people import SlackUser
from chatops.slack.views import access
from chatops.slack.views.parts import without_terminal
from relay_events.aggregates.base import Actor
from relay_events.aggregates.chat.incoming import Incoming, IncomingReceived
from relay_events.application import actions, inbox
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused, RelayError
from relay_events.pictures import LARGEST_PICTURE, MOST_PICTURES, picture_format
from relay_events.projections.shapes import Card

P = ParamSpec("P")
T = TypeVar("T")
TAKEN, BEING_READ = "white_check_mark", "eyes"


@dataclass(frozen=True)
class Response:
    """What the person alone is told, and the mark that their message gets.

    `receipt` is said only after a click on a message that cannot change to show the effect.
    """

    message: Message | None = None
    reaction: str | None = None
    problem: str = ""
    receipt: str = ""

    def marked(self, mark: Mark) -> "Response":
        receipt = f"{mark.name} · {self.receipt}" if mark.name and self.receipt else self.receipt
        return replace(self, message=self.message and mark.on_message(self.message), receipt=receipt)


def saying(text: Text, reaction: str | None = None) -> Response:
    return Response(surfaces.message(text), reaction)


def offering(text: str, *buttons: Button | None, reaction: str | None = None) -> Response:
    return Response(surfaces.message(text, [layout.section(text), layout.actions(*buttons)]), reaction)


def refusing(error: RelayError) -> Response:
    problem = without_terminal(error.message)
    return Response(surfaces.message(problem), problem=problem)


def refusing_in(context: BotContext, member: SlackUser | None, error: RelayError) -> Response:
    """Someone whom the project does not list can ask for access from the refusal."""
    refusal = refusing(error)
    if member is None or member.known or error.code != "not_allowed":
        return refusal
    offer = access.offer(refusal.problem, {context.name: context.mark()})
    return replace(refusal, message=surfaces.message(refusal.problem, offer))


@dataclass(frozen=True)
class SlackRequest:
    context: BotContext
    incoming: Incoming
    member: SlackUser

    @property
    def received(self) -> IncomingReceived:
        return self.incoming.received

    @property
    def read_by(self) -> datetime:
        """Only what stood before the person by then can they have read before they sent this."""
        return self.received.sent_at - timedelta(seconds=self.context.relay.settings().slack.read_seconds)

    async def card(self, key: str) -> Card:
        return await asyncio.to_thread(self.context.relay.views.card, key)

    def actor(self, card: Card) -> Actor:
        return self.member.actor(actions.names_to_act_under(card, self.context.relay.settings()))

    async def do(
        self, actor: Actor, command: Callable[Concatenate[Unit, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run the command once, however often this was delivered."""

        def act(unit: Unit) -> T:
            return inbox.act(unit, self.incoming, lambda unit: command(unit, *args, **kwargs))

        return await asyncio.to_thread(self._run, actor, act)

    def _run(self, actor: Actor, act: Callable[[Unit], T]) -> T:
        return self.context.relay.app.do(actor, act)

    async def on_card(
        self, command: Callable[Concatenate[Unit, str, P], T], key: str, /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self.do(self.actor(await self.card(key)), command, key, *args, **kwargs)

    async def pictures(self, files: Iterable[str]) -> list[str]:
        """Attached screenshots, kept as evidence."""
        kept: list[str] = []
        for file in files if self.member.known else ():
            content = await self.context.client.download(file, LARGEST_PICTURE)
            if picture_format(content) is None or len(kept) == MOST_PICTURES:
                cause = f"Only pictures can be attached, {MOST_PICTURES} at most."
                raise Refused("not_a_picture", f"{cause} Send it again, with anything else pasted as text.")
            kept.append(await asyncio.to_thread(self.context.relay.journal.evidence.put, content))
        return kept


Handler = Callable[..., Awaitable[Response | None]]
