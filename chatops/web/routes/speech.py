"""The microphone button: a recording comes in, and its words go back to the page. Nothing is kept or done."""

import asyncio

from aiohttp import web

from chatops.web.routing import relay_of, visitor_of
from chatops.web.visit import Visit, threaded
from relay_events.speech import limits, transcribe

routes = web.RouteTableDef()


@routes.get("/speech")
@threaded
def ready(visit: Visit) -> web.Response:
    """Asked before recording, so that nobody speaks in vain."""
    visit.relay.app.check_may_steer(visit.actor)
    transcribe.check_installed()
    return web.json_response({"seconds": limits.LONGEST_SECONDS, "delay": transcribe.first_delay(visit.relay)})


@routes.post("/speech")
async def words(request: web.Request) -> web.Response:
    relay, visitor, audio = relay_of(request), visitor_of(request), bytearray()
    await asyncio.to_thread(lambda: relay.app.check_may_steer(visitor.actor(relay.settings())))
    limits.check_size(request.content_length or 0)
    async for chunk in request.content.iter_any():
        audio += chunk
        limits.check_size(len(audio))
    return web.json_response({"words": await transcribe.transcribe(relay, bytes(audio))})
