"""What one commit did to each line: wrote it, or only carried it from somewhere in its parent."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from relay_events.git.history import Changed
from relay_events.provenance.align import Alignment
from relay_events.provenance.ambiguity.moves import edited_in_place, left_whole, neighbours
from relay_events.provenance.file_versions import FileVersions
from relay_events.provenance.fingerprints import DISTINCTIVE, GAP, FileVersion, LinePrint, words

_ALIKE = 0.5
_NEAREST = 50
_MOST_RENAMES = 200  # Each is held against all the others, which would hold a landing up.
_ONE_BY_ONE = 3  # After so many files, looking for the moves of all at once is quicker.


class Spot(NamedTuple):
    path: str
    line: int


class CommitChange:
    """The step from one tree to another. Files are read only when a line in them is asked about."""

    def __init__(
        self, sources: FileVersions, files: Sequence[Changed], believed: Container[str] = (), *, ours: bool = False
    ) -> None:
        """The renames to the `believed` paths are known from elsewhere, and are not doubted.

        In a change that is `ours`, a lane's own, git's diff says which of two like lines is the new one, and a
        fragment of another file's paragraph is new.
        """
        self._sources, self._ours = sources, ours
        self.files, self.believed = files, believed
        self._files = list(files)  # With each rename that is not believed taken apart.
        self._by_path = {file.path: file for file in files if file.blob}
        self._renames = {file.path for file in files if file.old_path != file.path and file.path not in believed}
        self._moves: dict[str, dict[int, tuple[Spot, ...]]] = {}
        self._fragments: set[Spot] = set()
        self._left: dict[Changed, set[int]] = {}
        self._words: dict[Changed, tuple[set[str], set[str]]] = {}

    def carried(self, spot: Spot) -> tuple[Spot, ...]:
        """Where the line was before; nowhere if this change wrote it. A formatter may have joined several."""
        file = self._file(spot.path)
        if not file or file.blob == file.old_blob:
            return (Spot(file.old_path if file else spot.path, spot.line),)
        aligned = self._aligned(file)
        kept = tuple(Spot(file.old_path, line) for line in aligned.sources.get(spot.line, ()))
        if kept and spot.line not in aligned.unsure:
            return kept
        if spot.path not in self._moves:
            self._find_moves(file)
        return self._moves[spot.path].get(spot.line, kept)

    def unsure(self, spot: Spot) -> bool:
        """Whether `carried` may be wrong about the line, either way."""
        file = self._file(spot.path)
        if not file or file.blob == file.old_blob:
            return False
        aligned, before = self._aligned(file), self.carried(spot)
        doubted = spot.line in aligned.unsure or (spot.line in aligned.suspect and not self._ours)
        if doubted and spot.line not in self._moves.get(spot.path, ()):
            return True
        if not before:
            return self._lost(self._versions(file)[1], spot.line)
        if before[0].path != file.old_path:
            return spot in self._fragments or self._edited_in_place(spot, before)
        return spot.line not in aligned.kept and before[0].line in self._left_whole(file)

    def renames(self) -> list[tuple[str, str]]:
        """The old and new path of each file whose rename is not in doubt."""
        paths = [file.path for file in self.files if file.old_path != file.path]
        files = map(self._file, paths if len(paths) <= _MOST_RENAMES else ())
        return [(file.old_path, file.path) for file in files if file and file.old_blob]

    def replaced(self, spot: Spot) -> Spot | None:
        """The removed line that a written one took the place of: the most alike in its hunk, or the only one."""
        file = self._by_path[spot.path]
        old, new = self._versions(file)
        sources = self._aligned(file).sources
        kept = {line for lines in sources.values() for line in lines}
        solid = [line for line in sources if new.lines[line].size]
        above = max((line for line in solid if line < spot.line), default=-1)
        below = min((line for line in solid if line > spot.line), default=len(new.texts))
        start = sources[above][-1] + 1 if above >= 0 else 0
        stop = sources[below][0] if below < len(new.texts) else len(old.texts)
        hunk = range(start, stop) if start <= stop else range(len(old.texts))
        removed = [line for line in hunk if line not in kept and old.lines[line].size]
        if not removed or not new.lines[spot.line].size:
            return None
        if len(removed) == sum(line.size > 0 for line in new.lines[above + 1 : below]) == 1 and start <= stop:
            return Spot(file.old_path, removed[0])
        removed.sort(key=lambda line: abs(line - start - (spot.line - above - 1)))
        text = new.texts[spot.line].strip()[:400]
        alike = {n: SequenceMatcher(None, old.texts[n].strip()[:400], text).ratio() for n in removed[:_NEAREST]}
        best = max(alike, key=alike.__getitem__)
        return Spot(file.old_path, best) if alike[best] >= _ALIKE else None

    def _file(self, path: str) -> Changed | None:
        """A rename is believed only if no other file has as good a claim. Otherwise each line must show its own way."""
        file = self._by_path.get(path)
        if file and path in self._renames:
            self._renames.remove(path)
            if self._contested(file):
                self._files.remove(file)
                self._files.append(Changed(file.old_path, file.old_blob, file.old_path, None))
                file = self._by_path[path] = Changed(path, None, path, file.blob)
                self._files.append(file)
        return file

    def _contested(self, rename: Changed) -> bool:
        """Whether a new file could as well be the renamed one, or another that has gone could as well be its past."""
        added = [file for file in self._files if not file.old_blob]
        gone = [file for file in self._files if file != rename and (not file.blob or file.old_path != file.path)]
        if rename.blob == rename.old_blob:  # A folder that moves has many of these.
            gone = [file for file in gone if file.old_blob == rename.blob]
        self._sources.fetch(blob for file in (rename, *added, *gone) for blob in (file.old_blob, file.blob))
        old, new = self._versions(rename)
        return any(mostly_in(old, self._versions(file)[1]) for file in added) or any(
            mostly_in(self._versions(file)[0], new) for file in gone
        )

    def _versions(self, file: Changed) -> tuple[FileVersion, FileVersion]:
        self._sources.fetch((file.old_blob, file.blob))
        return self._sources.get(file.old_blob, file.old_path), self._sources.get(file.blob, file.path)

    def _aligned(self, file: Changed) -> Alignment:
        return self._sources.aligned(*self._versions(file))

    def _all_versions(self, files: Sequence[Changed]) -> list[tuple[FileVersion, FileVersion]]:
        self._sources.fetch(blob for file in files for blob in (file.old_blob, file.blob))
        return [self._versions(file) for file in files]

    def _left_whole(self, file: Changed) -> set[int]:
        if file not in self._left:
            self._left[file] = left_whole(*self._versions(file), self._all_versions(self._files))
        return self._left[file]

    def _lost(self, new: FileVersion, line: int) -> bool:
        """Whether a slight line was in a file that has gone: it may have come along with what moved from there."""
        return (
            new.lines[line].size > 0 and new.lines[line].weight < DISTINCTIVE and new.texts[line].strip() in self._gone
        )

    @cached_property
    def _gone(self) -> set[str]:
        gone = self._all_versions([file for file in self._files if not file.blob])
        return {text.strip() for old, _ in gone for text in old.texts}

    def _edited_in_place(self, spot: Spot, before: Sequence[Spot]) -> bool:
        """Whether a line came from another file without its neighbours, and that file gained one that begins alike."""
        donor = next(file for file in self._files if file.old_blob and file.old_path == before[0].path)
        (old, edited), new = self._versions(donor), self._versions(self._by_path[spot.path])[1]
        beside = {Spot(donor.old_path, at) for at in neighbours(old, [line for _, line in before])}
        if any(beside.intersection(self.carried(Spot(spot.path, at))) for at in neighbours(new, [spot.line])):
            return False
        return edited_in_place(old.texts[before[0].line], edited, kept=self._aligned(donor).sources)

    def _find_moves(self, file: Changed) -> None:
        """Matches what files lost with what files gained, so that a line put in two places has no source."""
        for path in sorted(self._renames):
            self._file(path)
        others = [other for other in self._files if other != file and other.blob != other.old_blob]
        if not any(other.old_blob for other in others):
            others = []
        self._sources.fetch(blob for other in others for blob in (other.old_blob, other.blob))
        if len(self._moves) >= _ONE_BY_ONE:
            donors, rivals, answered = others, others, [file, *others]
        else:
            new, kept = self._versions(file)[1], self._aligned(file).sources
            written = [n for n, line in enumerate(new.lines) if n not in kept and line.weight]
            telling = [n for n in written if new.lines[n].weight >= DISTINCTIVE]
            wanted = [words(new.texts[n]) for n in (telling if len(written) > _NEAREST else written)]
            donors = [other for other in others if any(map(self._changed_words(other)[0].issuperset, wanted))]
            rivals = [o for o in others if donors and any(map(self._changed_words(o)[1].issuperset, wanted))]
            answered = [file]

        moves: dict[str, dict[int, tuple[Spot, ...]]] = defaultdict(dict)
        if donors:
            lost, lost_at, left = self._laid_out([file, *donors], old=True)
            gained, gained_at, found = self._laid_out([file, *rivals], old=False)
            moved = Alignment(lost, gained, edges=False, taken=(left, found))
            self._fragments.update(gained_at[at] for at in moved.fragments)
            for at in moved.sources.keys() - moved.unsure - (moved.fragments if self._ours else set()):
                moves[gained_at[at].path][gained_at[at].line] = tuple(lost_at[old] for old in moved.sources[at])
        for done in answered:
            self._moves.setdefault(done.path, moves[done.path])

    def _changed_words(self, file: Changed) -> tuple[set[str], set[str]]:
        """The words of the lines that a file lost and gained, which spares fingerprinting most files."""
        if file not in self._words:
            old, new = (Counter(source.texts) for source in self._versions(file))
            self._words[file] = words("\n".join(old - new)), words("\n".join(new - old))
        return self._words[file]

    def _laid_out(self, files: Iterable[Changed], *, old: bool) -> tuple[list[LinePrint], list[Spot], set[int]]:
        """One side of several files end to end: the lines, where each is, and those matched within their own file."""
        lines: list[LinePrint] = []
        spots, taken = [], set[int]()
        for file in files:
            aligned = self._aligned(file)
            sure = aligned.sources.keys() - aligned.unsure
            matched = {line for number in sure for line in aligned.sources[number]} if old else sure
            source, path = (self._versions(file)[0], file.old_path) if old else (self._versions(file)[1], file.path)
            taken.update(len(lines) + number for number in matched)
            lines += [*source.lines, GAP]
            spots += [Spot(path, number) for number in range(len(source.lines) + 1)]
        return lines, spots, taken


def mostly_in(old: FileVersion, new: FileVersion) -> bool:
    if 2 * len(old.words & new.words) <= len(old.words):
        return False
    openings = [{line.opening for line in source.lines if line.weight} for source in (old, new)]
    return 3 * len(openings[0] & openings[1]) > len(openings[0])
