"""FAIL_EMPTY_DIFF: the builder reports done, and nothing changed."""

from collections.abc import Iterator

from relay_events.aggregates.terms import Finding
from relay_events.checks.claims.parsed_diff import ParsedDiff


def empty_diff(work: ParsedDiff) -> Iterator[Finding]:
    if work.contract and not work.edits:
        yield Finding(
            code="FAIL_EMPTY_DIFF",
            message="Nothing changed. Make the change that the contract asks for, in files that git does not ignore.",
        )
