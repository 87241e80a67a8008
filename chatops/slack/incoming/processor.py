"""The inbox: what people send is put on the log, and then acted on in the order in which it came."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import structlog

from chatops.slack.context import BotContext
from chatops.slack.errors import SlackError, SlackRefused, SlackUnclear, SlackUnreachable
from chatops.slack.incoming import clicks, commands, messages
from chatops.slack.incoming.request import Handler, Response, SlackRequest, refusing
from chatops.slack.retry import retrying
from relay_events.aggregates.chat.incoming import Incoming, IncomingReceived
from relay_events.application import inbox
from relay_events.errors import RelayError
from relay_events.runner.services import STORE_IS_AWAY

HANDLERS: dict[str, Handler] = {**clicks.HANDLERS, "message": messages.read, "command": commands.run}
log = structlog.get_logger()


class InboxProcessor:
    def __init__(self, context: BotContext) -> None:
        self._context = context
        self._awaited: dict[str, asyncio.Future[Response]] = {}
        self._telling: set[asyncio.Task[None]] = set()
        self._due = asyncio.Event()
        self._due.set()
        self._busy = False

    @property
    def idle(self) -> bool:
        return not (self._due.is_set() or self._busy or self._telling)

    async def take(self, received: IncomingReceived) -> None:
        """It is on the log when this returns, and may be acknowledged."""
        try:
            await self._context.record(inbox.receive, received)
        finally:
            self._due.set()

    @asynccontextmanager
    async def taken(self, received: IncomingReceived) -> AsyncIterator[asyncio.Future[Response]]:
        """Take it, and tell the person the outcome yourself. If you stop waiting, they are told anyway."""
        key, outcome = received.incoming, asyncio.get_running_loop().create_future()
        first = self._awaited.setdefault(key, outcome) is outcome
        try:
            await self.take(received)
            yield outcome
        finally:
            if first:
                del self._awaited[key]

    async def step(self) -> None:
        if not self._busy:
            await self._due.wait()
        self._due.clear()
        self._busy = True
        for incoming in await asyncio.to_thread(self._context.relay.app.snapshots.live, Incoming):
            outcome = await self._handle(incoming) or Response()
            if (awaited := self._awaited.get(incoming.key)) and not awaited.done():
                awaited.set_result(outcome)
            elif outcome.message or outcome.reaction:
                self._telling.add(task := asyncio.create_task(self.tell(incoming.received, outcome)))
                task.add_done_callback(self._telling.discard)
        self._busy = False

    async def tell(self, received: IncomingReceived, outcome: Response) -> None:
        """Only the sender sees it. It is a courtesy, so it is not kept through an outage."""
        client, place, message = self._context.client, received.place, outcome.message
        if outcome.reaction and received.message:
            with suppress(SlackError):
                await client.call("reactions.add", channel=place, timestamp=received.message, name=outcome.reaction)
        if message is None:
            return
        try:
            if place and not place.startswith("D"):
                # With the deleted reply the thread may have gone, and a whisper in it would never show.
                thread = None if received.retracted else received.thread
                await retrying(partial(client.whisper, place, received.sender, message, thread=thread))
            else:
                place = place or await retrying(partial(client.direct_channel, received.sender))
                await retrying(partial(client.post, place, message, thread=received.thread))
        except SlackError as failure:
            self._context.failure_log.report(failure)

    async def _handle(self, incoming: Incoming) -> Response | None:
        """An outage raises, and leaves it in the inbox. Nothing else can hold up those behind it."""
        context, received = self._context, incoming.received
        try:
            request = SlackRequest(context, incoming, await context.people.member(received.sender, received.workspace))
            outcome = await HANDLERS[received.action](request, *received.arguments)
        except (SlackUnclear, SlackUnreachable):
            raise
        except RelayError as error:
            if error.code in STORE_IS_AWAY or (isinstance(error, SlackRefused) and error.is_about_the_token):
                raise
            await context.record(inbox.dismiss, incoming, error.code)
            chatter = error.code == "outsider" and received.action == "message" and not received.text.isdecimal()
            return None if chatter or error.code == "overtaken" else refusing(error)
        except Exception:
            log.exception("A message from Slack could not be handled", incoming=incoming.key)
            await context.record(inbox.dismiss, incoming, "fault")
            return refusing(RelayError("fault", "Relay met a fault of its own, and did nothing. Please report it."))
        await context.record(inbox.dismiss, incoming)
        return outcome
