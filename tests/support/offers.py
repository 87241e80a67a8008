"""A lane with an open pull request, made of events alone, and what a forge may say of it."""

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.lane import Lane
from relay_events.forges.terms import CheckResult, Pull, PullReview
from tests.support.states import READY, event, offered

HEAD, EARLIER, FOREIGN = "a" * 40, "b" * 40, "c" * 40
URL = "https://forge.example/acme/shop/pull/7"
OPEN = (
    *READY,
    offered({"pay.py": "earlier"}, EARLIER),
    event("lane.pull_request_opened", number=7, url=URL),
    offered(commit=HEAD),
    event("lane.offer_pushed", commit=HEAD),
)
"""Its head is its second offer."""


def pull(**fields):
    plain = {"number": 7, "html_url": URL, "state": "open", "head": {"sha": HEAD}, "base": {"ref": "main"}}
    return Pull.model_validate(plain | {"user": {"login": "relay"}, "mergeable": True} | fields)


def review(login, state="APPROVED", on=HEAD):
    return PullReview.model_validate({"id": 1, "user": {"login": login}, "state": state, "commit_id": on})


def ci(state, name="tests", **more):
    return CheckResult(name=name, state=state, **more)


def put_on_log(app, *events):
    """Log the lane that these events begin."""

    def record(unit):
        lane = unit.create(Lane, events[0][0])
        for data, actor in events[1:]:
            unit.emit(lane, [data], by=actor)

    app.do(RELAY, record)
