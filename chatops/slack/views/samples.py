"""A sample of each kind of card, for Slack to validate."""

from dataclasses import replace
from datetime import UTC, datetime

from relay_events.aggregates import review
from relay_events.aggregates.base import Actor
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.decision.events import Answer, DecisionRaised, Exhibit, Route
from relay_events.aggregates.records import Fact, Irreversible, Need
from relay_events.aggregates.review import events as review_events
from relay_events.aggregates.terms import Claim, Finding, Kind, OfferedCheck, Option, Question, Quote
from relay_events.projections.cards import decision_card, review_card
from relay_events.projections.shapes import Card

PICTURE, DIFF = "picture", "diff"
EVIDENCE = {
    PICTURE: bytes.fromhex("47494638396101000100800000ffffff00000021f90401000000002c00000000010001000002024401003b"),
    DIFF: b"+++ b/pay.py\n-retries = 0\n+retries = 3\n",
}
_THEN = datetime(2026, 1, 1, tzinfo=UTC)


def cards() -> dict[str, Card]:
    quote = Quote(path="docs/pay.md", line=1, text="Retry three times.")
    disputed = {"claims": (Claim(by="test", text="It is flaky."),), "check": OfferedCheck(command="make test", runs=20)}
    pictures = tuple(Exhibit(kind="picture", title="Checkout", evidence=PICTURE, option=n) for n in (1, 2))
    facts = (Fact(label="Backup", text=None),)
    loss = Irreversible(fingerprint="", word="drop", losses=(Finding(message="Drops a column."),), facts=facts)
    decide = _decision("decide", {"recommended": 1}, {})
    answer, by = Answer(option=1, text="Yes"), Actor(kind="person", name="pm", via="slack")
    need = Need(handles=(), people=("pm",), edits={"pay.py": ""}, why="It changes code that you own.", diff=DIFF)
    item = review.Item(joined=review_events.LaneJoined(lane=1, prompt="Retry a payment", author="author", need=need))
    opened = review_events.ReviewOpened(review="R1", to=("pm",), handles=())
    return {
        "Decide": decision_card(decide),
        "Correct": decision_card(_decision("correct", {"quotes": (quote,)}, {})),
        "Pick": decision_card(_decision("pick", {}, {"exhibits": pictures})),
        "Investigate": decision_card(_decision("investigate", disputed, {})),
        "Confirm": decision_card(_decision("confirm", {}, {"irreversible": loss})),
        "answered": decision_card(replace(decide, status="answered", answer=answer, answered_by=by, answered_at=_THEN)),
        "Review": review_card(review.Review(opened=opened, opened_at=_THEN, items={1: item})),
    }


def _decision(kind: Kind, asked: dict[str, object], raised: dict[str, object]) -> Decision:
    question = Question(
        kind=kind, title="Retry?", options=(Option(label="Yes", detail="Three times."), Option(label="No"))
    )
    route = Route(to=("pm",), authors=("author",))
    event = DecisionRaised(
        decision="D1", question=question.model_copy(update=asked), cause="agent", route=route, lanes=(1,)
    )
    return Decision(raised=event.model_copy(update=raised), raised_at=_THEN, status="open")
