"""Signing in and out."""

from urllib.parse import urlsplit

from aiohttp import web

from chatops.web.signin import LIFE, Signer
from chatops.web.visit import RELAY, cookie_name, done, root_of
from relay_events.errors import Refused

routes = web.RouteTableDef()


@routes.get("/signin/{token}", name="signin")
async def sign_in(request: web.Request) -> web.Response:
    relay = request.app[RELAY]
    signer, public = Signer(relay), urlsplit(relay.settings().web.url or "")
    visitor = signer.read("link", request.match_info["token"])
    response = web.Response(status=303, headers={"Location": root_of(request)})
    if visitor:
        response.set_cookie(
            cookie_name(relay),
            signer.sign("cookie", visitor),
            max_age=int(LIFE["cookie"].total_seconds()),
            httponly=True,
            # With Strict, a card's link in Slack would arrive signed out.
            samesite="Lax",
            secure=public.scheme == "https",
        )
    elif signer.read("cookie", request.cookies.get(cookie_name(relay), "")) is None:
        raise Refused("signed_out", "This link has run out, or is not for this project. Open a new one.")
    return response


@routes.post("/signout")
async def sign_out(request: web.Request) -> web.Response:
    response = done()
    response.del_cookie(cookie_name(request.app[RELAY]))
    return response
