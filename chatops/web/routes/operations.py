"""For monitors: health, and figures in Prometheus's text format."""

import asyncio
import hmac
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest

from chatops.palette import KINDS
from chatops.web.guard import check_host
from chatops.web.routing import PROJECTS, check_signed_in, relay_of, visible, visitor_of
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.policy.due import OpenState
from relay_events.server import Projects

STORE_SECONDS = 5
MEANINGS = {
    "relay_store_up": "Whether the log can be reached.",
    "relay_leading": "Whether this process is the project's runner.",
    "relay_problem": "What is wrong with the project.",
    "relay_log_position": "Events on the log.",
    "relay_tasks_due": "Tasks that are running or wait for a slot.",
    "relay_oldest_card_seconds": "The age of the oldest open card.",
    "relay_lanes": "Unfinished lanes.",
    "relay_cards": "Cards that wait for a person.",
    "relay_events_total": "Events on the log, by type.",
}
Sample = tuple[str, Mapping[str, str], float]
routes = web.RouteTableDef()


@routes.get("/health", name="health")
async def health(request: web.Request) -> web.Response:
    """Open to anyone, so it gives codes and counts, and no name."""
    if _is_for_all(request):
        return await asyncio.to_thread(_health_of_all, request.app[PROJECTS])
    relay = relay_of(request)
    fault = await _store_problem(relay) or (halt.code if (halt := relay.projects.halt(relay)) else None)
    answer = {"status": fault or "ok", "runner": "leading" if _leads(relay) else "following"}
    if not fault and (problem := _problem(relay)):
        answer["problem"] = problem
    return web.json_response(answer, status=503 if fault else 200)


def _health_of_all(projects: Projects) -> web.Response:
    """A server that can serve any project is not to be restarted for the sake of another."""
    relays, unopened = list(projects), [error.code for error in projects.unopened.values()]
    problems = Counter([*filter(None, map(_problem, relays)), *unopened])
    is_down = bool(problems) and all(projects.halt(relay) or relay.journal.fault for relay in relays)
    answer = {
        "status": "down" if is_down else "degraded" if problems else "ok",
        "projects": len(relays) + len(unopened),
        "leading": sum(map(_leads, relays)),
        "problems": problems,
    }
    return web.json_response(answer, status=503 if is_down else 200)


@routes.get("/metrics", name="metrics")
async def metrics(request: web.Request) -> web.Response:
    projects, is_monitor = request.app[PROJECTS], _has_token(request)
    if not is_monitor:
        check_host(request)
        (check_signed_in if _is_for_all(request) else visitor_of)(request)
    if _is_for_all(request):
        relays = list(projects if is_monitor else await asyncio.to_thread(visible, request))
        collector = _Collector(
            {relay: relay.journal.fault is None for relay in relays},
            projects.unopened if is_monitor else {},
            labelled=True,
        )
    else:
        relay = relay_of(request)
        collector = _Collector({relay: await _store_problem(relay) is None}, {}, labelled=False)
    body = await asyncio.to_thread(generate_latest, collector)
    return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})


def _is_for_all(request: web.Request) -> bool:
    return request.app[PROJECTS].several and "project" not in request.match_info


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


def _problem(relay: Relay) -> str | None:
    trouble = relay.projects.trouble(relay)
    return trouble.code if trouble else "settings_not_in_force" if relay.settings_problem else None


def _leads(relay: Relay) -> bool:
    return relay.writer.epoch is not None


@dataclass(frozen=True)
class _Collector:
    """Reads each figure from the views at the time of the scrape."""

    store_is_up: Mapping[Relay, bool]
    unopened: Mapping[str, RelayError]
    labelled: bool

    def collect(self) -> Iterator[Metric]:
        families = {
            name: Metric(name.removesuffix("_total"), meaning, "counter" if name.endswith("_total") else "gauge")
            for name, meaning in MEANINGS.items()
        }
        for relay, store_is_up in self.store_is_up.items():
            project = {"project": relay.project} if self.labelled else {}
            for name, labels, value in _samples(relay, store_is_up):
                families[name].add_sample(name, {**labels, **project}, value)
        for folder, error in self.unopened.items():
            families["relay_problem"].add_sample("relay_problem", {"code": error.code, "folder": folder}, 1)
        yield from families.values()


def _samples(relay: Relay, store_is_up: bool) -> Iterator[Sample]:
    """A project whose views cannot be read still says so, and spoils no other's figures."""
    figures: list[Sample] = []
    with suppress(RelayError):
        relay.follower.catch_up(sync=False)
        figures = list(_figures(relay))
    yield "relay_store_up", {}, store_is_up and bool(figures)
    yield "relay_leading", {}, _leads(relay)
    if problem := _problem(relay):
        yield "relay_problem", {"code": problem}, 1
    yield from figures


def _figures(relay: Relay) -> Iterator[Sample]:
    views, now = relay.views, relay.clock()
    hand, states = views.hand(), Counter(row["state"] for row in views.current_lanes())
    kinds = Counter[str](card["kind"] for card in hand)
    oldest = max(((now - datetime.fromisoformat(card["raised_at"])).total_seconds() for card in hand), default=0)
    yield "relay_log_position", {}, views.progress().position
    yield "relay_tasks_due", {}, len(views.due(now.timestamp()))
    yield "relay_oldest_card_seconds", {}, round(oldest)
    yield from (("relay_lanes", {"state": state}, states[state]) for state in get_args(OpenState))
    yield from (("relay_cards", {"kind": kind}, kinds[kind]) for kind in KINDS)
    yield from (("relay_events_total", {"type": kind}, count) for kind, count in views.event_counts().items())
