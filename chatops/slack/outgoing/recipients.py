"""Where a message goes, and what is done for those whom a mention in the channel does not reach."""

import hashlib
from contextlib import suppress

from chatops.slack.context import BotContext
from chatops.slack.errors import SlackRefused
from chatops.slack.retry import NotYet
from chatops.slack.views.render_context import RenderContext
from relay_events.aggregates.chat.delivery import DeliveryPlanned
from relay_events.application import outbox, reviews
from relay_events.projections.shapes import Card


async def address(context: BotContext, planned: DeliveryPlanned) -> tuple[str, str | None]:
    """The channel and thread. What cannot go to its thread or person goes to everyone, rather than nowhere."""
    if planned.under and (parent := await context.delivery(planned.under)) and not parent.dropped:
        if parent.posted is None:
            raise NotYet
        return parent.posted.place, parent.posted.message
    if planned.person and (user := await context.people.slack_id(planned.person)) and not user.startswith("S"):
        with suppress(SlackRefused):
            return await context.client.direct_channel(user), None
    return await context.channel(), None


async def reach_the_rest(
    context: BotContext, card: Card, planned: DeliveryPlanned, channel: str, render: RenderContext
) -> None:
    absent = [name for name in render.absent(card["to"]) if name not in card["unreachable"]]
    if absent and card["kind"] == "review":
        await context.record(reviews.report_unreachable, card["id"], absent)
    for name in card["to"]:
        user = render.ids.get(name)
        key = f"{planned.delivery}.{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        if user and not user.startswith("S") and await context.people.is_outside(channel, user):
            pointer = planned.model_copy(update={"delivery": key, "kind": "elsewhere", "person": name})
            await context.record(outbox.owe, pointer)
