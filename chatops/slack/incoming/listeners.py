"""Clicks, forms and `/relay`, as Bolt hands them over. Whatever can change anything is kept before its ack."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from slack_bolt.async_app import AsyncApp

from chatops.slack import text
from chatops.slack.blocks import surfaces
from chatops.slack.blocks.markup import Json
from chatops.slack.context import BotContext
from chatops.slack.errors import SlackError
from chatops.slack.incoming import commands, dialogs
from chatops.slack.incoming.processor import HANDLERS, InboxProcessor
from chatops.slack.incoming.request import Response, refusing, saying
from chatops.slack.retry import retrying
from chatops.slack.views import forms
from relay_events.aggregates.chat.incoming import IncomingReceived
from relay_events.errors import Refused, RelayError

Ack = Callable[..., Awaitable[Any]]
FORM_SECONDS = 1.5
"""A form's ack, which is due in three seconds, can carry a refusal if it is known by then."""
OUTCOME_SECONDS = 20


class Listeners:
    def __init__(self, context: BotContext, processor: InboxProcessor, app: AsyncApp) -> None:
        self._context, self._processor = context, processor
        app.action(re.compile(""))(self._click)
        app.view(re.compile(""))(self._submission)
        app.command(re.compile(""))(self._command)

    async def _click(self, ack: Ack, body: Json) -> None:
        control, container, view = body["actions"][0], body["container"], body.get("view", {})
        action, arguments = control["action_id"].partition("#")[0], control.get("value", "").split()
        where = {"place": container.get("channel_id"), "thread": container.get("thread_ts")}
        received = _received(body, action, arguments=arguments, **where)
        standing = surfaces.key_of(message := body.get("message", {}))
        if standing and not self._context.marked(message):
            await ack()
            foreign = Refused("other_log", "That message is from another project, or an earlier log of this one.")
            await self._processor.tell(received, refusing(foreign))
        elif dialogs.opens(action):
            await self._open(ack, body, received)
        elif view.get("type") == "modal":
            async with self._processor.taken(received) as coming:
                await ack()
                outcome = await _within(coming, OUTCOME_SECONDS)
            await self._quietly(dialogs.fill(self._context, view["id"], "open", arguments[0], outcome.problem))
        elif container["type"] == "message" and not (standing or received.thread):
            await self._take_and_respond(ack, received, body["response_url"])
        else:
            await self._processor.take(received)
            await ack()

    async def _open(self, ack: Ack, body: Json, received: IncomingReceived) -> None:
        context, action, arguments = self._context, received.action, list(received.arguments)
        ours, slow = received.workspace == (await context.client.identity()).team_id, action in dialogs.SLOW
        try:
            if not ours:
                await context.people.member(received.sender, received.workspace)
                ours = True
            view = await asyncio.to_thread(dialogs.form, context.relay, action, arguments)
        except RelayError as error:
            view, slow = forms.notice(refusing(error).problem), False
        method = "views.push" if body.get("view", {}).get("type") == "modal" else "views.open"
        opening = asyncio.create_task(context.client.call(method, trigger_id=body["trigger_id"], view=view))
        if ours and action in HANDLERS:
            await self._processor.take(received)
        await ack()
        with suppress(SlackError):  # Slack shows that nothing opened, and the person clicks again
            opened = await opening
            if slow:
                await dialogs.fill(context, opened["view"]["id"], action, arguments[0])

    async def _submission(self, ack: Ack, body: Json) -> None:
        view = body["view"]
        given = surfaces.submitted(view)
        fields = {name: value for name, value in given.items() if value}
        received = _received(body, view["callback_id"], arguments=view["private_metadata"].split(), fields=fields)
        async with self._processor.taken(received) as coming:
            outcome = await _within(coming, FORM_SECONDS)
        if outcome.problem and given:
            await ack(response_action="errors", errors={list(given)[-1]: text.cut(outcome.problem, 300)})
        elif outcome.message:
            await ack(response_action="update", view=forms.told(outcome.message))
        else:
            await ack(response_action="clear")

    async def _command(self, ack: Ack, body: Json) -> None:
        context, user = self._context, {"id": body["user_id"], "team_id": body["team_id"]}
        verb, rest = commands.parse(text.read(body["text"]).words)
        if verb in commands.WRITING:
            received = _received(body | {"user": user}, "command", text=body["text"])
            return await self._take_and_respond(ack, received, body["response_url"])
        await ack()
        try:
            member = await retrying(partial(context.people.member, user["id"], user["team_id"]))
            outcome = await asyncio.to_thread(commands.query, context.relay, member, verb, rest)
        except RelayError as error:
            outcome = refusing(error)
        return await self._respond(body["response_url"], outcome)

    async def _take_and_respond(self, ack: Ack, received: IncomingReceived, url: str) -> None:
        """For a command, or a click on a private reply. The bot may not be in the channel where this happened."""
        async with self._processor.taken(received) as coming:
            await ack()
            outcome = await _within(coming, OUTCOME_SECONDS)
        await self._respond(url, saying(outcome.receipt) if outcome.receipt else outcome)

    async def _respond(self, url: str, outcome: Response) -> None:
        if outcome.message:
            await self._quietly(retrying(partial(self._context.client.respond, url, outcome.message)))

    async def _quietly(self, call: Awaitable[None]) -> None:
        try:
            await call
        except SlackError as failure:
            self._context.failure_log.report(failure)


def _received(body: Json, action: str, **details: Any) -> IncomingReceived:
    """Each act has a trigger of its own, and a copy of its envelope has the same."""
    key, user = hashlib.sha256(body["trigger_id"].encode()).hexdigest()[:20], body["user"]
    sender = {"sender": user["id"], "workspace": user.get("team_id") or body["team"]["id"]}
    return IncomingReceived(incoming=f"act:{key}", sent_at=datetime.now(UTC), action=action, **sender, **details)


async def _within(coming: asyncio.Future[Response], seconds: float) -> Response:
    await asyncio.wait([coming], timeout=seconds)
    return coming.result() if not coming.cancel() else Response()
