"""The inbox: what people send is put on the log, and then acted on in the order in which it came."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import structlog

from chatops.slack.context import BotContext
from chatops.slack.errors import SlackRefused, SlackUnclear, SlackUnreachable
from chatops.slack.incoming import clicks, clips, commands, messages
from chatops.slack.incoming.request import Handler, Response, SlackRequest, refusing, refusing_in, saying
from chatops.slack.incoming.telling import tell
from relay_events.aggregates.chat.incoming import Incoming, IncomingReceived
from relay_events.application import inbox
from relay_events.errors import RelayError
from relay_events.runner.services import STORE_IS_AWAY

Ack = Callable[..., Awaitable[Any]]
HANDLERS: dict[str, Handler] = {**clicks.HANDLERS, **clips.HANDLERS, "message": messages.read, "command": commands.run}
_KEPT = "This server does not lead that project just now. That is kept on its log, for whichever server does."
log = structlog.get_logger()


class InboxProcessor:
    """Any server that has the project's log takes things in. Only its leader calls `step`, which acts on them."""

    def __init__(self, context: BotContext) -> None:
        self.context = context
        self._awaited: dict[str, asyncio.Future[Response]] = {}
        self._telling: set[asyncio.Task[bool]] = set()
        self._hearing: dict[str, asyncio.Task[None]] = {}
        self._due = asyncio.Event()
        self._due.set()
        self._busy = False

    @property
    def idle(self) -> bool:
        return not (self._due.is_set() or self._busy or self._telling or self._hearing)

    def stop(self) -> None:
        """A clip that was being heard stays in the inbox."""
        while self._hearing:
            self._hearing.popitem()[1].cancel()

    def wake(self) -> None:
        self._due.set()

    async def take(self, received: IncomingReceived) -> None:
        """It is on the log when this returns, and may be acknowledged."""
        context = self.context
        try:
            is_new = await context.record(inbox.receive, received)
        except RelayError as error:
            if error.code not in STORE_IS_AWAY:
                raise
            doubt = "may not have been kept" if error.code == "outcome_unknown" else "was not kept"
            cause = f"Relay cannot write to the log of {context.name} just now, so that {doubt}. Try again later."
            context.failure_log.report(error)
            raise RelayError(error.code, cause) from error
        finally:
            self._due.set()
        if is_new and not context.leads and (received.incoming in self._awaited or not await context.leader()):
            self._conclude(received, saying(_KEPT).marked(context.mark()))

    async def outcome_of(self, received: IncomingReceived, seconds: float, ack: Ack | None = None) -> Response:
        """Take it, and tell the person the outcome yourself. If that takes longer it is empty, and they are told."""
        key, coming = received.incoming, asyncio.Future[Response]()
        first = self._awaited.setdefault(key, coming) is coming
        try:
            await self.take(received)
            if ack:
                await ack()
            await asyncio.wait([coming], timeout=seconds)
        finally:
            if first:
                del self._awaited[key]
        return coming.result() if coming.done() else Response()

    async def step(self) -> None:
        if not self._busy:
            await self._due.wait()
        self._due.clear()
        self._busy = True
        for key in [key for key, task in self._hearing.items() if task.done()]:
            self._hearing.pop(key).result()  # Raises the outage that it met, if any.
        for incoming in await asyncio.to_thread(self.context.relay.app.snapshots.live, Incoming):
            if not clips.of(incoming.received):
                await self._process(incoming)
            elif incoming.key not in self._hearing:  # A clip is slow and changes nothing, so the rest may pass it.
                self._hearing[incoming.key] = task = asyncio.create_task(self._process(incoming))
                task.add_done_callback(lambda _: self.wake())
        self._busy = False

    async def _process(self, incoming: Incoming) -> None:
        self._conclude(incoming.received, await self._handle(incoming))

    def _conclude(self, received: IncomingReceived, outcome: Response) -> None:
        if (coming := self._awaited.get(received.incoming)) and not coming.done():
            coming.set_result(outcome)
        elif outcome.message or outcome.reaction:
            self._telling.add(task := asyncio.create_task(tell(self.context.app, received, outcome)))
            task.add_done_callback(self._telling.discard)

    async def _handle(self, incoming: Incoming) -> Response:
        """An outage raises, and leaves it in the inbox. Nothing else can hold up those behind it."""
        context, received, member, refusal = self.context, incoming.received, None, None
        try:
            look_up = context.people.member if received.thread else context.member  # Anyone may chat in a thread.
            member = await look_up(received.sender, received.workspace)
            outcome = await HANDLERS[received.action](SlackRequest(context, incoming, member), *received.arguments)
        except (SlackUnclear, SlackUnreachable):
            raise
        except RelayError as error:
            if error.code in STORE_IS_AWAY or (isinstance(error, SlackRefused) and error.is_about_the_token):
                raise
            chatter = error.code == "outsider" and received.action == "message" and not received.text.isdecimal()
            outcome = None if chatter or error.code == "overtaken" else refusing_in(context, member, error)
            refusal = error.code
        except Exception:
            log.exception("A message from Slack could not be handled", incoming=incoming.key)
            fault = RelayError("fault", "Relay met a fault of its own, and did nothing. Please report it.")
            outcome, refusal = refusing(fault), fault.code
        await context.record(inbox.dismiss, incoming, refusal)
        return (outcome or Response()).marked(context.mark(member))
