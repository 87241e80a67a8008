"""Reads again where a reply may wait. Slack need not send what came while Relay was away, or to this connection."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from chatops.slack.connection import LeftForAnother
from chatops.slack.context import BotContext
from chatops.slack.errors import SlackRefused, SlackUnclear, SlackUnreachable
from chatops.slack.incoming.events import LISTENING, MessageEvents
from chatops.slack.retry import FailureLog, retrying
from chatops.slack.served import Served
from relay_events.aggregates.chat.delivery import Delivery, DeliveryPlanned, DeliveryPosted
from relay_events.application import outbox
from relay_events.errors import RelayError

RECENT_EVENTS, RECENT_NOTICES = 5000, 20


async def read_again(served: Served, events: MessageEvents) -> None:
    """What is open in each led project, and the latest notices of them all: the rate limit is the app's."""
    led, asked = [each for each in served if each.leads], dict[str, float]()
    for context, deliveries in (await served.where(lambda each: each.relay.app.snapshots.live(Delivery), led)).items():
        with _apart(context.failure_log):
            for delivery in deliveries:
                if delivery.posted and delivery.planned.kind in LISTENING:
                    await _note_asked(context, delivery, delivery.posted, asked)
                    await _read_thread(context, delivery, delivery.posted, events)
    for user, since in asked.items():
        with _apart(served.app.failure_log), suppress(SlackRefused):
            await _read_direct(served, user, since, events)
    found = await served.where(_notices, led)
    notices = [(context, each, each.posted) for context, listed in found.items() for each in listed if each.posted]
    for context, notice, posted in sorted(notices, key=lambda each: float(each[2].message))[-RECENT_NOTICES:]:
        with _apart(context.failure_log):
            await _read_thread(context, notice, posted, events)


@contextmanager
def _apart(failure_log: FailureLog) -> Iterator[None]:
    """One project's trouble keeps no other's replies unread. Slack's own trouble is everybody's."""
    try:
        yield
    except (SlackUnclear, SlackUnreachable):
        raise
    except RelayError as error:
        failure_log.report(error)


async def _note_asked(context: BotContext, delivery: Delivery, posted: DeliveryPosted, asked: dict[str, float]) -> None:
    """Who may answer an open card by direct message, and from when. What they wrote earlier is left alone."""
    if delivery.planned.kind == "card":
        card = await asyncio.to_thread(context.relay.views.card, delivery.planned.about.partition(":")[2])
        for name in card["to"]:
            if (user := await context.people.slack_id(name)) and not user.startswith("S"):
                asked[user] = min(asked.get(user, math.inf), float(posted.message))


async def _read_thread(context: BotContext, delivery: Delivery, posted: DeliveryPosted, events: MessageEvents) -> None:
    try:
        thread = await retrying(partial(context.reader.messages, posted.place, thread=posted.message))
    except SlackRefused as refusal:
        if refusal.error != "thread_not_found":
            context.failure_log.report(refusal)
            return
        thread = []
    if not thread or thread[0].get("subtype") == "tombstone":
        await context.record(outbox.lose, delivery.key, posted.message)
    for reply in thread[1:]:
        await events.message(posted.place, reply, late=True)


async def _read_direct(served: Served, user: str, since: float, events: MessageEvents) -> None:
    """A message that bears the bot's reaction and is on none of these logs was taken by another project."""
    app = served.app
    place, bot = await retrying(partial(app.client.direct_channel, user)), (await app.client.identity()).user_id
    for message in await retrying(partial(app.reader.messages, place, oldest=f"{since:.6f}")):
        is_taken = any(bot in reaction.get("users", ()) for reaction in message.get("reactions", ()))
        if not is_taken or await served.holder(f"{place}:{message['ts']}"):
            with suppress(LeftForAnother), _apart(app.failure_log):
                await events.message(place, message, late=True)


def _notices(context: BotContext) -> list[Delivery]:
    """A reply to one may come at any time."""
    views, snapshots = context.relay.views, context.relay.app.snapshots
    lately = views.events(after=views.progress().position - RECENT_EVENTS, types=[DeliveryPlanned])
    keys = [entry["data"]["delivery"] for entry in lately if entry["data"]["kind"] == "notice"]
    return [snapshots.get(Delivery, key) for key in keys[-RECENT_NOTICES:]]
