"""Folds commits into the projections, a batch at a time. Any process may do it; one does at a time."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from pydantic_core import to_json

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.catalogue import AGGREGATES, EVENTS
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.review import Review
from relay_events.aggregates.rule import Rule
from relay_events.log.commit import Commit, Entry, parse
from relay_events.log.mapper import decode
from relay_events.policy.course import due
from relay_events.projections.cards import decision_card, review_card
from relay_events.projections.database import TABLES, Database
from relay_events.projections.lanes import lane_row
from relay_events.projections.rules import rule_row
from relay_events.projections.views import Views

BATCH = 2000


@dataclass
class _Folded:
    state: Aggregate
    born: int
    touched: int


def project(database: Database, commits_after: Callable[[int], Iterable[bytes]]) -> None:
    """Bring the projections up to date with the commits after a sequence number."""
    views = Views(database)
    while True:
        with database.writing() as connection:
            batch = [parse(raw) for raw in islice(commits_after(views.progress().seq), BATCH)]
            _apply(connection, batch)
        if len(batch) < BATCH:
            return


def project_all(database: Database, commits: Iterator[Commit]) -> None:
    """Fold commits that follow on from what the projections hold."""
    while batch := list(islice(commits, BATCH)):
        with database.writing() as connection:
            _apply(connection, batch)


def clear(database: Database) -> None:
    with database.writing() as connection:
        for table in TABLES:
            connection.execute(f"DELETE FROM {table}")


def _apply(connection: sqlite3.Connection, batch: list[Commit]) -> None:
    if not batch:
        return
    folded: dict[str, _Folded] = {}
    entries = [(commit.seq, entry) for commit in batch for entry in commit.events]
    rows = []
    for seq, entry in entries:
        envelope = decode(entry, EVENTS)
        _fold(connection, folded, entry, envelope)
        rows.append(_event_row(seq, entry, envelope.data))
    for stream, each in folded.items():
        _store(connection, stream, each)
    connection.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    connection.executemany(
        "INSERT OR IGNORE INTO lane_events VALUES (?, ?)",
        [(lane, entry["position"]) for _, entry in entries for lane in entry["lanes"]],
    )
    connection.execute("DELETE FROM progress")
    last = batch[-1]
    connection.execute("INSERT INTO progress VALUES (?, ?, ?)", (last.seq, last.hash, entries[-1][1]["position"]))


def _fold(connection: sqlite3.Connection, folded: dict[str, _Folded], entry: Entry, envelope: Envelope) -> None:
    stream, position = entry["stream"], entry["position"]
    if (each := folded.get(stream)) is None:
        kind = AGGREGATES[stream.partition(":")[0]]
        row = connection.execute("SELECT state, born FROM states WHERE stream = ?", [stream]).fetchone()
        state, born = (kind.model_validate_json(row[0]), row[1]) if row else (kind.begin(envelope), position)
        each = folded[stream] = _Folded(state, born, position)
    each.state, each.touched = each.state.apply(envelope), position


def _store(connection: sqlite3.Connection, stream: str, each: _Folded) -> None:
    state, view = each.state, _view(each.state)
    digits = state.key if state.key.isdecimal() else state.key[1:]
    number = int(digits) if digits.isdecimal() and len(digits) < 19 else None
    connection.execute(
        "INSERT OR REPLACE INTO states VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (stream, state.noun, number, state.live, each.born, each.touched, view, state.model_dump_json()),
    )
    connection.execute("DELETE FROM due WHERE stream = ?", [stream])
    tasks = [(stream, task.task, task.detail, task.at.timestamp() if task.at else 0, each.born) for task in due(state)]
    connection.executemany("INSERT INTO due VALUES (?, ?, ?, ?, ?)", tasks)
    if isinstance(state, Lane):
        connection.execute("DELETE FROM waits WHERE lane = ?", [state.number])
        connection.executemany(
            "INSERT INTO waits VALUES (?, ?)", [(state.number, n) for n in state.after if state.live]
        )
    elif isinstance(state, Decision) and state.raised.cause == "agent":
        _store_lessons(connection, state, each.born)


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


def _view(state: Aggregate) -> str | None:
    match state:
        case Lane():
            return json.dumps(lane_row(state))
        case Decision():
            return json.dumps(decision_card(state))
        case Review():
            return json.dumps(review_card(state))
        case Rule():
            return json.dumps(rule_row(state))
    return None


def _event_row(seq: int, entry: Entry, event: Event) -> tuple[object, ...]:
    """The event is kept in today's shape, upcast and with its defaults, so that no reader meets an older one."""
    current = to_json({**entry, "version": event.schema_version, "data": event}).decode()
    person = entry["actor"]["name"] if entry["actor"]["kind"] == "person" else None
    return entry["position"], seq, entry["stream"], entry["type"], entry["at"], person, current
