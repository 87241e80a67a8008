"""What was decided, with a search."""

from aiohttp import web

from chatops.web.visit import Visit, threaded

SHOWN = 100
routes = web.RouteTableDef()


@routes.get("/decisions")
@threaded
def listing(visit: Visit) -> web.Response:
    search = visit.query.get("search", "").strip()
    found = visit.relay.views.memory.decisions(search, SHOWN + 1)
    return visit.page("decisions.html", rows=found[:SHOWN], more=len(found) > SHOWN, search=search)
