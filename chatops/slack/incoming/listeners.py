"""Clicks, forms and `/relay`, as Bolt hands them over. Whatever can change anything is kept before its ack."""

import asyncio
import hashlib
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from slack_bolt.async_app import AsyncApp

from chatops.slack import text
from chatops.slack.blocks import marks, surfaces
from chatops.slack.blocks.marks import Mark
from chatops.slack.blocks.markup import Json
from chatops.slack.context import BotContext
from chatops.slack.errors import SlackError
from chatops.slack.incoming import dialogs
from chatops.slack.incoming.processor import HANDLERS, Ack
from chatops.slack.incoming.reception import OUTCOME_SECONDS, Reception
from chatops.slack.incoming.request import refusing
from chatops.slack.incoming.telling import tell
from chatops.slack.views import forms, which
from relay_events.aggregates.chat.incoming import IncomingReceived
from relay_events.errors import Refused, RelayError

FORM_SECONDS = 1.5
"""A form's ack, which is due in three seconds, can carry a refusal if it is known by then."""


class Listeners:
    def __init__(self, reception: Reception, app: AsyncApp) -> None:
        self._reception, self._served = reception, reception.served
        app.action(re.compile(""))(self._click)
        app.view(re.compile(""))(self._submission)
        app.command(re.compile(""))(self._command)

    async def _click(self, ack: Ack, body: Json) -> None:
        control, container = body["actions"][0], body["container"]
        mark, action = marks.read(control["action_id"])
        where = {"place": container.get("channel_id"), "thread": container.get("thread_ts")}
        received = _received(body, action, arguments=control.get("value", "").split(), **where)
        post = marks.of_post(body.get("message", {}))
        url = None if post or received.thread else body.get("response_url")
        try:
            context = await self._project_of(mark or (post[0] if post else None), received)
            await self._act(ack, body, context, received, url)
        except RelayError as error:
            await ack()
            await tell(self._served.app, received, refusing(error), url)

    async def _act(
        self, ack: Ack, body: Json, context: BotContext, received: IncomingReceived, url: str | None
    ) -> None:
        """There is a `url` for a click on a private reply."""
        view, inbox = body.get("view", {}), self._reception.inbox(context)
        if received.action == "choose":
            await self._reception.choose(ack, context, received, url)
        elif dialogs.opens(received.action):
            await self._open(ack, body, context, received)
        elif view.get("type") == "modal":
            outcome = await inbox.outcome_of(received, OUTCOME_SECONDS, ack)
            with suppress(RelayError):
                await dialogs.fill(context, received, view["id"], "open", outcome.problem)
        elif url:
            await self._reception.take_and_respond(ack, context, received, url)
        else:
            await inbox.take(received)
            await ack()

    async def _project_of(self, mark: Mark | None, received: IncomingReceived) -> BotContext:
        """An earlier release marked only its standing messages. The rest counts only where it can mean nothing else."""
        served, connection = self._served, self._reception.connection
        if mark:
            if context := await served.marked(mark):
                return context
            connection.count_soon()
            raise Refused("other_log", which.not_run(mark))
        if received.place and received.thread and (parent := await served.poster(received.place, received.thread)):
            return parent[0]
        if served.only and not received.thread and not await connection.others():
            return served.only
        raise Refused("unmarked", which.UNMARKED)

    async def _open(self, ack: Ack, body: Json, context: BotContext, received: IncomingReceived) -> None:
        action, slow, is_allowed = received.action, received.action in dialogs.SLOW, False
        try:
            member = await context.people.member(received.sender, received.workspace)
            is_allowed = not member.viewer
            view = await asyncio.to_thread(dialogs.form, context.relay, member, received)
        except RelayError as error:
            view, slow = forms.notice(refusing(error).problem), False
        method = "views.push" if body.get("view", {}).get("type") == "modal" else "views.open"
        view = context.mark().on_view(view)
        opening = asyncio.create_task(context.client.call(method, trigger_id=body["trigger_id"], view=view))
        if is_allowed and action in HANDLERS:
            await self._reception.inbox(context).take(received)
        await ack()
        with suppress(SlackError):  # Slack shows that nothing opened, and the person clicks again
            opened = await opening
            if slow:
                await dialogs.fill(context, received, opened["view"]["id"], action)

    async def _submission(self, ack: Ack, body: Json) -> None:
        """A form that is refused stays open with what was typed, to be sent again."""
        view = body["view"]
        given, (mark, action) = surfaces.submitted(view), marks.read(view["callback_id"])
        fields = {name: value for name, value in given.items() if value}
        received = _received(body, action, arguments=view["private_metadata"].split(), fields=fields)
        try:
            context = await self._project_of(mark, received)
            outcome = await self._reception.inbox(context).outcome_of(received, FORM_SECONDS)
        except RelayError as error:
            outcome = refusing(error)
        if outcome.problem and given:
            await ack(response_action="errors", errors={list(given)[-1]: text.cut(outcome.problem, 300)})
        elif outcome.message:
            await ack(response_action="update", view=forms.told(outcome.message))
        else:
            await ack(response_action="clear")

    async def _command(self, ack: Ack, body: Json) -> None:
        user = {"id": body["user_id"], "team_id": body["team_id"]}
        received = _received(body | {"user": user}, "command", text=body["text"])
        await self._reception.command(ack, received, body["channel_id"], body["response_url"])


def _received(body: Json, action: str, **details: Any) -> IncomingReceived:
    """Each act has a trigger of its own, and a copy of its envelope has the same."""
    key, user = hashlib.sha256(body["trigger_id"].encode()).hexdigest()[:20], body["user"]
    sender = {"sender": user["id"], "workspace": user.get("team_id") or body["team"]["id"]}
    return IncomingReceived(incoming=f"act:{key}", sent_at=datetime.now(UTC), action=action, **sender, **details)
