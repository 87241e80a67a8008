"""Which tests lanes may drop."""

from collections.abc import Sequence

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import Contract


def leave_of(lanes: Sequence[Lane]) -> Contract:
    """The lanes' contracts as one, with the tests that people have ruled on among its `changes_tests`."""
    contracts = [lane.contract or Contract() for lane in lanes]
    ruled = (test for lane in lanes for waiver in lane.waivers for test in waiver.tests)
    requirements = tuple(text for contract in contracts for text in contract.requirements)
    listed = (*(test for contract in contracts for test in contract.changes_tests), *ruled)
    return contracts[-1].model_copy(update={"requirements": requirements, "changes_tests": listed})
