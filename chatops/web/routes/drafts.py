"""Saving what a person has typed and not sent."""

from typing import Annotated

from aiohttp import web
from pydantic import BaseModel, Field

from chatops.drafting import what_happened
from chatops.web.visit import Visit, done, threaded
from relay_events.drafts import SCOPE

routes = web.RouteTableDef()


class DraftChange(BaseModel):
    """An edit to a draft.

    No limit is set on a text: one that is too long to send must still be kept, to be shortened.
    """

    scope: Annotated[str, Field(pattern=f"^({SCOPE})$")]
    key: str
    value: str
    bases: list[str] = []


class DraftChanges(BaseModel):
    changes: list[DraftChange]


@routes.post("/drafts")
@threaded
def save(visit: Visit) -> web.Response:
    changes = visit.form(DraftChanges).changes
    masked = [visit.drafts.write(each.scope, each.key, each.value, each.bases) for each in changes]
    return web.json_response({"kept": visit.kept_drafts(), "masked": masked})


@routes.post("/drafts/discard")
@threaded
def discard(visit: Visit) -> web.Response:
    """Whatever a request names as spent leaves the draft, so there is no more to do."""
    return done()


@routes.get(f"/drafts/{{scope:{SCOPE}}}")
@threaded
def why_unsent(visit: Visit) -> web.Response:
    views, scope = visit.relay.views, visit.path["scope"]
    if scope.startswith("lane-"):
        row = views.lane(int(scope.removeprefix("lane-")))
        return done(f"Lane {row['lane']} is {row['state']}.")
    return done(what_happened(views.card(scope)))
