"""A lane as lists and pages show it."""

from typing import Literal

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import STAGE_OF
from relay_events.aggregates.terms import Usage
from relay_events.policy.course import standing
from relay_events.projections.shapes import Json, LaneRow, time_text


def lane_row(lane: Lane) -> LaneRow:
    now, spent = standing(lane), lane.spent or Usage()
    stage = STAGE_OF[lane.failed_in if now.state == "blocked" and lane.failed_in else lane.phase]
    row: LaneRow = {
        "lane": lane.number,
        "state": now.state,
        "stage": stage,
        "branch": lane.branch,
        "commit": lane.commit,
        "reason": now.reason,
        "prompt": lane.prompt,
        "author": lane.author,
        "phase": lane.phase,
        "column": "in progress",
        "mark": _mark(lane),
        "pull_request": lane.pull_request.url if lane.pull_request else None,
        "waits_for": now.waits_for,
        "decision": lane.question if lane.live else None,
        "after": list(lane.after),
        "keys": list(lane.keys),
        "handoffs": [{"stage": c.stage, "by": c.by, "result": c.result, "codes": c.codes} for c in lane.checks],
        "rounds": lane.rounds,
        "risky": lane.risky,
        "tokens": spent.tokens,
        "usd": round(spent.usd, 6),
        "added_at": time_text(lane.added_at),
    }
    if lane.ending:
        row["column"] = "done"
    elif now.state == "backlog":
        row["column"] = "backlog"
    elif now.state == "blocked" or now.waits_for not in (None, "provider"):
        row["column"] = "blocked"
    elif stage == "plan" or not (lane.attempts.get("build") or now.state == "running"):
        row["column"] = "plan"
    return row


def lane_detail(lane: Lane) -> Json:
    """The row, with the contract and every step, check, answer and note in order."""
    kept = lane.model_dump(mode="json", include={"steps", "answers", "notes", "approvals", "base", "head", "follows"})
    return {
        **lane_row(lane),
        **kept,
        "contract": lane.contract.model_dump(mode="json") if lane.contract else None,
        "added": [{**each.model_dump(mode="json"), "number": number} for number, each in lane.numbered.items()],
        "checks": [{**check.model_dump(mode="json"), "codes": check.codes} for check in lane.checks],
    }


def _mark(lane: Lane) -> Literal["unpushed", "unmerged", "merged"]:
    if lane.ending == "landed":
        return "unmerged" if lane.dropped else "merged"
    return "unmerged" if _pushed(lane) else "unpushed"


def _pushed(lane: Lane) -> bool:
    request = lane.pull_request
    if request and (offer := request.offer_of(request.pushed)) and offer.step == len(lane.steps):
        return True
    return lane.pushed is not None and lane.pushed == lane.head
