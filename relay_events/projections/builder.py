"""Folds commits into the projections, a batch at a time. Any process may do it; one does at a time."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from pydantic_core import to_json

from relay_events.aggregates.base import Aggregate, Envelope
from relay_events.aggregates.catalogue import AGGREGATES, EVENTS
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.review import Review
from relay_events.aggregates.rule import Rule
from relay_events.log.commit import EMPTY, Commit, Entry, Head, parse
from relay_events.log.mapper import decode
from relay_events.policy.due import due
from relay_events.projections.cards import decision_card, review_card
from relay_events.projections.database import TABLES, Database
from relay_events.projections.lanes import lane_row
from relay_events.projections.rules import rule_row

BATCH = 2000


class _Folded(NamedTuple):
    state: Aggregate
    born: int


def project(database: Database, commits_after: Callable[[int], Iterable[bytes]]) -> Head:
    """Bring the projections up to date with the commits after a sequence number, and say how far that is."""

    def one_batch(connection: sqlite3.Connection) -> tuple[Head, Head]:
        before = _progress(connection)
        return before, _apply(connection, map(parse, islice(commits_after(before.seq), BATCH))) or before

    while True:
        before, after = database.write(one_batch)
        if after.seq - before.seq < BATCH:
            return after


def project_all(database: Database, commits: Iterator[Commit]) -> None:
    while batch := list(islice(commits, BATCH)):
        extend(database, batch)


def extend(database: Database, commits: Sequence[Commit]) -> None:
    """Fold the commits, if they follow on from what the projections hold."""
    database.write(lambda connection: commits[0].follows(_progress(connection)) and _apply(connection, commits))


def clear(database: Database) -> None:
    database.write(lambda connection: [connection.execute(f"DELETE FROM {table}") for table in TABLES])


def _progress(connection: sqlite3.Connection) -> Head:
    return Head(*connection.execute("SELECT seq, hash, position FROM progress").fetchone() or EMPTY)


def _apply(connection: sqlite3.Connection, commits: Iterable[Commit]) -> Head | None:
    streams: dict[str, tuple[int, list[Envelope]]] = {}
    commit, events, lane_events = None, [], []
    for commit in commits:
        for entry in commit.events:
            envelope = decode(entry, EVENTS)
            streams.setdefault(envelope.originator_id, (entry["position"], []))[1].append(envelope)
            events.append(_event_row(commit.seq, entry, envelope))
            for lane in envelope.lanes:
                lane_events.append((lane, entry["position"]))
    if commit is None:
        return None
    _store(connection, {stream: _fold(connection, stream, *each) for stream, each in streams.items()})
    connection.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, CAST(? AS TEXT))", events)
    connection.executemany("INSERT OR IGNORE INTO lane_events VALUES (?, ?)", lane_events)
    connection.execute("INSERT OR REPLACE INTO progress (rowid, seq, hash, position) VALUES (1, ?, ?, ?)", commit.head)
    return commit.head


def _fold(connection: sqlite3.Connection, stream: str, position: int, envelopes: list[Envelope]) -> _Folded:
    """The stream's state after these events, of which the first is at `position`."""
    kind, first = AGGREGATES[stream.partition(":")[0]], envelopes[0]
    query = "SELECT state, born FROM states WHERE stream = ?"
    row = first.originator_version != 1 and connection.execute(query, [stream]).fetchone()
    state, born = (kind.from_snapshot(row[0]), row[1]) if row else (kind.begin(first), position)
    return _Folded(state.apply(*envelopes), born)


def _store(connection: sqlite3.Connection, folded: dict[str, _Folded]) -> None:
    states = [_state_row(stream, each) for stream, each in folded.items()]
    connection.executemany(
        "INSERT OR REPLACE INTO states VALUES (?, ?, ?, ?, ?, CAST(? AS TEXT), CAST(? AS TEXT))", states
    )
    tasks = [
        (stream, task.task, task.detail, task.at.timestamp() if task.at else 0, each.born)
        for stream, each in folded.items()
        for task in due(each.state)
    ]
    connection.executemany("DELETE FROM due WHERE stream = ?", zip(folded))
    connection.executemany("INSERT INTO due VALUES (?, ?, ?, ?, ?)", tasks)
    for each in folded.values():
        if isinstance(lane := each.state, Lane):
            connection.execute("DELETE FROM waits WHERE lane = ?", [lane.number])
            waits = [(lane.number, other) for other in lane.waits.after if lane.live]
            connection.executemany("INSERT INTO waits VALUES (?, ?)", waits)
        elif isinstance(each.state, Decision) and each.state.raised.cause == "agent":
            _store_lessons(connection, each.state, each.born)


def _state_row(stream: str, each: _Folded) -> tuple[object, ...]:
    state, key = each.state, stream.partition(":")[2]
    digits = key if key.isdecimal() else key[1:]
    number = int(digits) if digits.isdecimal() and len(digits) < 19 else None
    return stream, state.noun, number, state.live, each.born, _view(state), state.snapshot()


def _store_lessons(connection: sqlite3.Connection, decision: Decision, born: int) -> None:
    """What rules are learned from: the topics asked so far, and people's settled answers."""
    question, by = decision.question, decision.answered_by
    if question.topic:
        connection.execute(
            "INSERT INTO topics VALUES (?1, ?2, ?3, ?4) "
            "ON CONFLICT DO UPDATE SET kind = ?2, options = ?3, born = ?4 WHERE born < ?4",
            (question.topic, question.kind, json.dumps([option.label for option in question.options]), born),
        )
    if decision.status == "released" and by and by.kind == "person" and decision.answered_at:
        row = (decision.stream, question.kind, question.topic, decision.answered_at.timestamp())
        connection.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", row)


def _view(state: Aggregate) -> bytes | None:
    match state:
        case Lane():
            return to_json(lane_row(state))
        case Decision():
            return to_json(decision_card(state))
        case Review():
            return to_json(review_card(state))
        case Rule():
            return to_json(rule_row(state))
    return None


def _event_row(seq: int, entry: Entry, envelope: Envelope) -> tuple[object, ...]:
    """The event is kept in today's shape, upcast and with its defaults, so that no reader meets an older one."""
    event, actor = envelope.data, envelope.actor
    current = to_json({**entry, "version": event.schema_version, "data": event})
    person = actor.name if actor.kind == "person" else None
    return entry["position"], seq, entry["stream"], entry["type"], entry["at"], person, current
