"""Signing in and out."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

from aiohttp import web

from chatops.web.guard import door
from chatops.web.signin import LIFE, Tokens
from chatops.web.visit import RELAY, cookie_name, cookie_of, done, root_of
from relay_events.errors import Refused

routes = web.RouteTableDef()


@routes.get("/signin/{token:.*}", name="signin")
async def offer_sign_in(request: web.Request) -> web.Response:
    """A page with one button. Chat programs and scanners open links and may run scripts, but they press nothing."""
    visitor = Tokens(request.app[RELAY], "link").check(request.match_info["token"])
    return door(request, 200, "This link signs in once, in this browser.", offered=visitor.name)


@routes.post("/signin/{token:.*}", name="signin")
async def sign_in(request: web.Request) -> web.Response:
    relay = request.app[RELAY]
    visitor = await asyncio.to_thread(Tokens(relay, "link").spend, request.match_info["token"])
    await _end_session(request)
    response = web.Response(status=303, headers={"Location": root_of(request)})
    response.set_cookie(
        cookie_name(relay),
        await asyncio.to_thread(Tokens(relay, "cookie").issue, visitor),
        max_age=int(LIFE["cookie"].total_seconds()),
        httponly=True,
        # With Strict, a card's link in Slack would arrive signed out.
        samesite="Lax",
        secure=urlsplit(relay.settings().web.url or "").scheme == "https",
    )
    return response


@routes.post("/signout")
async def sign_out(request: web.Request) -> web.Response:
    await _end_session(request)
    response = done()
    response.del_cookie(cookie_name(request.app[RELAY]))
    return response


async def _end_session(request: web.Request) -> None:
    with suppress(Refused):
        await asyncio.to_thread(Tokens(request.app[RELAY], "cookie").spend, cookie_of(request))
