"""Finds the lines that have a rival: another line with the same tokens, and as good a claim to their past."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from itertools import islice
from operator import attrgetter

from relay_events.provenance.fingerprints import DISTINCTIVE, LinePrint
from relay_events.provenance.pairing import Group, Pairing, Side

_LONGEST_STATEMENT = 20


class Rivals:
    """Looks for lines that differ from a given one only in where they break, so that their keys seem unique."""

    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._olds, self._news = _by_opening(pairing.old), _by_opening(pairing.new)

    def of(self, i: int, j: int) -> bool:
        """Whether old `i` or new `j` could as well be paired with another line."""
        pairing = self._pairing
        # A rival that is wrapped less begins with an earlier line.
        above = islice(pairing.run(i - 1, j - 1, -1, past_blanks=False), _LONGEST_STATEMENT)
        for first_i, first_j in [(i, j), *((olds.start, news.start) for olds, news in above)]:
            others = [(first_i, at) for at in self._news[pairing.old.lines[first_i].opening] if at != first_j]
            others += [(at, first_j) for at in self._olds[pairing.new.lines[first_j].opening] if at != first_i]
            if any((group := pairing.group(*other)) and (i in group[0] or j in group[1]) for other in others):
                return True
        return False


def _by_opening(side: Side) -> dict[int, list[int]]:
    places = defaultdict(list)
    for at, free in enumerate(side.free):
        if free:
            places[side.lines[at].opening].append(at)
    return places


def contested(pairing: Pairing) -> set[int]:
    """Unmatched lines that go on from a match just as the old lines did, and the lines that took those instead."""
    pairs, doubted = pairing.pairs, set[int]()
    heirs = defaultdict(list)
    for j, olds in pairs.items():
        for i in olds:
            heirs[i].append(j)
    for stretch in _continuations(pairing):
        claimants = [j for _, news in stretch for j in news]
        holders = sorted(j for olds, _ in stretch for i in olds for j in heirs[i])
        # A closing bracket belongs to the lines above it, whatever follows.
        closes = holders and pairs.get(holders[0] - 1, [-1])[-1] == pairs[holders[0]][0] - 1
        if not closes or any(pairing.new.lines[j].weight for j in claimants):
            doubted.update(claimants, holders)
    return doubted


def torn(pairing: Pairing) -> set[int]:
    """Part of a paragraph that seems to have moved away, although the rest of it stands among the same lines."""
    old, new = pairing.old, pairing.new
    parts: dict[range, dict[range, list[int]]] = defaultdict(lambda: defaultdict(list))
    for j, (i, *_) in pairing.pairs.items():
        parts[old.paragraphs[i]][new.paragraphs[j]].append(j)
    doubted = set[int]()
    for homes in (homes for homes in parts.values() if len(homes) > 1):
        for home in (home for home, lines in homes.items() if any(new.lines[j].weight >= DISTINCTIVE for j in lines)):
            spare = {new.lines[j].opening: j for j in home if j not in pairing.pairs and j not in new.taken}
            for lines in (lines for other, lines in homes.items() if other != home):
                olds = (old.lines[pairing.pairs[j][0]] for j in lines)
                if twins := [spare[o.opening] for o in olds if o.weight >= DISTINCTIVE and o.opening in spare]:
                    doubted.update(lines, twins)
    return doubted


def passed_over(pairing: Pairing) -> set[int]:
    """Paragraphs that are just as they were, yet whose old lines went to a looser copy; and that copy's lines."""
    olds, news = _paragraphs_by_text(pairing.old), _paragraphs_by_text(pairing.new)
    doubted = set[int]()
    for text in olds.keys() & news.keys():
        if all(pairing.pairs.get(j, [0])[0] in olds[text] for j in news[text]):
            continue
        if holders := [j for j, (i, *_) in pairing.pairs.items() if i in olds[text] and j not in news[text]]:
            doubted.update(news[text], holders)
    return doubted


def _paragraphs_by_text(side: Side) -> dict[tuple[LinePrint, ...], range]:
    """The telling paragraphs that occur once."""
    found = defaultdict(list)
    for lines in dict.fromkeys(side.paragraphs):
        if side.taken.isdisjoint(lines) and sum(side.lines[at].weight for at in lines) >= DISTINCTIVE:
            found[tuple(side.lines[at]._replace(opening=0) for at in lines)].append(lines)
    return {text: places[0] for text, places in found.items() if len(places) == 1}


def _continuations(pairing: Pairing) -> Iterator[list[Group]]:
    """How each match, and each that was too slight to make, would spread in its paragraph if no old line were held."""
    olds, news = (side.unique(attrgetter("literal")) for side in (pairing.old, pairing.new))
    slight = {j: [olds[key]] for key, j in news.items() if key in olds and pairing.new.lines[j].weight >= DISTINCTIVE}
    afresh = Pairing(copy(pairing.old), pairing.new)
    afresh.old.free = [at not in pairing.old.taken for at in range(len(pairing.old.lines))]
    for j, sources in (pairing.pairs | slight).items():
        for way, i in ((1, sources[-1]), (-1, sources[0])):
            if stretch := list(afresh.run(i + way, j + way, way, past_blanks=False)):
                yield stretch
