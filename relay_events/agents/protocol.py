"""Defines the request that an agent gets and the report that it gives back."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from relay_events.aggregates.lane.ticket import TicketText
from relay_events.aggregates.records import Assumption
from relay_events.aggregates.terms import (
    AgentStage,
    Claims,
    CommitMessage,
    Contract,
    Delivered,
    Dispute,
    Finding,
    Kind,
    Link,
    Part,
    Question,
    Reading,
    Result,
    Score,
    Text,
    Value,
)
from relay_events.exhibits.form import MOST_EXHIBITS, ExhibitForm, with_own_titles

LARGEST_REPORT = 200_000


class InvalidReport(Exception):
    """Refuses a report. The message is for the agent, and says what to mend."""


class MinorFault(InvalidReport):
    """Is worth asking again for, and not worth blocking a lane: on the last try the report is taken as it is."""


class LaneRef(Value):
    number: int
    prompt: str


class WholeTask(LaneRef):
    """The lane that was split, with what people had added to it, and all of its parts."""

    added: tuple[str, ...] = ()
    parts: tuple[LaneRef, ...] = ()


class Feedback(Finding):
    output: str | None = None


class Fork(Value):
    key: str
    label: str
    detail: str | None = None


class CheckRun(Value):
    command: str
    exit_code: int | None = None
    result: Result
    output: str = ""
    flaky: tuple[str, ...] = ()
    failing_on_base: tuple[str, ...] = ()


class Spec(Value):
    path: str
    text: str


class RunningApp(Value):
    """The project, started for a reviewer. `browser` starts an MCP server that saves pictures into `screenshots`."""

    url: str
    browser: tuple[str, ...]
    screenshots: str


class Precedent(Value):
    decision: str
    question: str
    answer: str
    detail: str | None = None
    note: str | None = None
    by: str
    at: str


class Topic(Value):
    topic: str
    kind: Kind
    options: tuple[str, ...] = ()


class AgentRequest(Value):
    """What an agent is given for one run. docs/agents.md describes each field."""

    protocol: Literal[1] = 1
    stage: AgentStage
    attempt: int = 1
    lane: LaneRef
    instructions: str = ""
    contract: Contract | None = None
    feedback: tuple[Feedback, ...] = ()
    answers: tuple[Delivered, ...] = ()
    assumptions: tuple[Assumption, ...] = ()
    part_of: WholeTask | None = None
    ticket: TicketText | None = None
    written_by: tuple[str, ...] = ()
    fork: Fork | None = None
    said: str | None = None
    decision: dict[str, Any] | None = None
    default_contract: bool = False
    added: tuple[str, ...] = ()
    diff: str = ""
    base: str = ""
    landed_meanwhile: tuple[str, ...] = ()
    commands: dict[str, str] | None = None
    claims: Claims | None = None
    checks: tuple[CheckRun, ...] = ()
    specs: tuple[Spec, ...] = ()
    rubric: str | None = None
    pictures: tuple[str, ...] = ()
    topics: tuple[Topic, ...] = ()
    irreversible: tuple[str, ...] = ()
    precedents: tuple[Precedent, ...] = ()
    other_lanes: tuple[LaneRef, ...] = ()
    guidance: str | None = None
    nested_guidance: tuple[Spec, ...] = ()
    other_guidance: tuple[str, ...] = ()
    builder_notes: tuple[str, ...] = ()
    recent_commits: tuple[str, ...] = ()
    commit: CommitMessage | None = None
    test_key: str | None = None
    app: RunningApp | None = None
    people: tuple[str, ...] = ()
    review: bool | str | dict[str, Any] | None = None
    thread: dict[str, Any] | None = None
    problem: str | None = None
    cut_short: tuple[str, ...] | None = None
    left_out: tuple[str, ...] = ()


class AskedQuestion(Question):
    """A question with its exhibits as the agent wrote them. The log keeps those as evidence."""

    exhibits: Annotated[tuple[ExhibitForm, ...], Field(max_length=MOST_EXHIBITS), AfterValidator(with_own_titles)] = ()

    @property
    def plain(self) -> Question:
        return Question(**self.model_dump(exclude={"exhibits"}))


class Report(Value):
    verdict: Literal["pass", "revise", "reject", "ask"]
    summary: Text
    contract: Contract | None = None
    claims: Claims = Claims()
    commit: CommitMessage | None = None
    links: tuple[Link, ...] = ()
    findings: tuple[Finding, ...] = ()
    scorecard: tuple[Score, ...] = ()
    disputes: tuple[Dispute, ...] = ()
    irreversible: tuple[Text, ...] = ()
    notes: tuple[Text, ...] = ()
    assumptions: tuple[Text, ...] = ()
    question: AskedQuestion | None = None
    more_questions: tuple[AskedQuestion, ...] = ()
    answer: str | None = None
    lanes: tuple[Part, ...] = ()
    reading: Reading | None = None

    @property
    def questions(self) -> tuple[AskedQuestion, ...]:
        return (self.question, *self.more_questions) if self.question else self.more_questions
