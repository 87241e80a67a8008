"""Skips the commits that left a line alone. Blame only nominates the commit to skip to; tokens decide."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from relay_events.git import history
from relay_events.git.history import Blamed
from relay_events.provenance.change import Spot
from relay_events.provenance.document import spans
from relay_events.provenance.file_versions import FileVersions
from relay_events.provenance.fingerprints import DISTINCTIVE, FileVersion

_AROUND = 3
"""Lines on each side that are blamed together with one."""
_NEIGHBOURS = sorted(range(-_AROUND, _AROUND + 1), key=abs)


class Place(NamedTuple):
    """A line at a commit; without one, in the working folder."""

    commit: str | None
    path: str
    line: int

    @property
    def spot(self) -> Spot:
        return Spot(self.path, self.line)


class BlameHints:
    def __init__(self, sources: FileVersions) -> None:
        self._sources, self._git = sources, sources.git
        self._reorderings: dict[tuple[Place, tuple[str, str]], tuple[str, str] | None] = {}
        self._is_ancestor = cache(partial(history.is_ancestor, self._git))
        self._edits = cache(partial(history.edits, self._git))

    def last_touched(self, places: Iterable[Place]) -> dict[Place, tuple[Place, bool]]:
        """Where each line was in the commit that last touched it, and whether the tokens bear that out."""
        files = defaultdict(list)
        for place in places:
            files[place.commit, place.path].append(place)
        found = {}
        for (commit, path), asked in files.items():
            if commit is None:
                found.update({place: (place, True) for place in asked})
                continue
            length = len(self._sources.at(commit, path).texts)
            near = {place.line + offset for place in asked for offset in _NEIGHBOURS}.intersection(range(length))
            blamed = history.blame(self._git, commit, path, spans(near))
            nominees = {blamed[place.line] for place in asked}
            self._sources.fetch(f"{id_}:{old_path}" for id_, old_path in nominees)
            # Blame follows a rename also into a copy made with it, so the rename is looked at.
            renamed = any(old_path != path for _, old_path in nominees)
            renamed_in = history.added_in(self._git, commit, path) if renamed else None
            for place in asked:
                found[place] = self._confirm(place, blamed, renamed_in)
        return found

    def _confirm(self, place: Place, blamed: Blamed, renamed_in: str | None) -> tuple[Place, bool]:
        """Git's diff may pair a repeated line with the wrong twin; then a neighbour's commit knows better."""
        now, own = self._sources.at(place.commit, place.path), blamed[place.line]
        nominees = [blamed[line] for offset in _NEIGHBOURS if (line := place.line + offset) in blamed]
        # A line that a branch wrote beside the rename did not pass through it.
        if renamed_in and own[1] != place.path and self._is_ancestor(own[0], renamed_in):
            own = renamed_in, place.path
            nominees.insert(0, own)
        if reordered := self._reordered_in(place, own):
            nominees.insert(0, reordered)
        for commit, path in dict.fromkeys(nominee for nominee in nominees if nominee[1] == own[1]):
            if found := self._same_line(place, commit, path):
                return found, True
            if (commit, path) == own:
                then = self._sources.at(*own)
                if place.line in self._sources.aligned(then, now).ambiguous:
                    break
                if (twin := _only_twin(then, now, place.line)) is not None:
                    return Place(commit, path, twin), True
        for commit in self._shorter_skips(place, own[0]):
            if found := self._same_line(place, commit, place.path):
                return found, True
        likeliest = self._sources.at(*blamed[place.line])
        if likeliest.binary:
            return place, False
        return Place(*blamed[place.line], likeliest.texts.index(now.texts[place.line])), False

    def _same_line(self, place: Place, commit: str, path: str) -> Place | None:
        """The line in an earlier version of its file, if it is surely there with the same bytes."""
        then, now = self._sources.at(commit, path), self._sources.at(place.commit, place.path)
        if then.blob == now.blob:
            return Place(commit, path, place.line)
        aligned = self._sources.aligned(then, now)
        lines = aligned.sources.get(place.line, ())
        sure = len(lines) == 1 and then.texts[lines[0]] == now.texts[place.line] and place.line not in aligned.unsure
        return Place(commit, path, lines[0]) if sure else None

    def _shorter_skips(self, place: Place, own: str) -> Iterator[str]:
        """Ever later edits of the file: many edits together can hide what each shows. Worth it for a telling line."""
        if place.commit and self._sources.at(place.commit, place.path).lines[place.line].weight >= DISTINCTIVE:
            edits = self._edits(own, place.commit, place.path)
            while edits:
                edits, skip = edits[: len(edits) // 2], edits[len(edits) // 2]
                yield skip

    def _reordered_in(self, place: Place, own: tuple[str, str]) -> tuple[str, str] | None:
        """The commit since its own in which a line changed places with others, where git took those to have moved."""
        then, now = self._sources.at(*own), self._sources.at(place.commit, place.path)
        if not place.commit or then.blob == now.blob:
            return None
        if (other := self._sources.aligned(then, now).crossed.get(place.line)) is None:
            return None
        passed = place._replace(line=other)
        if (passed, own) not in self._reorderings:
            mover = history.blame(self._git, place.commit, place.path, [range(other, other + 1)])[other]
            self._reorderings[passed, own] = mover if self._is_ancestor(own[0], mover[0]) else None
        return self._reorderings[passed, own]


def _only_twin(then: FileVersion, now: FileVersion, number: int) -> int | None:
    """The old line with the same bytes, if no other has them. They can still be a dedent, if all else was indented."""
    text, line = now.texts[number], now.lines[number]
    if not line.weight or not then.texts.count(text) == now.texts.count(text) == 1:
        return None
    twin = then.texts.index(text)
    return twin if line.literal != then.lines[twin].literal or line.nested_like(then.lines[twin]) else None
