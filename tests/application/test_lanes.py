"""What agents' reports and people's steering do to lanes: nothing loops, sticks or is asked twice."""

import pytest

from relay_events.aggregates.terms import Finding
from relay_events.application.lanes import commands as lanes
from relay_events.policy.questions import FINDING_STANDS

BIG = {"contract": {"requirements": ["a", "b", "c"]}}
REVISE = {"verdict": "revise", "findings": [{"message": "Name it better"}]}
REJECT = {"verdict": "reject", "findings": [{"message": "Polling is the wrong approach."}]}


def reason(backend, lane=1):
    return backend.views.lane(lane)["reason"]


def test_the_limit_of_rounds_blocks_and_a_retry_starts_it_afresh(backend):
    def fails(case):
        backend.report(backend.advance(1, "build"), write={"a.txt": str(case)})
        backend.report(
            backend.advance(1, "test"), verdict="revise", findings=[{"message": f"Case {case} is untested."}]
        )
        return backend.states()[0]

    backend.configure(limits={"rounds": 2}).add()
    assert [fails(case) for case in range(3)] == ["running", "running", "blocked"]
    assert "2 rounds" in reason(backend)
    backend.do("author", lanes.retry, 1)
    assert (backend.feedback(), fails(3)) == ("Case 2 is untested.", "running")


def test_a_reject_goes_back_to_plan_once_and_then_blocks(backend):
    backend.report(backend.advance(backend.add(), "review"), REJECT)
    assert (backend.lane().phase, backend.states()) == ("plan", ["running"])
    backend.report(backend.advance(1, "review"), REJECT)
    assert (backend.states(), "Polling is the wrong approach" in reason(backend)) == (["blocked"], True)


@pytest.mark.parametrize(("verdict", "plans"), [(REJECT, 2), (REVISE, 3)])
def test_vetting_that_gets_nowhere_ends_as_other_loops_do(backend, verdict, plans):
    lane = backend.add()
    for _ in range(plans):
        backend.report(lane, BIG)
        backend.report(lane, verdict)
    assert backend.states() == ["blocked"]


def test_the_builder_is_not_told_to_mend_the_contract(backend):
    backend.report(backend.add(), BIG)
    backend.report(1, REVISE)
    assert backend.feedback() == "Name it better"
    assert backend.feedback(backend.advance(1, "build")) == ""


def test_a_fix_that_the_reviewer_asked_for_is_worth_knowing(backend):
    backend.report(backend.advance(backend.add(), "review"), REVISE)
    backend.report(1, write={"a.txt": "b"})
    backend.land(1)
    assert backend.notes() == ["Fixed after the review agent sent it back: Name it better"]


def test_a_finding_that_a_person_has_upheld_is_not_put_to_them_again(backend):
    def disputes():
        hook = [{"code": "FAIL_EMPTY_IMPL", "reason": "A hook"}]
        backend.report(backend.advance(1, "build"), write={"a.py": "pass"}, disputes=hook)
        backend.check(1, Finding(code="FAIL_EMPTY_IMPL", message="It is empty.", path="a.py"))
        return backend.hand()

    backend.add()
    assert disputes() == ["D1"]
    backend.answer("D1", FINDING_STANDS)
    assert (disputes(), backend.lane().phase) == ([], "build")


def test_nor_is_a_reviewers_finding_or_a_persons_own_requirement(backend):
    def disputes():
        backend.report(1, disputes=[{"code": "review", "reason": "It is well named"}])
        return backend.hand()

    backend.report(backend.advance(backend.add(), "review"), REVISE)
    assert disputes() == ["D1"]
    backend.answer("D1", FINDING_STANDS)
    assert disputes() == []
    backend.do("author", lanes.tell, 1, "Make it blue")
    assert disputes() == []


def test_a_contract_can_declare_a_wait_but_no_cycle(backend):
    first, second, third = backend.add(), backend.add(after=[1]), backend.add()
    for lane in (first, third):
        backend.report(lane, contract={"after": [second]})
    assert backend.states() == ["blocked", "waiting", "waiting"]
    assert "wait for each other" in reason(backend)
    backend.do("author", lanes.retry, first)
    backend.land(first)
    assert backend.states() == ["landed", "running", "waiting"]
    backend.land(second)
    assert backend.states() == ["landed", "landed", "running"]


@pytest.mark.parametrize("declared_later", [False, True])
def test_a_lane_behind_a_cancelled_one_is_blocked_until_a_person_lets_it_go_on(backend, declared_later):
    first, second = backend.add(), backend.add(after=[] if declared_later else [1])
    backend.do("author", lanes.cancel, first)
    if declared_later:
        backend.report(second, contract={"after": [first]})
    assert (backend.states()[1], "lane 1, which was cancelled" in reason(backend, second)) == ("blocked", True)
    assert backend.refused("author", lanes.add, "Third", after=[first]).code == "cancelled"
    backend.do("author", lanes.retry, second)
    backend.land(second)
    assert backend.states() == ["cancelled", "landed"]


def test_a_lane_that_has_ended_cannot_be_steered(backend):
    backend.land(backend.add())
    for command, *more in ([lanes.start], [lanes.tell, "More"], [lanes.pause], [lanes.retry], [lanes.cancel]):
        assert backend.refused("author", command, 1, *more).code == "too_late"
