"""Puts the site together."""

from aiohttp import web

from chatops.web import assets, guard, live
from chatops.web.routes import (
    cards,
    code,
    decisions,
    drafts,
    evidence,
    lanes,
    measures,
    operations,
    overview,
    replay,
    rules,
    sessions,
    shown,
)
from chatops.web.visit import RELAY
from relay_events.bootstrap import Relay

LARGEST_REQUEST = 4_000_000


def make_app(relay: Relay) -> web.Application:
    # Built here, once, before several threads ask for it.
    relay.app.follower.catch_up(sync=False)
    app = web.Application(middlewares=[guard.explain_errors, guard.admit], client_max_size=LARGEST_REQUEST)
    app[RELAY] = relay
    app.on_response_prepare.append(guard.add_headers)
    pages = (overview, cards, drafts, shown, lanes, evidence, code, decisions, rules, measures)
    for module in (sessions, operations, *pages):
        app.add_routes(module.routes)
    app.router.add_static(f"/{assets.address()}", assets.FOLDER)
    live.LogWatcher(relay).attach(app)
    replay.Replayer(relay).attach(app)
    return app
