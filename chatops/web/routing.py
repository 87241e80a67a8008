"""Which project a request is for, and who is asking in it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from aiohttp import web

from chatops.web.address import PREFIX
from chatops.web.signin import Tokens, Visitor
from relay_events.bootstrap import Relay
from relay_events.errors import Refused, RelayError
from relay_events.server import Projects

PROJECTS = web.AppKey("projects", Projects)
UNDER_A_PROJECT = PREFIX + "{project:[A-Za-z0-9_-]+}"
_COOKIE = "relay-"


def addressed(request: web.Request) -> Relay | None:
    """The project that the address names, or the only one that this server will ever have."""
    projects = request.app[PROJECTS]
    if (name := request.match_info.get("project")) is not None:
        return projects.named(name)
    return None if projects.several else next(iter(projects))


def relay_of(request: web.Request) -> Relay:
    """A page says whose it is with each form, as its address may have passed to another project since it was drawn."""
    if (relay := addressed(request)) is None:
        raise no_such_project()
    if request.headers.get("Relay-Project", relay.project) != relay.project:
        raise Refused("wrong_project", "This page is of a project that is no longer served here. Nothing was done.")
    return relay


def no_such_project() -> Refused:
    """The same for one that is kept from the visitor."""
    return Refused("unknown_project", "There is no such project here, or it does not list you under [people].")


def cookie_name(relay: Relay) -> str:
    """Browsers share cookies between ports, so a cookie is named after the project whose link was used."""
    return _COOKIE + relay.project


def cookies_of(request: web.Request) -> Iterator[tuple[Relay, str]]:
    for name, token in request.cookies.items():
        if name.startswith(_COOKIE) and (relay := request.app[PROJECTS].named(name.removeprefix(_COOKIE))):
            yield relay, token


def sign_ins(request: web.Request) -> dict[Relay, Visitor]:
    """The browser's sessions. There are several only if it signed in while the projects had servers of their own."""
    sessions = {}
    for relay, token in cookies_of(request):
        with suppress(Refused):
            sessions[relay] = Tokens(relay, "cookie").check(token)
    return sessions


def visitor_in(relay: Relay, sessions: Mapping[Relay, Visitor]) -> Visitor | None:
    with suppress(RelayError):
        found = (visitor.in_project(relay, home) for home, visitor in sessions.items())
        return sessions.get(relay) or next(filter(None, found), None)
    return None


def visible(request: web.Request) -> dict[Relay, Visitor]:
    """The projects that list the visitor, and who the visitor is in each."""
    sessions = sign_ins(request)
    return {relay: visitor for relay in request.app[PROJECTS] if (visitor := visitor_in(relay, sessions))}


def signed_in(request: web.Request) -> Visitor | None:
    relay = addressed(request)
    return visitor_in(relay, sign_ins(request)) if relay else None


def check_signed_in(request: web.Request) -> None:
    if not sign_ins(request):
        raise Refused("signed_out", "You are not signed in, or your sign-in has run out. Open a new personal link.")


def visitor_of(request: web.Request) -> Visitor:
    if visitor := signed_in(request):
        return visitor
    check_signed_in(request)
    raise no_such_project()


def top_of(request: web.Request) -> str:
    """The way up to the server's root. Every address is relative, so a proxy may put the site under a path."""
    return "../" * (request.rel_url.raw_path.count("/") - 1) or "./"


def root_of(request: web.Request) -> str:
    """The way up to the project's root."""
    return top_of(request).removeprefix("../../" if "project" in request.match_info else "") or "./"


def way_to(relay: Relay) -> str:
    """From the server's root to a project's."""
    return f"{PREFIX[1:]}{relay.project}/"
