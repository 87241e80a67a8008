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
    speech,
)
from chatops.web.routing import PROJECTS, UNDER_A_PROJECT
from relay_events.server import Projects

LARGEST_REQUEST = 4_000_000


def make_app(projects: Projects) -> web.Application:
    for relay in () if projects.several else projects:
        # Built here, once, before several threads ask for it. A server has done so for each that it opened.
        relay.app.follower.catch_up(sync=False)
    app = web.Application(middlewares=[guard.explain_errors, guard.admit], client_max_size=LARGEST_REQUEST)
    app[PROJECTS] = projects
    app.on_response_prepare.append(guard.add_headers)
    pages = (overview, cards, drafts, speech, shown, lanes, evidence, code, decisions, rules, measures)
    routes = [route for module in (sessions, operations, *pages) for route in module.routes]
    routes += live.Streams().route(app), replay.Replayer().route(app)
    app.add_routes([*routes, *map(_under_a_project, routes)])
    app.router.add_get(UNDER_A_PROJECT, _to_the_root)
    app.router.add_static(f"/{assets.address()}", assets.FOLDER, name="static")
    return app


def _under_a_project(route: web.AbstractRouteDef) -> web.RouteDef:
    assert isinstance(route, web.RouteDef)
    name = {"name": f"project.{route.kwargs['name']}"} if route.kwargs.get("name") else {}
    return web.RouteDef(route.method, UNDER_A_PROJECT + route.path, route.handler, {**route.kwargs, **name})


async def _to_the_root(request: web.Request) -> web.Response:
    return web.Response(status=303, headers={"Location": f"{request.match_info['project']}/"})
