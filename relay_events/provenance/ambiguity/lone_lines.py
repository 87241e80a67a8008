"""A line that left its neighbours, while a like one appeared, may as well be a copy whose original was then edited."""

from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile

from relay_events.provenance.fingerprints import FileVersion, phrase

_BESIDE = 3


def loners(old: FileVersion, new: FileVersion, sources: Mapping[int, Sequence[int]]) -> set[int]:
    """Such lines within one file. `sources` has the old lines of each new line that has any."""
    fresh, found = beginnings(new, but=sources), set()
    for line, olds in sources.items() if fresh else ():
        if not new.lines[line].weight or beginning(old.texts[olds[0]]) not in fresh:
            continue
        beside = neighbours(old, olds)
        if beside and all(beside.isdisjoint(sources.get(at, ())) for at in neighbours(new, [line])):
            found.add(line)
    return found


def neighbours(source: FileVersion, lines: Sequence[int]) -> set[int]:
    """The weighty lines close above and below some, within their paragraph."""
    above, below = range(lines[0] - 1, -1, -1), range(lines[-1] + 1, len(source.lines))
    return {
        at
        for side in (above[:_BESIDE], below[:_BESIDE])
        for at in takewhile(lambda at: source.lines[at].literal, side)
        if source.lines[at].weight
    }


def beginning(text: str) -> str:
    """The first words, which most edits to a line leave."""
    return " ".join(phrase(text).split()[:2])


def beginnings(source: FileVersion, but: Collection[int]) -> set[str]:
    return {beginning(text) for at, text in enumerate(source.texts) if at not in but} - {""}
