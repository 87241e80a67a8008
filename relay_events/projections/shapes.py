"""What queries return: plain JSON, the same for Slack, the terminal, the track and `--json`."""

from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict

Json = dict[str, Any]
CardKind = Literal["decide", "correct", "pick", "investigate", "confirm", "review"]


def time_text(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


class Handoff(TypedDict):
    """One judgement on the track: `result` is passed, failed (sent back) or inconclusive."""

    stage: str
    by: str
    result: str
    codes: list[str]


class LaneRow(TypedDict):
    lane: int
    state: str
    stage: str
    branch: str
    commit: str | None
    reason: str | None
    activity: str | None
    prompt: str
    author: str
    phase: str
    column: Literal["backlog", "plan", "in progress", "blocked", "done"]
    mark: Literal["unpushed", "unmerged", "merged", "reverted"]
    pull_request: str | None
    ticket: str | None
    waits_for: str | None
    decision: str | None
    decisions: list[str]
    answer: str | None
    parts: list[int]
    part_of: int | None
    taken_by: str | None
    reverts: int | None
    after: list[int]
    after_elsewhere: list[str]
    keys: list[str]
    handoffs: list[Handoff]
    rounds: int
    risky: bool
    tokens: int
    usd: float
    added_at: str


class CommandView(TypedDict):
    """`output` is the hash of the raw output in the evidence store."""

    command: str
    exit_code: int | None
    output: str
    seconds: float
    reused: bool


class ForkView(TypedDict):
    branch: str
    result: str
    summary: str
    diff: str | None
    commands: list[CommandView]


class OptionView(TypedDict):
    number: int
    key: str | None
    label: str
    detail: str | None
    pictures: list[str]
    fork: ForkView | None


class CheckView(TypedDict):
    """An Investigate's offered check. `result` is None until it has run."""

    command: str
    runs: int
    result: str | None
    summary: str | None
    commands: list[CommandView]


class ItemView(TypedDict):
    """One lane in a review. `status` is waiting, approved, changes or left.

    `requests` are the changes that owners asked of it earlier, and `since` is the diff since the last of them, unless
    the lane is `unchanged`.
    """

    lane: int
    prompt: str
    author: str
    status: str
    by: list[str]
    why: str
    files: list[str]
    diff: str | None
    tests: str | None
    commands: list[CommandView]
    requests: list[Json]
    assumptions: list[Json]
    since: str | None
    unchanged: bool


class Content(TypedDict):
    """What a person is shown. Its hash is the card's `shown`. Pictures, diffs and output are evidence hashes."""

    id: str
    kind: CardKind
    title: str
    why: str
    options: list[OptionView]
    recommended: int | None
    confirm_word: str | None
    quotes: list[Json]
    claims: list[Json]
    check: CheckView | None
    facts: list[Json]
    exhibits: list[Json]
    items: list[ItemView]


class AnswerView(TypedDict):
    """`confirms` is None but on a Confirm, where only going ahead with the typed word makes it True."""

    lanes: list[int]
    confirms: bool | None
    option: int | None
    text: str
    note: str | None
    words: str | None
    comments: list[Json]
    by: str
    via: str | None
    verified: bool
    typed_by: str | None
    at: str
    release_at: str | None
    shown: str | None
    opened_evidence: bool
    overturned: bool
    rule_wanted: bool
    needed: bool | None


class Impact(TypedDict):
    """What an answer touches. `lanes` are its own and all that wait on them.

    Those of other projects, such as "web#5", are `elsewhere` once overview.py has counted them.
    """

    lanes: list[int]
    elsewhere: NotRequired[list[str]]
    files: list[str]
    owners: list[str]


class Overturned(TypedDict):
    """An answer that no longer holds."""

    answer: str
    note: str | None
    by: str
    at: str


class Decided(TypedDict):
    """A released answer as it stands. `earlier` are those that it overturned, oldest first."""

    id: str
    kind: str
    question: str
    topic: str | None
    answer: str
    detail: str | None
    note: str | None
    by: str
    via: str | None
    at: str
    lanes: list[int]
    overturned: bool
    earlier: list[Overturned]


class Card(Content):
    """A decision or a review. `status` is preparing, open, answered, released or withdrawn; a review's is closed.

    `pending` is all that is in its undo window, oldest first. A review has that in place of an `answer`.
    `asked_with` lists all the questions that its agent asked at once, and `sent_with` those in one chat message.
    """

    shown: str
    status: str
    reason: str | None
    lanes: list[int]
    unblocks: int
    impact: Impact
    to: list[str]
    authors: list[str]
    unreachable: list[str]
    stranded: bool
    reminders: int
    raised_at: str
    topic: str | None
    board: str | None
    cause: str | None
    asked_with: list[str]
    sent_with: list[str]
    moot_if_recommended: list[str]
    can_be_rule: bool
    checking: bool
    handover: Json | None
    sayings: list[Json]
    exchanges: list[Json]
    answer: AnswerView | None
    pending: list[AnswerView]
    holds: list[Json]
    precedents: list[Decided]
    """Empty until `Views.with_precedents` looks them up, since they change with other decisions."""


class RuleRow(TypedDict):
    id: str
    state: str
    kind: str
    topic: str | None
    label: str | None
    owners: list[str]
    text: str
    sources: list[str]
    teachers: list[str]
    accepted_by: str | None
    uses: int
    overturns: int
    reason: str | None


class Note(TypedDict):
    """One line of Worth knowing. `assumption` is the id of the assumption that it tells of."""

    position: int
    at: str
    lane: int | None
    text: str
    problem: bool
    assumption: str | None
