"""Rules and offers."""

from aiohttp import web

from chatops.web.visit import NUMBER, Visit, done, threaded
from relay_events.application import rules

routes = web.RouteTableDef()


@routes.get("/rules")
@threaded
def listing(visit: Visit) -> web.Response:
    return visit.page("rules.html", rules=visit.relay.views.rules(), switches=dict(visit.relay.settings().ask))


@routes.post(f"/rules/{{rule:L{NUMBER}}}/{{verb:accept|delete}}")
@threaded
def change(visit: Visit) -> web.Response:
    name, accepted = visit.path["rule"], visit.path["verb"] == "accept"
    visit.do(rules.accept if accepted else rules.delete, name)
    return done(f"{name} is in force." if accepted else f"{name} is deleted, so Relay asks again.")
