"""What stands before every handler: who gets in, what the browser may do, and how a failure is told."""

import asyncio
import ipaddress
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from chatops.web import address
from chatops.web.rendering import render, style_hash
from chatops.web.routing import (
    PROJECTS,
    addressed,
    check_signed_in,
    root_of,
    sign_ins,
    signed_in,
    top_of,
    visible,
    visitor_of,
    way_to,
)
from chatops.web.wording import for_page
from relay_events.bootstrap import Relay
from relay_events.errors import Refused, RelayError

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
_STATUS |= {"wrong_project": 409}
_UNVERIFIED = "With strict = true, a terminal's link does not prove who you are. Sign in with `/relay web` in Slack."
log = structlog.get_logger()


@web.middleware
async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Monitors call under any name, so `health` is open and `metrics` checks its own token."""
    route, relay = (request.match_info.route.name or "").removeprefix("project."), addressed(request)
    if route not in ("health", "metrics"):
        check_host(request)
        # A browser always names the origin of a POST. Without one, the link itself is all the proof there is.
        if request.method not in ("GET", "HEAD") and (route != "signin" or "Origin" in request.headers):
            _check_origin(request)
        if route == "signin":
            if relay is None:
                raise Refused("bad_link", "This link is for a project that is not served here now. Get a new one.")
        elif relay is None and (moved := await asyncio.to_thread(_under_full_name, request)):
            return web.Response(status=303, headers={"Location": moved})
        elif relay or "project" in request.match_info:
            visitor_of(request)
        else:
            check_signed_in(request)
            if route != "static" and request.match_info.http_exception is None:
                return await asyncio.to_thread(_ask_which_project, request)
    with structlog.contextvars.bound_contextvars(**({"project": relay.projects.short_name(relay)} if relay else {})):
        return await handler(request)


def _under_full_name(request: web.Request) -> str | None:
    """Where a page lies that was asked for by a short name. That may pass to another project, so no form follows."""
    if request.method in ("GET", "HEAD") and (name := request.match_info.get("project")):
        with suppress(Refused):
            if (relay := request.app[PROJECTS].find(name)) in visible(request):
                _, _, _, *rest = request.rel_url.raw_path.split("/")
                query = request.rel_url.raw_query_string
                return top_of(request) + way_to(relay) + "/".join(rest) + (f"?{query}" if query else "")
    return None


def _ask_which_project(request: web.Request) -> web.Response:
    """An address from the time when this server had one project is never taken to mean any of several."""
    if request.path == "/" and request.method in ("GET", "HEAD"):
        return web.Response(status=303, headers={"Location": way_to(next(iter(sign_ins(request))))})
    if request.method != "GET" or "text/html" not in request.headers.get("Accept", ""):
        raise Refused("unclear_project", "This server has several projects. Put /p/PROJECT before the path.")
    rest, projects = request.rel_url.raw_path_qs[1:], request.app[PROJECTS]
    choices = {projects.short_name(relay): top_of(request) + way_to(relay) + rest for relay in visible(request)}
    return door(request, 300, "This link names no project, and the server has several.", choices=choices)


def check_host(request: web.Request) -> None:
    """Another site can point a name of its own at this machine. It cannot do so with a bare address."""
    with suppress(ValueError):
        name = urlsplit(f"//{request.host}").hostname or ""
        if name not in ("localhost", *(urlsplit(each).hostname for each in (*_urls(request), *_hosts(request)))):
            ipaddress.ip_address(name)
        return
    raise Refused("wrong_host", "The track is not served under this name. Set [web] url in relay.toml to use it.")


def _check_origin(request: web.Request) -> None:
    allowed = [f"http://{request.host}".lower()]
    for public in (urlsplit(url.lower()) for url in _urls(request)):
        allowed.append(f"{public.scheme}://{public.netloc.removesuffix(':443' if public.scheme == 'https' else ':80')}")
    if request.headers.get("Origin", "").lower() not in allowed:
        raise Refused("wrong_origin", "That did not come from the track's own page. Check [web] url in relay.toml.")


def _urls(request: web.Request) -> list[str]:
    return list(filter(None, (request.app[PROJECTS].url, *map(address.url_of, _concerned(request)))))


def _hosts(request: web.Request) -> list[str]:
    hosts = (request.app[PROJECTS].host, *(relay.settings_in_files().web.host for relay in _concerned(request)))
    return [f"//{host}" for host in hosts if host and ":" not in host]


def _concerned(request: web.Request) -> Iterable[Relay]:
    """One project's settings add no name by which another can be reached."""
    return [relay] if (relay := addressed(request)) else request.app[PROJECTS]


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
    request: web.Request,
    status: int,
    message: str,
    *,
    bad_link: bool = False,
    offered: str | None = None,
    choices: Mapping[str, str] | None = None,
) -> web.Response:
    """The page for a refusal, for a link that signs in `offered`, or for a choice of projects.

    Whoever is signed out gets no style sheet either, so this page carries its own.
    """
    me = signed_in(request) if bad_link or offered else None
    root = root_of(request) if signed_in(request) else top_of(request)
    facts = {"status": status, "message": message, "bad_link": bad_link, "offered": offered, "choices": choices}
    text = render("door.html", root=root, me=me, **facts)
    policy = POLICY.replace("style-src 'self'", f"style-src '{style_hash(text)}'")
    return web.Response(text=text, status=status, content_type="text/html", headers={"Content-Security-Policy": policy})
