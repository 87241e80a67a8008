"""A lane's rules: which commands it takes, and what each event leaves behind."""

import pytest

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.lane import pull_request as pr
from relay_events.aggregates.records import Assessment, Check, Step, Waiver, Work
from relay_events.aggregates.terms import Contract, Delivered, Finding, Score, Usage
from relay_events.errors import Refused
from tests.support.aggregates import OWNER, after, minute, outcome, read


def lane(*events, **added):
    return after(Lane, e.LaneAdded(lane=1, prompt="Add VAT", author="pm", branch="relay/1", **added), *events)


def step(tree):
    return e.StepCommitted(step=Step(number=1, run="r1", work=Work(commit="c", parent="p", tree=tree, paths=())))


def checked(by, result, stage="test", **more):
    return e.WorkChecked(check=Check(stage=stage, by=by, result=result, summary="", **more))


def built(verdict="pass", summary="Done."):
    return e.AgentReported(stage="build", run="r1", verdict=verdict, summary=summary)


def back(to="build", **more):
    return e.WorkSentBack(to=to, findings=(FINDING,), **more)


def answer(decision="D1", text="Yes", **more):
    return e.AnswerDelivered(answer=Delivered(decision=decision, question="?", option=1, text=text, by="pm"), **more)


def at(phase):
    return e.WorkHandedOff(to=phase)


def blocked(code="login"):
    return e.LaneBlocked(code=code, reason="Stuck.", base="b")


FINDING = Finding(message="Mend it.")
PAUSED, CANCELLED = e.LanePaused(reason="Lunch."), e.LaneCancelled(reason="Not needed.")
LANDING, LANDED = e.LandingJoined(landing="T1"), e.LaneLanded(commit="c")
DELAYED, HELD = e.LaneDelayed(until=minute(9), reason="Busy."), e.LandingHeld(reason="Protected.")
KEY, ASSESSED = e.KeyTurned(key="test", step=1), e.DiffAssessed(assessment=Assessment(step=1, paths=()))
SPENT = e.UsageRecorded(run="r1", usage=Usage(tokens=5))
FLAGGED, REROUTE = e.RiskFlagged(declared=("Drops carts.",)), answer(reversible_route=True)
WAIVER = Waiver(decision="D1", code="FAIL_LINT")
PLANNED = e.ContractWritten(contract=Contract(requirements=("VAT",)))
RED, BOLD = e.RequirementAdded(text="Red", pictures=("red",)), e.RequirementAdded(text="Bold", pictures=("bold",))
NOT_RED = e.RequirementWithdrawn(requirement="A1", text="Red")
REQUEST = (OWNER, e.RequirementAdded(text="Round down", review="R1"))
OFFERED = pr.CommitOffered(
    offer=pr.Offer(step=1, base="main", parent="p", commit="c", tree="t", edits={}, footprint="f")
)
START, PAUSE, RETRY, CANCEL = [e.LaneStarted], [e.LanePaused], [e.LaneRetried], [e.LaneCancelled]

COMMANDS = {
    # What has happened: what start, pause, retry and cancel then give.
    "running": ([], [], PAUSE, "not_blocked", CANCEL),
    "paused": ([PAUSED], START, [], RETRY, CANCEL),
    "blocked": ([blocked()], "blocked", PAUSE, RETRY, CANCEL),
    "delayed": ([DELAYED], [], PAUSE, RETRY, CANCEL),
    "held": ([HELD], [], PAUSE, RETRY, CANCEL),
    "waiting for an answer": ([e.QuestionAsked(decision="D1")], [], PAUSE, "not_blocked", CANCEL),
    "landing": ([LANDING], *["too_late"] * 4),
    "its landing given up": ([LANDING, e.LandingAborted()], [], PAUSE, "not_blocked", CANCEL),
    "landed": ([LANDING, LANDED], *["too_late"] * 4),
    "cancelled": ([CANCELLED], *["too_late"] * 4),
}


@pytest.mark.parametrize("case", COMMANDS)
def test_a_lane_can_be_steered_until_it_begins_to_land(case):
    events, *expected = COMMANDS[case]
    it = lane(*events)
    assert [outcome(it.start), outcome(it.pause, "?"), outcome(it.retry), outcome(it.cancel, "?")] == expected


UNPROVEN = {"proof.keys": {}, "proof.assessment": None, "waits.held": None}
STATES = {
    # Proof holds for one step only.
    "a new step voids the proof": ([KEY, ASSESSED, HELD, step("t")], UNPROVEN),
    "a send-back voids the proof": ([KEY, ASSESSED, HELD, back()], UNPROVEN),
    "a handoff keeps the keys alone": ([KEY, ASSESSED, HELD, at("land")], UNPROVEN | {"proof.keys": {"test": 1}}),
    "a key clears the feedback": ([back(), KEY], {"inputs.feedback": ()}),
    "tests before a flag were not for a risky lane": (
        [checked("relay", "passed"), FLAGGED],
        {"proof.checked_as_risky": False},
    ),
    "tests after a flag were": ([FLAGGED, checked("relay", "passed")], {"proof.checked_as_risky": True}),
    "an agent's check is not such a test": ([FLAGGED, checked("test", "passed")], {"proof.checked_as_risky": False}),
    # What was declared irreversible stands until the other route is built.
    "choosing the other route is not enough": (
        [step("t"), FLAGGED, REROUTE, built()],
        {"proof.declared": FLAGGED.declared},
    ),
    "nor is half of it": ([step("t"), FLAGGED, REROUTE, step("u"), built("ask")], {"proof.declared": FLAGGED.declared}),
    "nor is other work": ([step("t"), FLAGGED, step("u"), built()], {"proof.declared": FLAGGED.declared}),
    "building it is": ([step("t"), FLAGGED, REROUTE, step("u"), built()], {"proof.declared": (), "proof.risky": True}),
    # Answers.
    "an answer ends the wait": (
        [e.QuestionAsked(decision="D1"), answer()],
        {"waits.questions": (), "inputs.unseen": ("D1",)},
    ),
    "another decision's answer does not": ([e.QuestionAsked(decision="D2"), answer()], {"waits.questions": ("D2",)}),
    "a builder's report shows that it was seen": ([answer(), built()], {"inputs.unseen": ()}),
    "an overturn takes the waivers and the confirmation": (
        [answer(waivers=(WAIVER,), confirms="drop"), answer(text="No")],
        {"proof.waivers": (), "proof.confirmed": {}, "inputs.answers": (answer(text="No").answer,)},
    ),
    "another decision's answer leaves them": (
        [answer(waivers=(WAIVER,), confirms="drop"), answer("D2")],
        {"proof.waivers": (WAIVER,), "proof.confirmed": {"D1": "drop"}},
    ),
    # Limits.
    "only a failure is a round": ([back(), back(failure="f")], {"effort.rounds": 1}),
    "a failed contract is a revision": (
        [at("vet"), back("plan", failure="f")],
        {"effort.rounds": 0, "effort.revisions": 1},
    ),
    "stalls add up": ([back(failure="f", stalled=True)] * 2, {"effort.stalls": 2}),
    "progress ends a stall": ([back(failure="f", stalled=True), back(failure="g")], {"effort.stalls": 0}),
    "so does a new plan": ([back("plan", failure="f", stalled=True)], {"effort.stalls": 0, "effort.replanned": True}),
    "findings on the contract are not the builder's": (
        [at("vet"), checked("vet", "failed"), back("plan", failure="f", stalled=True), checked("vet", "passed")],
        {"inputs.feedback": (), "effort.stalls": 0, "effort.last_failure": None},
    ),
    "a report ends a delay": ([DELAYED, DELAYED, built()], {"waits.delay": None, "effort.delays": 0}),
    "a retry counts the limits afresh, and keeps the total": (
        [SPENT, back(failure="f", stalled=True), blocked(), e.LaneRetried(), SPENT],
        {"effort.rounds": 0, "effort.stalls": 0, "effort.spent.tokens": 10, "effort.spent_since_retry.tokens": 5},
    ),
    # Waits.
    "a retry clears what stopped it": (
        [PAUSED, DELAYED, HELD, blocked(), e.LaneRetried()],
        dict.fromkeys(("waits.paused", "waits.delay", "waits.held", "waits.blocked", "waits.blocked_on")),
    ),
    "a retry of an inconclusive check catches up": (
        [checked("relay", "inconclusive"), e.LaneRetried()],
        {"build.behind": True},
    ),
    "a retry skips its turn": ([e.LandingHeld(reason="Next.", behind=2), e.LaneRetried()], {"waits.skips_turn": True}),
    "it is blocked where it stands": ([at("test"), back(), blocked("login")], {"waits.failed_in": "build"}),
    "or where its last round failed": ([at("test"), back(), blocked("rounds")], {"waits.failed_in": "test"}),
    "a lane that it waited for is still one that it needs": (
        [e.DependenciesAdded(after=(2, 3)), e.DependencyRemoved(lane=2)],
        {"waits.after": (3,), "waits.needs": (2, 3), "build.behind": True},
    ),
    # Requirements.
    "added requirements join the contract": ([PLANNED, RED, BOLD], {"contract.requirements": ("VAT", "Red", "Bold")}),
    "a withdrawn one leaves with its pictures": (
        [PLANNED, RED, BOLD, NOT_RED],
        {"contract.requirements": ("VAT", "Bold"), "inputs.pictures": ("bold",)},
    ),
    "an unmet request names its owner": (
        [PLANNED, REQUEST, checked("review", "failed", scorecard=(Score(requirement=2, met=False),))],
        {"unmet_requesters": ["owner"]},
    ),
    # Pull requests.
    "an offer stands": ([HELD, OFFERED], {"pull_request.standing": True, "waits.held": None}),
    "until the lane is sent back": ([OFFERED, back()], {"pull_request.standing": False}),
    "or handed off": ([OFFERED, at("land")], {"pull_request.standing": False}),
    "the forge's check is kept": ([OFFERED, checked("forge", "failed")], {"pull_request.check.result": "failed"}),
    "but not for the next offer": ([OFFERED, checked("forge", "passed"), OFFERED], {"pull_request.check": None}),
    # Endings.
    "a landed lane is over": ([LANDING, LANDED], {"live": False, "landing": None, "outcome.commit": "c"}),
    "a dropped one stays landed": (
        [LANDED, e.ChangeDropped(base="b", reason="Reset.")],
        {"ending": "landed", "outcome.dropped": True},
    ),
    "and may be found again": (
        [LANDED, e.ChangeDropped(base="b", reason="Reset."), e.ChangeFound(commit="d")],
        {"outcome.dropped": False, "outcome.reason": None, "outcome.found_at": "d"},
    ),
}


@pytest.mark.parametrize("case", STATES)
def test_what_events_leave_behind(case):
    events, expected = STATES[case]
    assert read(lane(*events), expected) == expected


def test_a_lane_in_the_backlog_is_started_once():
    assert outcome(lane(backlog=True).start) == START
    assert outcome(lane(e.LaneStarted(), backlog=True).start) == []


def test_the_builder_hears_of_each_conflict_once():
    merges = (e.BranchUpdated(base="b", head="h", conflicts=paths) for paths in (("a.py",), ("a.py", "b.py")))
    assert [finding.path for finding in lane(*merges).inputs.feedback] == ["a.py", "b.py"]


def test_a_builders_report_is_a_reply_to_the_latest_requests_only():
    it = lane(REQUEST, built(summary="One."), step("t"), REQUEST, RED, built(summary="Two."), built(summary="Two."))
    assert [each.replies for each in it.inputs.added] == [("One.",), ("Two.",), ()]


def test_a_requirement_keeps_its_id_when_its_number_changes():
    it = lane(PLANNED, RED, BOLD, step("t"), NOT_RED)
    assert it.requirement(" a2 ").text == "Bold"
    assert [it.renumbered(number, 1) for number in (1, 2, 3)] == [1, None, 2]
    with pytest.raises(Refused, match="Choose from: A2"):
        it.requirement("A1")


def test_nothing_is_noted_or_flagged_twice():
    it = lane(e.NoteAdded(text="Old"), FLAGGED)
    assert it.note("Old", "New", "New", " ") == [e.NoteAdded(text="New")]
    assert it.flag(*FLAGGED.declared) == []
    assert it.flag("Drops users.", *FLAGGED.declared) == [e.RiskFlagged(declared=("Drops users.",))]
