"""The samples that measures.py works from: a small tally for each lane, decision, review, rule and escape."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from pydantic_core import to_json

from relay_events.aggregates import rule
from relay_events.aggregates.base import Event
from relay_events.aggregates.decision import events as decision
from relay_events.aggregates.escape import EscapeReported
from relay_events.aggregates.lane import events as lane
from relay_events.aggregates.records import Check
from relay_events.aggregates.review import events as review
from relay_events.projections.base import Batch, Projection

PROBATION = timedelta(days=30).total_seconds()
Sample = tuple[str, float, float]
"""A name, a Unix time and a value."""


class Metrics(Projection):
    name = "metrics"
    version = 1
    tables = {"metrics": "(stream TEXT PRIMARY KEY, samples TEXT, tally TEXT)"}

    def apply(self, batch: Batch) -> None:
        stored, rows = batch.stored("metrics", "tally"), []
        for stream, events in batch.streams.items():
            if not (kind := _TALLIES.get(stream.partition(":")[0])):
                continue
            tally = kind(**json.loads(stored[stream][0]) if stream in stored else {})
            for _, envelope, _ in events:
                tally.take(envelope.data, envelope.at.timestamp())
            rows.append((stream, to_json(list(tally.samples())), to_json(vars(tally))))
        self.db.executemany("REPLACE INTO metrics VALUES (?, CAST(? AS TEXT), CAST(? AS TEXT))", rows)


@dataclass
class _Tally:
    """What is kept of one aggregate between batches, as plain JSON."""

    noted: list[Sample] = field(default_factory=list)

    def take(self, event: Event, at: float) -> None:
        if isinstance(event, EscapeReported):
            self.noted.append((class_of(event), at, 1))

    def samples(self) -> Iterator[Sample]:
        return iter(self.noted)


@dataclass
class _Lane(_Tally):
    began: float | None = None
    usd: float = 0
    tokens: int = 0
    failed: bool = False
    standing: dict[str, tuple[int | None, list[str]]] = field(default_factory=dict)
    """The step and findings of each judge's last check, where it failed."""

    def take(self, event: Event, at: float) -> None:
        match event:
            case lane.LaneAdded(backlog=False) | lane.LaneStarted():
                self.began = self.began or at
            case lane.UsageRecorded(usage=usage):
                self.usd, self.tokens = self.usd + usage.usd, self.tokens + usage.tokens
            case lane.WorkChecked(check=check) if check.by != "vet" and check.result != "inconclusive":
                self._check(check, at)
            case lane.LaneLanded() if event.commit:
                self.noted += [("first_pass", at, not self.failed), ("to_land", at, round(at - (self.began or at), 6))]
                # An agent that reports no cost did not work for free, so its lane is left out.
                self.noted += [(name, at, used) for name, used in (("usd", self.usd), ("tokens", self.tokens)) if used]
            case lane.LaneReverted():
                self.noted.append(("reverted", at, 1))
            case lane.RevertUndone():
                self.noted = [sample for sample in self.noted if sample[0] != "reverted"]

    def _check(self, check: Check, at: float) -> None:
        """A finding is fixed when the judge that made it looks at a later step, and does not make it again."""
        judge, failed = f"{check.stage} {check.by}", check.result == "failed"
        findings = [json.dumps([each.path, each.code or each.message]) for each in check.findings if failed]
        before = self.standing.pop(judge, None)
        if before and before[0] != check.step:
            self.noted.append(("fixed", at, len(set(before[1]) - set(findings))))
        if failed:
            self.failed, self.standing[judge] = True, (check.step, findings)


@dataclass
class _Decision(_Tally):
    opened: float | None = None
    answered: float | None = None
    accepted: bool | None = None
    """Whether the answer is the recommended one, if there was any."""
    opened_evidence: bool = False
    released: bool = False
    needed: bool | None = None

    def take(self, event: Event, at: float) -> None:
        match event:
            case decision.DecisionOpened():
                self.opened = at
            case _ if self.opened is None:
                pass  # One that a rule answered was never opened, and comes to a person only by an overturn.
            case decision.DecisionAnswered(answer=answer) | decision.AnswerOverturned(answer=answer):
                self.answered = at if isinstance(event, decision.DecisionAnswered) else self.answered
                self.accepted = answer.option == answer.recommended if answer.recommended else None
                self.opened_evidence = answer.opened_evidence
            case decision.AnswerUndone():
                self.answered = self.needed = None
            case decision.AnswerReleased():
                self.released = True
            case decision.DecisionRated():
                self.needed = event.needed

    def samples(self) -> Iterator[Sample]:
        if self.opened and (at := self.answered):
            yield from (("answered", at, 1), ("waited", at, round(at - self.opened, 6)))
            if self.needed is not None:
                yield "needed", at, self.needed
            if self.accepted is not None and self.released:
                yield from (("accepted", at, self.accepted), ("trusted", at, self.accepted and self.opened_evidence))


@dataclass
class _Review(_Tally):
    joined: dict[str, float] = field(default_factory=dict)
    waits: dict[str, list[Sample]] = field(default_factory=dict)
    """By the number of the approval or request, which may be undone."""

    def take(self, event: Event, at: float) -> None:
        match event:
            case review.LaneJoined():
                self.joined[str(event.lane)] = at
            case review.ReviewApproved() | review.ChangesRequested():
                waits = [("waited", at, round(at - self.joined.get(str(each), at), 6)) for each in event.lanes]
                self.waits.setdefault(str(event.number), []).extend(waits)
            case review.ReviewUndone():
                self.waits.pop(str(event.number), None)

    def samples(self) -> Iterator[Sample]:
        return (wait for waits in self.waits.values() for wait in waits)


@dataclass
class _Rule(_Tally):
    accepted: float | None = None
    ended: float | None = None
    stopped: bool = False

    def take(self, event: Event, at: float) -> None:
        match event:
            case rule.RuleAccepted():
                self.accepted = self.accepted or at
            case rule.RuleStopped() | rule.RuleDeleted():
                self.ended, self.stopped = self.ended or at, self.stopped or isinstance(event, rule.RuleStopped)
            case rule.RuleRestored() if not self.stopped:
                self.ended = None

    def samples(self) -> Iterator[Sample]:
        """The second lies in the future at first, and counts once its time has come."""
        if self.accepted:
            due = self.accepted + PROBATION
            yield from (("rules", self.accepted, 1), ("standing", due, (self.ended or due) >= due))


_TALLIES = {"lane": _Lane, "decision": _Decision, "review": _Review, "rule": _Rule, "escape": _Tally}


def class_of(escape: EscapeReported) -> str:
    """Only a Confirm counts as asking about something that cannot be undone."""
    if escape.lane is None:
        return "not_relays"
    if escape.irreversible:
        return "confirmed" if escape.confirmed else "irreversible"
    return "asked" if escape.asked else "escaped"
