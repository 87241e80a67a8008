"""Finds the matches that may be chance: a common line proves nothing unless what is around it does."""

from collections import defaultdict
from collections.abc import Callable

from relay_events.provenance.fingerprints import CONCLUSIVE, DISTINCTIVE, GAP
from relay_events.provenance.pairing import Group, Pairing, Side

_BRACKETS = 2
_IDIOM = 3


def idiom(pairing: Pairing, i: int, j: int) -> bool:
    """Whether a line is written so often here that its going from one place says nothing of its coming to another."""
    return max(pairing.old.copies(i), pairing.new.copies(j)) >= _IDIOM


def misclosing(pairing: Pairing) -> list[int]:
    """Matches of closing brackets whose blocks have nothing else in common."""
    pairs = pairing.pairs
    return [
        j
        for j, (i, *_) in pairs.items()
        if (news := _closed_by(pairing.new, j)) and (olds := _closed_by(pairing.old, i))
        if not any(at in pairs and pairs[at][0] in olds for at in news)
    ]


def _closed_by(side: Side, at: int) -> range:
    """The block that ends with this line, from its first line on; nothing unless the line is a bracket or two."""
    line, start = side.lines[at], at - 1
    if line == GAP or line.weight or line.depth or line.size > _BRACKETS:
        return range(0)
    while side.lines[start] != GAP and side.lines[start].level > line.level:
        start -= 1
    return range(start, at) if start < at - 1 else range(0)


def fragments(pairing: Pairing) -> list[int]:
    """The little that two paragraphs share, where most of one was deleted and most of the other is new."""
    old, new, found = pairing.old, pairing.new, list[int]()
    for (olds, news), shared in pairing.paragraph_weights().items():
        if shared < min(2 * CONCLUSIVE, _unpaired_weight(old, olds), _unpaired_weight(new, news)):
            found += [j for j in news if j in pairing.pairs and pairing.pairs[j][0] in olds]
    return found


def _unpaired_weight(side: Side, lines: range) -> int:
    return sum(side.lines[at].weight for at in lines if side.free[at])


def stranded(pairing: Pairing, same_name: Callable[[int, int], bool]) -> list[int]:
    """Slight lines that are all that is left of a block. Whether they were kept or written again, no tree shows."""
    old_blocks, new_blocks = _blocks(pairing.old), _blocks(pairing.new)
    kept: dict[Group, list[int]] = defaultdict(list)
    for j, (i, *_) in pairing.pairs.items():
        if pairing.new.lines[j] != GAP:
            kept[old_blocks[i], new_blocks[j]].append(j)
    left = [j for blocks, lines in kept.items() if _replaced(pairing, *blocks, same_name) for j in lines]
    # A telling line at the margin, such as a constant, belongs to no block.
    return [j for j in left if pairing.new.lines[j].level or pairing.new.lines[j].weight < DISTINCTIVE]


def _replaced(pairing: Pairing, olds: range, news: range, same_name: Callable[[int, int], bool]) -> bool:
    """Whether each block has a first line that the other lacks, and what they share says little."""
    old, new, pairs = pairing.old, pairing.new, pairing.pairs
    shared = [j for j in news if j in pairs and pairs[j][0] in olds]
    weights = [new.lines[j].weight for j in shared]
    if max(weights) >= CONCLUSIVE or sum(weights) >= 2 * CONCLUSIVE:
        return False
    old_head, new_head = (
        next((at for at in lines if side.lines[at].weight), None) for side, lines in ((old, olds), (new, news))
    )
    if old_head is None or new_head is None or new_head in shared or any(old_head in pairs[j] for j in shared):
        return False
    if same_name(old.numbers[old_head], new.numbers[new_head]):
        return False
    return 3 * sum(weights) < 2 * max(
        sum(side.lines[at].weight for at in lines) for side, lines in ((old, olds), (new, news))
    )


def _blocks(side: Side) -> list[range]:
    """For each line, the nearest paragraph that opens a block around it, with the paragraphs indented under that."""
    paragraphs = list(dict.fromkeys(side.paragraphs))
    levels = [-1 if side.lines[lines.start] == GAP else side.lines[lines.start].level for lines in paragraphs]
    stops, parents, opened = {}, [], list[int]()
    for at, lines in enumerate(paragraphs):
        while opened and (levels[opened[-1]] >= levels[at] or levels[opened[-1]] < 0):
            stops[opened.pop()] = lines.start
        parents.append(opened[-1] if opened else at)
        opened.append(at)
    blocks = []
    for at, lines in enumerate(paragraphs):
        opens = any(side.lines[number].level > levels[at] for number in lines)
        head = at if opens and any(side.lines[number].weight for number in lines) else parents[at]
        blocks += [range(paragraphs[head].start, stops.get(head, len(side.lines)))] * len(lines)
    return blocks
