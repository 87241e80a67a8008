"""What was decided, with a search."""

from aiohttp import web

from chatops import qualified
from chatops.web.organisation import Organisation
from chatops.web.visit import Visit, threaded

SHOWN = 100
routes = web.RouteTableDef()


@routes.get("/decisions")
@threaded
def listing(visit: Visit) -> web.Response:
    search = visit.query.get("search", "").strip()
    found = Organisation(visit)
    matches = found.overview.decisions(search, SHOWN + 1)
    rows = [(found.root(seen), row["id"], qualified.decided(found.away(seen), row)) for seen, row in matches[:SHOWN]]
    return visit.page(
        "decisions.html", rows=rows, more=len(matches) > SHOWN, search=search, unread=found.overview.unread
    )
