"""What is due for a lane or a card in each state, and what a lane that cannot move waits for."""

from relay_events.policy.due import Due, due, lane_status
from tests.support.states import (
    BUILT,
    JUDGED,
    LATER,
    NOW,
    READY,
    added,
    answered,
    approved,
    asked,
    assessed,
    cases,
    event,
    folded,
    in_review,
    need,
    offered,
    raised,
    review_approved,
    to,
)

FOLLOW, UNGATED = Due("follow", "offer"), Due("follow")
CANCELLED, LANDED = event("lane.cancelled", reason="No"), event("lane.landed", commit="landed")
ASKING, PAUSED = event("lane.asked", decision="D1"), event("lane.paused", reason="Wait")


@cases(
    ("events", "state", "waits_for", "tasks"),
    {
        "new": ([added()], "running", None, [Due("plan")]),
        "in the backlog": ([added(backlog=True)], "backlog", None, []),
        "started": ([added(backlog=True), event("lane.started")], "running", None, [Due("plan")]),
        "built": (BUILT, "running", None, [Due("check")]),
        "judged": (JUDGED, "running", None, [Due("gate")]),
        "assessed": (READY, "running", None, [Due("land")]),
        "in a landing": ([*READY, event("lane.boarded", landing="T1")], "running", None, []),
        "paused": ([*BUILT, PAUSED], "paused", None, []),
        "paused while asking": ([*BUILT, ASKING, PAUSED], "paused", None, []),
        "blocked": ([*BUILT, event("lane.blocked", code="budget", reason="Spent")], "blocked", None, []),
        "blocked until the base moves": (
            [*BUILT, event("lane.blocked", code="inconclusive", reason="No tests", base="base")],
            "blocked",
            None,
            [Due("unblock", "base")],
        ),
        "asking": ([*BUILT, ASKING], "waiting", "decision", []),
        "after another lane": ([*BUILT, event("lane.queued", after=[2])], "waiting", "lanes", []),
        "waiting its turn": ([*JUDGED, event("lane.held", reason="Turn", behind=2)], "waiting", "lanes", [Due("land")]),
        "owned": ([*JUDGED, assessed(need("owner"))], "waiting", "review", []),
        "approved": ([*JUDGED, assessed(need("owner")), approved("owner")], "running", None, [Due("land")]),
        "the base cannot move": ([*READY, event("lane.held", reason="Dirty")], "waiting", "base", [Due("land")]),
        "no worker": (
            [*BUILT, event("lane.stranded", waits_for="worker", reason="None")],
            "waiting",
            "worker",
            [Due("check")],
        ),
        "rate limited": (
            [added(), event("lane.delayed", until=LATER, reason="Limit")],
            "waiting",
            "provider",
            [Due("plan", at=LATER)],
        ),
        "offered": ([*READY, offered()], "running", None, [FOLLOW]),
        "awaiting the forge": (
            [*READY, offered(), event("lane.pull_request_awaited", reason="CI")],
            "waiting",
            "pull_request",
            [FOLLOW],
        ),
        "offered, then paused": ([*READY, offered(), PAUSED], "paused", None, [UNGATED]),
        "offered, then back at Build": ([*READY, offered(), to("build")], "running", None, [Due("build"), UNGATED]),
        "offered, then cancelled": (
            [*READY, offered(), CANCELLED],
            "cancelled",
            None,
            [Due("tidy"), Due("follow", "cancelled")],
        ),
        "landed": ([*READY, LANDED], "landed", None, [Due("tidy")]),
        "tidied": ([*READY, LANDED, event("lane.tidied")], "landed", None, []),
    },
)
def test_a_lane(events, state, waits_for, tasks):
    lane = folded(*events)
    assert (lane_status(lane).state, lane_status(lane).waits_for, due(lane)) == (state, waits_for, tasks)


SAID, QUESTIONED = event("decision.said", number=1, words="Hm"), event("review.asked", number=1, lane=1, text="Why?")
REMINDING, REVIEW_REMINDING = event("decision.opened", remind_at=LATER), event("review.reminded", next_at=NOW)


@cases(
    ("events", "tasks"),
    {
        "silence answers nothing": (asked(), []),
        "a reminder": ([raised(), REMINDING], [Due("remind", at=LATER)]),
        "a Pick's forks": ([raised("pick", forks=True)], [Due("fork", "1"), Due("fork", "2"), Due("fork", "3")]),
        "words": ([*asked(), SAID], [Due("readback", "1")]),
        "words that were read": ([*asked(), SAID, event("decision.read_back", number=1, reading={"as": "chat"})], []),
        "a check": ([*asked(), event("decision.check_requested")], [Due("investigate")]),
        "answered": ([raised(), REMINDING, answered()], [Due("release", at=LATER)]),
        "undone": ([*asked(), answered(), event("decision.undone")], []),
        "released": ([*asked(), answered(), event("decision.released")], []),
        "a withdrawn Pick": ([raised(forks=True), event("decision.withdrawn", reason="")], [Due("close_forks")]),
        "a review's reminder": ([*in_review("owner"), REVIEW_REMINDING], [Due("remind", at=NOW)]),
        "a review's question": ([*in_review("owner"), QUESTIONED], [Due("reply", "1")]),
        "approved": ([*in_review("owner"), REVIEW_REMINDING, review_approved()], [Due("release", at=LATER)]),
        "closed": ([*in_review("owner"), QUESTIONED, event("review.closed")], []),
    },
)
def test_a_card(events, tasks):
    assert due(folded(*events)) == tasks
