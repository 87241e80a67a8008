"""Follows lines back to the commit that wrote them. Blame only nominates commits; tokens decide."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from relay_events.git import history
from relay_events.git.ahead import BlameAhead
from relay_events.git.history import AROUND, ON_DISK, Blamed, Changed, Commit
from relay_events.git.program import Git
from relay_events.provenance.change import Change, Spot
from relay_events.provenance.content import Match, Recogniser
from relay_events.provenance.document import spans
from relay_events.provenance.fingerprints import Source
from relay_events.provenance.index import Index, Landed
from relay_events.provenance.sources import Sources

_NEIGHBOURS = sorted(range(-AROUND, AROUND + 1), key=abs)


class Place(NamedTuple):
    """A line at a commit; without one, in the working folder."""

    commit: str | None
    path: str
    line: int

    @property
    def spot(self) -> Spot:
        return Spot(self.path, self.line)


@dataclass(frozen=True)
class Birth:
    """Where a line was written, and the landed line that it is, if any."""

    place: Place
    match: Match | None = None


class Walk:
    """One look at history from `tip`, which remembers all that it reads."""

    def __init__(self, git: Git, index: Index, tip: str | None, ahead: BlameAhead | None = None) -> None:
        self.sources = Sources(git)
        self.commits: dict[str, Commit] = {}
        self._git, self._index, self._tip, self._ahead = git, index, tip, ahead
        self._landed: dict[str, list[Landed]] = {}
        self._diffs: dict[tuple[str, str], Change] = {}
        self._matches: dict[tuple[str, str], dict[int, Match]] = {}
        self._reorderings: dict[tuple[Place, tuple[str, str]], tuple[str, str] | None] = {}
        self._births: dict[Place, tuple[Birth, ...]] = {}

    def births(self, places: Iterable[Place]) -> dict[Place, tuple[Birth, ...]]:
        """Each line has one birth, or several where a formatter joined lines."""
        asked = list(places)
        earlier: dict[Place, list[Place]] = {}
        unsure: set[Place] = set()
        pending = {place for place in asked if place not in self._births}
        while pending:
            for place, (stop, proven) in self._last_touched(pending).items():
                before, sure = self._before(stop) if proven else ([], False)
                if before:
                    earlier[place] = before
                    if not sure:
                        unsure.add(place)
                else:
                    self._births[place] = (Birth(stop, self._match(stop) if proven else None),)
            sources = {source for place in pending for source in earlier.get(place, ())}
            pending = {source for source in sources if source not in self._births and source not in earlier}
        stack = list(asked)
        while stack:
            place = stack.pop()
            if place in self._births:
                continue
            if waiting := [source for source in earlier[place] if source not in self._births]:
                stack += [place, *waiting]
                continue
            found = [birth for source in earlier[place] for birth in self._births[source]]
            self._births[place] = tuple(dict.fromkeys(Birth(b.place) if place in unsure else b for b in found))
        return {place: self._births[place] for place in asked}

    def replaced(self, born: Place) -> Place | None:
        """The line that gave way to one written here."""
        for parent, change in self._changes_of(born):
            if not change.carried(born.spot) and (spot := change.replaced(born.spot)):
                return Place(parent, *spot)
        return None

    def overwritten(self, born: Place) -> Match | None:
        """The landed line that a squash leaves out, where a line of its own stands between that one's neighbours."""
        found = self._matches.get((born.commit or "", born.path), {})
        above, below = found.get(born.line - 1), found.get(born.line + 1)
        if not above or born.line in found:
            return None
        file, line = above.landed.file, above.lines[-1] + 1
        at_end = born.line + 1 == len(self.sources.at(born.commit, born.path).texts) and line + 1 == len(file.lines)
        fits = at_end or (below and below.landed is above.landed and below.lines[0] == line + 1)
        return Match(above.landed, (line,)) if fits and line in file.credits and file.lines[line].size else None

    def _last_touched(self, places: Iterable[Place]) -> dict[Place, tuple[Place, bool]]:
        """Skips to the commit that last touched each line, and says whether the tokens bear that out."""
        files = defaultdict(list)
        for place in places:
            files[place.commit, place.path].append(place)
        found = {}
        for (commit, path), asked in files.items():
            if commit is None:
                found.update({place: (place, True) for place in asked})
                continue
            length = len(self.sources.at(commit, path).texts)
            near = {place.line + offset for place in asked for offset in _NEIGHBOURS}.intersection(range(length))
            begun = self._ahead.of(commit, path, near) if self._ahead else None
            blamed = begun or history.blame(self._git, commit, path, spans(near))
            nominees = {blamed[place.line] for place in asked}
            self.sources.fetch(f"{id_}:{old_path}" for id_, old_path in nominees)
            # Blame follows a rename also into a copy made with it, so the rename is looked at.
            renamed = any(old_path != path for _, old_path in nominees)
            renamed_in = history.added_in(self._git, commit, path) if renamed else None
            for place in asked:
                found[place] = self._confirm(place, blamed, renamed_in)
        self._read({stop.commit for stop, _ in found.values() if stop.commit})
        return found

    def _confirm(self, place: Place, blamed: Blamed, renamed_in: str | None) -> tuple[Place, bool]:
        """Git's diff may pair a repeated line with the wrong twin; then a neighbour's commit knows better."""
        now, own = self.sources.at(place.commit, place.path), blamed[place.line]
        nominees = [blamed[line] for offset in _NEIGHBOURS if (line := place.line + offset) in blamed]
        if renamed_in and own[1] != place.path:
            nominees.insert(0, (renamed_in, place.path))
        if reordered := self._reordered_in(place, own):
            nominees.insert(0, reordered)
        for commit, path in dict.fromkeys(nominees):
            then = self.sources.at(commit, path)
            if then.blob == now.blob:
                return Place(commit, path, place.line), True
            aligned = self.sources.aligned(then, now)
            lines = aligned.sources.get(place.line, ())
            if len(lines) == 1 and then.texts[lines[0]] == now.texts[place.line] and place.line not in aligned.unsure:
                return Place(commit, path, lines[0]), True
            if (commit, path) == own:
                if place.line in aligned.ambiguous:
                    break
                if (twin := _only_twin(then, now, place.line)) is not None:
                    return Place(commit, path, twin), True
        return Place(*own, self.sources.at(*own).texts.index(now.texts[place.line])), False

    def _reordered_in(self, place: Place, own: tuple[str, str]) -> tuple[str, str] | None:
        """The commit since its own in which a line changed places with others, where git took those to have moved."""
        then, now = self.sources.at(*own), self.sources.at(place.commit, place.path)
        if not place.commit or then.blob == now.blob:
            return None
        if (other := self.sources.aligned(then, now).crossed.get(place.line)) is None:
            return None
        passed = place._replace(line=other)
        if (passed, own) not in self._reorderings:
            mover = history.blame(self._git, place.commit, place.path, [range(other, other + 1)])[other]
            self._reorderings[passed, own] = mover if history.is_ancestor(self._git, own[0], mover[0]) else None
        return self._reorderings[passed, own]

    def _read(self, ids: set[str]) -> None:
        """Reads new commits and their diffs, in one process each."""
        new = history.commits(self._git, ids - self.commits.keys())
        self.commits.update({commit.id: commit for commit in new})
        pairs = [(parent, commit.id) for commit in new for parent in commit.parents]
        for pair, files in zip(pairs, history.diffs(self._git, pairs), strict=True):
            self._diffs[pair] = Change(self.sources, files)

    def _changes_of(self, place: Place) -> list[tuple[str, Change]]:
        """The change from each parent of the place's commit."""
        if place.commit:
            return [(parent, self._diffs[parent, place.commit]) for parent in self.commits[place.commit].parents]
        if not self._tip:
            return []
        if (self._tip, place.path) not in self._diffs:
            files = history.uncommitted(self._git, self._tip)
            if not any(file.path == place.path and file.blob for file in files):  # Untracked, or hidden from git.
                committed = self.sources.at(self._tip, place.path).blob or None
                files = [file for file in files if file.path != place.path]
                files.append(Changed(place.path, committed, place.path, ON_DISK))
            self._diffs[self._tip, place.path] = Change(self.sources, files)
        return [(self._tip, self._diffs[self._tip, place.path])]

    def _before(self, place: Place) -> tuple[list[Place], bool]:
        """Where the line was in a parent, if its commit only carried it, and whether that is sure."""
        if not self._recorded(place):
            for parent, change in self._changes_of(place):
                if spots := change.carried(place.spot):
                    return [Place(parent, *spot) for spot in spots], not change.unsure(place.spot)
        return [], True

    def _recorded(self, place: Place) -> Match | None:
        """The landed line, where the place is in the very file that a lane landed."""
        if not place.commit:
            return None
        if place.commit not in self._landed:
            self._landed[place.commit] = self._index.of_commit(place.commit)
        blob = self.sources.at(place.commit, place.path).blob
        for landed in self._landed[place.commit]:
            if (landed.file.path, landed.file.blob) == (place.path, blob) and place.line in landed.file.credits:
                return Match(landed, (place.line,))
        return None

    def _match(self, place: Place) -> Match | None:
        if (recorded := self._recorded(place)) or not place.commit or not self._tip:
            return recorded
        if any(landed.gated == place.commit for landed in self._landed[place.commit]):
            return None  # The lane's footprint left the line out as doubtful, and its content proves no more.
        if (place.commit, place.path) not in self._matches:

            def held_before(spot: Spot) -> list[Match]:
                before, _ = self._before(Place(place.commit, *spot))
                return [birth.match for births in self.births(before).values() for birth in births if birth.match]

            lines = range(len(self.sources.at(place.commit, place.path).texts))
            written = {line for line in lines if not self._before(place._replace(line=line))[0]}
            commit = self.commits[place.commit]
            recogniser = Recogniser(self.sources, self._index, self._tip, commit, place.path, held_before)
            self._matches[place.commit, place.path] = recogniser.matches(written)
        return self._matches[place.commit, place.path].get(place.line)


def _only_twin(then: Source, now: Source, number: int) -> int | None:
    """The old line with the same bytes, if no other has them. They can still be a dedent, if all else was indented."""
    text, line = now.texts[number], now.lines[number]
    if not line.weight or not then.texts.count(text) == now.texts.count(text) == 1:
        return None
    twin = then.texts.index(text)
    return twin if line.literal != then.lines[twin].literal or line.nested_like(then.lines[twin]) else None
