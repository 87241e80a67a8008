"""Message events, and what is read again in case one was lost. Talk that is not for Relay is never kept."""

import asyncio
import math
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from chatops.slack.blocks.markup import Json
from chatops.slack.context import BotContext
from chatops.slack.errors import SlackRefused
from chatops.slack.incoming.processor import InboxProcessor
from chatops.slack.retry import retrying
from relay_events.aggregates.chat.delivery import Delivery, DeliveryPlanned
from relay_events.aggregates.chat.incoming import IncomingReceived
from relay_events.application import outbox

RECENT_EVENTS, RECENT_NOTICES = 5000, 20
_FROM_PEOPLE = {None, "thread_broadcast", "file_share", "me_message"}
_LISTENING = {"card", "elsewhere", "lane", "blocked", "notice"}


class MessageEvents:
    def __init__(self, context: BotContext, processor: InboxProcessor) -> None:
        self._context, self._processor = context, processor

    async def event(self, event: Json) -> None:
        channel, before = event["channel"], event.get("previous_message") or {}
        match event.get("subtype"):
            case "message_deleted":
                await self._gone(channel, before | {"ts": event["deleted_ts"]}, event["ts"])
            case "message_changed" if event["message"].get("subtype") == "tombstone":
                await self._gone(channel, before | {"ts": event["message"]["ts"]}, event["ts"])
            case "message_changed":
                # Link previews and reply counts change a message too.
                if event["message"].get("text") != before.get("text") and "edited" in event["message"]:
                    await self._message(channel, event["message"])
            case _:
                await self._message(channel, event)

    async def read_again(self) -> None:
        """Slack does not promise to send what happened while Relay was away, and may send it to a dead socket."""
        deliveries = await asyncio.to_thread(self._awaiting_replies)
        await self._read_threads(deliveries)
        for user, since in (await self._asked_since(deliveries)).items():
            with suppress(SlackRefused):
                place = await retrying(partial(self._context.client.direct_channel, user))
                for message in await retrying(partial(self._context.reader.messages, place, oldest=f"{since:.6f}")):
                    await self._message(place, message)

    async def _asked_since(self, deliveries: list[Delivery]) -> dict[str, float]:
        """Who may answer an open card by direct message, and from when. What they wrote earlier is left alone."""
        asked: dict[str, float] = {}
        for delivery in deliveries:
            if delivery.planned.kind == "card" and delivery.posted:
                card = await asyncio.to_thread(self._context.relay.views.card, delivery.planned.about.partition(":")[2])
                for name in card["to"]:
                    if (user := await self._context.people.slack_id(name)) and not user.startswith("S"):
                        asked[user] = min(asked.get(user, math.inf), float(delivery.posted.message))
        return asked

    async def _read_threads(self, deliveries: list[Delivery]) -> None:
        context = self._context
        for delivery in deliveries:
            if (posted := delivery.posted) is None or delivery.planned.kind not in _LISTENING:
                continue
            try:
                thread = await retrying(partial(context.reader.messages, posted.place, thread=posted.message))
            except SlackRefused as refusal:
                if refusal.error != "thread_not_found":
                    context.failure_log.report(refusal)
                    continue
                thread = []
            if not thread or thread[0].get("subtype") == "tombstone":
                await context.record(outbox.lose, delivery.key, posted.message)
            for reply in thread[1:]:
                await self._message(posted.place, reply)

    def _awaiting_replies(self) -> list[Delivery]:
        """What is open, and the latest notices, to which a reply may come at any time."""
        views, snapshots = self._context.relay.views, self._context.relay.app.snapshots
        lately = views.events(after=views.progress().position - RECENT_EVENTS, types=[DeliveryPlanned])
        notices = [entry["data"]["delivery"] for entry in lately if entry["data"]["kind"] == "notice"]
        return [*snapshots.live(Delivery), *(snapshots.get(Delivery, key) for key in notices[-RECENT_NOTICES:])]

    async def _gone(self, channel: str, message: Json, at: str) -> None:
        if delivery := await self._context.delivery_at(channel, message["ts"]):
            await self._context.record(outbox.lose, delivery.key, message["ts"])
        else:
            await self._message(channel, message, deleted_at=at)

    async def _message(self, channel: str, message: Json, deleted_at: str | None = None) -> None:
        if "bot_id" in message:
            return None if deleted_at else await self._context.sight(channel, message)
        ts, parent = message["ts"], message.get("thread_ts")
        thread = parent if parent != ts else None
        if message.get("subtype") not in _FROM_PEOPLE or "user" not in message:
            return None
        if not await self._is_for_relay(channel, thread, message):
            return None
        received = IncomingReceived(
            incoming=f"{channel}:{ts}",
            sender=message["user"],
            workspace=message.get("user_team") or message.get("team"),
            sent_at=datetime.fromtimestamp(float(deleted_at or message.get("edited", {}).get("ts") or ts), UTC),
            action="message",
            text=message.get("text") or "",
            files=tuple(file["id"] for file in message.get("files", ())),
            place=channel,
            thread=thread,
            message=ts,
            retracted=deleted_at is not None,
        )
        return await self._processor.take(received)

    async def _is_for_relay(self, channel: str, thread: str | None, message: Json) -> bool:
        bot = (await self._context.client.identity()).user_id
        if channel.startswith("D") or f"<@{bot}" in (message.get("text") or ""):
            return True
        if thread and (parent := await self._context.delivery_at(channel, thread)):
            return parent.planned.kind in _LISTENING
        return thread is not None and bot in (message.get("parent_user_id"), message.get("root", {}).get("user"))
