"""One lane: its relay log, its diff, its runs, and steering it."""

from collections.abc import Callable
from typing import Any

from aiohttp import web
from pydantic import BaseModel

from chatops import story
from chatops.phrases import correction_text
from chatops.reverting import preview_revert
from chatops.tickets import with_ticket
from chatops.transcripts import agent_runs, ending_of, in_short, steps_of
from chatops.web import diffs, lane_diff, lane_progress, record
from chatops.web.visit import NUMBER, Visit, done, threaded
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import Brought, LaneAdded
from relay_events.application.lanes import by_hand, reverts
from relay_events.application.lanes import commands as lanes
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused

LANE = f"/lanes/{{lane:{NUMBER}}}"
_STEERING: dict[str, Callable[[Unit, int], None]] = {
    "start": lanes.start,
    "pause": lanes.pause,
    "retry": lanes.retry,
    "cancel": lanes.cancel,
    "take": by_hand.take,
    "give": by_hand.give,
}
MOST_LIVE_STEPS = 200
routes = web.RouteTableDef()


class NewLane(BaseModel):
    prompt: str
    after: str = ""
    backlog: bool = False
    branch: str = ""


class RequirementForm(BaseModel):
    text: str


@routes.get(LANE)
@threaded
def relay_log(visit: Visit) -> web.Response:
    lane = _lane(visit)
    return _page(visit, "lane.html", lane, entries=list(record.told(visit.relay.views.events(lane=lane.number))))


@routes.get(f"{LANE}/diff")
@threaded
def diff(visit: Visit) -> web.Response:
    lane = _lane(visit)
    patch, commit = story.change_of(visit.relay, lane)
    return _page(
        visit,
        "lane_diff.html",
        lane,
        diff=diffs.parse(patch) if patch else None,
        links=lane_diff.links_at(visit.relay, lane, commit) if commit else [],
        merged=commit if commit == lane.outcome.commit else None,
    )


@routes.get(f"{LANE}/runs")
@threaded
def runs(visit: Visit) -> web.Response:
    lane = _lane(visit)
    found = agent_runs(visit.relay, lane.number)
    running = (run for run in found if run.outcome == "running")
    live = {run.run: list(in_short(steps_of(visit.relay, run)))[-MOST_LIVE_STEPS:] for run in running}
    return _page(visit, "lane_runs.html", lane, runs=found, live=live)


@routes.get(f"{LANE}/runs/{{run:X{NUMBER}}}")
@threaded
def steps(visit: Visit) -> web.Response:
    for run in agent_runs(visit.relay, _lane(visit).number):
        if run.run == visit.path["run"]:
            told = in_short(steps_of(visit.relay, run))
            return visit.fragment("parts/steps.html", steps=told, ending=ending_of(visit.relay, run))
    raise Refused("unknown_run", "This lane has no such run.")


@routes.post("/lanes")
@threaded
def add(visit: Visit) -> web.Response:
    new = visit.form(NewLane)
    after = new.after.replace(",", " ").split()
    brought = Brought(branch=new.branch.strip()) if new.branch.strip() else None
    prompt, ticket = with_ticket(visit.relay, new.prompt)
    number = visit.do(lanes.add, prompt, after=after, backlog=new.backlog, brought=brought, ticket=ticket)
    return done(f"Lane {number} is added.")


@routes.post(f"{LANE}/{{verb:start|pause|retry|take|give|cancel|tell}}")
@threaded
def steer(visit: Visit) -> web.Response:
    number, verb = int(visit.path["lane"]), visit.path["verb"]
    if verb == "tell":
        visit.do(lanes.tell, number, visit.form(RequirementForm).text)
    else:
        visit.do(_STEERING[verb], number)
    return done()


@routes.post(f"{LANE}/requirements/{{id:A{NUMBER}}}/take-back")
@threaded
def take_back(visit: Visit) -> web.Response:
    gone = visit.do(lanes.withdraw_requirement, int(visit.path["lane"]), visit.path["id"])
    return done(f"The lane no longer has the requirement: {gone}")


@routes.post(f"{LANE}/assumptions/{{id:G{NUMBER}}}/correct")
@threaded
def correct(visit: Visit) -> web.Response:
    number = int(visit.path["lane"])
    assumed = visit.do(lanes.correct, number, visit.path["id"], visit.form(RequirementForm).text)
    return done(correction_text(number, assumed.model_dump()))


@routes.get(f"{LANE}/revert")
@threaded
def before_revert(visit: Visit) -> web.Response:
    lane = _lane(visit)
    return visit.page("revert.html", lane=lane, warnings=preview_revert(visit.relay, lane.number).warnings)


@routes.post(f"{LANE}/revert")
@threaded
def revert(visit: Visit) -> web.Response:
    number = int(visit.path["lane"])
    return done(f"Lane {visit.do(reverts.revert, number, visit.form(RequirementForm).text)} reverts lane {number}.")


def _lane(visit: Visit) -> Lane:
    return visit.relay.app.snapshots.get(Lane, int(visit.path["lane"]))


def _page(visit: Visit, template: str, lane: Lane, **values: Any) -> web.Response:
    views = visit.relay.views
    [drawn] = lane_progress.draw([views.lane(lane.number, activity=True)], views.live_cards(), running=visit.running)
    judged = [check for check in lane.proof.checks if check.scorecard and check.step == len(lane.build.steps)]
    scores = {
        lane.renumbered(score.requirement, len(lane.build.steps)): score
        for check in judged[-1:]
        for score in check.scorecard
    }
    added = next(views.events(lane=lane.number, types=[LaneAdded]))
    blocked = story.blockage(visit.relay, drawn.row)
    return visit.page(template, lane=lane, added=added, drawn=drawn, scores=scores, blocked=blocked, **values)
