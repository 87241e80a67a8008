"""The decision queue: a card for each decision and review. The hand is those that are open."""

from pydantic_core import to_json

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.review import Review
from relay_events.projections.base import Batch, Projection
from relay_events.projections.cards import decision_card, review_card


class DecisionQueue(Projection):
    name = "decision_queue"
    version = 3
    tables = {"cards": "(stream TEXT PRIMARY KEY, live INTEGER, born INTEGER, view TEXT)"}
    indexes = {"cards_live": "cards (born) WHERE live"}

    def apply(self, batch: Batch) -> None:
        rows = [(s.stream, s.state.live, s.born, to_json(decision_card(s.state))) for s in batch.changed(Decision)]
        rows += [(s.stream, s.state.live, s.born, to_json(review_card(s.state))) for s in batch.changed(Review)]
        self.db.executemany("REPLACE INTO cards VALUES (?, ?, ?, CAST(? AS TEXT))", rows)
