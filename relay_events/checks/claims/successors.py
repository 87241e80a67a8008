"""Finds what became of each test: kept, moved, renamed or merged into another."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from relay_events.checks.claims.cases import Case
from relay_events.checks.claims.source import WORD

MAX_COMPARISONS = 1_000_000
_SCAFFOLDING = re.compile(
    r"(?i:assert|expect)|to[A-Z_]|(to|eq|self|this|t|const|let|var|if|await|new|Errorf?|Fatalf?)$"
)


def successors(old: Sequence[Case], new: Sequence[Case], renames: dict[str, str]) -> list[tuple[Case, Case | None]]:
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
    grown = [heir for case, heir in pairs if heir and (heir.statements, heir.data) != (case.statements, case.data)]
    heirs = [(case, set(WORD.findall(" ".join((case.data, *case.statements))))) for case in (*free, *grown)]
    heirs = heirs[: MAX_COMPARISONS // (len(left) or 1)]
    return pairs + [(case, twins.get(case.statements) or _likest(case, heirs)) for case in left]


def _likest(case: Case, heirs: list[tuple[Case, set[str]]]) -> Case | None:
    """The new or rewritten test that calls the same things, with much the same values."""
    words, calls = _telling(WORD.findall(" ".join(case.statements))), _telling(called(case))
    heir, known = max(heirs, key=lambda heir: len(words & heir[1]), default=(None, set[str]()))
    is_alike = len(words & known) >= 0.7 * len(words) and len(calls & known) >= 0.6 * len(calls)
    return heir if is_alike else None


def called(case: Case) -> list[str]:
    return re.findall(r"\b(\w+)!?\(", " ".join(case.statements))


def _telling(words: list[str]) -> set[str]:
    return {word for word in words if not _SCAFFOLDING.match(word)}
