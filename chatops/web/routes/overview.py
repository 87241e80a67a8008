"""All lanes at a glance: the track and the board."""

from collections import Counter

from aiohttp import web

from chatops.web import course
from chatops.web.course import LANES_SHOWN
from chatops.web.hand import laid_out
from chatops.web.visit import Visit, threaded

NOTES_SHOWN = 8
COLUMNS = ("backlog", "plan", "in progress", "blocked", "done")
routes = web.RouteTableDef()


@routes.get("/")
@threaded
def track(visit: Visit) -> web.Response:
    views, search = visit.relay.views, visit.query.get("search", "").strip()
    lanes = course.draw(views.lanes(search), views.live_cards()) if search else course.current(views)
    group, skipped = visit.query.get("show"), visit.number("from") or 0
    chosen = [lane for lane in lanes if group not in course.GROUPS or lane.group == group]
    return visit.page(
        "track.html",
        lanes=chosen[skipped : skipped + LANES_SHOWN],
        next_from=skipped + LANES_SHOWN if len(chosen) > skipped + LANES_SHOWN else None,
        counts=Counter(lane.group for lane in lanes),
        groups=course.GROUPS,
        group=group if group in course.GROUPS else "",
        search=search,
        hand=laid_out(visit),
        notes=views.notes(last=NOTES_SHOWN)[::-1],
    )


@routes.get("/board")
@threaded
def board(visit: Visit) -> web.Response:
    lanes = course.current(visit.relay.views)
    columns = {name: [lane for lane in lanes if lane.row["column"] == name] for name in COLUMNS}
    return visit.page("board.html", columns=columns, most=LANES_SHOWN, settings=visit.relay.settings())


@routes.get("/notes")
@threaded
def notes(visit: Visit) -> web.Response:
    return visit.page("notes.html", notes=visit.relay.views.notes(last=LANES_SHOWN)[::-1])


@routes.get("/kinds.css")
@threaded
def kinds(visit: Visit) -> web.Response:
    response = visit.fragment("kinds.css")
    response.content_type = "text/css"
    return response
