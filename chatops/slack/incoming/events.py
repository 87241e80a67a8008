"""Message events. Talk that is not for Relay is never kept."""

from contextlib import suppress
from datetime import UTC, datetime

from chatops.slack.blocks import marks
from chatops.slack.blocks.markup import Json
from chatops.slack.connection import LeftForAnother
from chatops.slack.context import BotContext
from chatops.slack.errors import SlackRefused
from chatops.slack.incoming import clips
from chatops.slack.incoming.reception import Reception
from chatops.slack.served import Served
from chatops.slack.views import which
from relay_events.aggregates.chat.delivery import Delivery
from relay_events.aggregates.chat.incoming import IncomingReceived
from relay_events.application import outbox

LISTENING = {"card", "elsewhere", "lane", "blocked", "notice"}
"""The kinds of message under which a reply is for Relay."""
_FROM_PEOPLE = {None, "thread_broadcast", "file_share", "me_message"}


class MessageEvents:
    def __init__(self, served: Served, reception: Reception) -> None:
        self._served, self._reception, self._client = served, reception, served.app.client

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
                    await self.message(channel, event["message"])
            case _:
                await self.message(channel, event)

    async def message(self, channel: str, message: Json, *, deleted_at: str | None = None, late: bool = False) -> None:
        """`late` if it was not heard, but found by reading."""
        if "bot_id" in message:
            if not deleted_at:
                await self._sight(channel, message)
            return
        if message.get("subtype") not in _FROM_PEOPLE or "user" not in message:
            return
        received, bot = _received(channel, message, deleted_at), (await self._client.identity()).user_id
        addressed = channel.startswith("D") or f"<@{bot}" in received.text
        parent = await self._served.poster(channel, received.thread) if received.thread else None
        author = message.get("parent_user_id") or message.get("root", {}).get("user")
        if received.thread and not parent and (author == bot or (addressed and author is None)):
            parent = await self._look_at_parent(received, received.thread, late=late)
        is_clip = received.arguments and not received.thread and await self._served.in_channel(channel)
        if addressed or is_clip or (parent and parent[1].planned.kind in LISTENING):
            await self._reception.message(received, parent[0] if parent else None, late=late)

    async def _look_at_parent(
        self, received: IncomingReceived, ts: str, *, late: bool
    ) -> tuple[BotContext, Delivery] | None:
        """A quick reply can overtake the news that its card was posted. One under another's card is left alone."""
        channel, is_ours = received.place or "", False
        with suppress(SlackRefused):
            page = await self._client.call("conversations.replies", channel=channel, ts=ts, limit=1)
            is_ours = await self._sight(channel, page["messages"][0])
        if (parent := await self._served.poster(channel, ts)) or is_ours:
            return parent
        if not (late or received.retracted):
            self._reception.tell_once(received, which.LEFT)
        raise LeftForAnother

    async def _sight(self, channel: str, message: Json) -> bool:
        """False for a post of a project that is not served here."""
        if message.get("bot_id") != (await self._client.identity()).bot_id or not (post := marks.of_post(message)):
            return True
        if context := await self._served.marked(post[0]):
            await context.sight(channel, message)
        else:
            self._reception.connection.count_soon()
        return context is not None

    async def _gone(self, channel: str, message: Json, at: str) -> None:
        if posted := await self._served.poster(channel, message["ts"]):
            await posted[0].record(outbox.lose, posted[1].key, message["ts"])
        else:
            await self.message(channel, message, deleted_at=at)


def _received(channel: str, message: Json, deleted_at: str | None) -> IncomingReceived:
    ts, parent = message["ts"], message.get("thread_ts")
    return IncomingReceived(
        incoming=f"{channel}:{ts}",
        sender=message["user"],
        workspace=message.get("user_team") or message.get("team"),
        sent_at=datetime.fromtimestamp(float(deleted_at or message.get("edited", {}).get("ts") or ts), UTC),
        action="message",
        arguments=clips.in_message(message),
        text=message.get("text") or "",
        files=tuple(file["id"] for file in message.get("files", ())),
        place=channel,
        thread=parent if parent != ts else None,
        message=ts,
        retracted=deleted_at is not None,
    )
