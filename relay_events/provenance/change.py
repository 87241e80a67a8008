"""What one commit did to each line: wrote it, or only carried it from somewhere in its parent."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from relay_events.git import history
from relay_events.git.history import ON_DISK, Changed
from relay_events.git.program import Git
from relay_events.provenance.align import Alignment
from relay_events.provenance.fingerprints import GAP, Line, Source, words
from relay_events.provenance.tokens import syntax_of

_MOVED = 16  # The least weight of a run of lines that counts as moved between files.
_ALIKE = 0.5
_NEAREST = 50


class Spot(NamedTuple):
    path: str
    line: int


class Sources:
    """Reads, fingerprints and aligns each version of a file once."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._objects: dict[str, tuple[str, bytes] | None] = {}
        self._sources: dict[tuple[str, str], Source] = {}
        self._alignments: dict[tuple[Source, Source], Alignment] = {}

    def fetch(self, names: Iterable[str | None]) -> None:
        """Reads blobs, by id or as `commit:path`, in one process."""
        wanted = [name for name in names if name and name != ON_DISK and name not in self._objects]
        found = history.objects(self.git, wanted, "blob")
        self._objects.update({name: found.get(name) for name in wanted})
        self._objects.update({blob[0]: blob for blob in found.values()})

    def get(self, name: str | None, path: str) -> Source:
        """A file that does not exist has no lines, and no blob id."""
        self.fetch([name])
        blob, content = (ON_DISK, b"") if name == ON_DISK else self._objects.get(name or "") or ("", b"")
        if (blob, path) not in self._sources:
            on_disk = history.on_disk(self.git, path) if blob == ON_DISK else content
            self._sources[blob, path] = Source("" if on_disk is None else blob, on_disk or b"", syntax_of(path))
        return self._sources[blob, path]

    def at(self, commit: str | None, path: str) -> Source:
        return self.get(f"{commit}:{path}" if commit else ON_DISK, path)

    def aligned(self, old: Source, new: Source) -> Alignment:
        if (old, new) not in self._alignments:
            self._alignments[old, new] = Alignment(old.lines, new.lines, edges=bool(old.blob))
        return self._alignments[old, new]


class Change:
    """The step from one tree to another. Files are read only when a line in them is asked about."""

    def __init__(self, sources: Sources, files: Sequence[Changed]) -> None:
        self._sources = sources
        self._files = files
        self._by_path = {file.path: file for file in files if file.blob}
        self._moves: dict[str, dict[int, tuple[Spot, ...]]] = {}
        self._words: dict[Changed, tuple[set[str], set[str]]] = {}

    def carried(self, spot: Spot) -> tuple[Spot, ...]:
        """Where the line was before; nowhere if this change wrote it. A formatter may have joined several."""
        file = self._by_path.get(spot.path)
        if not file or file.blob == file.old_blob:
            return (Spot(file.old_path if file else spot.path, spot.line),)
        if lines := self._aligned(file).sources.get(spot.line):
            return tuple(Spot(file.old_path, line) for line in lines)
        if spot.path not in self._moves:
            self._moves[spot.path] = self._moved_into(file)
        return self._moves[spot.path].get(spot.line, ())

    def unsure(self, spot: Spot) -> bool:
        file = self._by_path.get(spot.path)
        return file is not None and spot.line in self._aligned(file).unsure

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

    def _versions(self, file: Changed) -> tuple[Source, Source]:
        self._sources.fetch((file.old_blob, file.blob))
        return self._sources.get(file.old_blob, file.old_path), self._sources.get(file.blob, file.path)

    def _aligned(self, file: Changed) -> Alignment:
        return self._sources.aligned(*self._versions(file))

    def _moved_into(self, file: Changed) -> dict[int, tuple[Spot, ...]]:
        """Matches what other files lost with what all files gained, so that a line put in two places has no source."""
        others = [other for other in self._files if other != file and other.blob != other.old_blob]
        if not any(other.old_blob for other in others):
            return {}
        self._sources.fetch(blob for other in others for blob in (other.old_blob, other.blob))
        new, kept = self._versions(file)[1], self._aligned(file).sources
        wanted = [found for n, text in enumerate(new.texts) if n not in kept and (found := words(text))]
        donors = [other for other in others if any(map(self._changed_words(other)[0].issuperset, wanted))]
        if not donors:
            return {}
        rivals = [other for other in others if any(map(self._changed_words(other)[1].issuperset, wanted))]
        lost, lost_at = self._unmatched(donors, old=True)
        gained, gained_at = self._unmatched([file, *rivals], old=False)
        moved = Alignment(lost, gained, edges=False, least=_MOVED).sources
        return {
            gained_at[at].line: tuple(lost_at[source] for source in sources)
            for at, sources in moved.items()
            if gained_at[at].path == file.path
        }

    def _changed_words(self, file: Changed) -> tuple[set[str], set[str]]:
        """The words of the lines that a file lost and gained, which spares fingerprinting most files."""
        if file not in self._words:
            old, new = (Counter(source.texts) for source in self._versions(file))
            self._words[file] = words("\n".join(old - new)), words("\n".join(new - old))
        return self._words[file]

    def _unmatched(self, files: Iterable[Changed], *, old: bool) -> tuple[list[Line], list[Spot]]:
        lines, spots = [], []
        for file in files:
            sources = self._aligned(file).sources
            matched = {line for found in sources.values() for line in found} if old else set(sources)
            source, path = (self._versions(file)[0], file.old_path) if old else (self._versions(file)[1], file.path)
            for number, line in enumerate([*source.lines, GAP]):
                lines.append(GAP if number in matched else line)
                spots.append(Spot(path, number))
        return lines, spots
