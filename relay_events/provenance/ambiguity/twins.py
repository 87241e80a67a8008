"""Finds the paragraphs that cannot be told from their twins, such as a function that a file defines twice."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from relay_events.provenance.fingerprints import DISTINCTIVE, LinePrint, joined
from relay_events.provenance.pairing import Group, Pairing, Side


class _Twin(NamedTuple):
    """A paragraph, and the nearest matched lines around it that are in no twin, by their new numbers."""

    lines: range
    essence: int
    above: int | None
    below: int | None


# A first line may be re-wrapped, which changes its essence, or its opening may run on into a line that changed.
_HEAD_KEYS = (attrgetter("opening"), attrgetter("essence"))
_Clue = Callable[[_Twin], Hashable | None]
_TEXT: Sequence[_Clue] = [lambda twin: twin.essence]
_PLACE: Sequence[_Clue] = [lambda twin: None if None in (twin.above, twin.below) else (twin.above, twin.below)]
_NEIGHBOUR: Sequence[_Clue] = [lambda twin: twin.above, lambda twin: twin.below]
_ELIMINATION: Sequence[_Clue] = [lambda _: True]


def mistakable(pairing: Pairing) -> set[int]:
    """The new lines, matched or not, that could as well have come from another twin."""
    old, new, pairs = pairing.old, pairing.new, pairing.pairs
    families = [family for key in _HEAD_KEYS for family in _families(old, new, key)]
    if not families:
        return set()
    twinned = [{at for family in families for lines in family[side] for at in lines} for side in (0, 1)]
    anchors = [
        (i, j)
        for j, (i, *_) in pairs.items()
        if i not in twinned[0] and j not in twinned[1]
        if new.lines[j].weight >= DISTINCTIVE or j in (0, len(new.lines) - 1)
    ]
    old_anchors, new_anchors = sorted(anchors), sorted((j, j) for _, j in anchors)
    doubted: set[int] = set()
    for olds, news in families:
        # Where a function is defined once more, either may be the one that was edited.
        by_text = len(news) <= len(olds) or not _defines(new, news[0])
        before = [_twin(old, lines, old_anchors) for lines in olds]
        after = [_twin(new, lines, new_anchors) for lines in news]
        successors, members = dict(_told_apart(before, after, by_text=by_text)), set(olds)
        if len(successors) < len(olds):
            doubted.update(j for lines in set(news).difference(successors.values()) for j in lines)
        for lines in news:
            for source in members.intersection(old.paragraphs[pairs[j][0]] for j in lines if j in pairs):
                if successors.get(source) != lines:
                    doubted.update(lines, successors.get(source, ()))
    return doubted


def _families(old: Side, new: Side, key: Callable[[LinePrint], int]) -> Iterator[tuple[list[range], list[range]]]:
    """Three or more old and new paragraphs that begin alike, and have more than that in common."""
    by_head: dict[int, list[tuple[Side, range, list[LinePrint]]]] = defaultdict(list)
    for side in (old, new):
        for lines in dict.fromkeys(side.paragraphs):
            if weighty := [side.lines[at] for at in lines if side.lines[at].weight and at not in side.taken]:
                by_head[key(weighty[0])].append((side, lines, weighty))
    for alike in (alike for alike in by_head.values() if len(alike) > 2):
        counts = Counter(opening for *_, weighty in alike for opening in {line.opening for line in weighty})
        texts = Counter(joined(side.lines[at] for at in lines) for side, lines, _ in alike)
        family = [
            (side, lines)
            for side, lines, weighty in alike
            if texts[joined(side.lines[at] for at in lines)] > 2
            or any(line.weight >= DISTINCTIVE and counts[line.opening] > 2 for line in weighty[1:])
            or _defines(side, lines)
        ]
        olds, news = ([lines for its, lines in family if its is side] for side in (old, new))
        if olds and news and len(family) > 2:
            yield olds, news


def _defines(side: Side, lines: range) -> bool:
    """Whether a paragraph opens with a telling line at the margin, and goes on in a block."""
    head = next(at for at in lines if side.lines[at].weight)
    line = side.lines[head]
    return line.weight >= DISTINCTIVE and not line.level and any(side.lines[at].level for at in lines)


def _twin(side: Side, lines: range, anchors: Sequence[tuple[int, int]]) -> _Twin:
    at = bisect_left(anchors, (lines.start, 0))
    above, below = anchors[at - 1][1] if at else None, anchors[at][1] if at < len(anchors) else None
    return _Twin(lines, joined(side.lines[number] for number in lines), above, below)


def _told_apart(olds: list[_Twin], news: list[_Twin], *, by_text: bool) -> Iterator[Group]:
    """The old and new twins that belong together, by the strongest clue first. Clues that disagree decide nothing."""
    for clues in (_TEXT, _PLACE, _NEIGHBOUR, _ELIMINATION)[not by_text :]:
        in_order = clues in (_PLACE, _NEIGHBOUR)
        found = {pair for clue in clues for pair in _sharing(olds, news, clue, in_order=in_order)}
        old_claims, new_claims = Counter(old for old, _ in found), Counter(new for _, new in found)
        sure = {old: new for old, new in found if old_claims[old] == new_claims[new] == 1}
        yield from ((old.lines, new.lines) for old, new in sure.items())
        placed = set(sure.values())
        olds, news = [old for old in olds if old not in sure], [new for new in news if new not in placed]


def _sharing(olds: list[_Twin], news: list[_Twin], clue: _Clue, *, in_order: bool) -> Iterator[tuple[_Twin, _Twin]]:
    """Twins that share a clue: one on each side or, with `in_order`, as many on one as on the other."""
    groups: dict[Hashable, tuple[list[_Twin], list[_Twin]]] = defaultdict(lambda: ([], []))
    for side, twins in enumerate((olds, news)):
        for twin in twins:
            groups[clue(twin)][side].append(twin)
    for value, (before, after) in groups.items():
        if value is not None and len(before) == len(after) and (in_order or len(before) == 1):
            yield from zip(before, after, strict=True)
