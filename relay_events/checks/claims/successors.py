"""Finds what became of each test: kept, moved, renamed or merged into another."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from relay_events.checks.claims.cases import Case, cases
from relay_events.checks.claims.parsed_diff import FileEdit
from relay_events.checks.claims.source import WORD

MAX_COMPARISONS = 1_000_000
_VALUE = re.compile(r"\"[^\"]*\"|'[^']*'|\b\d[\w.]*")
_SCAFFOLDING = re.compile(
    r"(?i:assert|expect)|to[A-Z_]|(to|eq|self|this|t|const|let|var|if|await|new|Errorf?|Fatalf?)$"
)


def successors(edits: Sequence[FileEdit]) -> list[tuple[Case, Case | None]]:
    """Each test that the changed files had, with what it became."""
    old = [case for edit in edits for case in cases(edit.before)]
    new = [case for edit in edits for case in cases(edit.after)] if old else []
    renames = {edit.before.path: edit.after.path for edit in edits}
    keys: list[Callable[[Case], Hashable]] = [
        lambda case: (renames.get(case.path, case.path), case.group, case.name, case.statements),
        lambda case: (renames.get(case.path, case.path), case.group, case.name),
        lambda case: case.statements,
        lambda case: case.name,
    ]
    pairs: list[tuple[Case, Case | None]] = []
    left, free = list(old), list(new)
    for key in keys:
        waiting = defaultdict(list)
        for case in reversed(free):
            waiting[key(case)].append(case)
        matched = [(case, waiting[key(case)].pop() if waiting[key(case)] else None) for case in left]
        pairs += [(case, heir) for case, heir in matched if heir]
        left = [case for case, heir in matched if heir is None]
        free = [case for group in waiting.values() for case in group]

    twins = {case.statements: case for case in new}
    grown = [heir for case, heir in pairs if heir and (heir.own_words, heir.data) != (case.own_words, case.data)]
    heirs = [(case, {*WORD.findall(case.data), *case.own_words}) for case in (*free, *grown)]
    heirs = heirs[: MAX_COMPARISONS // (len(left) or 1)]
    in_place = _retitled(old, new, pairs, renames)
    return pairs + [(case, twins.get(case.statements) or _likest(case, heirs) or in_place.get(case)) for case in left]


def _retitled(
    old: Sequence[Case], new: Sequence[Case], pairs: list[tuple[Case, Case | None]], renames: dict[str, str]
) -> dict[Case, Case]:
    """Tests that got a new title and a new body at once: they stand in the same spot and try the same things."""
    heirs = {case: heir for case, heir in pairs if heir}
    arrived = _by_spot(new, {heir: heir for heir in heirs.values()}, {})
    return {
        case: heir
        for spot, gone in _by_spot(old, heirs, renames).items()
        for case, heir in zip(gone, arrived[spot], strict=False)
        if 2 * len(_subjects(case) & _subjects(heir)) >= len(_subjects(case)) > 0
        and (_title(case) & _title(heir) or _values(heir) <= _values(case))
    }


def _by_spot(tests: Sequence[Case], kept: dict[Case, Case], renames: dict[str, str]) -> dict[Hashable, list[Case]]:
    """The tests that were not kept, by their file and the kept test above them."""
    spots: dict[Hashable, list[Case]] = defaultdict(list)
    above: dict[str, Case] = {}
    for case in sorted(tests, key=lambda case: case.line):
        path = renames.get(case.path, case.path)
        if case in kept:
            above[path] = kept[case]
        else:
            spots[path, above.get(path)].append(case)
    return spots


def _subjects(case: Case) -> set[str]:
    """The names that a test uses, without its values."""
    return _telling(WORD.findall(_VALUE.sub("", " ".join(case.statements))))


def _values(case: Case) -> set[str]:
    return set(_VALUE.findall(" ".join(case.statements)))


def _title(case: Case) -> set[str]:
    words = re.findall(r"[^\W_]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", case.name).lower())
    return set(words) - {"test", "should", "the", "and", "with", "when"}


def _likest(case: Case, heirs: list[tuple[Case, set[str]]]) -> Case | None:
    """The new or rewritten test that calls the same things, with much the same values."""
    words = _telling(case.own_words)
    calls = words.intersection(called(case))
    heir, known = max(heirs, key=lambda heir: len(words & heir[1]), default=(None, set[str]()))
    is_alike = len(words & known) >= 0.7 * len(words) and len(calls & known) >= 0.6 * len(calls)
    return heir if is_alike else None


def called(case: Case) -> list[str]:
    return re.findall(r"\b(\w+)!?\(", " ".join(case.statements))


def _telling(words: list[str]) -> set[str]:
    return {word for word in words if not _SCAFFOLDING.match(word)}
