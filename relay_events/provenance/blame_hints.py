"""Skips the commits that left a line alone. Blame only nominates the commit to skip to; tokens decide."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from relay_events.git import history
from relay_events.provenance.change import Spot
from relay_events.provenance.document import spans
from relay_events.provenance.file_versions import FileVersions
from relay_events.provenance.fingerprints import FileVersion


class Place(NamedTuple):
    """A line at a commit; without one, in the working folder."""

    commit: str | None
    path: str
    line: int

    @property
    def spot(self) -> Spot:
        return Spot(self.path, self.line)


def last_touched(sources: FileVersions, places: Iterable[Place]) -> dict[Place, Place]:
    """Where each line was in the latest commit that may have touched it."""
    files, found = defaultdict(list), {place: place for place in places}
    for place in found:
        files[place.commit, place.path].append(place.line)
    for (commit, path), lines in files.items():
        if commit:
            found |= {Place(commit, path, line): stop for line, stop in _skips(sources, commit, path, lines)}
    return found


def touched_since(sources: FileVersions, commit: str, path: str, since: str | None) -> list[int]:
    """The file's lines, less those that have stood untouched since an ancestor of the commit."""
    now = sources.at(commit, path)
    lines = range(len(now.texts))
    if not (since and lines):
        return list(lines)
    blamed = history.blame(sources.git, commit, path, [lines], since=since)
    stops = {line: Place(*blamed[line]) for line in lines}
    return [line for line, stop in stops.items() if stop.commit != since or not _borne_out(sources, stop, now, line)]


def _borne_out(sources: FileVersions, stop: Place, now: FileVersion, line: int) -> bool:
    """Whether the tokens agree that a line is the one at `stop`."""
    then = sources.at(stop.commit, stop.path)
    blank = not (now.lines[line].size or then.binary)
    return blank or then.blob == now.blob or sources.aligned(then, now).proves(stop.line, line)


def _skips(sources: FileVersions, commit: str, path: str, lines: list[int]) -> Iterator[tuple[int, Place]]:
    """Many edits together can hide what each shows, so a skip that the tokens do not bear out is made shorter."""
    git, now = sources.git, sources.at(commit, path)
    blamed = history.blame(git, commit, path, spans(lines))
    # Blame follows a rename also into a copy made with it, so the rename is looked at.
    if renamed := [line for line in lines if blamed[line][1] != path]:
        blamed |= history.blame(git, commit, path, spans(renamed), since=history.added_in(git, commit, path))
    edits: list[str] | None = None
    while lines:
        sources.fetch("{}:{}".format(*blamed[line]) for line in lines)
        left = []
        for line in lines:
            stop = Place(*blamed[line])
            if _borne_out(sources, stop, now, line):
                yield line, stop
            else:
                left.append(line)
        if not (lines := left):
            return
        edits = history.edits(git, commit, path) if edits is None else edits
        nominees = {blamed[line][0] for line in lines}
        reach = max((at for at, edit in enumerate(edits) if edit in nominees), default=len(edits))
        if not reach:
            return
        blamed = history.blame(git, commit, path, spans(lines), since=edits[reach // 2])
        edits = edits[: reach // 2]
