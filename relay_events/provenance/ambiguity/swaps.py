"""Finds the paragraphs that may have changed places with a twin in another file, which no one file shows."""

from collections.abc import Iterable

from relay_events.provenance.file_versions import FileVersions
from relay_events.provenance.fingerprints import DISTINCTIVE, FileVersion, joined, phrase


def paragraph(source: FileVersion, line: int) -> range:
    """The lines around one, up to a blank line on each side."""
    start = next((at + 1 for at in range(line - 1, -1, -1) if not source.lines[at].literal), 0)
    stop = next((at for at in range(line + 1, len(source.lines)) if not source.lines[at].literal), len(source.lines))
    return range(start, stop)


def twin_moved(
    sources: FileVersions, source: FileVersion, lines: range, others: Iterable[tuple[FileVersion, FileVersion]]
) -> bool:
    """Whether another file had the same paragraph, and between its two versions that left its place too."""
    if sum(source.lines[at].weight for at in lines) < DISTINCTIVE:
        return False
    essence = joined(source.lines[at] for at in lines)
    words = phrase("\n".join(source.texts[lines.start : lines.stop]))
    for old, new in others:
        if words not in old.phrase:
            continue
        aligned = sources.aligned(old, new)
        stayed = {at for line, olds in aligned.sources.items() if line not in aligned.crossed for at in olds}
        starts = (at for at, line in enumerate(old.lines) if line.literal and not (at and old.lines[at - 1].literal))
        for twin in (paragraph(old, start) for start in starts):
            moved = stayed.isdisjoint(at for at in twin if old.lines[at].weight)
            if moved and joined(old.lines[at] for at in twin) == essence:
                return True
    return False
