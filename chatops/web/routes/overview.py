"""All lanes at a glance: the track and the board."""

from collections import Counter

from aiohttp import web

from chatops.web import lane_progress
from chatops.web.hand import laid_out
from chatops.web.lane_progress import LANES_SHOWN
from chatops.web.visit import Visit, threaded

NOTES_SHOWN = 8
COLUMNS = ("backlog", "plan", "in progress", "waiting", "blocked", "done")
routes = web.RouteTableDef()


@routes.get("/")
@threaded
def track(visit: Visit) -> web.Response:
    views, search = visit.relay.views, visit.query.get("search", "").strip()
    group, skipped = visit.query.get("show"), visit.number("from") or 0
    if search or group == "finished":
        lanes = lane_progress.draw(views.lanes(search), views.live_cards(), running=visit.running)
    else:
        lanes = lane_progress.current(views, running=visit.running)
    counts = Counter(lane.group for lane in lanes)
    left_out = 0 if search else views.finished_count() - counts["finished"]
    chosen = [lane for lane in lanes if group not in lane_progress.GROUPS or lane.group == group]
    return visit.page(
        "track.html",
        lanes=chosen[skipped : skipped + LANES_SHOWN],
        next_from=skipped + LANES_SHOWN if len(chosen) > skipped + LANES_SHOWN else None,
        counts=counts + Counter(finished=left_out),
        left_out=0 if group in lane_progress.GROUPS else left_out,
        groups=lane_progress.GROUPS | ({} if visit.running else {"running": "Ready to run"}),
        group=group if group in lane_progress.GROUPS else "",
        search=search,
        hand=laid_out(visit),
        notes=views.notes(last=NOTES_SHOWN)[::-1],
    )


@routes.get("/board")
@threaded
def board(visit: Visit) -> web.Response:
    lanes = lane_progress.current(visit.relay.views, running=visit.running)
    columns = {name: [lane for lane in lanes if lane.column == name] for name in COLUMNS}
    totals = {name: len(lanes) for name, lanes in columns.items()} | {"done": visit.relay.views.finished_count()}
    return visit.page("board.html", columns=columns, totals=totals, most=LANES_SHOWN, settings=visit.relay.settings())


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
