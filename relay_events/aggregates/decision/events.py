"""Everything that can happen to a decision."""

from datetime import datetime
from typing import Literal

from relay_events.aggregates.base import Event
from relay_events.aggregates.records import Check, CommandRun, Irreversible, Work
from relay_events.aggregates.terms import (
    Comment,
    EvidenceHash,
    ExhibitKind,
    Finding,
    Part,
    Question,
    Reading,
    Result,
    Value,
)

Cause = Literal["agent", "dispute", "clash", "gate", "board", "split"]


class Route(Value):
    """Who is asked. `owners` and `unreachable` are CODEOWNERS handles, `specific` if not just those of `*`."""

    to: tuple[str, ...]
    authors: tuple[str, ...]
    paths: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    unreachable: tuple[str, ...] = ()
    specific: bool | None = None


class Exhibit(Value):
    """Something to look at beside a question. `evidence` holds a picture, a diff, text, or a table as JSON rows.

    For a chart or a diagram it holds the source, from which Relay made a `drawing` to point at and a `picture`.
    """

    kind: ExhibitKind
    title: str
    evidence: EvidenceHash
    option: int | None = None
    drawing: EvidenceHash | None = None
    picture: EvidenceHash | None = None


class DecisionRaised(Event):
    """A question needs a person.

    No rule or switch answers a `guarded` one. `lane_owners` own what the lane really changed, and bind a rule.
    `commit` is what forks start from and what the offered check runs on. Of its `lanes`, the `landed` ones do not wait.
    `asked_with` lists all the decisions of one report in its order, and `sent_with` those that share its chat message.
    `parts` are the lanes of a proposed split.
    """

    type = "decision.raised"
    decision: str
    question: Question
    cause: Cause
    route: Route
    lanes: tuple[int, ...] = ()
    landed: tuple[int, ...] = ()
    board: str | None = None
    guarded: bool = True
    lane_owners: tuple[str, ...] = ()
    commit: str | None = None
    forks: bool = False
    findings: tuple[Finding, ...] = ()
    irreversible: Irreversible | None = None
    exhibits: tuple[Exhibit, ...] = ()
    asked_with: tuple[str, ...] = ()
    sent_with: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()


class DecisionOpened(Event):
    """The card is ready and enters the hand."""

    type = "decision.opened"
    remind_at: datetime | None = None


class ForkBuilt(Event):
    """One option of a Pick was built and tested. `work` is None when nothing came of it.

    What its builder `declared` irreversible, its `notes` and its `assumptions` reach the lane if the option is chosen.
    """

    type = "decision.fork_built"
    option: int
    run: str
    branch: str
    work: Work | None
    check: Check
    declared: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()


class ForksClosed(Event):
    """The forks' branches were put away."""

    type = "decision.forks_closed"


class CheckRequested(Event):
    """The offered check is to be run."""

    type = "decision.check_requested"


class CheckRan(Event):
    """The offered check was run. It `failed` if any run did."""

    type = "decision.check_ran"
    result: Result
    summary: str
    runs: tuple[CommandRun, ...]


class EvidenceOpened(Event):
    """A person looked at the evidence."""

    type = "decision.evidence_opened"


class WordsSaid(Event):
    """A person replied in their own words. Nothing reaches the lane until they accept a reading."""

    type = "decision.said"
    number: int
    words: str
    for_runner: bool = True


class WordsReadBack(Event):
    """An agent said how it understood those words, or a `problem` kept it from saying."""

    type = "decision.read_back"
    number: int
    reading: Reading | None
    problem: str | None = None


class Answer(Value):
    """What was chosen or said in answer.

    `words` are the person's own, where `text` is a reading of them. `shown` is the hash of their card.
    """

    option: int | None
    text: str
    note: str | None = None
    words: str | None = None
    comments: tuple[Comment, ...] = ()
    shown: EvidenceHash | None = None
    opened_evidence: bool = False
    recommended: int | None = None


class DecisionAnswered(Event):
    """An answer was given, and waits in the undo window. `passed_over` are the owners in whose place it was given."""

    type = "decision.answered"
    answer: Answer
    release_at: datetime
    passed_over: tuple[str, ...] = ()


class RuleWanted(Event):
    """A person asked that the answer become a rule when it is released."""

    type = "decision.rule_wanted"


class LateAnswerRefused(Event):
    """Someone answered second."""

    type = "decision.turned_away"


class AnswerUndone(Event):
    """The answer was taken back, so the decision is open again. `tell` are those who were turned away meanwhile."""

    type = "decision.undone"
    tell: tuple[str, ...] = ()


class AnswerReleased(Event):
    """The answer left the undo window."""

    type = "decision.released"


class AnswerOverturned(Event):
    """A released answer was changed. `passed_over` are the owners, and whoever gave the old answer."""

    type = "decision.overturned"
    answer: Answer
    passed_over: tuple[str, ...] = ()


class DecisionHeld(Event):
    """An owner asked that nobody else answer for now."""

    type = "decision.held"
    note: str | None = None


class DecisionHoldLifted(Event):
    """The holds of these `people` are over."""

    type = "decision.hold_lifted"
    people: tuple[str, ...]


class DecisionHandedOver(Event):
    """The decision was handed to someone, who alone may answer it."""

    type = "decision.passed"
    to: str
    note: str | None = None


class DecisionRerouted(Event):
    """The people have changed, so it goes by this route. A handover to one of the `viewers` is over."""

    type = "decision.rerouted"
    route: Route
    viewers: tuple[str, ...]


class DecisionTakenBack(Event):
    """The handover is over."""

    type = "decision.taken_back"


class DecisionWithdrawn(Event):
    """The question no longer needs an answer. `passed_over` had it on hold when another's answer made it moot."""

    type = "decision.withdrawn"
    reason: str
    passed_over: tuple[str, ...] = ()


class DecisionReminded(Event):
    """A reminder fell due. The first reminder goes to those asked, the second to the author too."""

    type = "decision.reminded"
    next_at: datetime | None = None


class DecisionRated(Event):
    """A person said whether this needed them."""

    type = "decision.rated"
    needed: bool
