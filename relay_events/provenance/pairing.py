"""The state of an alignment: which old and new lines are paired so far, and which could be paired next."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

from relay_events.provenance.fingerprints import GAP, LinePrint, joined

_LONGEST_WRAP = 200

Group = tuple[range, range]
"""Old lines and new lines that hold the same tokens."""


class Side:
    """The lines that have tokens, between two gaps that stand for the edges of the file."""

    def __init__(self, lines: Sequence[LinePrint], taken: Collection[int] = ()) -> None:
        self.numbers = [-1, *(number for number, line in enumerate(lines) if line.size), len(lines)]
        self.lines = [GAP, *(line for line in lines if line.size), GAP]
        self.free = [line != GAP and number not in taken for number, line in zip(self.numbers, self.lines, strict=True)]
        self.paragraphs: list[range] = []
        """For each line, the lines around it up to a blank one or a gap."""
        blanks = {number for number, line in enumerate(lines) if not line.literal}
        starts = [
            at
            for at, number in enumerate(self.numbers)
            if number - 1 in blanks or GAP in (self.lines[at], self.lines[at - 1])
        ]
        for start, stop in pairwise([*starts, len(self.lines)]):
            self.paragraphs += [range(start, stop)] * (stop - start)

    def copies(self, at: int) -> int:
        """How many lines have this one's tokens, whether or not they are paired."""
        return self.counts[self.lines[at].literal]

    @cached_property
    def counts(self) -> Counter[int]:
        return Counter(line.literal for line in self.lines)

    def unique(self, key: Callable[[LinePrint], int], among: range | None = None) -> dict[int, int]:
        """The free lines whose key no other free line has, by key."""
        places = defaultdict(list)
        for at in among or range(len(self.lines)):
            if self.free[at]:
                places[key(self.lines[at])].append(at)
        return {value: found[0] for value, found in places.items() if len(found) == 1}


class Pairing:
    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new
        self.pairs: dict[int, list[int]] = {}
        """The old lines of each new one."""

    def group(self, i: int, j: int, way: int = 1) -> Group | None:
        """The fewest free lines from old `i` and new `j`, going one way, with the same tokens and nesting."""
        old, new = self.old, self.new
        if not (0 < i < len(old.lines) and 0 < j < len(new.lines) and old.free[i] and new.free[j]):
            return None
        if old.lines[i].literal == new.lines[j].literal:
            found: Group | None = range(i, i + 1), range(j, j + 1)
        else:
            found = self._re_wrapped(i, j, way)
        return found if found and old.lines[found[0].start].nested_like(new.lines[found[1].start]) else None

    def _re_wrapped(self, i: int, j: int, way: int) -> Group | None:
        old, new = self.old, self.new
        far_i, far_j, lead = i, j, old.lines[i].size - new.lines[j].size
        while lead:
            if abs(far_i - i) + abs(far_j - j) > _LONGEST_WRAP:
                return None
            if lead < 0 and old.free[far_i + way]:
                far_i += way
                lead += old.lines[far_i].size
            elif lead > 0 and new.free[far_j + way]:
                far_j += way
                lead -= new.lines[far_j].size
            else:
                return None
        olds, news = range(min(i, far_i), max(i, far_i) + 1), range(min(j, far_j), max(j, far_j) + 1)
        same = joined(old.lines[at] for at in olds) == joined(new.lines[at] for at in news)
        return (olds, news) if same else None

    def run(self, i: int, j: int, way: int, *, past_blanks: bool) -> Iterator[Group]:
        """The groups that follow one another from old `i` and new `j`."""
        while group := self.group(i, j, way):
            if not past_blanks and (j - way not in self.new.paragraphs[j] or i - way not in self.old.paragraphs[i]):
                return
            yield group
            i, j = i + way * len(group[0]), j + way * len(group[1])

    def take(self, group: Group) -> None:
        """Pairs each new line with the old lines that hold its tokens."""
        olds, news = group
        ends = list(accumulate((self.old.lines[i].size for i in olds), initial=0))
        start = 0
        for j in news:
            stop = start + self.new.lines[j].size
            self.pairs[j] = [i for i, (a, b) in zip(olds, pairwise(ends), strict=True) if a < stop and b > start]
            self.new.free[j], start = False, stop
        for i in olds:
            self.old.free[i] = False

    def paragraph_weights(self) -> Counter[Group]:
        """What the matches between each old paragraph and each new one weigh."""
        weights: Counter[Group] = Counter()
        for j, olds in self.pairs.items():
            weights[self.old.paragraphs[olds[0]], self.new.paragraphs[j]] += self.new.lines[j].weight
        return weights
