"""For monitors: health, and figures in Prometheus's text format."""

import asyncio
import hmac
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime

from aiohttp import web

from chatops.palette import KINDS
from chatops.web.guard import check_host
from chatops.web.visit import RELAY, visitor_of
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError

STORE_SECONDS = 5
OPEN_STATES = ("backlog", "running", "waiting", "paused", "blocked")
routes = web.RouteTableDef()


@routes.get("/health", name="health")
async def health(request: web.Request) -> web.Response:
    """Open to anyone, so it tells nothing of the project."""
    relay = request.app[RELAY]
    problem = await _store_problem(relay)
    answer = {"status": problem or "ok", "runner": "leading" if _leads(relay) else "following"}
    return web.json_response(answer, status=503 if problem else 200)


@routes.get("/metrics", name="metrics")
async def metrics(request: web.Request) -> web.Response:
    if not _has_token(request):
        check_host(request)
        visitor_of(request)
    relay = request.app[RELAY]
    store_is_up = await _store_problem(relay) is None
    text = await asyncio.to_thread(lambda: "".join(_figures(relay, store_is_up)))
    return web.Response(text=text, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})


def _has_token(request: web.Request) -> bool:
    wanted = os.environ.get("RELAY_METRICS_TOKEN", "").strip()
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    return bool(wanted) and scheme.lower() == "bearer" and hmac.compare_digest(os.fsencode(given), os.fsencode(wanted))


async def _store_problem(relay: Relay) -> str | None:
    try:
        await asyncio.wait_for(asyncio.to_thread(relay.follower.catch_up), STORE_SECONDS)
    except TimeoutError:
        return "store_unreachable"
    except RelayError as error:
        return error.code
    return None


def _leads(relay: Relay) -> bool:
    return relay.workplace.epoch is not None


def _figures(relay: Relay, store_is_up: bool) -> Iterator[str]:
    views, now = relay.views, relay.clock()
    hand, states = views.hand(), Counter(row["state"] for row in views.current_lanes())
    kinds = Counter[str](card["kind"] for card in hand)
    oldest = max(((now - datetime.fromisoformat(card["raised_at"])).total_seconds() for card in hand), default=0)
    yield _single("relay_store_up", "Whether the log can be reached.", int(store_is_up))
    yield _single("relay_leading", "Whether this process is the project's runner.", int(_leads(relay)))
    yield _single("relay_log_position", "Events on the log.", views.progress().position)
    yield _single("relay_tasks_due", "Tasks that are running or wait for a slot.", len(views.due(now.timestamp())))
    yield _single("relay_oldest_card_seconds", "The age of the oldest open card.", round(oldest))
    yield _by("state", "relay_lanes", "Unfinished lanes.", {state: states[state] for state in OPEN_STATES})
    yield _by("kind", "relay_cards", "Cards that wait for a person.", {kind: kinds[kind] for kind in KINDS})
    yield _by("type", "relay_events_total", "Events on the log, by type.", views.event_counts())


def _single(name: str, meaning: str, value: int) -> str:
    return f"{_heading(name, meaning)}{name} {value}\n"


def _by(label: str, name: str, meaning: str, values: Mapping[str, int]) -> str:
    return _heading(name, meaning) + "".join(f'{name}{{{label}="{key}"}} {value}\n' for key, value in values.items())


def _heading(name: str, meaning: str) -> str:
    return f"# HELP {name} {meaning}\n# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}\n"
