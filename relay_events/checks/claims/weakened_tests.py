"""FAIL_TESTS_WEAKENED: tests of code that remains were deleted, skipped or emptied without leave."""

import re
from collections.abc import Iterator

from relay_events.aggregates.terms import Contract, Finding
from relay_events.checks.claims.cases import Case
from relay_events.checks.claims.leave import has_leave
from relay_events.checks.claims.parsed_diff import ParsedDiff
from relay_events.checks.claims.removals import Removals
from relay_events.checks.claims.successors import called, successors

_ASSERTS = re.compile(r"(?i:assert|expect|verify|should|refute|must_)|\b(raises|require\.|t\.\w+\(|panic|fail|throw)")
_VACUOUS = re.compile(
    r"(pass|\.\.\.|return( None| nil| null)?|nil|[\w$.:>-]*assert\w*(\.\w+)?!?[ (]\(?(t, )?([Tt]rue|1|(\w+)(,| ==) \7)"
    r"(, [\"'].*)?\)*|expect\((true|1)\)\.to[\w. ]*[( ](true|1)?\)?|t\.end\(\));?"
)


def weakened_tests(work: ParsedDiff) -> Iterator[Finding]:
    removals = Removals(work)
    for case, heir in successors(work.edits):
        harm = _harm(case, heir)
        if harm and not has_leave(case, work.contract or Contract()) and not removals.cover(case):
            yield Finding(
                code="FAIL_TESTS_WEAKENED",
                path=(heir or case).path,
                line=(heir or case).line,
                tests=(f"{case.path}::{case.group} {case.name}".replace(":: ", "::"),),
                message=f"The test {case.name[:120]!r} was {harm}, though its code remains and the contract does not "
                "allow that. Restore it and make it pass, or dispute this with the reason why it must go.",
            )


def asserts(case: Case) -> bool:
    """Whether the test itself holds an assertion that can fail."""
    return bool(_ASSERTS.search(_working(case)))


def _harm(case: Case, heir: Case | None) -> str | None:
    if case.skipped or not _working(case):
        return None
    if heir is None:
        return "deleted"
    if heir.skipped:
        return "skipped"
    if not _working(heir):
        return "emptied"
    # A call that is new may be a helper that now holds the assertions.
    delegates = set(called(heir)) - set(called(case))
    helpers = [name for name in delegates if not re.match(r"(?i:assert|expect|print|log|toBe)", name)]
    if asserts(case) and not asserts(heir) and not helpers:
        return "stripped of its assertions"
    return None


def _working(case: Case) -> str:
    return " ".join(statement for statement in case.statements if not _VACUOUS.fullmatch(statement))
