"""What a lane's record says once the forge has merged, closed, failed or refused its commit."""

import pytest

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.lane import Lane
from relay_events.application.lanes import landings, pull_requests
from relay_events.policy import forge_verdicts
from relay_events.policy.due import Due, due, lane_status
from tests.support.decided import application
from tests.support.offers import FOREIGN, HEAD, OPEN, ci, pull, put_on_log
from tests.support.states import READY, approved, cases, checked, event, settings

PAUSED = event("lane.paused", reason="Wait")
WITHDRAWN = event("lane.offer_withdrawn", reason="The base has moved.")
STRICT = {"strict": True}
ALONE = "its author merged it with nobody else's approval, against strict"
LEFT = "the lane had left the gate since, and any "


@pytest.fixture
def after(tmp_path):
    """Log a lane, run a command on it under these settings, and give the lane."""

    def run(events, command, **tables):
        live = settings(**tables)
        app.settings = lambda: live
        put_on_log(app, *events)
        app.do(RELAY, lambda unit: command(unit, unit.get(Lane, 1)))
        return app.snapshots.get(Lane, 1)

    with application(tmp_path) as app:
        yield run


@cases(
    ("events", "how", "tables", "doubt"),
    {
        "as it was gated": ([], {}, {}, None),
        "while it was paused": ([PAUSED], {}, {}, None),
        "after a cancel": ([event("lane.cancelled", reason="No")], {}, {}, "the lane had been cancelled"),
        "with a colleague's commit": ([], {"head": FOREIGN}, {}, "its head was not a commit that Relay had gated"),
        "while it was rebuilt": ([WITHDRAWN], {}, {}, f"{LEFT}later work is kept here as relay/1"),
        "while a person had it": (
            [WITHDRAWN, event("lane.taken", "owner", branch="relay/1-by-hand")],
            {},
            {},
            f"{LEFT}work by owner is on relay/1-by-hand",
        ),
        "over a failed check": ([checked("forge", "land", "failed")], {}, {}, "a check had failed"),
        "as another diff": ([], {"edit": "other"}, {}, "what reached the base is not the diff that was gated"),
        "without a check that is now owed": (
            [event("lane.flagged")],
            {},
            {"agents": {"default": {"use": "claude"}, "second": {}}},
            "the settings had since asked for more checks",
        ),
        "by its author": ([], {"by": "author"}, {}, None),
        "by its author under strict": ([approved("author")], {"by": "author"}, STRICT, ALONE),
        "by its author under strict, seconded": ([approved("owner")], {"by": "author"}, STRICT, None),
        "by another person under strict": ([], {}, STRICT, None),
        "by an author who was listed since under another name": (
            [approved("late")],
            {"by": "late"},
            STRICT | {"people": {"late": {"handles": ["@late", "late@example.com"]}}},
            ALONE,
        ),
    },
)
def test_which_merges_are_outside_the_gate(after, events, how, tables, doubt):
    def merge(unit, lane):
        merged = pull(merged=True, head={"sha": how.get("head", HEAD)}, merged_by={"login": how.get("by", "owner")})
        pull_requests.record_merge(
            unit, 1, merged, "squash", lane.pull_request.offer, {"pay.py": how.get("edit", "edit")}
        )
        said.extend(each.data for each in unit.envelopes)

    said, author = [], "late@example.com" if how.get("by") == "late" else "author"
    first = event("lane.added", lane=1, prompt="Retry", author=author, branch="relay/1")
    assert after([first, *OPEN[1:], *events], merge, **tables).ending == "landed"
    assert [each.outside_gate for each in said if each.type == "lane.landed"] == [doubt is not None]
    notes = [each.text for each in said if each.type == "lane.noted"]
    assert notes == ([f"It was merged outside the gate: {doubt}."] if doubt else [])


@cases("events", {"waiting": [], "paused": [PAUSED], "blocked": [event("lane.blocked", code="rounds", reason="Spent")]})
def test_closing_its_pull_request_cancels_a_lane(after, events):
    lane = after([*OPEN, *events], lambda unit, _: pull_requests.record_closed(unit, 1, "It was closed."))
    assert (lane.ending, lane.outcome.reason) == ("cancelled", "It was closed.")


@cases(
    ("state", "rounds", "phase", "blocked"),
    {
        "a failure goes back to Build": ("failed", 1, "build", False),
        "and blocks a lane that has no round left": ("failed", 0, "build", True),
        "a run without a result rebuilds nothing": ("inconclusive", 0, "land", False),
    },
)
def test_what_a_check_of_the_forge_does(after, state, rounds, phase, blocked):
    def report(unit, lane):
        check = forge_verdicts.verdict(lane.pull_request.offer, [ci(state, summary="2 tests failed")], {})
        pull_requests.record_check(unit, 1, HEAD, check, merged=False)

    lane = after(OPEN, report, limits={"rounds": rounds})
    assert (lane.phase, "2 tests failed" in (lane.waits.blocked or "")) == (phase, blocked)
    assert Due("follow", "" if phase == "build" else HEAD) in due(lane)


@cases(
    ("words", "signoff", "hints"),
    {
        "a sign-off is wanted": ("No Signed-off-by", False, True),
        "and Relay gives one already": ("No Signed-off-by", True, False),
        "something else": ("Too large", False, False),
    },
)
def test_a_refusal_names_the_setting_that_would_mend_it(after, words, signoff, hints):
    lane = after(READY, lambda unit, lane: landings.record_refusal(unit, lane, words), land={"signoff": signoff})
    [finding] = lane.inputs.feedback
    assert (lane.phase, words in finding.message, "signoff = true" in finding.message) == ("build", True, hints)


def test_a_second_refusal_of_the_same_step_waits_for_a_person(after):
    refused = checked("relay", "land", "failed", findings=[{"code": "FAIL_PUSH", "message": "Too large"}])
    lane = after([*READY, refused], lambda unit, lane: landings.record_refusal(unit, lane, "Too large"))
    assert (lane.phase, lane_status(lane).state, lane.waits.held.endswith("Too large")) == ("land", "waiting", True)
