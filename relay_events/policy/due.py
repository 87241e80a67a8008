"""Works out from each aggregate's state what is due. The runner does it, records it and asks again."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from relay_events.aggregates.base import Aggregate
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.landing import Landing
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.ticket import News
from relay_events.aggregates.project import Project
from relay_events.aggregates.review import Review
from relay_events.aggregates.talk import Talk
from relay_events.policy import gate
from relay_events.policy.ticket_news import news_of

OpenState = Literal["backlog", "running", "waiting", "taken", "paused", "blocked"]
State = Literal[OpenState, "landed", "cancelled", "answered", "split"]
WaitsFor = Literal["decision", "review", "lanes", "provider", "base", "worker", "remote", "pull_request", "person"]


@dataclass(frozen=True)
class Due:
    """A task for the runner, to be done no sooner than `at`."""

    task: str
    detail: str = ""
    at: datetime | None = None


@dataclass(frozen=True)
class LaneStatus:
    state: State
    reason: str | None = None
    waits_for: WaitsFor | None = None


def lane_status(lane: Lane) -> LaneStatus:
    """Say whether the lane can move, and if not, why."""
    if lane.ending:
        return LaneStatus(lane.ending, lane.outcome.reason)
    if lane.waits.blocked:
        return LaneStatus("blocked", lane.waits.blocked)
    if taken := lane.waits.taken:
        return LaneStatus("taken", f"{taken.by} has it. `relay give {lane.number}` gives it back.", "person")
    if lane.waits.paused:
        return LaneStatus("paused", lane.waits.paused)
    if lane.waits.backlog:
        return LaneStatus("backlog")
    if lane.waits.questions:
        forks = f" {lane.waits.held}" if lane.awaited_resource else ""
        return LaneStatus("waiting", f"Waits for {', '.join(lane.waits.questions)}.{forks}", "decision")
    if lane.waits.for_lanes:
        names = ", ".join(map(str, (*lane.waits.after, *(each.other for each in lane.waits.open_elsewhere))))
        troubles = "".join(f" {each.trouble}" for each in lane.waits.open_elsewhere if each.trouble)
        return LaneStatus("waiting", f"Waits for lane {names} to land.{troubles}", "lanes")
    if needs := gate.open_needs(lane):
        owners = "; ".join(" or ".join(need.people or need.handles) for need in needs)
        return LaneStatus("waiting", f"Waits for a review by {owners}.", "review")
    if (request := gate.on_offer(lane)) and request.waits:
        return LaneStatus("waiting", request.waits, "pull_request")
    if lane.waits.held:
        return LaneStatus("waiting", lane.waits.held, lane.waits.held_for)
    if lane.waits.delay:
        return LaneStatus("waiting", lane.waits.delay.reason, "provider")
    return LaneStatus("running")


def ticket_news(lane: Lane) -> News | None:
    return news_of(lane, lane_status(lane).waits_for) if lane.ticket else None


def due(aggregate: Aggregate) -> list[Due]:
    """List the runner's tasks for an aggregate in this state."""
    match aggregate:
        case Lane():
            telling = [Due("tell_ticket", news)] if (news := ticket_news(aggregate)) else []
            return _for_lane(aggregate) + _for_pull_request(aggregate) + telling
        case Project() if label := aggregate.settings.get("tickets", {}).get("label"):
            return [Due("find_tickets", label)]
        case Decision():
            return _for_decision(aggregate)
        case Review() if aggregate.live:
            replies = [Due("reply", str(x.asked.number)) for x in aggregate.exchanges if x.replied is None]
            release = [Due("release", at=given.release_at)] if (given := aggregate.next_release) else []
            return replies + release + _reminder(aggregate.remind_at if aggregate.undecided else None)
        case Talk() if aggregate.live:
            return [Due("hear" if aggregate.reply is None else "respond", str(aggregate.said.number))]
        case Landing() if aggregate.live:
            return [Due("land")]
    return []


def _for_lane(lane: Lane) -> list[Due]:
    if lane.ending:
        return [] if lane.outcome.tidied else [Due("tidy")]
    if lane.waits.blocked_on:
        return [Due("unblock", lane.waits.blocked_on)]
    now = lane_status(lane)
    if now.state == "taken" and (taken := lane.waits.taken):
        return _reminder(taken.remind_at) if taken.head else [Due("hand_out")]
    in_line = now.waits_for == "lanes" and not lane.waits.for_lanes
    passing = in_line or now.waits_for in ("provider", "base", "worker", "remote")
    if lane.landing or not (now.state == "running" or passing):
        return []
    if lane.waits.incoming:
        return [Due("receive")]
    if gate.on_offer(lane) and not gate.objections(lane):
        return []
    if lane.phase == "land":
        return [Due("land" if lane.proof.assessment or in_line else "gate")]
    return [Due(lane.phase, at=lane.waits.delay.until if lane.waits.delay else None)]


def _for_pull_request(lane: Lane) -> list[Due]:
    """It is followed whatever the lane is doing. A new `detail` cuts the wait for the next look short."""
    request = lane.pull_request
    if request is None or request.over:
        return []
    gated = request.standing and not gate.objections(lane)
    return [Due("follow", lane.ending or (request.offer.commit if gated else ""))]


def _for_decision(decision: Decision) -> list[Due]:
    if not decision.live:
        return [Due("close_forks")] if decision.raised.forks and not decision.forks_closed else []
    if decision.status == "answered":
        return [Due("release", at=decision.release_at)]
    options = range(1, len(decision.question.options) + 1) if decision.raised.forks else ()
    tasks = [Due("fork", str(option)) for option in options if decision.fork(option) is None]
    tasks += [Due("readback", str(saying.number)) for saying in decision.sayings if saying.unread and saying.for_runner]
    if decision.check_requested:
        tasks.append(Due("investigate"))
    return tasks + _reminder(decision.remind_at)


def _reminder(at: datetime | None) -> list[Due]:
    return [Due("remind", at=at)] if at else []
