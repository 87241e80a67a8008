"""One pass over the log, which notes each observation that a measure rests on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from relay_events.projections.shapes import Json
from relay_events.projections.views import Views

PROBATION = timedelta(days=30)
_TYPES = {
    "lane": ("added", "started", "spent", "checked", "landed"),
    "decision": ("opened", "answered", "undone", "released", "overturned", "rated"),
    "review": ("joined", "approved", "changes_requested", "undone"),
    "rule": ("accepted", "stopped", "deleted", "restored"),
    "escape": ("reported",),
}


class Sample(NamedTuple):
    at: datetime
    value: float


@dataclass
class _Lane:
    began: datetime | None
    usd: float = 0
    tokens: int = 0
    failed: bool = False
    standing: dict[tuple[str, str], Json] = field(default_factory=dict)
    """Each judge's last check, where it failed."""


@dataclass
class _Decision:
    opened: datetime
    answer: Json | None = None
    answered: datetime | None = None
    released: bool = False
    needed: bool | None = None


def collect(views: Views, now: datetime) -> defaultdict[str, list[Sample]]:
    """The samples up to `now`, by name."""
    collector = _Collector()
    for entry in views.events(types=[f"{noun}.{verb}" for noun, verbs in _TYPES.items() for verb in verbs]):
        if (at := datetime.fromisoformat(entry["at"])) <= now:
            collector.take(entry, at)
    collector.finish(now)
    return collector.samples


class _Collector:
    def __init__(self) -> None:
        self.samples: defaultdict[str, list[Sample]] = defaultdict(list)
        self._lanes: dict[str, _Lane] = {}
        self._decisions: dict[str, _Decision] = {}
        self._joined: dict[tuple[str, int], datetime] = {}
        self._reviewed: dict[tuple[str, int], list[Sample]] = {}
        self._accepted: dict[str, datetime] = {}
        self._ended: dict[str, datetime] = {}
        self._stopped: set[str] = set()

    def take(self, entry: Json, at: datetime) -> None:
        stream, data, (noun, _, verb) = entry["stream"], entry["data"], entry["type"].partition(".")
        match noun, verb:
            case "lane", "added":
                self._lanes[stream] = _Lane(None if data["backlog"] else at)
            case "lane", _:
                self._lane(self._lanes[stream], verb, data, at)
            case "decision", "opened":
                self._decisions[stream] = _Decision(at)
            case "decision", _:
                # One that a rule answered was never opened, and comes to a person only by an overturn.
                if stream in self._decisions:
                    self._decision(self._decisions[stream], verb, data, at)
            case "review", "joined":
                self._joined[stream, data["lane"]] = at
            case "review", "undone":
                del self._reviewed[stream, data["number"]]
            case "review", _:
                waits = [Sample(at, (at - self._joined[stream, lane]).total_seconds()) for lane in data["lanes"]]
                self._reviewed.setdefault((stream, data["number"]), []).extend(waits)
            case "rule", "restored":
                if stream not in self._stopped:
                    self._ended.pop(stream, None)
            case "rule", _:
                self._stopped |= {stream} if verb == "stopped" else set()
                (self._accepted if verb == "accepted" else self._ended).setdefault(stream, at)
            case _:
                self._note(class_of(data), at, 1)

    def finish(self, now: datetime) -> None:
        self.samples["waited"] += [wait for waits in self._reviewed.values() for wait in waits]
        for decision in self._decisions.values():
            if (answer := decision.answer) is None or (at := decision.answered) is None:
                continue
            self._note("answered", at, 1)
            self._note("waited", at, (at - decision.opened).total_seconds())
            if decision.needed is not None:
                self._note("needed", at, decision.needed)
            if answer["recommended"] and decision.released:
                accepted = answer["option"] == answer["recommended"]
                self._note("accepted", at, accepted)
                self._note("trusted", at, accepted and answer["opened_evidence"])
        for rule, accepted_at in self._accepted.items():
            self._note("rules", accepted_at, 1)
            if (due := accepted_at + PROBATION) <= now:
                self._note("standing", due, self._ended.get(rule, now) >= due)

    def _lane(self, lane: _Lane, verb: str, data: Json, at: datetime) -> None:
        if verb == "started":
            lane.began = lane.began or at
        elif verb == "spent":
            lane.usd, lane.tokens = lane.usd + data["usage"]["usd"], lane.tokens + data["usage"]["tokens"]
        elif verb == "checked":
            self._check(lane, data["check"], at)
        elif data["commit"]:
            self._note("first_pass", at, not lane.failed)
            self._note("to_land", at, (at - (lane.began or at)).total_seconds())
            # An agent that reports no cost did not work for free, so its lane is left out.
            for name, used in (("usd", lane.usd), ("tokens", lane.tokens)):
                if used:
                    self._note(name, at, used)

    def _check(self, lane: _Lane, check: Json, at: datetime) -> None:
        """A finding is fixed when the judge that made it looks at a later step, and does not make it again."""
        if check["by"] == "vet" or check["result"] == "inconclusive":
            return
        judge = (check["stage"], check["by"])
        before = lane.standing.pop(judge, None)
        if before and before["step"] != check["step"]:
            self._note("fixed", at, len(set(_findings(before)) - set(_findings(check))))
        if check["result"] == "failed":
            lane.failed, lane.standing[judge] = True, check

    def _decision(self, decision: _Decision, verb: str, data: Json, at: datetime) -> None:
        if verb == "answered":
            decision.answer, decision.answered = data["answer"], at
        elif verb == "overturned":
            decision.answer = data["answer"]
        elif verb == "undone":
            decision.answer = decision.needed = None
        elif verb == "released":
            decision.released = True
        else:
            decision.needed = data["needed"]

    def _note(self, name: str, at: datetime, value: float) -> None:
        self.samples[name].append(Sample(at, value))


def _findings(check: Json) -> Iterator[tuple[str | None, str]]:
    for finding in check["findings"] if check["result"] == "failed" else ():
        yield finding["path"], finding["code"] or finding["message"]


def class_of(escape: Json) -> str:
    """Only a Confirm counts as asking about something that cannot be undone."""
    if escape["lane"] is None:
        return "not_relays"
    if escape["irreversible"]:
        return "confirmed" if escape["confirmed"] else "irreversible"
    return "asked" if escape["asked"] else "escaped"
