"""Follows lines back to the commit that wrote them, through those that only carried them."""

from collections.abc import Iterable
from dataclasses import dataclass

from relay_events.provenance.blame_hints import Place, last_touched
from relay_events.provenance.change import Spot
from relay_events.provenance.commits import Commits
from relay_events.provenance.content import Match, Recogniser
from relay_events.provenance.file_versions import FileVersions
from relay_events.provenance.index import Index


@dataclass(frozen=True)
class FirstWritten:
    """Where a line was written, and the landed line that it is, if any."""

    place: Place
    match: Match | None = None
    sure: bool = True
    """False where another past fits as well."""


class Walk:
    """One look at history from `tip`, which remembers all that it reads."""

    def __init__(self, sources: FileVersions, index: Index, tip: str | None) -> None:
        self.sources = sources
        self.commits = Commits(self.sources, index, tip)
        self._index, self._tip = index, tip
        self._matches: dict[tuple[str, str], dict[int, Match]] = {}
        self._births: dict[Place, tuple[FirstWritten, ...]] = {}

    def births(self, places: Iterable[Place]) -> dict[Place, tuple[FirstWritten, ...]]:
        """Each line has one birth, or several where a formatter joined lines."""
        asked = list(places)
        earlier: dict[Place, list[Place]] = {}
        unsure: set[Place] = set()
        pending = {place for place in asked if place not in self._births}
        while pending:
            stops = last_touched(self.sources, pending)
            self.commits.read({stop.commit for stop in stops.values() if stop.commit})
            for place, stop in stops.items():
                before, sure = self._before(stop)
                if before:
                    earlier[place] = before
                    if not sure:
                        unsure.add(place)
                else:
                    self._births[place] = (self._birth(stop),)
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
            if place in unsure:
                found = [FirstWritten(birth.place, sure=False) for birth in found]
            self._births[place] = tuple(dict.fromkeys(found))
        return {place: self._births[place] for place in asked}

    def replaced(self, born: Place) -> Place | None:
        """The line that gave way to one written here."""
        for parent, change in self.commits.changes(born.commit, born.path):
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

    def _birth(self, place: Place) -> FirstWritten:
        if match := self._match(place):
            return FirstWritten(place, match)
        doubted = any(change.unsure(place.spot) for _, change in self.commits.changes(place.commit, place.path))
        return FirstWritten(place, sure=not doubted and not (place.commit and self.commits.gated(place.commit)))

    def _before(self, place: Place) -> tuple[list[Place], bool]:
        """Where the line was in a parent, if its commit only carried it, and whether that is sure."""
        if not self._recorded(place):
            for parent, change in self.commits.changes(place.commit, place.path):
                if spots := change.carried(place.spot):
                    return [Place(parent, *spot) for spot in spots], not change.unsure(place.spot)
        return [], True

    def _recorded(self, place: Place) -> Match | None:
        """The landed line, where the place is in the very file that a lane landed."""
        if not place.commit:
            return None
        blob = self.sources.at(place.commit, place.path).blob
        for landed in self.commits.landed(place.commit):
            if (landed.file.path, landed.file.blob) == (place.path, blob) and place.line in landed.file.credits:
                return Match(landed, (place.line,))
        return None

    def _match(self, place: Place) -> Match | None:
        if (recorded := self._recorded(place)) or not place.commit or not self._tip:
            return recorded
        if self.commits.gated(place.commit):
            return None  # The lane's footprint left the line out as doubtful, and its content proves no more.
        if (place.commit, place.path) not in self._matches:

            def held_before(spot: Spot) -> list[Match]:
                before, _ = self._before(Place(place.commit, *spot))
                return [birth.match for births in self.births(before).values() for birth in births if birth.match]

            lines = range(len(self.sources.at(place.commit, place.path).texts))
            written = {line for line in lines if not self._before(place._replace(line=line))[0]}
            commit, copies = self.commits[place.commit], self.commits.copies.get((place.commit, place.path), ())
            recogniser = Recogniser(
                self.sources, self._index, self._tip, commit, place.path, written, copies, held_before
            )
            self._matches[place.commit, place.path] = recogniser.matches()
        return self._matches[place.commit, place.path].get(place.line)
