"""Holds a builder's claims and its contract against the diff."""

from collections.abc import Sequence
from itertools import islice

from relay_events.aggregates.terms import Claims, Contract, Finding
from relay_events.checks.claims.empty_diff import empty_diff
from relay_events.checks.claims.empty_impl import empty_impl
from relay_events.checks.claims.file_unchanged import file_unchanged
from relay_events.checks.claims.no_substance import no_substance
from relay_events.checks.claims.parsed_diff import ParsedDiff, Search
from relay_events.checks.claims.stub_leftover import stub_leftover
from relay_events.checks.claims.unsupported_claim import unsupported_claim
from relay_events.checks.claims.weakened_tests import weakened_tests
from relay_events.diff import FileChange

MAX_PER_CODE = 50
CHECKS = (empty_diff, file_unchanged, no_substance, unsupported_claim, stub_leftover, empty_impl, weakened_tests)


def check_claims(
    changes: Sequence[FileChange], claims: Claims, contract: Contract | None, search: Search
) -> list[Finding]:
    """`search(word)` gives the files of the new tree that hold the word. Without a contract nothing was promised."""
    work = ParsedDiff(changes, claims, contract, search)
    return [finding for check in CHECKS for finding in islice(check(work), MAX_PER_CODE)]
