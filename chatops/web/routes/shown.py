"""The card that a person had before them when they answered."""

from aiohttp import web

from chatops.web import record
from chatops.web.routing import root_of
from chatops.web.visit import NUMBER, Visit, threaded
from relay_events.audit.answers import Answers
from relay_events.errors import Refused

routes = web.RouteTableDef()


@routes.get(f"/shown/{{position:{NUMBER}}}")
@threaded
def shown(visit: Visit) -> web.Response:
    views, position = visit.relay.views, int(visit.path["position"])
    entry = next(record.told(views.events(after=position - 1, types=record.ANSWERS)), None)
    if entry is None or entry.event["position"] != position or not entry.is_persons_answer:
        raise Refused("unknown_answer", f"Event {position} is not a person's answer. Check the address.")
    answer = entry.event["data"].get("answer", entry.event["data"])
    if not answer.get("shown"):
        # Its card was not kept, but the log can draw it again.
        where = f"{root_of(visit.request)}replay?at={position - 1}&card={entry.card}"
        return web.Response(status=303, headers={"Location": where})
    card = Answers(views, visit.relay.journal.evidence, position).card(answer["shown"])
    return visit.page("shown.html", entry=entry, card=card, chosen=answer.get("option"), read_only=True)
