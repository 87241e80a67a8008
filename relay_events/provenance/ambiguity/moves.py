"""A line that seems to have moved may as well be a copy, whose original was edited or went elsewhere."""

from collections.abc import Container, Sequence
from itertools import groupby, takewhile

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


def left_whole(old: FileVersion, new: FileVersion, files: Sequence[tuple[FileVersion, FileVersion]]) -> set[int]:
    """The old lines of the paragraphs that are not in this file as they were, but are new and unedited in another."""
    found = set[int]()
    for _, group in groupby(range(len(old.texts)), lambda at: not old.texts[at].strip()):
        lines = list(group)
        whole = phrase("\n".join(old.texts[at] for at in lines))
        if whole not in new.phrase and any(whole in now.phrase and whole not in then.phrase for then, now in files):
            found.update(lines)
    return found
