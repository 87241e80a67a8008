"""A lane: one prompt on its way through Plan, Build, Test, Review and Land."""

from datetime import datetime
from typing import Any, Literal, Self

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.lane.folds import changed_by
from relay_events.aggregates.lane.pull_request import PullRequest, followed
from relay_events.aggregates.lane.requirements import requirement_changes
from relay_events.aggregates.records import Approval, Assessment, Check, Key, Phase, Requirement, Step, Waiver, Work
from relay_events.aggregates.terms import Claims, Contract, Delivered, Dispute, Finding, Usage
from relay_events.errors import Refused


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
    needs: tuple[int, ...] = ()
    question: str | None = None
    paused: str | None = None
    blocked: str | None = None
    blocked_on: str | None = None
    failed_in: Phase | None = None
    held: str | None = None
    held_for: Literal["base", "worker", "remote", "lanes"] = "base"
    turn: tuple[str, ...] = ()
    skips_turn: bool = False
    delay: e.LaneDelayed | None = None
    landing: str | None = None
    pull_request: PullRequest | None = None
    ending: Literal["landed", "cancelled"] | None = None
    ending_reason: str | None = None
    commit: str | None = None
    dropped: bool = False
    found_at: str | None = None
    tidied: bool = False

    # What was asked for.
    planned: e.ContractWritten | None = None
    added: tuple[Requirement, ...] = ()
    answers: tuple[Delivered, ...] = ()
    unseen: tuple[str, ...] = ()
    feedback: tuple[Finding, ...] = ()

    # What was built.
    base: str | None = None
    head: str | None = None
    pushed: str | None = None
    behind: bool = False
    conflicts: tuple[str, ...] = ()
    unmergeable: tuple[str, ...] = ()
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
    def told(self) -> tuple[str, ...]:
        """The added requirements that still hold."""
        return tuple(each.text for each in self.added if not each.withdrawn_by)

    @property
    def requests(self) -> list[Requirement]:
        """Every request for changes that an owner has made."""
        return [each for each in self.added if each.review]

    @property
    def unmet_requesters(self) -> list[str]:
        """The owners whose request for changes the review agent last found not met."""
        if (check := self.last_check("review")) is None:
            return []
        failed = (self.renumbered(score.requirement, check.step or 0) for score in check.scorecard if not score.met)
        unmet = (self.numbered[number] for number in failed if number in self.numbered)
        return list(dict.fromkeys(each.by for each in unmet if each.review))

    @property
    def needs_scorecard(self) -> bool:
        """A contract that is only the prompt needs none, until an owner asks for changes."""
        asked = any(not each.withdrawn_by for each in self.requests)
        return self.planned is not None and (asked or not self.planned.default)

    @property
    def numbered(self) -> dict[int, Requirement]:
        """The added requirements that still hold, by their number in the contract."""
        first = len(self.planned.contract.requirements) + 1 if self.planned else 1
        return dict(enumerate((each for each in self.added if not each.withdrawn_by), first))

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
        return self.held_for if self.held and self.held_for in ("worker", "remote") else None

    @property
    def awaits_turn(self) -> bool:
        return self.held is not None and self.held_for == "lanes"

    def requirement(self, name: str) -> Requirement:
        holding = {each.id: each for each in self.numbered.values()}
        if found := holding.get(name.strip().upper()):
            return found
        choice = f"Choose from: {', '.join(holding)}." if holding else "It has none."
        raise Refused("unknown_requirement", f"{name} is not an added requirement of lane {self.number}. {choice}")

    def renumbered(self, requirement: int | None, step: int) -> int | None:
        """Today's number of the requirement that had this number at that step. None if it was taken back."""
        planned = len(self.planned.contract.requirements) if self.planned else 0
        if requirement is None or requirement <= planned:
            return requirement
        then = [each for each in self.added if each.withdrawn_after is None or each.withdrawn_after >= step]
        meant = then[requirement - planned - 1 :][:1]
        return next((number for number, each in self.numbered.items() if each in meant), None)

    def depends_on(self, number: int) -> bool:
        """Whether it has ever come after that lane, be that one landed or not."""
        return number in (*self.needs, self.follows, *(self.planned.contract.after if self.planned else ()))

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
        return [e.LaneStarted()] if self.backlog or self.paused else []

    def pause(self, reason: str) -> list[Event]:
        self.check_steerable()
        return [] if self.paused else [e.LanePaused(reason=reason)]

    def retry(self) -> list[Event]:
        self.check_steerable()
        if not (self.blocked or self.paused or self.delay or self.held):
            raise Refused("not_blocked", f"Lane {self.number} is not blocked. `relay lane {self.number}` shows it.")
        return [e.LaneRetried()]

    def cancel(self, reason: str) -> list[Event]:
        self.check_steerable()
        return [e.LaneCancelled(reason=reason)]

    def note(self, *texts: str, problem: bool = False) -> list[Event]:
        new = (text for text in dict.fromkeys(texts) if text.strip() and text not in self.notes)
        return [e.NoteAdded(text=text, problem=problem) for text in new]

    def flag(self, *declared: str) -> list[Event]:
        new = tuple(text for text in dict.fromkeys(declared) if text not in self.declared)
        return [e.RiskFlagged(declared=new)] if new or not self.risky else []

    def step(self, run: str, work: Work) -> list[Event]:
        decisions = tuple(answer.decision for answer in self.answers)
        step = Step(number=len(self.steps) + 1, run=run, work=work, decisions=decisions, fresh=self.unseen)
        return [e.StepCommitted(step=step)]

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, e.LaneAdded)
        return cls(number=first.data.lane, added_at=first.at, **first.data.model_dump(exclude={"lane"}))

    def changes(self, envelope: Envelope) -> dict[str, Any]:
        return (
            changed_by(self, envelope.data)
            | followed(self.pull_request, envelope)
            | requirement_changes(self, envelope)
        )
