"""The rules of messages: each is posted once, and what people send is acted on once."""

import pytest

from relay_events.aggregates import talk
from relay_events.aggregates.chat import delivery as e
from relay_events.aggregates.chat.delivery import Delivery, Look
from relay_events.aggregates.chat.incoming import Incoming, IncomingHandled, IncomingReceived
from tests.support.aggregates import after, minute, outcome

OPEN, FINAL = Look(version="1", shown="a", final=False, diffs={1: "x", 2: "y"}), Look(version="2")
POSTED, DUPLICATE = e.DeliveryPosted(place="C1", message="m1"), e.DuplicatePosted(place="C1", message="m2")


def delivery(*events):
    return after(Delivery, e.DeliveryPlanned(delivery="1", kind="card", about="decision:D1", position=1), *events)


def attempt(look=FINAL, thread=None):
    return e.DeliveryAttempted(place="C1", thread=thread, look=look)


OWED = {
    "planned": ([], True),
    "attempted": ([attempt()], True),
    "posted in its final look": ([attempt(), POSTED], False),
    "posted, and awaiting an answer": ([attempt(OPEN), POSTED], True),
    "posted by either of two attempts": ([attempt(OPEN), attempt(), POSTED], True),
    "outdated": ([attempt(), POSTED, e.DeliveryOutdated()], True),
    "redrawn": ([attempt(), POSTED, e.DeliveryOutdated(), e.DeliveryRedrawn(look=FINAL)], False),
    "posted twice": ([attempt(), POSTED, DUPLICATE], True),
    "and the copy removed": ([attempt(), POSTED, DUPLICATE, e.DuplicateRemoved(message="m2")], False),
    "lost": ([attempt(), POSTED, e.DeliveryLost()], True),
    "dropped": ([e.DeliveryDropped(reason="Moot.")], False),
}


@pytest.mark.parametrize("case", OWED)
def test_a_delivery_is_live_while_anything_is_owed(case):
    events, live = OWED[case]
    assert delivery(*events).live is live


@pytest.mark.parametrize(
    ("events", "threaded", "expected"),
    [
        ([attempt()], False, e.DeliveryPosted),
        ([attempt(), POSTED], False, e.DuplicatePosted),
        ([attempt(thread="m0")], True, e.DeliveryPosted),
        ([attempt(thread="m0")], False, e.DuplicatePosted),
    ],
)
def test_only_the_first_copy_in_the_right_place_stands(events, threaded, expected):
    assert outcome(delivery(*events).appear, "C1", "m2", threaded) == [expected]


@pytest.mark.parametrize(
    ("look", "message", "expected"),
    [(OPEN, "m1", [e.DeliveryLost]), (FINAL, "m1", [e.DeliveryDropped]), (OPEN, "m2", [])],
)
def test_a_deleted_message_is_posted_again_only_if_it_is_needed(look, message, expected):
    assert outcome(delivery(attempt(look), POSTED).lose, message) == expected


@pytest.mark.parametrize(("at", "shown", "lanes"), [(3, "a", {1: "x"}), (4, "b", {1: "x", 2: "z"})])
def test_a_reply_is_about_the_card_as_it_was_then(at, shown, lanes):
    it = delivery(attempt(OPEN), POSTED, e.DeliveryRedrawn(look=Look(version="2", shown="b", diffs={1: "x", 2: "z"})))
    assert (it.shown_at(minute(at)), it.read_since(minute(at))) == (shown, lanes)


def sent(at, text, **more):
    return IncomingReceived(incoming="m1", sender="U1", sent_at=minute(at), action="reply", text=text, **more)


@pytest.mark.parametrize(
    ("known", "revision", "counts"),
    [
        (sent(1, "1"), sent(1, "1"), False),
        (sent(1, "1"), sent(2, "1"), False),
        (sent(1, "1"), sent(2, "2"), True),
        (sent(2, "2"), sent(1, "1"), False),
        (sent(1, "1"), sent(2, "1", retracted=True), True),
        (sent(1, "1", retracted=True), sent(2, "2"), False),
    ],
)
def test_only_a_later_revision_that_differs_counts(known, revision, counts):
    assert after(Incoming, known).revise(revision) == [revision] * counts


def test_an_edit_waits_again_beside_what_was_acted_on():
    handled = sent(1, "1"), IncomingHandled(acted=True)
    assert not after(Incoming, *handled).live
    it = after(Incoming, *handled, sent(2, "2"))
    assert (it.live, it.edited, it.acted_on.text) == (True, True, "1")


def said(number):
    return talk.TalkSaid(talk="m1", number=number, lane=1, words="Make it red")


@pytest.mark.parametrize(
    ("events", "to_be_read", "on_offer"),
    [
        ([], True, True),
        ([talk.TalkReadBack(number=1, reading=None)], False, True),
        ([talk.TalkAccepted(number=1)], False, False),
        ([talk.TalkReadBack(number=1, reading=None), talk.TalkAccepted(number=1), said(2)], True, True),
        ([talk.TalkRetracted()], False, False),
    ],
)
def test_each_wording_in_a_lanes_thread_is_read_and_accepted_once(events, to_be_read, on_offer):
    it = after(talk.Talk, said(1), *events)
    assert (it.live, it.on_offer) == (to_be_read, on_offer)
