"""Feeds projections from the notification log, a batch at a time. Any process may do it; one does at a time."""

import sqlite3
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import cast

from eventsourcing.application import LocalNotificationLog
from eventsourcing.persistence import Tracking

from relay_events.aggregates.catalogue import EVENTS
from relay_events.log.commit import EMPTY, Commit, Entry, Head
from relay_events.log.event_log import EventLog
from relay_events.log.journal import Journal
from relay_events.log.mapper import decode
from relay_events.log.recorder import EntryNotification, Recorder
from relay_events.projections.base import Batch, ReadEvidence, Recorded
from relay_events.projections.database import Database, read_heads

BATCH = 500
"""Commits in one transaction."""


def project(database: Database, journal: Journal, until: Head) -> Head:
    """Bring each projection up to that commit, or as near as this machine's copy of the log goes, and say how far."""
    log = LocalNotificationLog(Recorder(journal), section_size=sys.maxsize)

    def one_batch(db: sqlite3.Connection) -> tuple[Head, bool]:
        """Those that are furthest behind go first, until they meet the others."""
        start, *ahead = read_heads(db)
        last = min(start.seq + BATCH, until.seq, *(head.seq for head in ahead))
        end = journal.query(lambda file: file.head_at(last))
        count = end.position - start.position
        # A mirror that is lost meanwhile gives fewer.
        if count <= 0 or len(found := log.select(start.position + 1, count)) < count:
            return start, True
        _process(database, db, [cast(EntryNotification, each).entry for each in found], end, journal.evidence.get)
        return end, end.seq >= until.seq

    database.projections()  # A command takes a while to load them, and must not keep a server from the file meanwhile.
    while True:
        reached, done = database.write(one_batch)
        if done:
            return reached


def project_all(database: Database, commits: Iterator[Commit]) -> None:
    while batch := list(islice(commits, BATCH)):
        extend(database, batch, lambda _: None)


def extend(database: Database, commits: Sequence[Commit], evidence: ReadEvidence) -> None:
    """Project commits that are parsed already, a bundle's or a mirror's, if they follow what every projection holds."""

    def one_batch(db: sqlite3.Connection) -> None:
        if all(map(commits[0].follows, read_heads(db))):
            _process(database, db, [entry for commit in commits for entry in commit.events], commits[-1].head, evidence)

    database.write(one_batch)


def clear(database: Database, only: str | None) -> None:
    """Empty one projection, or all, so that the next catch-up rebuilds them."""

    def empty(db: sqlite3.Connection) -> None:
        for each in database.projections():
            if only in (None, each.name):
                for table in each.tables:
                    db.execute(f"DELETE FROM {table}")
                db.execute("REPLACE INTO tracking VALUES (?, ?, ?, ?)", (each.name, *EMPTY))

    database.write(empty)


def _process(
    database: Database, db: sqlite3.Connection, entries: list[Entry], end: Head, evidence: ReadEvidence
) -> None:
    """Apply the entries to each projection that stands just before them, and track that it has."""
    every = (each(db) for each in database.projections())
    ready = [each for each in every if (each.max_tracking_id(EventLog.name) or 0) == entries[0]["position"] - 1]
    if all(each.topics for each in ready):
        topics = {topic.type for each in ready for topic in each.topics}
        entries = [each for each in entries if each["type"] in topics]
    batch = Batch([Recorded(each["position"], decode(each, EVENTS), each) for each in entries], db, evidence)
    for projection in ready:
        projection.apply(batch)
        projection.insert_tracking(Tracking(EventLog.name, end.position))
    # A position does not say which log it is on. The hash of its commit does.
    db.execute("UPDATE tracking SET seq = ?, hash = ? WHERE position = ?", end)
