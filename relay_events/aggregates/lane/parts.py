"""The parts of a lane's state."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from relay_events.aggregates.lane.elsewhere import Awaited
from relay_events.aggregates.lane.events import ContractWritten, LaneDelayed, Revert
from relay_events.aggregates.records import (
    Approval,
    Assessment,
    Assumption,
    Check,
    Key,
    Phase,
    Requirement,
    Step,
    Waiver,
)
from relay_events.aggregates.terms import Claims, CommitMessage, Delivered, Dispute, Finding, Usage


@dataclass(frozen=True)
class Inputs:
    """What the lane's agents are to work from. `unseen` names the decisions whose answers no builder has had yet."""

    planned: ContractWritten | None = None
    added: tuple[Requirement, ...] = ()
    pictures: tuple[str, ...] = ()
    answers: tuple[Delivered, ...] = ()
    unseen: tuple[str, ...] = ()
    answered_late: bool = False
    """One of those came after a person took the lane, so their commits may not follow it."""
    assumptions: tuple[Assumption, ...] = ()
    feedback: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Taken:
    """A person has the lane. `head` is set once its branch is ready for them."""

    by: str
    branch: str
    remind_at: datetime | None
    reminded: bool = False
    head: str | None = None
    remote: str | None = None


@dataclass(frozen=True)
class Incoming:
    """Work that no builder writes, and the runner has yet to take up.

    `after_step` and `conflicts` count what the lane had when it was `handed_out`.
    """

    by: str
    branch: str = ""
    commit: str | None = None
    brought: bool = False
    revert: Revert | None = None
    handed_out: str | None = None
    after_step: int = 0
    conflicts: int = 0


@dataclass(frozen=True)
class Waits:
    """What keeps the lane from going on.

    It `needs` every lane that it ever came `after`, landed or not. Those of other projects are `elsewhere`.
    """

    backlog: bool = False
    after: tuple[int, ...] = ()
    needs: tuple[int, ...] = ()
    elsewhere: tuple[Awaited, ...] = ()
    questions: tuple[str, ...] = ()
    taken: Taken | None = None
    incoming: Incoming | None = None
    paused: str | None = None
    blocked: str | None = None
    blocked_on: str | None = None
    failed_in: Phase | None = None
    held: str | None = None
    held_for: Literal["base", "worker", "remote", "lanes"] = "base"
    turn: tuple[str, ...] = ()
    skips_turn: bool = False
    delay: LaneDelayed | None = None

    @property
    def open_elsewhere(self) -> list[Awaited]:
        return [each for each in self.elsewhere if each.standing != "landed"]

    @property
    def for_lanes(self) -> bool:
        """Whether a lane of this project or of another has yet to land."""
        return bool(self.after or self.open_elsewhere)


@dataclass(frozen=True)
class Build:
    """The lane's branch, and what its builder said of it. One that is `behind` must catch up with the base."""

    base: str | None = None
    head: str | None = None
    pushed: str | None = None
    behind: bool = False
    conflicts: tuple[str, ...] = ()
    unmergeable: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    by_hand: dict[int, str] = field(default_factory=dict)
    """The last step of each gift or brought branch, and whose it is."""
    claims: Claims | None = None
    message: CommitMessage | None = None
    disputes: tuple[Dispute, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Proof:
    """What Relay, agents and people have found of the work. `keys` maps each key to the step that it was turned on.

    `self_tested` says that the Test key was last turned by Relay, and by no agent.
    """

    checks: tuple[Check, ...] = ()
    keys: dict[Key, int] = field(default_factory=dict)
    self_tested: bool = False
    risky: bool = False
    checked_as_risky: bool = False
    declared: tuple[str, ...] = ()
    rerouted_from: str | None = None
    waivers: tuple[Waiver, ...] = ()
    assessment: Assessment | None = None
    confirmed: dict[str, str] = field(default_factory=dict)
    approvals: tuple[Approval, ...] = ()


@dataclass(frozen=True)
class Effort:
    """What the lane has used up, which its limits are held against."""

    attempts: dict[str, int] = field(default_factory=dict)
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


@dataclass(frozen=True)
class LaneOutcome:
    """What became of a lane that has ended. `found_at` is the commit that holds its change in rewritten history."""

    reason: str | None = None
    commit: str | None = None
    answer: str | None = None
    parts: tuple[int, ...] = ()
    dropped: bool = False
    found_at: str | None = None
    reverted_at: str | None = None
    watchers: tuple[str, ...] = ()
    tidied: bool = False

    @property
    def is_gone(self) -> bool:
        """Whether the change that landed has left the base again."""
        return self.dropped or self.reverted_at is not None
