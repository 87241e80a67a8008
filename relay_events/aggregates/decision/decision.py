"""A decision: one question for a person, which gets one answer."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Self

from relay_events.aggregates.base import Actor, Aggregate, Envelope, Event
from relay_events.aggregates.copying import replace, without
from relay_events.aggregates.decision import events as e
from relay_events.aggregates.terms import Option, Question, Reading
from relay_events.errors import Refused

Status = Literal["preparing", "open", "answered", "released", "withdrawn"]

GO_AHEAD, REVERSIBLE_ROUTE, CANCEL_LANE = 1, 2, 3
"""The options of every Confirm."""


@dataclass(frozen=True)
class Saying:
    """A person's own words and what became of them."""

    number: int
    by: str
    words: str
    for_runner: bool
    spoken: bool = False
    reading: Reading | None = None
    problem: str | None = None

    @property
    def unread(self) -> bool:
        return self.reading is None and self.problem is None


@dataclass(frozen=True, kw_only=True)
class Decision(Aggregate):
    noun = "decision"

    raised: e.DecisionRaised
    raised_at: datetime
    status: Status = "preparing"
    reason: str | None = None

    forks: tuple[e.ForkBuilt, ...] = ()
    forks_closed: bool = False
    check_requested: bool = False
    check_ran: e.CheckRan | None = None
    evidence_opened_by: tuple[str, ...] = ()
    sayings: tuple[Saying, ...] = ()

    holder: str | None = None
    passed_by: str | None = None
    passed_note: str | None = None
    holds: dict[str, str | None] = field(default_factory=dict)
    ever_held_by: tuple[str, ...] = ()
    reminders: int = 0
    remind_at: datetime | None = None

    answer: e.Answer | None = None
    answered_by: Actor | None = None
    answered_at: datetime | None = None
    release_at: datetime | None = None
    rule_wanted: bool = False
    turned_away: tuple[str, ...] = ()
    overturned: bool = False
    needed: bool | None = None

    @property
    def key(self) -> str:
        return self.raised.decision

    @property
    def concerns(self) -> tuple[int, ...]:
        return self.raised.lanes

    @property
    def live(self) -> bool:
        return self.status not in ("released", "withdrawn")

    @property
    def waiting(self) -> list[int]:
        return [lane for lane in self.raised.lanes if lane not in self.raised.landed]

    @property
    def question(self) -> Question:
        return self.raised.question

    @property
    def recommended(self) -> int | None:
        """The option that Relay recommends.

        Confirm has none, Investigate has none until its check has run, and a failed fork loses it.
        """
        if self.question.kind == "confirm":
            return None
        if self.question.kind == "investigate":
            outcome = {"failed": "fails", "passed": "passes"}.get(self.check_ran.result) if self.check_ran else None
            return next((n for n, o in enumerate(self.question.options, 1) if outcome and o.if_check == outcome), None)
        fork = self.fork(self.question.recommended)
        return None if fork and fork.check.result != "passed" else self.question.recommended

    @property
    def teaches(self) -> bool:
        """Whether its answers may become a rule."""
        return self.raised.cause == "agent" and self.question.topic is not None and bool(self.question.options)

    @property
    def confirm_word(self) -> str | None:
        return self.raised.irreversible.word if self.raised.irreversible else None

    @property
    def asked(self) -> tuple[str, ...]:
        """Whom it is for now."""
        return (self.holder,) if self.holder else self.raised.route.to

    def passed_over_by(self, actor: Actor) -> tuple[str, ...]:
        """Those in whose place a person answers: all who were asked or, for one of them, any who had taken it up."""
        if actor.kind != "person":
            return ()
        engaged = (*self.ever_held_by, *(saying.by for saying in self.sayings))
        others = (name for name in self.asked if name != actor.name)
        return tuple(name for name in others if actor.name not in self.asked or name in engaged)

    def fork(self, option: int | None) -> e.ForkBuilt | None:
        return next((fork for fork in self.forks if fork.option == option), None)

    def option(self, number: int) -> Option:
        count = len(self.question.options)
        if not count:
            raise Refused("unknown_option", f"{self.key} has no options. Answer it in your own words.")
        if not 1 <= number <= count:
            raise Refused("unknown_option", f"{self.key} has no option {number}. Choose one from 1 to {count}.")
        return self.question.options[number - 1]

    def mooted_by(self, option: int | None) -> list[str]:
        """The decisions that need no answer once this option is chosen."""
        return [self.raised.asked_with[number - 1] for number in (self.option(option).moots if option else ())]

    def is_corrected(self, saying: Saying) -> bool:
        """Whether its author has since said something else that may be an answer."""
        later = (each.reading for each in self.sayings[saying.number :] if each.by == saying.by)
        return any(reading is None or reading.as_ not in ("chat", "question") for reading in later)

    def check_open(self) -> None:
        if self.status == "preparing":
            raise Refused("not_ready", f"{self.key} is not ready: its evidence is being gathered. Wait for its card.")
        if self.status == "withdrawn":
            raise Refused("too_late", f"{self.key} needs no answer any more. {self.reason}")
        if self.answer and self.answered_by:
            first = f"{self.answered_by.name} answered {self.key} first: {self.answer.text.rstrip('.')}."
            raise Refused("already_answered", f"{first} `relay overturn` changes an answer once it is released.")

    def check_confirmed(self, actor: Actor, option: int | None, word: str | None) -> None:
        """Refuses an answer to a Confirm that is not a person's, or that goes ahead without the typed word."""
        if self.question.kind != "confirm":
            return
        if actor.kind != "person":
            raise Refused("needs_person", f"Only a person can answer {self.key}: it cannot be undone.")
        if option == GO_AHEAD:
            actor.check_not_spoken("confirms")
        wanted = self.confirm_word or "confirm"
        if option == GO_AHEAD and (word or "").strip().casefold() != wanted.casefold():
            raise Refused(
                "needs_word",
                f"{self.key} cannot be undone, and is not confirmed yet. To go ahead, confirm with the word {wanted}.",
            )

    def give(self, actor: Actor, answer: e.Answer, release_at: datetime, word: str | None = None) -> list[Event]:
        if actor.kind == "person" or self.status != "preparing":
            self.check_open()
        if actor.kind != "person" and (actor.kind != "rule" or self.raised.guarded):
            raise Refused("needs_person", f"Only a person can answer {self.key}.")
        self.check_confirmed(actor, answer.option, word)
        return [e.DecisionAnswered(answer=answer, release_at=release_at, passed_over=self.passed_over_by(actor))]

    def undo(self) -> list[Event]:
        if self.status == "released":
            raise Refused("too_late", f"The answer to {self.key} has been released. Use `relay overturn` to change it.")
        if self.status != "answered":
            raise Refused("not_answered", f"{self.key} has no answer to undo.")
        return [e.AnswerUndone(tell=self.turned_away)]

    def release(self, now: datetime) -> list[Event]:
        return [e.AnswerReleased()] if self.status == "answered" and self.release_at and now >= self.release_at else []

    def overturn(self, actor: Actor, answer: e.Answer) -> list[Event]:
        if self.status == "answered":
            raise Refused("not_released", f"{self.key} is still in its undo window. Use `relay undo {self.key}`.")
        if self.status != "released" or self.answer is None:
            raise Refused("not_answered", f"{self.key} has no answer to overturn.")
        if self.raised.cause == "split":
            raise Refused("too_late", f"{self.key} cannot be overturned. Cancel the lanes that you do not want.")
        if self.question.kind == "confirm" and answer.option == GO_AHEAD:
            raise Refused("needs_word", "An overturn cannot confirm. Ask for the change again, and confirm its card.")
        if (answer.option, answer.text, answer.note) == (self.answer.option, self.answer.text, self.answer.note):
            raise Refused("same_answer", f"That is the answer that {self.key} has. Give another.")
        earlier = [by.name] if (by := self.answered_by) and by.kind == "person" and by.name != actor.name else []
        return [
            e.AnswerOverturned(answer=answer, passed_over=tuple(dict.fromkeys((*self.passed_over_by(actor), *earlier))))
        ]

    def request_check(self) -> list[Event]:
        if self.question.check is None:
            raise Refused("no_check", f"{self.key} offers no check to run. `relay show {self.key}` has its evidence.")
        settled = self.check_ran is not None and self.check_ran.result != "inconclusive"
        return [] if self.check_requested or settled else [e.CheckRequested()]

    def withdraw(self, reason: str, *, moot: bool = False) -> list[Event]:
        return [e.DecisionWithdrawn(reason=reason, passed_over=tuple(self.holds) if moot else ())] if self.live else []

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, e.DecisionRaised)
        return cls(raised=first.data, raised_at=first.at)

    def evolve(self, envelope: Envelope) -> Self | None:
        event, actor, who, at = envelope.data, envelope.actor, envelope.actor.name, envelope.at
        match event:
            case e.DecisionRaised():
                return self
            case e.DecisionOpened():
                return replace(self, status="open", remind_at=event.remind_at)
            case e.DecisionAnswered():
                answered = replace(self, answer=event.answer, answered_by=actor, answered_at=at)
                return replace(answered, status="answered", release_at=event.release_at)
            case e.AnswerReleased():
                return replace(self, status="released")
            case e.AnswerUndone():
                unanswered = replace(self, answer=None, answered_by=None, answered_at=None, release_at=None)
                return replace(unanswered, status="open", rule_wanted=False, turned_away=(), needed=None)
            case e.AnswerOverturned():
                return replace(self, answer=event.answer, overturned=True, answered_by=actor, answered_at=at)
            case e.DecisionWithdrawn():
                return replace(self, status="withdrawn", reason=event.reason)
            case e.RuleWanted():
                return replace(self, rule_wanted=True)
            case e.LateAnswerRefused():
                return replace(self, turned_away=(*self.turned_away, who))
            case e.ForkBuilt():
                return replace(self, forks=(*self.forks, event))
            case e.ForksClosed():
                return replace(self, forks_closed=True)
            case e.CheckRequested():
                return replace(self, check_requested=True)
            case e.CheckRan():
                return replace(self, check_requested=False, check_ran=event)
            case e.EvidenceOpened():
                return replace(self, evidence_opened_by=(*self.evidence_opened_by, who))
            case e.WordsSaid():
                said = Saying(event.number, who, event.words, event.for_runner, spoken=envelope.actor.spoken)
                return replace(self, sayings=(*self.sayings, said))
            case e.WordsReadBack():
                sayings = (
                    replace(s, reading=event.reading, problem=event.problem) if s.number == event.number else s
                    for s in self.sayings
                )
                return replace(self, sayings=tuple(sayings))
            case e.DecisionHandedOver():
                return replace(self, holder=event.to, passed_by=who, passed_note=event.note, holds={})
            case e.DecisionHeld():
                return replace(self, holds={**self.holds, who: event.note}, ever_held_by=(*self.ever_held_by, who))
            case e.DecisionHoldLifted():
                return replace(self, holds=without(self.holds, event.people))
            case e.DecisionTakenBack():
                return replace(self, holder=None, passed_by=None, passed_note=None)
            case e.DecisionRerouted():
                holds = without(self.holds, event.viewers)
                routed = replace(self, raised=self.raised.model_copy(update={"route": event.route}), holds=holds)
                unhanded = replace(routed, holder=None, passed_by=None, passed_note=None)
                return unhanded if self.holder in event.viewers else routed
            case e.DecisionReminded():
                return replace(self, reminders=self.reminders + 1, remind_at=event.next_at)
            case e.DecisionRated():
                return replace(self, needed=event.needed)
        return None
