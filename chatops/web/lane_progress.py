"""A lane as the track draws it: how far it has run, and what happened in each handoff zone."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from chatops.web.labels import labels
from chatops.web.wording import for_page
from relay_events.aggregates.lane.events import ENDINGS
from relay_events.aggregates.records import Stage
from relay_events.projections.shapes import Card, Handoff, LaneRow
from relay_events.projections.views import Views

LANES_SHOWN = 300
FINISHED_SHOWN = 12
RECENT_EVENTS = 2000
LEGS = get_args(Stage)
FINISH = len(LEGS)
Mark = Literal["ahead", "passed", "back", "unsure", "baton"]
_DOING = {
    "plan": "Planning",
    "vet": "Vetting the contract",
    "build": "Building",
    "check": "Running the tests",
    "test": "Judging the tests",
    "review": "In review",
    "second": "In second review",
    "land": "At the gate",
}
GROUPS = {
    "people": "Waiting for a person",
    "running": "Running",
    "blocked": "Blocked",
    "idle": "Not running",
    "finished": "Finished",
}


class Zone(NamedTuple):
    """The handoff at the end of a leg. `backs` counts the times that the work was sent back from here."""

    leg: str
    mark: Mark
    backs: int
    codes: list[str]


class DrawnLane(NamedTuple):
    """A lane on the track. `state` is the row's, but that no lane is running while nothing runs the project."""

    row: LaneRow
    at: int
    zones: list[Zone]
    card: Card | None
    status: str
    group: str
    label: str
    state: str

    @property
    def column(self) -> str:
        """On the board, a lane that only waits stands apart from those that are blocked."""
        return "waiting" if self.row["column"] == "blocked" and self.row["state"] != "blocked" else self.row["column"]


def current(views: Views, *, running: bool = True) -> list[DrawnLane]:
    """The unfinished lanes, the newest and those that have just ended, at a cost that does not grow with the log."""
    rows = {row["lane"]: row for row in views.current_lanes(FINISHED_SHOWN)}
    ended = views.events(after=views.progress().position - RECENT_EVENTS, types=ENDINGS)
    for number in [entry["lanes"][0] for entry in ended][-FINISHED_SHOWN:]:
        rows[number] = views.lane(number)
    return draw((rows[number] for number in sorted(rows)), views.live_cards(), running=running)


def draw(rows: Iterable[LaneRow], cards: Iterable[Card], *, running: bool) -> list[DrawnLane]:
    """`cards` are the live ones, in rank order: a lane raises the baton of its first that is open."""
    batons: dict[int, Card] = {}
    for card in sorted(cards, key=lambda card: card["status"] != "open"):
        for lane in card["lanes"]:
            batons.setdefault(lane, card)
    rows = list(rows)
    short = labels(row["prompt"] for row in rows)
    return [_drawn(row, batons.get(row["lane"]), short[row["prompt"]], running) for row in rows]


def _drawn(row: LaneRow, card: Card | None, label: str, running: bool) -> DrawnLane:
    at = FINISH if row["state"] == "landed" else LEGS.index(row["stage"])
    raised = card is not None and card["status"] == "open"
    zones = [_zone(row, leg, at, raised) for leg in LEGS]
    state, status = row["state"], for_page(_status(row, card))
    if state == "running" and not running:
        state, status = "waiting", "Waits for Relay to be started"
    elif row["activity"]:
        status = row["activity"]
    return DrawnLane(row, -1 if state == "backlog" else at, zones, card, status, _group(row, raised), label, state)


def _zone(row: LaneRow, leg: str, at: int, raised: bool) -> Zone:
    checks = [check for check in row["handoffs"] if _leg_judged(check) == leg]
    failed = [check for check in checks if check["result"] == "failed"]
    # While Relay checks the builder's claims the lane is at Test, but that handoff is not yet over.
    cleared = LEGS.index(leg) < at - (row["phase"] == "check")
    last = row["handoffs"][-1] if row["state"] == "blocked" and row["handoffs"] else None
    stopped_here = last is not None and _leg_judged(last) == leg and last["result"] != "passed"
    mark: Mark = "ahead"
    if raised and LEGS.index(leg) == at:
        mark = "baton"
    elif cleared and not stopped_here:
        mark = "passed"
    elif checks and checks[-1]["result"] != "passed":
        mark = "back" if checks[-1]["result"] == "failed" else "unsure"
    return Zone(leg, mark, len(failed), list(dict.fromkeys(code for check in failed for code in check["codes"])))


def _leg_judged(check: Handoff) -> str:
    return "build" if (check["stage"], check["by"]) == ("test", "relay") else check["stage"]


def _status(row: LaneRow, card: Card | None) -> str:
    if card and row["state"] == "waiting":
        if card["status"] == "open":
            return f"{card['id']} waits for {' or '.join(card['to']) or 'an admin'}"
        return f"{card['id']} is answered" if card["status"] == "answered" else f"Preparing {card['id']}"
    match row["state"]:
        case "running":
            return _DOING[row["phase"]]
        case "landed" if row["mark"] == "reverted":
            return f"Reverted: {row['reason']}"
        case "landed":
            return f"Landed as {row['commit'][:10]}" if row["commit"] else "Its change was there already"
        case "blocked":
            return f"Blocked at {row['stage'].title()}: {row['reason']}"
        case "answered":
            return f"Answered: {row['answer']}"
        case "backlog":
            return "In the backlog"
    return row["reason"] or row["state"].title()


def _group(row: LaneRow, raised: bool) -> str:
    if row["column"] == "done":
        return "finished"
    if raised:
        return "people"
    return row["state"] if row["state"] in ("running", "blocked") else "idle"
