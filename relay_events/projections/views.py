"""Queries on the projections. This module loads nothing of the write side, so that a query starts fast."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, cast

from owners.directory import Directory
from relay_events.errors import Refused
from relay_events.log.commit import Head
from relay_events.policy import viewers
from relay_events.policy.escalation import waits_for
from relay_events.projections.database import Database
from relay_events.projections.memory import Memory
from relay_events.projections.shapes import Card, Json, LaneRow, Note, RuleRow

if TYPE_CHECKING:
    from relay_events.aggregates.base import Event

T = TypeVar("T")
_PAGE = 500
_CARDS_PRECEDENTS = 3


class Task(NamedTuple):
    """Something that is due for the aggregate `stream`."""

    stream: str
    name: str
    detail: str

    @property
    def noun(self) -> str:
        return self.stream.partition(":")[0]

    @property
    def key(self) -> str:
        return self.stream.partition(":")[2]


class WaitElsewhere(NamedTuple):
    """An unfinished `lane` comes after the lane `other` of another project, whose short `name` was typed."""

    lane: int
    project: str
    name: str
    other: int
    standing: str


class Views:
    def __init__(self, database: Database, activities: Callable[[], dict[int, str]] = dict) -> None:
        self.database, self.memory, self.activities = database, Memory(database), activities

    def progress(self) -> Head:
        """The last commit that the projections hold."""
        return self.database.heads()[0]

    def lanes(self, search: str | None = None) -> list[LaneRow]:
        """Every lane, or those whose prompt, branch, author, state or reason holds each word."""
        rows: list[LaneRow] = self._lanes("lanes ORDER BY number")
        words = (search or "").casefold().split()
        return [row for row in rows if all(word in _searchable(row) for word in words)]

    def current_lanes(self, finished: int = 0) -> list[LaneRow]:
        """The unfinished lanes and the newest few others, at a cost that does not grow with the log."""
        rows = self._lanes("lanes WHERE live")
        rows += self._lanes("lanes WHERE NOT live ORDER BY number DESC LIMIT ?", [finished])
        return sorted(rows, key=lambda row: row["lane"])

    def finished_count(self) -> int:
        return cast(int, self.database.value("SELECT count(*) FROM lanes WHERE NOT live"))

    def newest_lanes(self, most: int) -> list[LaneRow]:
        """The newest few unfinished lanes, oldest first, however many there are."""
        return self._lanes("lanes WHERE live ORDER BY born DESC LIMIT ?", [most])[::-1]

    def lane(self, number: int, *, activity: bool = False) -> LaneRow:
        """Its `activity` is in a file, which is read only for a caller that shows it."""
        if rows := (self._lanes if activity else self._views)("lanes WHERE stream = ?", [f"lane:{number}"]):
            return cast(LaneRow, rows[0])
        raise unknown("lane", str(number))

    def lane_of(self, commit: str) -> int | None:
        """The lane that landed as this commit."""
        query = "SELECT lane FROM landed WHERE hash = ? ORDER BY position DESC LIMIT 1"
        return cast(int | None, self.database.value(query, [commit]))

    def hand(self, person: str | None = None, *, admin: bool = False) -> list[Card]:
        """What waits for a person (or for anyone): most lanes unblocked first, then the oldest."""
        cards = [card for card in self.live_cards() if card["status"] == "open"]
        return [card for card in cards if person is None or _waits_for(card, person, admin)]

    def live_cards(self) -> list[Card]:
        """The hand, plus the cards that are being prepared or are in their undo window."""
        waiting = self.waiting_on()
        cards = self._views("cards WHERE live ORDER BY born")
        return sorted((_with_impact(card, waiting) for card in cards), key=lambda card: -card["unblocks"])

    def card(self, name: str) -> Card:
        name = name.strip().upper()
        noun = "review" if name.startswith("R") else "decision"
        if cards := self._views("cards WHERE stream = ?", [f"{noun}:{name}"]):
            return _with_impact(cards[0], self.waiting_on())
        raise unknown(noun, name)

    def with_precedents(self, card: Card) -> Card:
        """Add the decisions that bear on an open question. What cannot be undone is judged by itself."""
        asks = card["status"] == "open" and card["kind"] not in ("confirm", "review")
        question = f"{card['title']}\n{card['topic'] or ''}"
        found = self.memory.bearing_on(question, _CARDS_PRECEDENTS, topic=card["topic"]) if asks else []
        return {**card, "precedents": found}

    def rules(self, *, deleted: bool = False) -> list[RuleRow]:
        return [row for row in self._views("rules ORDER BY number") if deleted or row["state"] != "deleted"]

    def notes(self, *, after: int = 0, last: int = -1) -> list[Note]:
        """Worth knowing, oldest first: the `last` few of those after a position."""
        return self._views("notes WHERE position > ? ORDER BY position DESC LIMIT ?", [after, last])[::-1]

    def events(
        self,
        *,
        after: int = 0,
        lane: int | None = None,
        stream: str | None = None,
        person: str | None = None,
        types: Sequence[type["Event"]] = (),
        since: str | None = None,
        until: str | None = None,
    ) -> Iterator[Json]:
        """Events in order and in today's shape, in flat memory. Times are in the log's own form, which sorts."""
        source, position = "events", "events.position"
        if lane is not None:
            source, position = "lane_events CROSS JOIN events USING (position)", "lane_events.position"
        filters = {"lane = ?": lane, "stream = ?": stream, "person = ?": person, "at >= ?": since, "at <= ?": until}
        clauses = [clause for clause, value in filters.items() if value is not None]
        values = [value for value in filters.values() if value is not None] + [kind.type for kind in types]
        if types:
            # With a lane or a stream, the plus keeps SQLite off the type's index, which is far less selective.
            column = "type" if lane is None and stream is None else "+type"
            clauses.append(f"{column} IN ({', '.join('?' * len(types))})")
        where = " AND ".join([*clauses, f"{position} > ?"])
        query = f"SELECT {position}, entry FROM {source} WHERE {where} ORDER BY {position} LIMIT {_PAGE}"
        while True:
            rows = self.database.rows(query, [*values, after])
            yield from (json.loads(entry) for _, entry in rows)
            if len(rows) < _PAGE:
                return
            after = rows[-1][0]

    def affecting(self, people: Iterable[str], how: Literal["passed_over", "problem"], since: float) -> list[Json]:
        """Others' acts that concern any of these people, newest first."""
        theirs = "SELECT position FROM affected WHERE person IN (SELECT value FROM json_each(?)) AND how = ? AND at > ?"
        query = f"SELECT entry FROM events WHERE position IN ({theirs}) ORDER BY position DESC"
        return [json.loads(entry) for (entry,) in self.database.rows(query, [json.dumps([*people]), how, since])]

    def logged_directory(self) -> Directory:
        """The people as the log has them."""
        return viewers.logged_directory(self.of_project("settings.people"))

    def names(self, evidence: str) -> bool:
        """Whether any event names this hash. It reads them all."""
        return bool(self.database.value("SELECT 1 FROM events WHERE instr(entry, ?) LIMIT 1", [f'"{evidence}"']))

    def event_counts(self) -> dict[str, int]:
        return dict(self.database.rows("SELECT type, count(*) FROM events GROUP BY type"))

    def due(self, now: float) -> list[Task]:
        """What is due at that Unix time, oldest first, but with what a card needs ahead of the lanes."""
        order = "stream LIKE 'lane:%', born, rowid"
        query = f"SELECT stream, task, detail FROM due INDEXED BY due_by_time WHERE at <= ? ORDER BY {order}"
        return [Task(*row) for row in self.database.rows(query, [now])]

    def next_due(self, now: float, *, reminders: bool = True) -> float | None:
        query = "SELECT at FROM due WHERE at > ? AND (? OR task != 'remind') ORDER BY at LIMIT 1"
        return cast(float | None, self.database.value(query, [now, reminders]))

    def unreleased(self) -> list[str]:
        """Each card with an answer that is yet to be released."""
        rows = self.database.rows("SELECT stream FROM due WHERE at > 0 AND task = 'release'")
        return [stream.partition(":")[2] for (stream,) in rows]

    def waiting_on(self) -> dict[int, list[int]]:
        """For each lane, the lanes that wait for it to land."""
        waiting: dict[int, list[int]] = {}
        for lane, after in self.database.rows("SELECT lane, after FROM waits"):
            waiting.setdefault(after, []).append(lane)
        return waiting

    def waits_elsewhere(self) -> list[WaitElsewhere]:
        """It includes those that have landed, since they may yet be reverted."""
        return [WaitElsewhere(*row) for row in self.database.rows("SELECT * FROM waits_elsewhere")]

    def siblings(self) -> dict[str, str]:
        """The short names, by full name, of the projects that are awaited, that wait, or that are served beside it."""
        awaited = {wait.project: wait.name for wait in self.waits_elsewhere()}
        return {**awaited, **self.of_project("waiting"), **self.of_project("served")}

    def of_project(self, field: str) -> Json:
        """A table in the project's own state, read without loading its aggregate."""
        query = "SELECT json_extract(state, ?) FROM states WHERE stream = 'project:this'"
        return cast(Json, json.loads(self.database.value(query, [f"$.{field}"]) or "{}"))

    def topics(self, most: int = 50) -> list[Json]:
        rows = self.database.rows("SELECT topic, kind, options FROM topics ORDER BY born DESC LIMIT ?", [most])
        return [{"topic": topic, "kind": kind, "options": json.loads(options)} for topic, kind, options in rows]

    def _lanes(self, source: str, values: Sequence[object] = ()) -> list[LaneRow]:
        """Lanes, each with its activity. One that waits for a Pick has that of its forks."""
        rows: list[LaneRow] = self._views(source, values)
        active = [row for row in rows if row["state"] in ("running", "waiting")]
        doing = self.activities() if active else {}
        for row in active:
            row["activity"] = doing.get(row["lane"])
        return rows

    def _views(self, source: str, values: Sequence[Any] = ()) -> list[Any]:
        return [json.loads(view) for (view,) in self.database.rows(f"SELECT view FROM {source}", values)]


def unknown(noun: str, key: str) -> Refused:
    listing = {"lane": "lanes", "decision": "hand --all", "review": "hand --all", "rule": "rules"}.get(noun, "log")
    return Refused(f"unknown_{noun}", f"There is no {noun} {key}. `relay {listing}` lists what there is.")


def behind(lanes: Sequence[T], waiting: Mapping[T, list[T]]) -> set[T]:
    """These lanes and all that wait on them, directly or not."""
    found, queue = set(lanes), list(lanes)
    while queue:
        fresh = set(waiting.get(queue.pop(), ())) - found
        found |= fresh
        queue += fresh
    return found


def _with_impact(card: Card, waiting: dict[int, list[int]]) -> Card:
    card["impact"]["lanes"] = sorted(behind(card["impact"]["lanes"], waiting))
    card["unblocks"] = len(card["impact"]["lanes"])
    return card


def _waits_for(card: Card, person: str, admin: bool) -> bool:
    people = waits_for(card["to"], card["authors"], card["reminders"], stranded=card["stranded"])
    return person in people or (card["stranded"] and admin)


def _searchable(row: LaneRow) -> str:
    return " ".join((row["prompt"], row["branch"], row["author"], row["state"], row["reason"] or "")).casefold()
