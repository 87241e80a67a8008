"""A line that seems to have moved may as well be a copy, whose original was edited or went elsewhere."""

from collections.abc import Callable, Container, Iterable, Sequence
from itertools import takewhile

from relay_events.provenance.fingerprints import FileVersion, phrase

_BESIDE = 3


def neighbours(source: FileVersion, lines: Sequence[int]) -> set[int]:
    """The weighty lines close above and below some, within their paragraph."""
    above, below = range(lines[0] - 1, -1, -1), range(lines[-1] + 1, len(source.lines))
    return {
        at
        for side in (above[:_BESIDE], below[:_BESIDE])
        for at in takewhile(lambda at: source.lines[at].literal, side)
        if source.lines[at].weight
    }


def edited_in_place(text: str, edited: FileVersion, kept: Container[int]) -> bool:
    """Whether the file that a line left has gained one with the same first words, which most edits leave."""
    start = phrase(text).split()[:2]
    return bool(start) and any(
        phrase(new).split()[:2] == start for at, new in enumerate(edited.texts) if at not in kept
    )


def left_whole(
    old: FileVersion, new: FileVersion, line: int, files: Callable[[], Iterable[tuple[FileVersion, FileVersion]]]
) -> bool:
    """Whether an old line's paragraph, which seems moved within its file and edited, is new and unedited in another."""
    start = next((at + 1 for at in range(line - 1, -1, -1) if not old.lines[at].literal), 0)
    whole = phrase("\n".join(takewhile(str.strip, old.texts[start:])))
    return whole not in new.phrase and any(whole in now.phrase and whole not in then.phrase for then, now in files())
