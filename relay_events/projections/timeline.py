"""Every event, to be looked up by lane, aggregate, type, person or time."""

from pydantic_core import to_json

from relay_events.aggregates.base import Envelope
from relay_events.log.commit import Entry
from relay_events.projections.base import Batch, Projection


class Timeline(Projection):
    name = "timeline"
    version = 4
    tables = {
        "events": "(position INTEGER PRIMARY KEY, stream TEXT, type TEXT, at TEXT, person TEXT, entry TEXT)",
        "lane_events": "(lane INTEGER, position INTEGER, PRIMARY KEY (lane, position)) WITHOUT ROWID",
    }
    indexes = {"events_by_type": "events (type)", "events_by_stream": "events (stream)"}

    def apply(self, batch: Batch) -> None:
        rows = [_row(entry, envelope) for _, envelope, entry in batch.events]
        self.db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", rows)
        lanes = [(lane, position) for position, envelope, _ in batch.events for lane in envelope.lanes]
        self.db.executemany("INSERT OR IGNORE INTO lane_events VALUES (?, ?)", lanes)


def _row(entry: Entry, envelope: Envelope) -> tuple[object, ...]:
    """The event is kept in today's shape, upcast and with its defaults, so that no reader meets an older one."""
    event, actor = envelope.data, envelope.actor
    current = to_json({**entry, "version": event.schema_version, "data": event}).decode()
    person = actor.name if actor.kind == "person" else None
    return entry["position"], entry["stream"], entry["type"], entry["at"], person, current
