"""A lane: one prompt on its way through Plan, Build, Test, Review and Land."""

from datetime import datetime
from typing import Any, Literal, Self

from relay_events.aggregates import lane_events as e
from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.pull_request import PullRequest, followed
from relay_events.aggregates.records import Approval, Assessment, Check, Key, Phase, Step, Waiver, Work
from relay_events.aggregates.terms import Claims, Contract, Delivered, Dispute, Finding, Usage
from relay_events.errors import Refused

_UNPROVEN: dict[str, Any] = {"keys": {}, "assessment": None, "held": None}
_FRESH_LIMITS: dict[str, Any] = {"rounds": 0, "revisions": 0, "stalls": 0, "replanned": False, "last_failure": None}


class Lane(Aggregate):
    noun = "lane"

    number: int
    prompt: str
    author: str
    branch: str
    added_at: datetime
    follows: int | None = None
    worker: str | None = None
    pictures: tuple[str, ...] = ()

    # Where it is, and what stops it.
    phase: Phase = "plan"
    backlog: bool = False
    after: tuple[int, ...] = ()
    question: str | None = None
    paused: str | None = None
    blocked: str | None = None
    held: str | None = None
    held_for: Literal["base", "worker", "remote"] = "base"
    delay: e.Delayed | None = None
    landing: str | None = None
    pull_request: PullRequest | None = None
    ending: Literal["landed", "cancelled"] | None = None
    ending_reason: str | None = None
    commit: str | None = None
    tidied: bool = False

    # What was asked for.
    planned: e.Planned | None = None
    told: tuple[str, ...] = ()
    answers: tuple[Delivered, ...] = ()
    unseen: tuple[str, ...] = ()
    feedback: tuple[Finding, ...] = ()

    # What was built.
    base: str | None = None
    head: str | None = None
    pushed: str | None = None
    behind: bool = False
    conflicts: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    claims: Claims | None = None
    disputes: tuple[Dispute, ...] = ()
    notes: tuple[str, ...] = ()

    # What was proven.
    checks: tuple[Check, ...] = ()
    keys: dict[Key, int] = {}
    risky: bool = False
    checked_as_risky: bool = False
    declared: tuple[str, ...] = ()
    rerouted_from: str | None = None
    waivers: tuple[Waiver, ...] = ()
    assessment: Assessment | None = None
    confirmed: dict[str, str] = {}
    approvals: tuple[Approval, ...] = ()

    # What it has used up.
    attempts: dict[str, int] = {}
    rounds: int = 0
    revisions: int = 0
    stalls: int = 0
    replanned: bool = False
    last_failure: str | None = None
    last_failed_tree: str | None = None
    delays: int = 0
    retries: int = 0
    spent: Usage | None = None
    spent_since_retry: Usage | None = None

    @property
    def key(self) -> str:
        return str(self.number)

    @property
    def concerns(self) -> tuple[int, ...]:
        return (self.number,)

    @property
    def live(self) -> bool:
        return self.ending is None

    @property
    def contract(self) -> Contract | None:
        """The planned contract, with every requirement that people have added since."""
        if self.planned is None:
            return None
        contract = self.planned.contract
        return contract.model_copy(update={"requirements": (*contract.requirements, *self.told)})

    @property
    def paths(self) -> tuple[str, ...]:
        """What it has really changed."""
        return self.steps[-1].work.paths if self.steps else ()

    @property
    def tree(self) -> str | None:
        return self.steps[-1].work.tree if self.steps else None

    @property
    def stranded(self) -> str | None:
        return self.held_for if self.held and self.held_for != "base" else None

    def last_check(self, by: str, stage: str | None = None) -> Check | None:
        return next((c for c in reversed(self.checks) if c.by == by and stage in (None, c.stage)), None)

    def check_steerable(self) -> None:
        if self.ending == "landed":
            raise Refused("too_late", f"Lane {self.number} has landed. Add a new lane for any further change.")
        if self.ending:
            raise Refused("too_late", f"Lane {self.number} was cancelled. Add a new lane to take it up again.")
        if self.landing:
            raise Refused("too_late", f"Lane {self.number} is landing now. Add a new lane for any further change.")

    def start(self) -> list[Event]:
        self.check_steerable()
        if self.blocked:
            raise Refused("blocked", f"Lane {self.number} is blocked. Mend the cause and use `relay retry`.")
        return [e.Started()] if self.backlog or self.paused else []

    def pause(self, reason: str) -> list[Event]:
        self.check_steerable()
        return [] if self.paused else [e.Paused(reason=reason)]

    def retry(self) -> list[Event]:
        self.check_steerable()
        if not (self.blocked or self.paused or self.delay or self.held):
            raise Refused("not_blocked", f"Lane {self.number} is not blocked. `relay lane {self.number}` shows it.")
        return [e.Retried()]

    def cancel(self, reason: str) -> list[Event]:
        self.check_steerable()
        return [e.Cancelled(reason=reason)]

    def note(self, *texts: str) -> list[Event]:
        return [e.Noted(text=text) for text in dict.fromkeys(texts) if text.strip() and text not in self.notes]

    def flag(self, *declared: str) -> list[Event]:
        new = tuple(text for text in dict.fromkeys(declared) if text not in self.declared)
        return [e.Flagged(declared=new)] if new or not self.risky else []

    def step(self, run: str, work: Work) -> list[Event]:
        decisions = tuple(answer.decision for answer in self.answers)
        step = Step(number=len(self.steps) + 1, run=run, work=work, decisions=decisions, fresh=self.unseen)
        return [e.Stepped(step=step)]

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, e.Added)
        return cls(number=first.data.lane, added_at=first.at, **first.data.model_dump(exclude={"lane"}))

    def changes(self, envelope: Envelope) -> dict[str, Any]:
        event = envelope.data
        own = self._progress(event) or self._proof(event) or self._steering(event) or self._waiting(event)
        return own | followed(self.pull_request, envelope)

    def _progress(self, event: Event) -> dict[str, Any]:
        match event:
            case e.HandedOff():
                return {"phase": event.to, "assessment": None, "held": None}
            case e.Reported():
                attempts = {**self.attempts, event.stage: self.attempts.get(event.stage, 0) + 1}
                built = self._built(event) if event.stage == "build" else {}
                return {"attempts": attempts, "delay": None, "delays": 0, **built}
            case e.Spent():
                totals = {"spent": self.spent, "spent_since_retry": self.spent_since_retry}
                return {name: (total or Usage()) + event.usage for name, total in totals.items()}
            case e.Planned():
                return {"planned": event}
            case e.Based():
                return {"base": event.base, "head": event.head, "conflicts": event.conflicts, "behind": False}
            case e.Stepped():
                return {"steps": (*self.steps, event.step), "head": event.step.work.commit, **_UNPROVEN}
            case e.SentBack():
                back = {"phase": event.to, "feedback": event.findings, "behind": self.behind or event.catch_up}
                return {**back, **_UNPROVEN, **self._round(event)}
            case e.Pushed():
                return {"pushed": event.head}
            case e.Noted():
                return {"notes": (*self.notes, event.text)}
            case e.Tidied():
                return {"tidied": True}
        return {}

    def _built(self, event: e.Reported) -> dict[str, Any]:
        """What an agent declared stands until the reversible route has really been built, to its end."""
        built = {"claims": event.claims, "disputes": event.disputes, "unseen": ()}
        rerouted = event.verdict == "pass" and self.rerouted_from not in (None, self.tree)
        return {**built, "declared": (), "rerouted_from": None} if rerouted else built

    def _checked(self, check: Check) -> dict[str, Any]:
        checks = {"checks": (*self.checks, check)}
        if (check.by, check.stage) == ("relay", "test"):
            return {**checks, "checked_as_risky": self.risky}
        vetted = self.last_check("vet")
        # Findings on the contract are not the builder's to mend.
        mended = check.by == "vet" and vetted is not None and vetted.findings == self.feedback
        return {**checks, "feedback": ()} if mended else checks

    def _round(self, event: e.SentBack) -> dict[str, Any]:
        if event.failure is None:
            return {}
        if self.phase == "vet":
            return {"revisions": self.revisions + 1}
        return {
            "rounds": self.rounds + 1,
            "stalls": self.stalls + 1 if event.stalled and event.to != "plan" else 0,
            "replanned": self.replanned or event.to == "plan",
            "last_failure": event.failure,
            "last_failed_tree": self.tree,
        }

    def _proof(self, event: Event) -> dict[str, Any]:
        match event:
            case e.Checked():
                return self._checked(event.check)
            case e.KeyTurned():
                return {"keys": {**self.keys, event.key: event.step}, "feedback": ()}
            case e.Flagged():
                return {"risky": True, "declared": (*self.declared, *event.declared), "rerouted_from": None}
            case e.Assessed():
                return {"assessment": event.assessment}
            case e.Approved():
                return {"approvals": (*self.approvals, event.approval)}
            case e.Boarded():
                return {"landing": event.landing, "held": None}
            case e.Alighted():
                return {"landing": None}
            case e.Landed():
                ended = {"ending": "landed", "commit": event.commit, "landing": None, "phase": "land"}
                return {**ended, "ending_reason": None if event.commit else "Its change was on the base already."}
        return {}

    def _steering(self, event: Event) -> dict[str, Any]:
        match event:
            case e.Started():
                return {"backlog": False, "paused": None}
            case e.Told():
                return {"told": (*self.told, event.text), "pictures": (*self.pictures, *event.pictures)}
            case e.Paused():
                return {"paused": event.reason}
            case e.Blocked():
                return {"blocked": event.reason}
            case e.Retried():
                cleared = dict.fromkeys(("blocked", "paused", "delay", "held", "spent_since_retry"))
                return {**cleared, **_FRESH_LIMITS, "last_failed_tree": None, "retries": self.retries + 1}
            case e.Cancelled():
                return {"ending": "cancelled", "ending_reason": event.reason}
        return {}

    def _waiting(self, event: Event) -> dict[str, Any]:
        match event:
            case e.Queued():
                return {"after": tuple(dict.fromkeys((*self.after, *event.after)))}
            case e.Freed():
                return {"after": tuple(n for n in self.after if n != event.lane), "behind": True}
            case e.Delayed():
                return {"delay": event, "delays": self.delays + 1}
            case e.Held():
                return {"held": event.reason, "held_for": "base"}
            case e.Stranded():
                return {"held": event.reason, "held_for": event.waits_for}
            case e.Resumed():
                return {"held": None}
            case e.Asked():
                return {"question": event.decision}
            case e.Excused():
                return {"question": None}
            case e.Answered():
                return self._answered(event)
        return {}

    def _answered(self, event: e.Answered) -> dict[str, Any]:
        """An overturned answer takes its waivers and its confirmation with it."""
        decision = event.answer.decision
        confirmed = {name: part for name, part in self.confirmed.items() if name != decision}
        return {
            "question": None if self.question == decision else self.question,
            "answers": (*(answer for answer in self.answers if answer.decision != decision), event.answer),
            "unseen": tuple(dict.fromkeys((*self.unseen, decision))),
            "waivers": (*(waiver for waiver in self.waivers if waiver.decision != decision), *event.waivers),
            "confirmed": {**confirmed, decision: event.confirms} if event.confirms else confirmed,
            "rerouted_from": self.tree if event.reversible_route else None if event.confirms else self.rerouted_from,
        }
