"""For monitors: health, and figures in Prometheus's text format."""

import asyncio
import hmac
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily as Total
from prometheus_client.core import GaugeMetricFamily as Gauge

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
    body = await asyncio.to_thread(generate_latest, _Collector(relay, store_is_up))
    return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})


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
    return relay.writer.epoch is not None


@dataclass(frozen=True)
class _Collector:
    """Reads each figure from the views at the time of the scrape."""

    relay: Relay
    store_is_up: bool

    def collect(self) -> Iterator[Metric]:
        views, now = self.relay.views, self.relay.clock()
        hand, states = views.hand(), Counter(row["state"] for row in views.current_lanes())
        kinds = Counter[str](card["kind"] for card in hand)
        oldest = max(((now - datetime.fromisoformat(card["raised_at"])).total_seconds() for card in hand), default=0)
        yield Gauge("relay_store_up", "Whether the log can be reached.", self.store_is_up)
        yield Gauge("relay_leading", "Whether this process is the project's runner.", _leads(self.relay))
        yield Gauge("relay_log_position", "Events on the log.", views.progress().position)
        yield Gauge("relay_tasks_due", "Tasks that are running or wait for a slot.", len(views.due(now.timestamp())))
        yield Gauge("relay_oldest_card_seconds", "The age of the oldest open card.", round(oldest))
        yield _by(Gauge, "state", "relay_lanes", "Unfinished lanes.", {state: states[state] for state in OPEN_STATES})
        yield _by(Gauge, "kind", "relay_cards", "Cards that wait for a person.", {kind: kinds[kind] for kind in KINDS})
        yield _by(Total, "type", "relay_events_total", "Events on the log, by type.", views.event_counts())


def _by(family: type[Gauge | Total], label: str, name: str, meaning: str, values: Mapping[str, int]) -> Metric:
    metric = family(name, meaning, labels=[label])
    for key, value in values.items():
        metric.add_metric([key], value)
    return metric
