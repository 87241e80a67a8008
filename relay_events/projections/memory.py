"""Finds what was decided: by a person's search, and as precedents for a task or a question.

Every query reads a bounded part of the index, newest first, so that its cost does not grow with the log.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from math import log, sqrt

from relay_events.projections import words
from relay_events.projections.database import Database
from relay_events.projections.shapes import Decided

MOST_WORDS = 40
"""Of a task, the most frequent are looked up."""
MOST_MATCHES = 200
"""Of the decisions that hold a word, the newest are looked at."""
BEARING = 0.25
"""The least score of a precedent. benchmarks/precedents.py measures what that lets through."""
_CONTEXT = 0.3
"""What a word counts for that is only in the reason for asking, the option's detail or the note."""
_YOUNG_LOG, _USUAL_LOG, _LONG_SUBJECT = 20, 100, 12
Ranked = tuple[float, Decided]
"""A lower rank is a better match. The ranks of different projects can be compared."""


class Memory:
    def __init__(self, database: Database) -> None:
        self._database = database

    def matches(self, search: str | None, most: int | None) -> list[Ranked]:
        """The newest first. Of those that hold every word of a search, those that are about it come before the rest."""
        limit = -1 if most is None else most
        if not (search := (search or "").strip()):
            rows = self._database.rows("SELECT view FROM decided ORDER BY number DESC LIMIT ?", [limit])
            return [(0, json.loads(view)) for (view,) in rows]
        if not (every := " ".join(words.sought(search))):
            return []
        about = dict.fromkeys(self._matches("by_subject", every, limit))
        others = self._matches("by_any_word", every, limit) if len(about) != most else ()
        found = list(about | dict.fromkeys(others))[:most]
        return [(0 if _number(row) in about else 1, row) for row in self._rows(found)]

    def near(self, search: str, most: int | None) -> list[Ranked]:
        """Those that bear on a search, for when none holds all of its words, as with a whole sentence."""
        scores = self.scores(search)
        return [(-scores[_number(row)], row) for row in self._closest(scores, [], ())[:most]]

    def bearing_on(self, text: str, most: int, *, topic: str | None = None, but: Collection[str] = ()) -> list[Decided]:
        """The precedents for a text, closest first. The same answer to the same question counts once."""
        query = "SELECT number FROM decided WHERE topic = ? ORDER BY number DESC LIMIT ?"
        on_topic = [number for (number,) in self._database.rows(query, [topic, most])] if topic else []
        return self._closest(self.scores(text), on_topic, but)[:most]

    def _closest(self, scores: dict[int, float], first: list[int], but: Collection[str]) -> list[Decided]:
        close = sorted(((score, n) for n, score in scores.items() if score >= BEARING), reverse=True)
        distinct: dict[tuple[str, str, str | None], Decided] = {}
        for row in self._rows([*first, *(number for _, number in close[:MOST_MATCHES])]):
            if row["id"] not in but:
                distinct.setdefault((row["question"], row["answer"], row["note"]), row)
        return list(distinct.values())

    def scores(self, text: str) -> dict[int, float]:
        """Say for each possible precedent how much of its subject and of the text they share, as a cosine does.

        BM25 would not do: it ranks, but has no scale on which the best of some unrelated decisions is still unrelated.
        """
        if not (newest := self._database.value("SELECT max(number) FROM decided")):
            return {}
        shared, in_subject, stress = defaultdict[int, float](float), Counter[int](), self._stress(words.subjects(text))
        for (_, about, around), times in stress.items():
            holders = {**dict.fromkeys(around, _CONTEXT), **dict.fromkeys(about, 1.0)}
            weight = _rarity(holders, newest) * (1 + log(times))
            in_subject.update(about)
            for number, part in holders.items():
                shared[number] += part * weight
        length = sqrt(sum((1 + log(times)) ** 2 for times in stress.values()))
        query = "SELECT number, size FROM decided WHERE size AND number IN (SELECT value FROM json_each(?))"
        return {
            number: shared[number] / length / sqrt(min(size, _LONG_SUBJECT)) * _trust(in_subject[number], newest)
            for number, size in self._database.rows(query, [json.dumps(list(in_subject))])
        }

    def _stress(self, subjects: Counter[str]) -> Counter[tuple[str, tuple[int, ...], tuple[int, ...]]]:
        """Count each word with the decisions that hold it. Forms of one word begin alike and have the same ones."""
        stress = Counter[tuple[str, tuple[int, ...], tuple[int, ...]]]()
        for word, times in subjects.most_common(MOST_WORDS):
            about, around = (
                self._matches(index, words.phrase(word), MOST_MATCHES) for index in ("by_subject", "by_context")
            )
            stress[word[:4], about, around] += times
        return stress

    def _matches(self, index: str, query: str, limit: int) -> tuple[int, ...]:
        select = f"SELECT rowid FROM {index} WHERE {index} MATCH ? ORDER BY rowid DESC LIMIT ?"
        return tuple(number for (number,) in self._database.rows(select, [query, limit]))

    def _rows(self, numbers: Iterable[int]) -> list[Decided]:
        query = "SELECT view FROM json_each(?) CROSS JOIN decided ON number = value ORDER BY key"
        return [json.loads(view) for (view,) in self._database.rows(query, [json.dumps(list(numbers))])]


def _number(row: Decided) -> int:
    return int(row["id"][1:])


def _rarity(holders: Collection[int], newest: int) -> float:
    """From 1 for a word that one decision holds, down to 0. A young log cannot yet show that a word is common."""
    total = max(newest, _USUAL_LOG)
    count = len(holders) if len(holders) < MOST_MATCHES else len(holders) * newest / (newest - min(holders) + 1)
    return log(total / max(count, 1)) / log(total)


def _trust(shared_words: int, newest: int) -> float:
    """The more decisions there are, the likelier one shares a word by chance. Three shared words are seldom that."""
    return min(sqrt(_YOUNG_LOG / newest), 1) if shared_words == 1 else 1 if shared_words == 2 else 1.25
