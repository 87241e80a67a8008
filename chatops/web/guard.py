"""What stands before every handler: who gets in, what the browser may do, and how a failure is told."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from chatops.web.rendering import render, style_hash
from chatops.web.visit import RELAY, root_of, signed_in, visitor_of
from chatops.web.wording import for_page
from relay_events.errors import Refused, RelayError
from relay_events.settings import Web

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'self'; form-action 'self'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Robots-Tag": "noindex",
}
_STATUS = {"signed_out": 401, "bad_link": 401, "wrong_host": 403, "wrong_origin": 403, "not_allowed": 403}
_UNVERIFIED = "With strict = true, a terminal's link does not prove who you are. Sign in with `/relay web` in Slack."
log = structlog.get_logger()


@web.middleware
async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Monitors call under any name, so `health` is open and `metrics` checks its own token."""
    settings, route = request.app[RELAY].settings().web, request.match_info.route.name
    if route not in ("health", "metrics"):
        check_host(request)
        # A browser always names the origin of a POST. Without one, the link itself is all the proof there is.
        if request.method not in ("GET", "HEAD") and (route != "signin" or "Origin" in request.headers):
            _check_origin(request, settings)
        if route != "signin":
            visitor_of(request)
    return await handler(request)


def check_host(request: web.Request) -> None:
    """Another site can point a name of its own at this machine. It cannot do so with a bare address."""
    settings = request.app[RELAY].settings().web
    with suppress(ValueError):
        name = urlsplit(f"//{request.host}").hostname or ""
        if name in ("localhost", settings.host.lower(), urlsplit(settings.url or "").hostname):
            return
        ipaddress.ip_address(name)
        return
    raise Refused("wrong_host", "The track is not served under this name. Set [web] url in relay.toml to use it.")


def _check_origin(request: web.Request, settings: Web) -> None:
    allowed = [f"http://{request.host}".lower()]
    if settings.url:
        public = urlsplit(settings.url.lower())
        allowed.append(f"{public.scheme}://{public.netloc.removesuffix(':443' if public.scheme == 'https' else ':80')}")
    if request.headers.get("Origin", "").lower() not in allowed:
        raise Refused("wrong_origin", "That did not come from the track's own page. Check [web] url in relay.toml.")


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    lasting = request.path.startswith("/static/") and response.status in (200, 304)
    response.headers["Cache-Control"] = "private, max-age=31536000, immutable" if lasting else "no-store"


@web.middleware
async def explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except RelayError as error:
        if error.code == "not_verified":
            return _failure(request, 403, error.code, _UNVERIFIED)
        usual = 404 if error.code.startswith("unknown_") else 400 if isinstance(error, Refused) else 503
        return _failure(request, _STATUS.get(error.code, usual), error.code, for_page(error.message))
    except web.HTTPRequestEntityTooLarge:
        return _failure(request, 413, "too_long", "That is too much to send at once. Shorten it and try again.")
    except web.HTTPClientError as error:
        return _failure(request, error.status, "no_page", "There is no such page. Check the address.")
    except Exception:
        log.exception("The track met a fault", path=request.match_info.get_info().get("formatter", request.path))
        return _failure(request, 500, "internal", "Relay met a fault of its own. The server's log says where.")


def _failure(request: web.Request, status: int, code: str, message: str) -> web.Response:
    if "text/html" not in request.headers.get("Accept", ""):
        return web.json_response({"error": {"code": code, "message": message}}, status=status)
    return door(request, status, message, bad_link=code == "bad_link")


def door(
    request: web.Request, status: int, message: str, *, bad_link: bool = False, offered: str | None = None
) -> web.Response:
    """The page for a refusal, or for a link that signs in `offered`.

    Whoever is signed out gets no style sheet either, so this page carries its own.
    """
    me = signed_in(request) if bad_link or offered else None
    text = render(
        "door.html", root=root_of(request), status=status, message=message, bad_link=bad_link, offered=offered, me=me
    )
    policy = POLICY.replace("style-src 'self'", f"style-src '{style_hash(text)}'")
    return web.Response(text=text, status=status, content_type="text/html", headers={"Content-Security-Policy": policy})
