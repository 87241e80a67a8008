"""Whom someone else's act concerns, so that a hand finds it without reading the events."""

from datetime import datetime

from relay_events.policy import affected
from relay_events.projections.base import Batch, Projection


class Affected(Projection):
    name = "affected"
    version = 1
    tables = {"affected": "(person TEXT, how TEXT, at REAL, position INTEGER)"}
    indexes = {"affected_by_person": "affected (person, how, at)"}
    topics = (*affected.PASSING_OVER, *affected.LIFTING, *affected.PROBLEMS)

    def apply(self, batch: Batch) -> None:
        rows = [
            (person, how, datetime.fromisoformat(entry["at"]).timestamp(), position)
            for kind in self.topics
            for position, envelope, entry in batch.types.get(kind, ())
            for how, people in (("passed_over", affected.passed_over), ("problem", affected.told_of_problem))
            for person in people(envelope)
        ]
        self.db.executemany("INSERT INTO affected VALUES (?, ?, ?, ?)", rows)
