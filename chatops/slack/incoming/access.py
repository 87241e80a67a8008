"""Asking for access, and an admin's answer, from Slack."""

from chatops.slack.incoming.request import Response, SlackRequest, saying
from relay_events.aggregates.base import Actor
from relay_events.application import access


async def request_access(request: SlackRequest) -> Response:
    asked = await request.do(request.member.actor(), access.request, request.received.sender)
    return saying(f"Relay has asked {' and '.join(asked.admins)}, and will tell you the answer.")


async def grant(request: SlackRequest, account: str) -> None:
    await request.do(_admin(request), access.grant, account, viewer=request.received.action == "grant_viewing")


async def decline(request: SlackRequest, account: str) -> None:
    await request.do(_admin(request), access.decline, account)


def _admin(request: SlackRequest) -> Actor:
    return request.member.actor(request.context.relay.settings().directory.with_role("admin"))
