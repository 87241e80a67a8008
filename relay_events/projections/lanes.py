"""The lanes, as lists and pages show them, with their notes and what they wait for."""

from typing import Literal

from pydantic_core import to_json

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import AssumptionMade, LaneAdded, LaneLanded, NoteAdded
from relay_events.aggregates.records import STAGE_OF
from relay_events.aggregates.terms import Usage
from relay_events.log.commit import Entry
from relay_events.policy.due import lane_status
from relay_events.projections.base import Batch, Projection
from relay_events.projections.shapes import Json, LaneRow, Note, time_text


class Lanes(Projection):
    name = "lanes"
    version = 6
    tables = {
        "lanes": "(stream TEXT PRIMARY KEY, number INTEGER, live INTEGER, born INTEGER, view TEXT)",
        "waits": "(lane INTEGER, after INTEGER, PRIMARY KEY (lane, after)) WITHOUT ROWID",
        "waits_elsewhere": "(lane INTEGER, project TEXT, name TEXT, other INTEGER, standing TEXT, "
        "PRIMARY KEY (lane, project, other)) WITHOUT ROWID",
        "landed": "(hash TEXT, position INTEGER, lane INTEGER, PRIMARY KEY (hash, position)) WITHOUT ROWID",
        "tickets": "(ticket INTEGER, stream TEXT, PRIMARY KEY (ticket, stream)) WITHOUT ROWID",
        "notes": "(position INTEGER PRIMARY KEY, view TEXT)",
    }
    indexes = {"lanes_by_number": "lanes (number)", "lanes_live": "lanes (born) WHERE live"}

    def apply(self, batch: Batch) -> None:
        for stream, number, born, _, lane in batch.changed(Lane):
            row = stream, number, lane.live, born, to_json(lane_row(lane))
            self.db.execute("REPLACE INTO lanes VALUES (?, ?, ?, ?, CAST(? AS TEXT))", row)
            self.db.execute("DELETE FROM waits WHERE lane = ?", [lane.number])
            waits = [(lane.number, other) for other in lane.waits.after if lane.live]
            self.db.executemany("INSERT INTO waits VALUES (?, ?)", waits)
            self.db.execute("DELETE FROM waits_elsewhere WHERE lane = ?", [lane.number])
            for other, standing in lane.waits.elsewhere if lane.live else ():
                wait = lane.number, other.project, other.name, other.lane, standing
                self.db.execute("REPLACE INTO waits_elsewhere VALUES (?, ?, ?, ?, ?)", wait)
        for _, entry, added in batch.of(LaneAdded):
            if added.ticket:
                self.db.execute("REPLACE INTO tickets VALUES (?, ?)", (added.ticket.number, entry["stream"]))
        for position, entry, landed in batch.of(LaneLanded):
            if landed.commit and entry["lanes"]:
                self.db.execute("INSERT INTO landed VALUES (?, ?, ?)", (landed.commit, position, entry["lanes"][0]))
        for position, entry, noted in batch.of(NoteAdded):
            self._note(position, entry, noted.text, problem=noted.problem)
        for position, entry, made in batch.of(AssumptionMade):
            self._note(position, entry, f"Assumed ({made.assumption}): {made.text}", assumption=made.assumption)

    def _note(
        self, position: int, entry: Entry, text: str, problem: bool = False, assumption: str | None = None
    ) -> None:
        for lane in entry["lanes"][:1]:
            note = Note(position=position, at=entry["at"], lane=lane, text=text, problem=problem, assumption=assumption)
            self.db.execute("INSERT INTO notes VALUES (?, CAST(? AS TEXT))", (position, to_json(note)))


def lane_row(lane: Lane) -> LaneRow:
    now, spent = lane_status(lane), lane.effort.spent or Usage()
    stage = STAGE_OF[lane.waits.failed_in if now.state == "blocked" and lane.waits.failed_in else lane.phase]
    row: LaneRow = {
        "lane": lane.number,
        "state": now.state,
        "stage": stage,
        "branch": lane.branch,
        "commit": lane.outcome.commit,
        "reason": now.reason,
        "activity": None,
        "prompt": lane.prompt,
        "author": lane.author,
        "phase": lane.phase,
        "column": "in progress",
        "mark": _mark(lane),
        "pull_request": lane.pull_request.url if lane.pull_request else None,
        "ticket": lane.ticket.url if lane.ticket else None,
        "waits_for": now.waits_for,
        "decision": next(iter(lane.waits.questions), None),
        "decisions": list(lane.waits.questions),
        "answer": lane.outcome.answer,
        "parts": list(lane.outcome.parts),
        "part_of": lane.part_of,
        "taken_by": lane.waits.taken.by if lane.waits.taken and lane.live else None,
        "reverts": lane.reverts,
        "after": list(lane.waits.after),
        "after_elsewhere": [str(each.other) for each in lane.waits.open_elsewhere],
        "keys": list(lane.proof.keys),
        "handoffs": [{"stage": c.stage, "by": c.by, "result": c.result, "codes": c.codes} for c in lane.proof.checks],
        "rounds": lane.effort.rounds,
        "risky": lane.proof.risky,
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
    elif stage == "plan" or not (lane.effort.attempts.get("build") or now.state == "running"):
        row["column"] = "plan"
    return row


def lane_detail(lane: Lane, activity: str | None = None) -> Json:
    """The row, with the contract and every step, check, answer and note in order."""
    return {
        **lane_row(lane),
        "activity": activity,
        "follows": lane.follows,
        "answers": [answer.model_dump(mode="json") for answer in lane.inputs.answers],
        "assumptions": [each.model_dump(mode="json") for each in lane.inputs.assumptions],
        "base": lane.build.base,
        "head": lane.build.head,
        "steps": [step.model_dump(mode="json") for step in lane.build.steps],
        "notes": list(lane.build.notes),
        "approvals": [approval.model_dump(mode="json") for approval in lane.proof.approvals],
        "contract": lane.contract.model_dump(mode="json") if lane.contract else None,
        "added": [{**each.model_dump(mode="json"), "number": number} for number, each in lane.numbered.items()],
        "checks": [{**check.model_dump(mode="json"), "codes": check.codes} for check in lane.proof.checks],
    }


def _mark(lane: Lane) -> Literal["unpushed", "unmerged", "merged", "reverted"]:
    if lane.outcome.reverted_at:
        return "reverted"
    if lane.ending == "landed":
        return "unmerged" if lane.outcome.dropped else "merged"
    return "unmerged" if _pushed(lane) else "unpushed"


def _pushed(lane: Lane) -> bool:
    request = lane.pull_request
    if request and (offer := request.offer_of(request.pushed)) and offer.step == len(lane.build.steps):
        return True
    return lane.build.pushed is not None and lane.build.pushed == lane.build.head
