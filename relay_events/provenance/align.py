"""Finds which lines of a new version are lines of an old one: kept, moved, re-indented or re-wrapped.

Lines that occur once on each side are matched first, and matches then spread to their neighbours. So a common or
repeated line is matched only through its context.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from relay_events.provenance.fingerprints import DISTINCTIVE, GAP, Line, joined

_LONGEST_WRAP = 200
_LARGEST_HOLE = 250_000  # Old lines times new lines; beyond it, comparing them in order is too slow.

_Group = tuple[range, range]
"""Old lines and new lines that hold the same tokens."""


class _Side:
    """The lines that have tokens, between two gaps that stand for the edges of the file."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.numbers = [-1, *(number for number, line in enumerate(lines) if line.size), len(lines)]
        self.lines = [GAP, *(line for line in lines if line.size), GAP]
        self.free = [line != GAP for line in self.lines]
        blanks = {number for number, line in enumerate(lines) if not line.size and not line.literal}
        self.after_blank = [number - 1 in blanks for number in self.numbers]

    def unique(self, key: Callable[[Line], int]) -> dict[int, int]:
        places = defaultdict(list)
        for at, line in enumerate(self.lines):
            if self.free[at] and line.weight:
                places[key(line)].append(at)
        return {value: found[0] for value, found in places.items() if len(found) == 1}

    def free_run(self, start: int) -> range:
        return range(start, self.free.index(False, start))


class Alignment:
    """`sources` gives the old lines of each new line that has any. A run that moved must weigh `least`.

    With `edges`, the two are versions of one file, so their starts and ends correspond.
    """

    def __init__(self, old: Sequence[Line], new: Sequence[Line], *, edges: bool, least: int = DISTINCTIVE) -> None:
        self.sources: dict[int, tuple[int, ...]] = {}
        self.unsure: set[int] = set()
        """Common lines that match with nothing around them to prove it."""
        self._old, self._new = _Side(old), _Side(new)
        self._pairs = {0: [0], len(self._new.lines) - 1: [len(self._old.lines) - 1]} if edges else {}
        self._seed(lambda line: line.literal, least, alone=True)
        self._spread()
        for key in (lambda line: line.literal, lambda line: line.opening, lambda line: line.essence):
            if self._seed(key, least, alone=False):
                self._spread()
        self._fill_holes(weighty=True)
        self._fill_holes(weighty=False)
        numbered = {
            self._new.numbers[at]: tuple(self._old.numbers[source] for source in sources)
            for at, sources in self._pairs.items()
        }
        self.sources = _with_empty_lines(numbered, old, new)

    def _group(self, i: int, j: int, way: int) -> _Group | None:
        """The fewest free lines from old `i` and new `j`, going one way, that hold the same tokens."""
        old, new = self._old, self._new
        if not (0 < i < len(old.lines) and 0 < j < len(new.lines) and old.free[i] and new.free[j]):
            return None
        a, b = old.lines[i], new.lines[j]
        if a.level != b.level and a.depth != b.depth and (way > 0 or a.size == b.size):
            return None
        if a.literal == b.literal and a.size == b.size:
            return range(i, i + 1), range(j, j + 1)
        far_i, far_j, lead = i, j, a.size - b.size
        while lead and abs(far_i - i) + abs(far_j - j) < _LONGEST_WRAP:
            if lead < 0 and old.free[far_i + way]:
                far_i += way
                lead += old.lines[far_i].size
            elif lead > 0 and new.free[far_j + way]:
                far_j += way
                lead -= new.lines[far_j].size
            else:
                break
        olds, news = range(min(i, far_i), max(i, far_i) + 1), range(min(j, far_j), max(j, far_j) + 1)
        if lead or joined(old.lines[olds.start : olds.stop]) != joined(new.lines[news.start : news.stop]):
            olds, news = range(i, i + 1), range(j, j + 1)
            if a.literal != b.literal:
                return None
        a, b = old.lines[olds.start], new.lines[news.start]
        return (olds, news) if a.level == b.level or a.depth == b.depth else None

    def _run(self, i: int, j: int, way: int, *, past_blanks: bool = True) -> Iterator[_Group]:
        while group := self._group(i, j, way):
            if not past_blanks and self._new.after_blank[j if way > 0 else j + 1]:
                return
            yield group
            i, j = i + way * len(group[0]), j + way * len(group[1])

    def _take(self, group: _Group) -> None:
        olds, news = group
        ends = list(accumulate((self._old.lines[i].size for i in olds), initial=0))
        start = 0
        for j in news:
            stop = start + self._new.lines[j].size
            self._pairs[j] = [i for i, (a, b) in zip(olds, pairwise(ends), strict=True) if a < stop and b > start]
            self._new.free[j], start = False, stop
        for i in olds:
            self._old.free[i] = False

    def _seed(self, key: Callable[[Line], int], least: int, *, alone: bool) -> bool:
        """Matches lines whose key is unique, if they weigh enough alone or else with the run around them."""
        olds, before = self._old.unique(key), len(self._pairs)
        for value, j in self._new.unique(key).items():
            if (i := olds.get(value)) and (group := self._group(i, j, 1)):
                run = [group] if alone else [*self._run(i, j, 1), *self._run(i - 1, j - 1, -1)]
                if sum(self._new.lines[at].weight for _, news in run for at in news) >= least:
                    self._take(group)
        return len(self._pairs) > before

    def _spread(self) -> None:
        """Within paragraphs first: a decorator or a closing brace belongs with the lines that it touches."""
        for past_blanks in (False, True):
            for way in (1, -1):
                for j, sources in sorted(self._pairs.items()):
                    i = sources[-1 if way > 0 else 0]
                    for group in self._run(i + way, j + way, way, past_blanks=past_blanks):
                        self._take(group)

    def _fill_holes(self, *, weighty: bool) -> None:
        """Between two matches that are neighbours on both sides, equal lines match in order."""
        before = len(self._pairs)
        for (j, above), (next_j, below) in pairwise(sorted(self._pairs.items())):
            if next_j == j + 1 or below[0] <= above[-1] + 1:
                continue
            olds, news = self._old.free_run(above[-1] + 1), range(j + 1, next_j)
            if olds.stop != below[0] or len(olds) * len(news) > _LARGEST_HOLE:
                continue
            a, b = [self._old.lines[i].literal for i in olds], [self._new.lines[at].literal for at in news]
            for x, y, count in SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks():
                for i, at in zip(olds[x : x + count], news[y : y + count], strict=True):
                    if (self._new.lines[at].weight or not weighty) and (group := self._group(i, at, 1)):
                        self._take(group)
                        if not weighty and (x != y or len(a) != len(b)):
                            self.unsure.add(self._new.numbers[at])
        if weighty and len(self._pairs) > before:
            self._spread()


def _with_empty_lines(
    sources: dict[int, tuple[int, ...]], old: Sequence[Line], new: Sequence[Line]
) -> dict[int, tuple[int, ...]]:
    """Blank lines, and those with only optional punctuation, go with the matched line beside them."""
    taken = {number for numbers in sources.values() for number in numbers}
    for way in (1, -1):
        for j in range(len(new))[::way]:
            if new[j].size or j in sources or j - way not in sources:
                continue
            beside = sources[j - way][-1 if way > 0 else 0]
            i = beside + way
            if 0 <= i < len(old) and i not in taken and not old[i].size and old[i].literal == new[j].literal:
                sources[j] = (i,)
                taken.add(i)
            elif new[j].literal and way > 0 and beside >= 0:
                sources[j] = (beside,)
    return {j: numbers for j, numbers in sources.items() if 0 <= j < len(new)}
