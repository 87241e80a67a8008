"""Signing in and out."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

from aiohttp import web

from chatops.web import address
from chatops.web.guard import door
from chatops.web.routing import cookie_name, cookies_of, relay_of, root_of
from chatops.web.signin import LIFE, Tokens
from chatops.web.visit import done
from relay_events.errors import Refused

routes = web.RouteTableDef()


@routes.get("/signin/{token:.*}", name="signin")
async def offer_sign_in(request: web.Request) -> web.Response:
    """A page with one button. Chat programs and scanners open links and may run scripts, but they press nothing."""
    visitor = Tokens(relay_of(request), "link").check(request.match_info["token"])
    return door(request, 200, "This link signs in once, in this browser.", offered=visitor.name)


@routes.post("/signin/{token:.*}", name="signin")
async def sign_in(request: web.Request) -> web.Response:
    relay = relay_of(request)
    visitor = await asyncio.to_thread(Tokens(relay, "link").spend, request.match_info["token"])
    response = web.Response(status=303, headers={"Location": root_of(request)})
    await _end_sessions(request, response)
    response.set_cookie(
        cookie_name(relay),
        await asyncio.to_thread(Tokens(relay, "cookie").issue, visitor),
        max_age=int(LIFE["cookie"].total_seconds()),
        httponly=True,
        # With Strict, a card's link in Slack would arrive signed out.
        samesite="Lax",
        secure=urlsplit(address.url_of(relay) or "").scheme == "https",
    )
    return response


@routes.post("/signout")
async def sign_out(request: web.Request) -> web.Response:
    await _end_sessions(request, response := done())
    return response


async def _end_sessions(request: web.Request, response: web.Response) -> None:
    """A browser is one person in all of a server's projects."""
    for relay, token in cookies_of(request):
        response.del_cookie(cookie_name(relay))
        with suppress(Refused):
            await asyncio.to_thread(Tokens(relay, "cookie").spend, token)
