"""Puts the site together."""

from aiohttp import web

from relay_events.bootstrap import Relay


def make_app(relay: Relay) -> web.Application:
    async def health(_: web.Request) -> web.Response:
        return web.json_response({"status": "ok", "position": relay.views.progress().position})

    app = web.Application()
    app.router.add_get("/health", health)
    return app
