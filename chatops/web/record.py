"""Events as the page tells them: in a lane's relay log, under a card, and in a replay."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chatops import story
from chatops.web.wording import for_page
from relay_events.aggregates.catalogue import EVENTS
from relay_events.aggregates.decision.events import AnswerOverturned, DecisionAnswered, DecisionRaised
from relay_events.aggregates.lane import events as lane_events
from relay_events.aggregates.review.events import ChangesRequested, LaneJoined, ReviewApproved
from relay_events.projections.shapes import Json

ANSWERS = (DecisionAnswered, AnswerOverturned, ReviewApproved, ChangesRequested)
_IN_RELAYS_WORDS = (
    lane_events.LanePaused,
    lane_events.LaneBlocked,
    lane_events.NoteAdded,
    lane_events.LandingHeld,
    lane_events.ResourceAwaited,
    lane_events.LaneDelayed,
    lane_events.LaneCancelled,
    lane_events.WorkChecked,
)
_MARKS = {
    lane_events.WorkSentBack: "back",
    lane_events.KeyTurned: "key",
    lane_events.LaneLanded: "flag",
    lane_events.LaneBlocked: "failed",
    DecisionRaised: "baton",
    LaneJoined: "baton",
}


class EventRow(NamedTuple):
    """One event on the page. `mark` is the symbol beside it. `card` is the decision or review that it is about."""

    event: Json
    sentence: str
    details: list[str]
    mark: str
    card: str | None
    kind: str | None

    @property
    def is_persons_answer(self) -> bool:
        return EVENTS[self.event["type"]] in ANSWERS and self.event["actor"]["kind"] == "person"


def told(events: Iterable[Json]) -> Iterator[EventRow]:
    kinds: dict[str, str] = {}
    for event, sentence, details in story.tell(events):
        noun, _, name = event["stream"].partition(":")
        if event["type"] == DecisionRaised.type:
            kinds[name] = event["data"]["question"]["kind"]
        card = name if noun in ("decision", "review") else None
        if EVENTS[event["type"]] in _IN_RELAYS_WORDS:
            sentence, details = for_page(sentence), list(map(for_page, details))
        yield EventRow(event, sentence, details, _mark(event), card, kinds.get(name, "review") if card else None)


def _mark(event: Json) -> str:
    if event["actor"]["kind"] == "person":
        return "person"
    if event["type"] == lane_events.WorkChecked.type:
        return {"passed": "passed", "failed": "failed", "inconclusive": "unsure"}[event["data"]["check"]["result"]]
    return _MARKS.get(EVENTS[event["type"]], "dot")
