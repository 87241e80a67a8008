"""What a verification found."""

from bisect import insort
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import TypeVar

from relay_events.log.commit import EMPTY, Head
from relay_events.projections.shapes import Json

MOST_LISTED = 1000
T = TypeVar("T")

Progress = Callable[[str, int], None]
"""Told what is being worked through, and how many of them are done."""


def no_progress(what: str, done: int) -> None:
    """Ignore progress reports."""


def with_progress(items: Iterable[T], what: str, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        yield item
        progress(what, done)


@dataclass(frozen=True)
class Diagnostic:
    code: str
    position: int | None
    message: str


@dataclass
class Signer:
    """A key that has signed, from the position `first` on. A key with no `host` signed only an export."""

    key: str
    fingerprint: str
    host: str | None
    first: int
    signatures: int = 0


@dataclass
class Verification:
    """The result of verifying a log.

    `problems` fail the verification; `notes` and `outside` are only reported. Each list keeps its first 1,000.
    """

    log: str | None = None
    head: Head = EMPTY
    evidence: int = 0
    erased: int = 0
    landings: int = 0
    anchors: int | None = None
    """None when there was no git history to compare with."""
    signers: list[Signer] = field(default_factory=list)
    signed_to: int = 0
    """The last position that a signature covers."""
    problems: list[Diagnostic] = field(default_factory=list)
    notes: list[Diagnostic] = field(default_factory=list)
    outside: list[Json] = field(default_factory=list)
    outside_count: int = 0

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def unsigned_to(self) -> int:
        """The last position that was written before any runner signed."""
        return next((each.first - 1 for each in self.signers if each.host), self.head.position)

    def fail(self, code: str, position: int, message: str) -> None:
        """The first of each code always stays, or much missing evidence could hide that the log was altered."""
        is_past_the_list = len(self.problems) == MOST_LISTED and position >= (self.problems[-1].position or 0)
        if is_past_the_list and any(problem.code == code for problem in self.problems):
            return
        insort(self.problems, Diagnostic(code, position, message), key=lambda problem: problem.position or 0)
        if len(self.problems) > MOST_LISTED:
            codes = [problem.code for problem in self.problems]
            del self.problems[next(at for at in reversed(range(len(codes))) if codes.index(codes[at]) < at)]

    def note(self, code: str, position: int | None, message: str) -> None:
        if len(self.notes) < MOST_LISTED:
            self.notes.append(Diagnostic(code, position, message))

    def as_json(self) -> Json:
        return {
            "ok": self.ok,
            "first_bad_position": self.problems[0].position if self.problems else None,
            **asdict(self),
            "head": f"{self.head.seq}:{self.head.hash}",
            "unsigned_to": self.unsigned_to,
            "commits": self.head.seq,
            "events": self.head.position,
        }
