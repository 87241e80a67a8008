"""Finds which lines of a new version are lines of an old one: kept, moved, re-indented or re-wrapped.

Lines that occur once on each side are matched first, and matches then spread to their neighbours. So a common or
repeated line is matched only through its context, or else by git's diff.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import islice, pairwise
from operator import attrgetter
from typing import NamedTuple

from relay_events.provenance.ambiguity.chance import fragments, idiom, misclosing, stranded
from relay_events.provenance.ambiguity.rivals import Rivals, doubled, torn
from relay_events.provenance.fingerprints import CONCLUSIVE, DISTINCTIVE, LinePrint
from relay_events.provenance.pairing import Pairing, Side

_COMPANY = 5  # Lines on each side that can confirm a slight one.
_LARGEST_HOLE = 250_000  # Old lines times new lines; beyond it, comparing them in order is too slow.
_LONG_PARAGRAPH = 100
_KEYS = (attrgetter("literal"), attrgetter("opening"), attrgetter("essence"))


class Diff(NamedTuple):
    """Two versions of a file as text, and the old number of each new line that git's diff leaves alone."""

    old: Sequence[str]
    new: Sequence[str]
    kept: Mapping[int, int]

    def same_name(self, old: int, new: int) -> bool:
        """Whether two lines are the same up to their parameters."""
        return len({text[: text.find("(", 6)] for text in (self.old[old].strip(), self.new[new].strip())}) == 1


class Alignment:
    """Pairs the lines of two texts.

    With `edges`, the two are versions of one file, so their starts and ends correspond.

    `taken` are old and new lines that are already accounted for.
    """

    def __init__(
        self,
        old: Sequence[LinePrint],
        new: Sequence[LinePrint],
        *,
        edges: bool,
        taken: tuple[Collection[int], Collection[int]] = ((), ()),
        diff: Diff | None = None,
    ) -> None:
        before, after = Side(old, taken[0]), Side(new, taken[1])
        pairing = Pairing(before, after)
        if edges:
            pairing.pairs = {0: [0], len(after.lines) - 1: [len(before.lines) - 1]}
        _match(pairing)
        self.kept = diff.kept if diff else {}
        disputed, overruled = _follow_git(pairing, self.kept)
        solid = {after.numbers[j]: tuple(before.numbers[i] for i in olds) for j, olds in pairing.pairs.items()}
        self.sources = _with_empty_lines(solid, old, new)
        """The old lines of each new line that has any."""
        left = stranded(pairing, diff.same_name if diff else lambda *_: False)
        self.unsure = {after.numbers[j] for j in (*disputed, *left, *misclosing(pairing), *doubled(pairing))}
        """Lines, matched or not, for which another past fits as well."""
        self.suspect = {after.numbers[j] for j in (*overruled, *torn(pairing))}
        """Lines for which git's diff is the only witness against another past."""
        self.fragments = set() if edges else {after.numbers[j] for j in fragments(pairing)}
        """Lines that seem to come from another file, with too little around them to rule out chance."""

    def proves(self, old: int, new: int) -> bool:
        """Whether a new line is surely that old one."""
        return self.sources.get(new) == (old,) and new not in self.unsure and new not in self.suspect


def _follow_git(pairing: Pairing, kept: Mapping[int, int]) -> tuple[set[int], set[int]]:
    """Takes git's pairs too. Where the two disagree, gives the slight lines, and those on which git prevailed."""
    old, new, pairs = pairing.old, pairing.new, pairing.pairs
    places = {number: i for i, number in enumerate(old.numbers)}
    heirs = {i: j for j, olds in pairs.items() for i in olds}
    disputed, overruled = set[int](), set[int]()
    for j, number in enumerate(new.numbers):
        i = places.get(kept.get(number, -2))
        if i is None or i in pairs.get(j, ()):
            continue
        # The same bytes can be a dedent, if all else was indented.
        if old.lines[i].literal == new.lines[j].literal and not old.lines[i].nested_like(new.lines[j]):
            continue
        claimants = {j, heirs.get(i, j)}
        if j not in pairs and i not in heirs:
            pairs[j] = [i]
        elif new.lines[j].weight >= DISTINCTIVE and _kept_weight(new, j, kept) >= CONCLUSIVE:
            if i in heirs and pairs.get(heirs[i]) == [i]:
                del pairs[heirs[i]]
            pairs[j] = [i]
            overruled |= claimants
        else:
            disputed |= claimants
    return disputed, overruled


def _kept_weight(new: Side, j: int, kept: Mapping[int, int]) -> int:
    """What a line weighs together with the two beside it, as far as git keeps them so."""
    shifts = {at: kept[number] - number for at in (j - 1, j, j + 1) if (number := new.numbers[at]) in kept}
    return sum(new.lines[at].weight for at, shift in shifts.items() if shift == shifts[j])


def _match(pairing: Pairing) -> None:
    """The strongest evidence first. A decorator or a last `return` belongs with the lines that it touches."""
    for key in _KEYS:
        _seed(pairing, key)
        _spread(pairing, past_blanks=False)
    _fill_paragraphs(pairing)
    _spread(pairing, past_blanks=True)
    for key in _KEYS:
        if _seed(pairing, key):
            _spread(pairing, past_blanks=True)
    _fill_holes(pairing, weighty=True)
    _fill_paragraphs(pairing)
    _spread(pairing, past_blanks=True)
    _fill_holes(pairing, weighty=False)


def _seed(pairing: Pairing, key: Callable[[LinePrint], int]) -> bool:
    """Matches lines whose key is unique, if they say enough alone or with the lines around them."""
    olds, rivals, before = pairing.old.unique(key), Rivals(pairing), len(pairing.pairs)
    for value, j in pairing.new.unique(key).items():
        weight, i = pairing.new.lines[j].weight, olds.get(value)
        if not (weight and i and (group := pairing.group(i, j))) or rivals.of(i, j):
            continue
        common = idiom(pairing, i, j)
        if (weight >= CONCLUSIVE and not common) or _in_company(pairing, i, j, discount=weight * common):
            pairing.take(group)
    return len(pairing.pairs) > before


def _in_company(pairing: Pairing, i: int, j: int, discount: int) -> bool:
    around = (pairing.run(i, j, 1, past_blanks=True), pairing.run(i - 1, j - 1, -1, past_blanks=True))
    lines = [pairing.new.lines[at] for run in around for _, news in islice(run, _COMPANY) for at in news]
    weights = [line.weight for line in lines if line.weight]
    whole = len(weights) > 1 or len(pairing.old.paragraphs[i]) == 1
    return sum(weights) - discount >= (DISTINCTIVE if whole else CONCLUSIVE)


def _spread(pairing: Pairing, *, past_blanks: bool) -> None:
    for way in (1, -1):
        for j in [j for j, free in enumerate(pairing.new.free) if free and j - way in pairing.pairs]:
            i = pairing.pairs[j - way][-1 if way > 0 else 0] + way
            for group in pairing.run(i, j, way, past_blanks=past_blanks):
                pairing.take(group)


def _fill_paragraphs(pairing: Pairing) -> None:
    """In two paragraphs that are known to be the same one, a line need be unique only there."""
    for (olds, news), weight in pairing.paragraph_weights().most_common():
        short = max(len(olds), len(news)) <= _LONG_PARAGRAPH
        if weight >= DISTINCTIVE and short and any(pairing.new.free[news.start : news.stop]):
            for key in _KEYS[:2]:
                places = pairing.old.unique(key, olds)
                for value, j in pairing.new.unique(key, news).items():
                    if (i := places.get(value)) and (group := pairing.group(i, j)):
                        pairing.take(group)
    _spread(pairing, past_blanks=False)


def _fill_holes(pairing: Pairing, *, weighty: bool) -> None:
    """Between two matches that are neighbours on both sides, equal lines match in order."""
    old, new = pairing.old, pairing.new
    for (j, above), (next_j, below) in pairwise(sorted(pairing.pairs.items())):
        olds, news = range(above[-1] + 1, below[0]), range(j + 1, next_j)
        if not 0 < len(olds) * len(news) <= _LARGEST_HOLE or not all(old.free[i] for i in olds):
            continue
        a, b = [old.lines[i].literal for i in olds], [new.lines[at].literal for at in news]
        for x, y, count in SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks():
            for i, at in zip(olds[x : x + count], news[y : y + count], strict=True):
                if (new.lines[at].weight or not weighty) and (group := pairing.group(i, at)):
                    pairing.take(group)


def _with_empty_lines(
    sources: dict[int, tuple[int, ...]], old: Sequence[LinePrint], new: Sequence[LinePrint]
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
    for above, below in pairwise(sorted(sources)):
        # The quotes that close a docstring outlast changes on both sides of them.
        if below > above + 1 and 0 < sources[below][0] - sources[above][-1] <= _LONG_PARAGRAPH:
            hole = range(sources[above][-1] + 1, sources[below][0])
            olds = [i for i in hole if old[i].literal and not old[i].size and i not in taken]
            news = [j for j in range(above + 1, below) if new[j].literal and not new[j].size]
            if olds and [old[i].literal for i in olds] == [new[j].literal for j in news]:
                sources.update({j: (i,) for i, j in zip(olds, news, strict=True)})
    return {j: numbers for j, numbers in sources.items() if 0 <= j < len(new)}
