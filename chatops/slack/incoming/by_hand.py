"""Taking a lane, giving it back and reverting it, from Slack."""

import asyncio

from chatops.slack.incoming.request import Response, SlackRequest, saying
from relay_events.application.lanes import by_hand, reverts


async def take(request: SlackRequest, number: str) -> Response:
    await request.do(request.member.actor(), by_hand.take, int(number))
    return Response(receipt=f"Lane {number} is yours. Relay sends you its branch in a moment.")


async def give(request: SlackRequest, number: str) -> Response:
    row = await asyncio.to_thread(request.context.relay.views.lane, int(number))
    await request.do(request.member.actor([row["taken_by"] or "", row["author"]]), by_hand.give, int(number))
    return Response(receipt=f"Lane {number} is Relay's again. What you pushed goes to Test.")


async def revert(request: SlackRequest, number: str) -> Response:
    reason = request.received.fields.get("reason", "")
    added = await request.do(request.member.actor(), reverts.revert, int(number), reason)
    return saying(f"Lane {added} reverts lane {number}.")
