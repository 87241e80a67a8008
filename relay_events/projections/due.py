"""The tasks that are due, and when. The runner reads them."""

from relay_events.aggregates.base import Aggregate
from relay_events.policy.due import due
from relay_events.projections.base import Batch, Projection


class Due(Projection):
    name = "due"
    version = 1
    tables = {"due": "(stream TEXT, task TEXT, detail TEXT, at REAL, born INTEGER)"}
    indexes = {"due_by_stream": "due (stream)", "due_by_time": "due (at)"}

    def apply(self, batch: Batch) -> None:
        changed = batch.changed(Aggregate)
        tasks = [
            (each.stream, task.task, task.detail, task.at.timestamp() if task.at else 0, each.born)
            for each in changed
            for task in due(each.state)
        ]
        self.db.executemany("DELETE FROM due WHERE stream = ?", [(each.stream,) for each in changed])
        self.db.executemany("INSERT INTO due VALUES (?, ?, ?, ?, ?)", tasks)
