"""Events as the page tells them: in a lane's relay log, under a card, and in a replay."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chatops import story
from chatops.web.wording import for_page
from relay_events.projections.shapes import Json

ANSWERS = ("decision.answered", "decision.overturned", "review.approved", "review.changes_requested")
_IN_RELAYS_WORDS = ("paused", "blocked", "noted", "held", "stranded", "delayed", "cancelled", "checked")
_MARKS = {
    "lane.sent_back": "back",
    "lane.key_turned": "key",
    "lane.landed": "flag",
    "lane.blocked": "failed",
    "decision.raised": "baton",
    "review.joined": "baton",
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
        return self.event["type"] in ANSWERS and self.event["actor"]["kind"] == "person"


def told(events: Iterable[Json]) -> Iterator[EventRow]:
    kinds: dict[str, str] = {}
    for event, sentence, details in story.tell(events):
        noun, _, name = event["stream"].partition(":")
        if event["type"] == "decision.raised":
            kinds[name] = event["data"]["question"]["kind"]
        card = name if noun in ("decision", "review") else None
        if event["type"].removeprefix("lane.") in _IN_RELAYS_WORDS:
            sentence, details = for_page(sentence), list(map(for_page, details))
        yield EventRow(event, sentence, details, _mark(event), card, kinds.get(name, "review") if card else None)


def _mark(event: Json) -> str:
    if event["actor"]["kind"] == "person":
        return "person"
    if event["type"] == "lane.checked":
        return {"passed": "passed", "failed": "failed", "inconclusive": "unsure"}[event["data"]["check"]["result"]]
    return _MARKS.get(event["type"], "dot")
