"""Everything that can happen to a lane."""

from datetime import datetime
from typing import Literal

from relay_events.aggregates.base import Event
from relay_events.aggregates.lane.ticket import Ticket
from relay_events.aggregates.records import Approval, Assessment, Check, Grounds, Key, Phase, Step, Verdict, Waiver
from relay_events.aggregates.terms import (
    AgentStage,
    Claims,
    CommitMessage,
    Contract,
    Delivered,
    Dispute,
    EvidenceHash,
    Finding,
    Usage,
    Value,
)


class Brought(Value):
    """A person's own branch. Without a `commit`, the runner looks the name up on the remote, and else where it runs."""

    branch: str
    commit: str | None = None


class Revert(Value):
    """The landed lane that a lane backs out, and why."""

    lane: int
    reason: str


class LaneAdded(Event):
    """A prompt became a lane. `follows` is the landed lane that it corrects, and `needs` those that it comes after.

    It is `part_of` the lane whose task was split.
    """

    type = "lane.added"
    lane: int
    prompt: str
    author: str
    branch: str
    backlog: bool = False
    follows: int | None = None
    pictures: tuple[EvidenceHash, ...] = ()
    worker: str | None = None
    needs: tuple[int, ...] = ()
    part_of: int | None = None
    brought: Brought | None = None
    reverts: Revert | None = None
    ticket: Ticket | None = None


class LaneStarted(Event):
    """A person took the lane out of the backlog, or out of a pause."""

    type = "lane.started"


class RequirementAdded(Event):
    """A person added a requirement, perhaps by asking for changes in a `review`."""

    type = "lane.told"
    text: str
    pictures: tuple[EvidenceHash, ...] = ()
    review: str | None = None


class RequirementWithdrawn(Event):
    """A person took back an added requirement. "A2" is the second that was ever added to the lane."""

    type = "lane.requirement_withdrawn"
    requirement: str
    text: str


class LanePaused(Event):
    """The lane was paused. Nothing runs until a person starts the lane again."""

    type = "lane.paused"
    reason: str


class LaneTaken(Event):
    """A person took the lane, to work on `branch` by hand."""

    type = "lane.taken"
    branch: str
    remind_at: datetime | None = None


class BranchHandedOut(Event):
    """The taken lane's branch is ready at `head`, also on the `remote` if there is one."""

    type = "lane.handed_out"
    head: str
    remote: str | None = None


class TakerReminded(Event):
    """These people are reminded that the lane is still taken."""

    type = "lane.taker_reminded"
    tell: tuple[str, ...]
    next_at: datetime | None = None


class LaneGiven(Event):
    """The taken lane was given back. `commit` is where the giver had its branch."""

    type = "lane.given"
    commit: str | None = None


class WorkReceived(Event):
    """The lane has what was given, brought or reverted. With `by`, that person's commits are among its steps."""

    type = "lane.received"
    by: str | None = None
    message: CommitMessage | None = None


class LaneBlocked(Event):
    """The lane cannot go on by itself. With `base`, it is tried again once the base has moved from that commit."""

    type = "lane.blocked"
    code: str
    reason: str
    base: str | None = None


class LaneUnblocked(Event):
    """The base has moved to `base` since a check proved nothing, so the lane is checked again on it."""

    type = "lane.unblocked"
    base: str


class LaneRetried(Event):
    """A person unblocked the lane. Its limits count from here."""

    type = "lane.retried"


class LaneCancelled(Event):
    """The lane was cancelled, and will never land. Its commits stay."""

    type = "lane.cancelled"
    reason: str


class PromptAnswered(Event):
    """The prompt was a question, which Plan has answered. The lane ends."""

    type = "lane.prompt_answered"
    answer: str


class LaneSplit(Event):
    """A person accepted that these lanes do the task. This one ends."""

    type = "lane.split"
    decision: str
    parts: tuple[int, ...]


class DependenciesAdded(Event):
    """The lane waits for other lanes to land."""

    type = "lane.queued"
    after: tuple[int, ...]


class DependencyRemoved(Event):
    """The lane no longer waits for that lane."""

    type = "lane.freed"
    lane: int


class LaneDelayed(Event):
    """A model provider asked for a pause."""

    type = "lane.delayed"
    until: datetime
    reason: str


class LandingHeld(Event):
    """The lane is ready, but the base cannot be moved now, or it waits for its turn `behind` another lane."""

    type = "lane.held"
    reason: str
    behind: int | None = None


class ResourceAwaited(Event):
    """The lane's next task needs a worker or the git remote, which is not there now."""

    type = "lane.stranded"
    waits_for: Literal["worker", "remote"]
    reason: str


class ResourceRestored(Event):
    """The worker or the remote is there again."""

    type = "lane.resumed"


class BranchUpdated(Event):
    """The lane's branch was started from `base`, or caught up with it. Git could merge no line of the `unmergeable`."""

    type = "lane.based"
    base: str
    head: str
    conflicts: tuple[str, ...] = ()
    unmergeable: tuple[str, ...] = ()


class BranchPushed(Event):
    """The lane's work, up to the commit `head`, is on the remote."""

    type = "lane.pushed"
    head: str


class AgentReported(Event):
    """An agent gave a valid report. A builder's `message` is for the commit that lands."""

    type = "lane.reported"
    stage: AgentStage
    run: str
    verdict: Verdict
    summary: str
    claims: Claims | None = None
    disputes: tuple[Dispute, ...] = ()
    message: CommitMessage | None = None


class UsageRecorded(Event):
    """An agent used tokens or money on this lane."""

    type = "lane.spent"
    run: str
    usage: Usage


class ContractWritten(Event):
    """The contract was written. It is the `default` one when the agent listed no requirements."""

    type = "lane.planned"
    contract: Contract
    default: bool = False


class StepCommitted(Event):
    """A Build run was committed, or people's commits were taken up. This resets the keys."""

    type = "lane.stepped"
    step: Step


class WorkChecked(Event):
    """Relay or an agent judged the work at a handoff."""

    type = "lane.checked"
    check: Check


class KeyTurned(Event):
    """An agent passed this step. With `grounds`, Relay turned the Test key itself."""

    type = "lane.key_turned"
    key: Key
    step: int
    grounds: Grounds | None = None


class WorkHandedOff(Event):
    """The work went forward."""

    type = "lane.handed_off"
    to: Phase


class WorkSentBack(Event):
    """The work went back. Only a send-back with a `failure`, a hash of its findings, counts as a round."""

    type = "lane.sent_back"
    to: Phase
    findings: tuple[Finding, ...]
    failure: str | None = None
    stalled: bool = False
    catch_up: bool = False
    turn: tuple[str, ...] = ()


class RiskFlagged(Event):
    """The lane turned out to be risky. `declared` is what an agent says cannot be undone."""

    type = "lane.flagged"
    declared: tuple[str, ...] = ()


class NoteAdded(Event):
    """A note was added to Worth knowing. A `problem` is one that somebody should look into."""

    type = "lane.noted"
    text: str
    problem: bool = False


class AssumptionMade(Event):
    """An agent chose something without asking."""

    type = "lane.assumed"
    assumption: str
    text: str
    stage: str


class AssumptionCorrected(Event):
    """A person corrected an assumption, by an added `requirement` or, once the lane had ended, a `follow_up` lane."""

    type = "lane.assumption_corrected"
    assumption: str
    text: str
    requirement: str | None = None
    follow_up: int | None = None


class QuestionAsked(Event):
    """The lane waits for a decision."""

    type = "lane.asked"
    decision: str


class QuestionWithdrawn(Event):
    """A decision that the lane waited for was withdrawn."""

    type = "lane.excused"
    decision: str


class AnswerDelivered(Event):
    """An answer reached the lane, in place of any earlier answer to the same decision."""

    type = "lane.answered"
    answer: Delivered
    waivers: tuple[Waiver, ...] = ()
    confirms: str | None = None
    reversible_route: bool = False


class DiffAssessed(Event):
    """The gate worked out what the diff that will land asks of people."""

    type = "lane.assessed"
    assessment: Assessment


class EditsApproved(Event):
    """An owner approved these edits."""

    type = "lane.approved"
    approval: Approval


class LandingJoined(Event):
    """The lane is part of an intent to land: the point of no return."""

    type = "lane.boarded"
    landing: str


class LandingAborted(Event):
    """The landing that the lane had joined was given up."""

    type = "lane.alighted"


class LaneLanded(Event):
    """The change is on the base. `commit` is None when it was there already; `footprint` is evidence."""

    type = "lane.landed"
    commit: str | None
    footprint: EvidenceHash | None = None
    watchers: dict[str, tuple[str, ...]] = {}
    outside_gate: bool = False


class ChangeDropped(Event):
    """The base was reset or force-pushed to `base`, which lacks this landed lane's change."""

    type = "lane.dropped"
    base: str
    reason: str


class ChangeFound(Event):
    """The landed lane's change is on the base as of `commit`: again after a drop, or in rewritten history."""

    type = "lane.found"
    commit: str


class LaneReverted(Event):
    """`commit` took this landed lane's change off the base: as the lane `by_lane`, or by a person's `git revert`."""

    type = "lane.reverted"
    commit: str
    by: str
    reason: str
    by_lane: int | None = None
    tell: tuple[str, ...] = ()


class RevertUndone(Event):
    """The revert was itself reverted, or has left the base, so the lane's change is there again."""

    type = "lane.revert_undone"


class RemarkReceived(Event):
    """Someone replied to the notice of this lane's landing. It goes to the author."""

    type = "lane.remarked"
    text: str


class WorktreeRemoved(Event):
    """The lane has no worktree any more. `saved` is the ref or folder that holds what was not committed."""

    type = "lane.tidied"
    saved: str | None = None


ENDINGS = (LaneLanded, LaneCancelled, PromptAnswered, LaneSplit)
"""The events that end a lane."""
