"""Takes each message and command to its project's inbox, or asks which project that is, or says why there is none."""

import asyncio
from collections.abc import Coroutine, Iterable
from datetime import UTC, datetime
from functools import partial

from chatops.slack import text
from chatops.slack.blocks import surfaces
from chatops.slack.connection import SlackConnection
from chatops.slack.context import BotContext
from chatops.slack.incoming import clips, commands, verbs
from chatops.slack.incoming.lobby import KEPT, Lobby, ticket_of
from chatops.slack.incoming.parse import without_relay
from chatops.slack.incoming.processor import Ack, InboxProcessor
from chatops.slack.incoming.request import Response, refusing, refusing_in, saying
from chatops.slack.incoming.routing import SHARED_APP, Router, Unclear
from chatops.slack.incoming.telling import tell
from chatops.slack.retry import retrying
from chatops.slack.served import Served
from chatops.slack.views import access, which
from relay_events.aggregates.chat.incoming import IncomingReceived
from relay_events.errors import Refused, RelayError
from relay_events.state_folder import relay_home

OUTCOME_SECONDS = 20


class Reception:
    def __init__(self, served: Served, connection: SlackConnection) -> None:
        self.served, self.connection, self._app = served, connection, served.app
        self._router, self._lobby = Router(served, connection), Lobby(relay_home() / ".slack-lobby")
        self._inboxes: dict[BotContext, InboxProcessor] = {}
        self._chosen: dict[str, BotContext] = {}
        self._aside: set[asyncio.Task[object]] = set()

    @property
    def warning(self) -> str | None:
        """What to say beside a list that may lack another server's projects."""
        return SHARED_APP if self.connection.census.shared else None

    @property
    def idle(self) -> bool:
        return not self._aside

    def inbox(self, context: BotContext) -> InboxProcessor:
        if context not in self._inboxes:
            self._inboxes[context] = InboxProcessor(context)
        return self._inboxes[context]

    def keep_to(self, contexts: Iterable[BotContext]) -> None:
        self._inboxes = {context: self.inbox(context) for context in contexts}

    async def message(self, received: IncomingReceived, thread_of: BotContext | None, *, late: bool) -> None:
        """It is on a log or in the lobby when this returns. `late` if it was not heard, but found by reading."""
        served = self.served
        if held := await served.holder(received.incoming):
            context, incoming = held
            return await self.inbox(context).take(received) if incoming.revise(received) else None
        if self._lobby.has(received):
            return None
        plain, to_relay = await without_relay(self._app.client, received.text)
        words = text.read(plain).words
        is_order = not thread_of or (to_relay and verbs.is_query(verbs.split_project(words, served.projects)[1]))
        if thread_of and not is_order:
            return await self.inbox(thread_of).take(received)
        if received.retracted:
            return await self.inbox(served.only).take(received) if served.only else self._lobby.note(received)
        if not (served.only or clips.of(received)) and self._spans(words) and verbs.is_query(words or "help"):
            self._lobby.note(received)
            return None if late else self._meanwhile(self._answer_across(received, words))
        try:
            is_named = verbs.split_project(words, served.projects)[0]
            found = thread_of if thread_of and not is_named else None
            routed = found or await self._router.route(received, words, received.place or "", late=late)
        except Refused as refusal:
            self._lobby.note(received)
            return None if late else self._meanwhile(tell(self._app, received, self._refusing(refusal)))
        if isinstance(routed, BotContext):
            return await self.inbox(routed).take(received)
        if not self._lobby.has(received) and datetime.now(UTC) - received.sent_at < KEPT:
            self._lobby.keep(received)
            self._meanwhile(self._ask(received, words, routed))
        return None

    async def command(self, ack: Ack, received: IncomingReceived, channel: str, url: str) -> None:
        words = text.read(received.text).words
        if self._spans(words):
            await ack()
            return await self._answer_across(received, words, url)
        if verbs.parse(verbs.split_project(words, self.served.projects)[1])[0] not in verbs.WRITING:
            await ack()
        try:
            held = await self.served.holder(received.incoming)
            routed = held[0] if held else await self._router.route(received, words, channel)
            if isinstance(routed, BotContext):
                return await self._run(ack, routed, received, url)
            if is_new := not self._lobby.has(received):
                self._lobby.keep(received)
        except RelayError as error:
            await ack()
            await tell(self._app, received, self._refusing(error, typed=words), url)
            return None
        await ack()
        return await self._ask(received, words, routed, url) if is_new else None

    async def choose(self, ack: Ack, context: BotContext, click: IncomingReceived, url: str | None) -> None:
        """The person has said which project they meant. What can change anything goes to one project only."""
        ticket, version = click.arguments
        if (kept := self._lobby.get(ticket)) is None or kept.sender != click.sender:
            raise Refused("not_kept", "Relay no longer has that, so nothing was done. Send it again.")
        if not kept.retracted and version != _version(kept):
            raise Refused("edited", "You have edited that since, so nothing was done. Use the newer question.")
        is_gone = kept.retracted or await self.served.holder(kept.incoming)
        if is_gone or self._chosen.setdefault(ticket, context) is not context:
            raise Refused("placed", "That has gone to a project already, or was deleted, so nothing more was done.")
        try:
            await self._run(ack, context, kept, url)
        except RelayError as error:
            if error.code != "outcome_unknown":
                self._chosen.pop(ticket, None)
            raise
        if await self.served.holder(kept.incoming):
            self._lobby.note(kept)
        self._chosen.pop(ticket, None)

    async def take_and_respond(
        self, ack: Ack, context: BotContext, received: IncomingReceived, url: str | None
    ) -> None:
        """For a command, or a click on a private reply. The bot may not be in the channel where this happened."""
        outcome = await self.inbox(context).outcome_of(received, OUTCOME_SECONDS, ack)
        await tell(self._app, received, saying(outcome.receipt) if outcome.receipt else outcome, url)

    def tell_once(self, received: IncomingReceived, words: str) -> None:
        """About a message that is left for another server, and so may come again."""
        left = received.model_copy(update={"incoming": f"left:{received.incoming}"})
        if not self._lobby.has(left):
            self._lobby.note(left)
            self._meanwhile(tell(self._app, received, saying(words)))

    def _spans(self, words: str) -> bool:
        """A command that Relay lacks does too, since it gets the help."""
        verb = verbs.parse(words)[0]
        is_named = verbs.split_project(words, self.served.projects)[0]
        return not is_named and verb not in verbs.VERBS - verbs.SPANNING

    async def _answer_across(self, received: IncomingReceived, words: str, url: str | None = None) -> None:
        try:
            outlook = await retrying(partial(self.served.outlook, received.sender, received.workspace, self.warning))
            outcome = await asyncio.to_thread(commands.across, outlook, *verbs.parse(words))
        except RelayError as error:
            outcome = refusing(error)
        await tell(self._app, received, outcome, url)

    async def _run(self, ack: Ack, context: BotContext, received: IncomingReceived, url: str | None) -> None:
        if received.action == "message":
            await self.inbox(context).take(received)
            await ack()
            return None
        verb, rest = verbs.parse(verbs.within(context.relay, text.read(received.text).words))
        if verb in verbs.WRITING:
            return await self.take_and_respond(ack, context, received, url)
        await ack()
        member = None
        try:
            member = await retrying(partial(context.member, received.sender, received.workspace))
            outcome = await asyncio.to_thread(commands.query, context, member, verb, rest)
        except RelayError as error:
            outcome = refusing_in(context, member, error)
        await tell(self._app, received, outcome.marked(context.mark(member)), url)
        return None

    async def _ask(self, received: IncomingReceived, words: str, unclear: Unclear, url: str | None = None) -> None:
        """A question that could not be sent is asked when the message is next read."""
        if unclear.choices:
            choices = [which.Choice(each.mark(), each.name, about) for each, about in unclear.choices.items()]
            question = which.question(words, choices, unclear.note, ticket_of(received), _version(received))
        else:
            closed = {each.name: each.mark() for each in unclear.closed}
            question = surfaces.message(access.STRANGER, access.offer(access.STRANGER, closed))
        if not await tell(self._app, received, Response(question), url):
            self._lobby.forget(received)

    def _refusing(self, error: RelayError, typed: str = "") -> Response:
        """A command leaves no copy in Slack, so its words are given back."""
        if error.code == "unknown_project":
            self.connection.count_soon()
            error = Refused(error.code, f"{error.message} {which.ELSEWHERE}")
        return Response(which.refusal(refusing(error).problem, typed))

    def _meanwhile(self, telling: Coroutine[None, None, object]) -> None:
        """An event's ack must not wait for it."""
        self._aside.add(task := asyncio.create_task(telling))
        task.add_done_callback(self._aside.discard)


def _version(received: IncomingReceived) -> str:
    return f"{received.sent_at.timestamp():.6f}"
