"""Which tests lanes may drop, and which of the linter's settings they may change."""

import posixpath
from collections.abc import Sequence

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import Contract


def combined_contract(lanes: Sequence[Lane]) -> Contract:
    """The lanes' contracts as one, with the tests that people have ruled on among its `changes_tests`."""
    contracts = [lane.contract or Contract() for lane in lanes]
    ruled = (test for lane in lanes for waiver in lane.proof.waivers for test in waiver.tests)
    requirements = tuple(text for contract in contracts for text in contract.requirements)
    listed = (*(test for contract in contracts for test in contract.changes_tests), *ruled)
    return contracts[-1].model_copy(update={"requirements": requirements, "changes_tests": listed})


def may_change(lanes: Sequence[Lane], path: str) -> bool:
    """Whether a contract names this very file. A folder or a glob gives no leave."""
    contracts = [lane.contract or Contract() for lane in lanes]
    texts = (text for each in contracts for text in (*each.paths, *each.changes_tests, *each.requirements))
    return any(posixpath.basename(path) in text for text in texts)
