"""What agents and Relay say to each other. These values are stored in events, so their shape is fixed."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Ordinal = Annotated[int, Field(ge=1)]
EvidenceHash = Annotated[str, "evidence"]
"""Names something in the evidence store. An audit finds by this type what must be there."""

Kind = Literal["decide", "correct", "pick", "investigate", "confirm"]
AgentStage = Literal["plan", "vet", "build", "test", "review", "readback"]
Command = Literal["status", "undo", "start", "retry", "pause", "cancel", "hold"]
ExhibitKind = Literal["picture", "diff", "table", "text", "chart", "diagram"]
Result = Literal["passed", "failed", "inconclusive"]

MOST_OPTIONS = 9
"""One digit answers a card."""
MOST_QUESTIONS = 9
"""So many fit in one chat message."""
MOST_PARTS = 12
LONGEST_PROMPT = 50_000


class Value(BaseModel):
    """Frozen, and built on first use so that a short command does not pay for every model."""

    model_config = ConfigDict(frozen=True, defer_build=True, validate_by_name=True, serialize_by_alias=True)


def slug(text: str, limit: int = 40) -> str:
    """Lower-case words joined by hyphens, in any script."""
    return "-".join(re.findall(r"[^\W_]+", text.casefold()))[:limit].strip("-")


class Contract(Value):
    change: Literal["behaviour", "refactor", "docs", "chore"] = "behaviour"
    story: str | None = None
    requirements: tuple[Text, ...] = ()
    out_of_scope: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    fails_if: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    approach: str | None = None
    changes_tests: tuple[str, ...] = ()
    """Tests or test files that the lane may delete or skip, and files in which it may change how tests are run."""
    after: tuple[Ordinal, ...] = ()


class Claims(Value):
    files: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    tests_pass: bool | None = None
    commands: tuple[str, ...] = ()


class CommitMessage(Value):
    """A builder's words for the commit that its lane lands as."""

    subject: str = ""
    body: str = ""


class Link(Value):
    """Lines that an agent wrote for a requirement, or because of a decision."""

    path: str
    start: Ordinal
    end: Ordinal
    requirement: int | None = None
    decision: str | None = None


class Finding(Value):
    """Something to mend. Relay's own have a `code`; `evidence` is the hash of raw output."""

    message: Text
    code: str | None = None
    path: str | None = None
    line: int | None = None
    category: Literal["function", "experience", "data", "constraint"] | None = None
    evidence: EvidenceHash | None = None
    tests: tuple[str, ...] = ()
    """The tests, or files that run them, that a person's ruling on this finding would cover."""


class Score(Value):
    """A reviewer's word on one requirement. The `pictures` are the `screenshots` that it names, as Relay kept them."""

    requirement: Ordinal
    met: bool
    evidence: str = ""
    steps: tuple[str, ...] = ()
    screenshots: tuple[str, ...] = ()
    pictures: tuple[EvidenceHash, ...] = ()


class Dispute(Value):
    code: Text
    reason: Text


class Option(Value):
    """One answer. `moots` numbers the later questions of the same report that need no answer once it is chosen."""

    label: Text
    key: str | None = None
    detail: str | None = None
    image: str | None = None
    if_check: Literal["fails", "passes"] | None = None
    moots: tuple[Ordinal, ...] = ()


class Quote(Value):
    path: str
    line: Ordinal
    text: Text


class Claim(Value):
    by: str
    text: Text


class OfferedCheck(Value):
    command: Text
    runs: Annotated[int, Field(ge=1, le=100)] = 1


class Question(Value):
    """A question for a person. A Decide without options is open: it is answered in one's own words."""

    kind: Kind
    title: Text
    options: tuple[Option, ...] = ()
    topic: str | None = None
    why: str | None = None
    paths: tuple[str, ...] = ()
    recommended: Ordinal | None = None
    quotes: tuple[Quote, ...] = ()
    claims: tuple[Claim, ...] = ()
    check: OfferedCheck | None = None


class Part(Value):
    """One lane of a split task. `after` counts within the list of parts, from 1."""

    prompt: Annotated[Text, StringConstraints(max_length=LONGEST_PROMPT, pattern=r"\w")]
    after: tuple[Ordinal, ...] = ()


class Reading(Value):
    """How an agent understood a person's own words. For a `question`, `text` is the agent's reply.

    With `chat`, `command` is something that they ask of Relay itself. It is offered to them, never just done.
    """

    as_: Literal["option", "answer", "handover", "question", "chat"] = Field(alias="as")
    option: Ordinal | None = None
    text: str | None = None
    person: str | None = None
    conflicts: tuple[str, ...] = ()
    command: Command | None = None


class Comment(Value):
    """A remark on one spot of a card. `where` says it in words: "a.py line 3", "picture 2 at 40%, 10%"."""

    on: Literal["line", "text", "cell", "picture", "mark", "node", "edge"]
    where: str
    text: Text
    quote: str | None = None


class Delivered(Value):
    """An answer as the lane's agents get it. `text` and `detail` are the chosen option's, if one was chosen."""

    decision: str
    question: str
    option: int | None
    text: str
    detail: str | None = None
    note: str | None = None
    by: str
    comments: tuple[Comment, ...] = ()


class Usage(Value):
    tokens: int = 0
    usd: float = 0
    seconds: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(tokens=self.tokens + other.tokens, usd=self.usd + other.usd, seconds=self.seconds + other.seconds)
