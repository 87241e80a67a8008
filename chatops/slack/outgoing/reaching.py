"""Where a message goes, and what is done for those whom a mention in the channel does not reach."""

import hashlib
from contextlib import suppress

from chatops.slack.desk import Desk
from chatops.slack.errors import SlackRefused
from chatops.slack.patience import NotYet
from chatops.slack.views.scene import Scene
from relay_events.aggregates.chat.delivery import DeliveryPlanned
from relay_events.application import outbox, reviews
from relay_events.projections.shapes import Card


async def address(desk: Desk, planned: DeliveryPlanned) -> tuple[str, str | None]:
    """The channel and thread. What cannot go to its thread or person goes to everyone, rather than nowhere."""
    if planned.under and (parent := await desk.delivery(planned.under)) and not parent.dropped:
        if parent.posted is None:
            raise NotYet
        return parent.posted.place, parent.posted.message
    if planned.person and (user := await desk.people.slack_id(planned.person)) and not user.startswith("S"):
        with suppress(SlackRefused):
            return await desk.client.direct_channel(user), None
    return await desk.channel(), None


async def reach_the_rest(desk: Desk, card: Card, planned: DeliveryPlanned, channel: str, scene: Scene) -> None:
    absent = [name for name in scene.absent(card["to"]) if name not in card["unreachable"]]
    if absent and card["kind"] == "review":
        await desk.record(reviews.report_unreachable, card["id"], absent)
    for name in card["to"]:
        user = scene.ids.get(name)
        key = f"{card['id']}.{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        if user and not user.startswith("S") and await desk.people.is_outside(channel, user):
            pointer = planned.model_copy(update={"delivery": key, "kind": "elsewhere", "person": name})
            await desk.record(outbox.owe, pointer)
