"""A rule: an answer that people have given often enough not to be asked again."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.copying import replace
from relay_events.aggregates.terms import Value
from relay_events.errors import Refused

RuleKind = Literal["decide", "correct", "pick", "investigate"]


class Binding(Value):
    """What a question must match for a rule to answer it.

    With no topic it is earned autonomy: take the recommendation for this kind.
    """

    kind: RuleKind
    topic: str | None = None
    label: str | None = None
    owners: tuple[str, ...] = ()


class RuleOffered(Event):
    """A rule was offered.

    `sources` are the decisions whose answers made it, and `teachers` the people who gave them.
    """

    type = "rule.offered"
    rule: str
    binding: Binding
    sources: tuple[str, ...]
    teachers: tuple[str, ...]


class RuleAccepted(Event):
    """A person switched the rule on."""

    type = "rule.accepted"


class RuleUsed(Event):
    """The rule answered a decision."""

    type = "rule.used"
    decision: str


class RuleOverturned(Event):
    """A person changed an answer that the rule gave."""

    type = "rule.overturned"
    decision: str


class RuleStopped(Event):
    """The rule was stopped, and answers nothing more."""

    type = "rule.stopped"
    reason: str


class RuleDeleted(Event):
    """A person removed the rule, or declined the offer."""

    type = "rule.deleted"


class RuleRestored(Event):
    """A person undid the deletion. The rule is again in force, on offer or stopped, as it was."""

    type = "rule.restored"


@dataclass(frozen=True, kw_only=True)
class Rule(Aggregate):
    noun = "rule"

    offered: RuleOffered
    state: Literal["offered", "active", "stopped", "deleted"] = "offered"
    accepted_by: str | None = None
    accepted_at: datetime | None = None
    ended_at: datetime | None = None
    deleted_by: str | None = None
    reason: str | None = None
    uses: int = 0
    overturns: int = 0

    @property
    def key(self) -> str:
        return self.offered.rule

    @property
    def live(self) -> bool:
        return self.state in ("offered", "active")

    @property
    def binding(self) -> Binding:
        return self.offered.binding

    def accept(self) -> list[Event]:
        if not self.live:
            raise Refused("too_late", f"{self.key} is {self.state}. Answer with --rule to make a new rule.")
        return [RuleAccepted()] if self.state == "offered" else []

    def overturn(self, decision: str) -> list[Event]:
        """Records an overturn. A learned rule stops at its second overturn, earned autonomy at its first."""
        events: list[Event] = [RuleOverturned(decision=decision)]
        if self.binding.topic is None:
            return events + self.stop(f"{decision} was overturned, so Relay asks again.")
        return events + (self.stop("It was overturned twice.") if self.overturns else [])

    def stop(self, reason: str) -> list[Event]:
        return [RuleStopped(reason=reason)] if self.live else []

    def delete(self) -> list[Event]:
        return [] if self.state == "deleted" else [RuleDeleted()]

    def restore(self) -> list[Event]:
        return [RuleRestored()] if self.state == "deleted" else []

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, RuleOffered)
        return cls(offered=first.data)

    def evolve(self, envelope: Envelope) -> Self | None:
        match envelope.data:
            case RuleOffered():
                return self
            case RuleAccepted():
                return replace(self, state="active", accepted_by=envelope.actor.name, accepted_at=envelope.at)
            case RuleUsed():
                return replace(self, uses=self.uses + 1)
            case RuleOverturned():
                return replace(self, overturns=self.overturns + 1)
            case RuleStopped(reason=reason):
                return replace(self, state="stopped", reason=reason, ended_at=envelope.at)
            case RuleDeleted():
                return replace(
                    self, state="deleted", ended_at=self.ended_at or envelope.at, deleted_by=envelope.actor.name
                )
            case RuleRestored() if self.reason:
                return replace(self, state="stopped", deleted_by=None)
            case RuleRestored():
                return replace(self, state="active" if self.accepted_by else "offered", ended_at=None, deleted_by=None)
        return None
