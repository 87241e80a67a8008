"""A review's rules: an approval counts for the edits that were seen, once it has left the undo window."""

import pytest

from relay_events.aggregates.records import Need
from relay_events.aggregates.review import Review
from relay_events.aggregates.review import events as e
from relay_events.errors import Refused
from tests.support.aggregates import ADMIN, OWNER, after, minute


def review(*events):
    return after(Review, e.ReviewOpened(review="R1", to=("pm", "owner"), handles=("@pay",)), *events)


def joined(lane=1, edits="first", approvals=1):
    need = Need(handles=("@pay",), people=("pm", "owner"), edits={"pay.py": edits}, why="", approvals=approvals)
    return e.LaneJoined(lane=lane, prompt="Add VAT", author="author", need=need)


def approved(number=1, lanes=(1,), **more):
    return e.ReviewApproved(lanes=lanes, shown="s", number=number, release_at=minute(10 + number), **more)


def returned(number=2):
    return e.ChangesRequested(lanes=(1,), text="Round down", number=number, release_at=minute(10 + number))


def released(number=1):
    return e.ReviewReleased(number=number)


APPROVALS = {
    # What has happened: who has approved lane 1, and what it will be once the undo window is empty.
    "nothing": ([joined()], (), "waiting"),
    "an approval in its undo window": ([joined(), approved()], (), "approved"),
    "released": ([joined(), approved(), released()], ("pm",), "waiting"),
    "with no undo window": ([joined(), e.ReviewApproved(lanes=(1,), shown="s")], ("pm",), "waiting"),
    "and the lane has left": ([joined(), approved(), released(), e.LaneLeft(lane=1)], ("pm",), "approved"),
    "left without one": ([joined(), e.LaneLeft(lane=1)], (), "left"),
    "undone": ([joined(), approved(), e.ReviewUndone(number=1)], (), "waiting"),
    "other edits came meanwhile": ([joined(), approved(), joined(edits="second"), released()], (), "waiting"),
    "the same edits came again": ([joined(), approved(), joined(), released()], ("pm",), "waiting"),
    "other edits came afterwards": ([joined(), approved(), released(), joined(edits="second")], (), "waiting"),
    "one of two": ([joined(approvals=2), approved()], (), "waiting"),
    "one person twice": ([joined(approvals=2), approved(), approved(2)], (), "waiting"),
    "two of two": ([joined(approvals=2), approved(), (OWNER, approved(2))], (), "approved"),
    "an admin standing in": ([joined(approvals=2), (ADMIN, approved(standing_in=True))], (), "approved"),
    "changes asked for as well": ([joined(), (OWNER, returned(1)), approved(2)], (), "changes"),
}


@pytest.mark.parametrize("case", APPROVALS)
def test_what_counts_as_approval(case):
    events, by, expected = APPROVALS[case]
    it = review(*events)
    assert (it.items[1].by, it.expected[1].status) == (by, expected)


def test_an_approval_waits_for_a_later_request_for_changes_and_loses_that_lane():
    events = joined(1), joined(2), approved(lanes=(1, 2)), (OWNER, returned(2))
    assert review(*events).next_release.number == 2
    it = review(*events, released(2))
    assert (it.items[1].status, it.next_release.number, list(it.next_release.needs)) == ("changes", 1, [2])


def test_a_lane_that_comes_back_has_not_been_seen():
    it = review(joined(1), joined(2), e.ReviewViewed(diffs={1: "a", 2: "b"}), joined(1, edits="second"))
    assert it.viewed == {"pm": {2: "b"}}


@pytest.mark.parametrize(("gone", "stranded"), [((), ()), (("pm",), (2,)), (("pm", "owner"), (1, 2))])
def test_a_lane_is_stranded_when_too_few_owners_can_be_reached(gone, stranded):
    assert review(joined(1), joined(2, approvals=2), e.OwnersUnreachable(people=gone)).stranded_lanes == stranded


@pytest.mark.parametrize(
    ("events", "named", "chosen"),
    [([], (), (1, 2)), ([], (2,), (2,)), ([approved()], (), (2,)), ([approved(lanes=(1, 2))], (), (1, 2))],
)
def test_a_command_is_for_the_named_lanes_or_else_the_undecided(events, named, chosen):
    assert review(joined(1), joined(2), *events).choose(named) == chosen


@pytest.mark.parametrize(
    ("events", "code"), [([joined(2)], "unknown_lane"), ([joined(1), e.LaneLeft(lane=1)], "too_late")]
)
def test_a_lane_that_does_not_wait_cannot_be_chosen(events, code):
    with pytest.raises(Refused) as refusal:
        review(*events).choose((1,))
    assert refusal.value.code == code
