"""Finds the lines that have a rival: another line with the same tokens, and as good a claim to their past."""

from collections import defaultdict
from itertools import islice, pairwise, permutations

from relay_events.provenance.fingerprints import DISTINCTIVE
from relay_events.provenance.pairing import Pairing, Side

_LONGEST_STATEMENT = 20
_MOST_PARTS = 20  # A paragraph in more parts than this was only spaced out.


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


def doubled(pairing: Pairing) -> list[int]:
    """Two like definitions side by side, where there was one: either may be the copy."""
    new, found = pairing.new, list[int]()
    counts = pairing.old.counts
    for pair in pairwise(dict.fromkeys(new.paragraphs)):
        first, second = ([new.lines[j] for j in lines if new.lines[j].weight] for lines in pair)
        if first and second and (head := first[0]).literal == second[0].literal and counts[head.literal] == 1:
            shared = {line.literal for line in first} & {line.literal for line in second}
            if head.weight >= DISTINCTIVE and not head.level and 2 * len(shared) > max(len(first), len(second), 2):
                found += [*pair[0], *pair[1]]
    return found


def torn(pairing: Pairing) -> list[int]:
    """Part of a paragraph that seems to have left the rest, where a line like it now stands: it may be a copy."""
    new, pairs, found = pairing.new, pairing.pairs, list[int]()
    parts: dict[range, dict[range, list[int]]] = defaultdict(lambda: defaultdict(list))
    for j, (i, *_) in pairs.items():
        if new.lines[j].weight >= DISTINCTIVE:
            parts[pairing.old.paragraphs[i]][new.paragraphs[j]].append(j)
    for homes in parts.values():
        for home, other in permutations(homes, 2) if len(homes) <= _MOST_PARTS else ():
            spare = {new.lines[j].opening for j in home if j not in pairs}
            lines = homes[other]
            alone = spare and len(lines) == 1 and pairs[lines[0]][0] > pairs[homes[home][0]][0]
            if alone or any(new.lines[j].opening in spare for j in lines):
                found += lines
    return found
