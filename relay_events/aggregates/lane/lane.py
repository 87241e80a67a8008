"""A lane: one prompt on its way through Plan, Build, Test, Review and Land."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Self

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.lane import folds
from relay_events.aggregates.lane.parts import Build, Effort, Inputs, LaneOutcome, Proof, Waits
from relay_events.aggregates.lane.pull_request import PullRequest
from relay_events.aggregates.lane.ticket import News, Ticket
from relay_events.aggregates.records import Assumption, Check, Phase, Requirement, Step, Work
from relay_events.aggregates.terms import Contract
from relay_events.errors import Refused

Ending = Literal["landed", "cancelled", "answered", "split"]
ENDED: dict[Ending, str] = {
    "landed": "has landed",
    "cancelled": "was cancelled",
    "answered": "was answered",
    "split": "was split",
}


@dataclass(frozen=True, kw_only=True)
class Lane(Aggregate):
    noun = "lane"

    number: int
    prompt: str
    author: str
    branch: str
    added_at: datetime
    follows: int | None = None
    part_of: int | None = None
    revert: e.Revert | None = None
    worker: str | None = None

    phase: Phase = "plan"
    landing: str | None = None
    ending: Ending | None = None

    inputs: Inputs = field(default_factory=Inputs)
    waits: Waits = field(default_factory=Waits)
    build: Build = field(default_factory=Build)
    proof: Proof = field(default_factory=Proof)
    effort: Effort = field(default_factory=Effort)
    outcome: LaneOutcome = field(default_factory=LaneOutcome)
    pull_request: PullRequest | None = None
    ticket: Ticket | None = None
    ticket_told: tuple[News, ...] = ()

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
    def added_texts(self) -> tuple[str, ...]:
        """The texts of the added requirements that still hold."""
        return tuple(each.text for each in self.inputs.added if not each.withdrawn_by)

    @property
    def requests(self) -> list[Requirement]:
        """Every request for changes that an owner has made."""
        return [each for each in self.inputs.added if each.review]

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
        """Whether each requirement must be scored. A bare prompt need not be, until an owner asks for changes."""
        asked = any(not each.withdrawn_by for each in self.requests)
        return self.inputs.planned is not None and (asked or not self.inputs.planned.default)

    @property
    def numbered(self) -> dict[int, Requirement]:
        """The added requirements that still hold, by their number in the contract."""
        first = len(self.inputs.planned.contract.requirements) + 1 if self.inputs.planned else 1
        return dict(enumerate((each for each in self.inputs.added if not each.withdrawn_by), first))

    @property
    def contract(self) -> Contract | None:
        """The planned contract, with every requirement that people have added since."""
        if self.inputs.planned is None:
            return None
        contract = self.inputs.planned.contract
        return contract.model_copy(update={"requirements": (*contract.requirements, *self.added_texts)})

    @property
    def paths(self) -> tuple[str, ...]:
        """The paths that it has really changed."""
        return self.build.steps[-1].work.paths if self.build.steps else ()

    @property
    def landed_paths(self) -> tuple[str, ...]:
        """The paths of the diff that the gate saw, or else all that it has changed."""
        return self.proof.assessment.paths if self.proof.assessment else self.paths

    @property
    def co_authors(self) -> tuple[str, ...]:
        """The people, beside its author, who took it and committed."""
        return tuple(dict.fromkeys(name for name in self.build.by_hand.values() if name != self.author))

    @property
    def authors(self) -> tuple[str, ...]:
        return (self.author, *self.co_authors)

    @property
    def side_branch(self) -> str:
        """Where a person works on it once its own branch is a pull request's."""
        return f"{self.branch}-taken"

    @property
    def reverts(self) -> int | None:
        return self.revert.lane if self.revert else None

    @property
    def is_plain_revert(self) -> bool:
        """Whether it is exactly the revert that git made, which leaves no agent anything to judge."""
        untouched = not (self.build.conflicts or self.inputs.added or self.effort.attempts.get("build"))
        return self.revert is not None and len(self.build.steps) == 1 and untouched and not self.build.steps[0].by

    @property
    def tree(self) -> str | None:
        return self.build.steps[-1].work.tree if self.build.steps else None

    @property
    def awaited_resource(self) -> str | None:
        """What its next task needs and cannot reach: "worker" or "remote"."""
        return self.waits.held_for if self.waits.held and self.waits.held_for in ("worker", "remote") else None

    @property
    def awaits_turn(self) -> bool:
        return self.waits.held is not None and self.waits.held_for == "lanes"

    def requirement(self, name: str) -> Requirement:
        holding = {each.id: each for each in self.numbered.values()}
        if found := holding.get(name.strip().upper()):
            return found
        choice = f"Choose from: {', '.join(holding)}." if holding else "It has none."
        raise Refused("unknown_requirement", f"{name} is not an added requirement of lane {self.number}. {choice}")

    def assumption(self, name: str) -> Assumption:
        made = {each.id: each for each in self.inputs.assumptions}
        if found := made.get(name.strip().upper()):
            return found
        choice = f"Choose from: {', '.join(made)}." if made else "It has none."
        raise Refused("unknown_assumption", f"{name} is not an assumption of lane {self.number}. {choice}")

    def renumbered(self, requirement: int | None, step: int) -> int | None:
        """Today's number of the requirement that had this number at that step. None if it was taken back."""
        planned = len(self.inputs.planned.contract.requirements) if self.inputs.planned else 0
        if requirement is None or requirement <= planned:
            return requirement
        then = [each for each in self.inputs.added if each.withdrawn_after is None or each.withdrawn_after >= step]
        meant = then[requirement - planned - 1 :][:1]
        return next((number for number, each in self.numbered.items() if each in meant), None)

    def depends_on(self, number: int) -> bool:
        """Whether it has ever come after that lane, be that one landed or not."""
        return number in (
            *self.waits.needs,
            self.follows,
            *(self.inputs.planned.contract.after if self.inputs.planned else ()),
        )

    def last_check(self, by: str, stage: str | None = None) -> Check | None:
        return next((c for c in reversed(self.proof.checks) if c.by == by and stage in (None, c.stage)), None)

    def check_steerable(self) -> None:
        if self.ending == "cancelled":
            raise Refused("too_late", f"Lane {self.number} was cancelled. Add a new lane to take it up again.")
        if self.ending == "split":
            parts = ", ".join(map(str, self.outcome.parts))
            raise Refused("too_late", f"Lane {self.number} was split. Its work goes on in lanes {parts}.")
        if self.ending:
            raise Refused(
                "too_late", f"Lane {self.number} {ENDED[self.ending]}. Add a new lane for any further change."
            )
        if self.landing:
            raise Refused("too_late", f"Lane {self.number} is landing now. Add a new lane for any further change.")

    def start(self) -> list[Event]:
        self.check_steerable()
        if self.waits.taken:
            cause = f"{self.waits.taken.by} has taken lane {self.number}."
            raise Refused("taken", f"{cause} `relay give {self.number}` lets it go on.")
        if self.waits.blocked:
            raise Refused("blocked", f"Lane {self.number} is blocked. Mend the cause and use `relay retry`.")
        return [e.LaneStarted()] if self.waits.backlog or self.waits.paused else []

    def pause(self, reason: str) -> list[Event]:
        self.check_steerable()
        return [] if self.waits.paused else [e.LanePaused(reason=reason)]

    def retry(self) -> list[Event]:
        self.check_steerable()
        if not (self.waits.blocked or self.waits.paused or self.waits.delay or self.waits.held):
            raise Refused("not_blocked", f"Lane {self.number} is not blocked. `relay lane {self.number}` shows it.")
        return [e.LaneRetried()]

    def cancel(self, reason: str) -> list[Event]:
        self.check_steerable()
        return [e.LaneCancelled(reason=reason)]

    def note(self, *texts: str, problem: bool = False) -> list[Event]:
        new = (text for text in dict.fromkeys(texts) if text.strip() and text not in self.build.notes)
        return [e.NoteAdded(text=text, problem=problem) for text in new]

    def assume(self, stage: str, *texts: str) -> list[Event]:
        known = [each.text for each in self.inputs.assumptions]
        new = enumerate((text for text in dict.fromkeys(texts) if text not in known), len(known) + 1)
        return [e.AssumptionMade(assumption=f"G{number}", text=text, stage=stage) for number, text in new]

    def flag(self, *declared: str) -> list[Event]:
        new = tuple(text for text in dict.fromkeys(declared) if text not in self.proof.declared)
        return [e.RiskFlagged(declared=new)] if new or not self.proof.risky else []

    def step(self, run: str, work: Work) -> list[Event]:
        decisions = tuple(answer.decision for answer in self.inputs.answers)
        step = Step(number=len(self.build.steps) + 1, run=run, work=work, decisions=decisions, fresh=self.inputs.unseen)
        return [e.StepCommitted(step=step)]

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        added = first.data
        assert isinstance(added, e.LaneAdded)
        return cls(
            number=added.lane,
            prompt=added.prompt,
            author=added.author,
            branch=added.branch,
            added_at=first.at,
            follows=added.follows,
            part_of=added.part_of,
            worker=added.worker,
            ticket=added.ticket,
            inputs=Inputs(pictures=added.pictures),
            revert=added.reverts,
            waits=Waits(backlog=added.backlog, needs=added.needs, incoming=folds.incoming_with(added)),
        )

    def evolve(self, envelope: Envelope) -> "Lane | None":
        return folds.evolve(self, envelope)
