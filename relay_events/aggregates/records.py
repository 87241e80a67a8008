"""What Relay itself found out about a lane. Like the terms, these values are stored in events."""

from typing import Literal

from relay_events.aggregates.terms import CommitMessage, EvidenceHash, Finding, Link, Result, Score, Value

Stage = Literal["plan", "build", "test", "review", "land"]
Phase = Literal["plan", "vet", "build", "check", "test", "review", "second", "land"]
Key = Literal["test", "review", "second"]
Verdict = Literal["pass", "revise", "reject", "ask"]

STAGE_OF: dict[Phase, Stage] = {
    "plan": "plan",
    "vet": "plan",
    "build": "build",
    "check": "test",
    "test": "test",
    "review": "review",
    "second": "review",
    "land": "land",
}
RESOLVE_CONFLICT = "The base is merged in, with markers around both versions: resolve it, keeping both intents."


def conflict_in(path: str) -> Finding:
    cause = f"The base has moved, and {path} conflicts with it."
    return Finding(code="CONFLICT", message=f"{cause} {RESOLVE_CONFLICT}", path=path)


class Work(Value):
    """What one Build run left behind. `paths` and `diff` cover the lane's whole change.

    Only a fork's has a `message`: the lane gets no report from a fork's builder.
    """

    commit: str
    parent: str
    tree: str
    paths: tuple[str, ...]
    diff: EvidenceHash | None = None
    links: tuple[Link, ...] = ()
    message: CommitMessage | None = None


class Step(Value):
    """One commit of a lane's work.

    `decisions` were in force when it was written; `fresh` are those that were new to its run.

    A step `by` people holds what they committed on the lane's branch, and its `run` is empty.
    """

    number: int
    run: str
    work: Work
    decisions: tuple[str, ...] = ()
    fresh: tuple[str, ...] = ()
    by: tuple[str, ...] = ()


class CommandRun(Value):
    """One run of a shell line. `output` is the hash of everything it printed."""

    command: str
    exit_code: int | None
    output: EvidenceHash
    seconds: float = 0
    reused: bool = False


class Grounds(Value):
    """What Relay itself has seen in place of the test agent's judgement, in a change of that many `lines`.

    `names` are the `docs` that alone changed, or the `new_tests` that pass on the lane and fail `on_base`.
    """

    kind: Literal["docs", "new_tests"]
    names: tuple[str, ...]
    lines: int
    on_base: CommandRun | None = None

    @property
    def in_words(self) -> str:
        what = "only docs changed" if self.kind == "docs" else "new tests fail on the base and pass on the lane"
        return f"{what} ({', '.join(self.names[:5])}{' and more' if len(self.names) > 5 else ''})"


class Check(Value):
    """One judgement at a handoff, by Relay, by the agent of a phase, or by a forge's CI."""

    stage: Stage
    by: Literal["relay", "vet", "test", "review", "second", "forge"]
    result: Result
    summary: str
    step: int | None = None
    run: str | None = None
    tree: str | None = None
    findings: tuple[Finding, ...] = ()
    scorecard: tuple[Score, ...] = ()
    commands: tuple[CommandRun, ...] = ()
    flaky: tuple[str, ...] = ()
    failing_on_base: tuple[str, ...] = ()
    pictures: tuple[EvidenceHash, ...] = ()
    grounds: Grounds | None = None

    @property
    def codes(self) -> list[str]:
        return list(dict.fromkeys(finding.code for finding in self.findings if finding.code))


class Fact(Value):
    """One line of a Confirm card. `text` is None when nobody checked."""

    label: str
    text: str | None
    evidence: EvidenceHash | None = None


class Irreversible(Value):
    """The part of a change that cannot be undone. The fingerprint changes when that part does."""

    fingerprint: str
    word: str
    losses: tuple[Finding, ...]
    facts: tuple[Fact, ...] = ()


class Need(Value):
    """A review that the gate asks for. `edits` maps each path to a hash of what the lane does to it.

    `since` is the diff of what has changed since an owner last asked for changes.
    """

    handles: tuple[str, ...]
    people: tuple[str, ...]
    edits: dict[str, str]
    why: str
    approvals: int = 1
    diff: EvidenceHash | None = None
    since: EvidenceHash | None = None


class Requirement(Value):
    """A requirement that a person added after `step`, perhaps as a request for changes in a `review`.

    Its `id` never changes. `replies` are what the builder reported afterwards.
    `score` is the review agent's, and is set only on a card.
    """

    id: str
    text: str
    by: str
    step: int
    pictures: tuple[EvidenceHash, ...] = ()
    review: str | None = None
    replies: tuple[str, ...] = ()
    score: Score | None = None
    withdrawn_by: str | None = None
    withdrawn_after: int | None = None

    def with_reply(self, reply: str) -> "Requirement":
        replies = self.replies if reply in self.replies else (*self.replies, reply)
        return self.model_copy(update={"replies": replies})

    def withdrawn(self, by: str, after: int) -> "Requirement":
        return self.model_copy(update={"withdrawn_by": by, "withdrawn_after": after})


class Assumption(Value):
    """Something that an agent chose without asking. "G2" is the lane's second guess.

    A person's `correction` became the lane's `requirement` or, if the lane had ended, the lane `follow_up`.
    """

    id: str
    text: str
    stage: str
    correction: str | None = None
    corrected_by: str | None = None
    requirement: str | None = None
    follow_up: int | None = None

    def uncorrected(self) -> "Assumption":
        return Assumption(id=self.id, text=self.text, stage=self.stage)


class Assessment(Value):
    """What the diff that will land asks of people."""

    step: int
    paths: tuple[str, ...]
    irreversible: Irreversible | None = None
    needs: tuple[Need, ...] = ()
    unreachable: tuple[str, ...] = ()
    dockerfiles: tuple[str, ...] = ()


class Approval(Value):
    review: str
    by: str
    edits: dict[str, str]
    standing_in_for: tuple[str, ...] | None = None


class Waiver(Value):
    """A person's ruling that one of Relay's findings is wrong. The lane may change or drop its `tests`."""

    decision: str
    code: str
    path: str | None = None
    message: str | None = None
    tests: tuple[str, ...] = ()

    def covers(self, finding: Finding) -> bool:
        return (self.code, self.path, self.message) == (finding.code, finding.path, finding.message)
