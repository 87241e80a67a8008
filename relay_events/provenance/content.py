"""Recognises a lane's lines in a commit that Relay did not make: a squash, a rebase, a cherry-pick, a re-apply."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import NamedTuple

from relay_events.git import history
from relay_events.git.history import GitCommit
from relay_events.provenance.align import Alignment
from relay_events.provenance.change import Spot
from relay_events.provenance.document import CONTEXT, FilePrint
from relay_events.provenance.file_versions import FileVersions
from relay_events.provenance.fingerprints import CONCLUSIVE, DISTINCTIVE, GAP, FileVersion, keys, phrase
from relay_events.provenance.index import Index, Landed

# What a line and its matching neighbours must weigh, in the file where the lane wrote it and in any other.
_AT_HOME = 6
_ELSEWHERE = 32
_REACH = CONTEXT + 2


class Match(NamedTuple):
    """Lines of a landed file. There are several where a formatter joined them."""

    landed: Landed
    lines: tuple[int, ...]


@dataclass(frozen=True)
class Recogniser:
    """Finds the landed lines behind those that `commit` has `written` in `path`, seen from `tip`."""

    sources: FileVersions
    index: Index
    tip: str
    commit: GitCommit
    path: str
    written: Collection[int]
    known_copies: Collection[str]
    """Files that were copied from this one, and so hold no original of its lines."""
    held_before: Callable[[Spot], Collection[Match]]
    """The landed lines that a line of this commit already was in its parent."""

    def matches(self) -> dict[int, Match]:
        """A line that two lanes could have written goes to neither, unless just one wrote it in this file."""
        lines = self.sources.at(self.commit.id, self.path).lines
        recorded = [landed for landed in self.index.of_commit(self.commit.id) if landed.file.path == self.path]
        nominated = self.index.holding(keys(lines[number] for number in self.written), self.path)
        candidates = {(found.position, found.lane, found.file.path): found for found in nominated + recorded}.values()
        found, left = {}, set(self.written)
        for _, equals in groupby(sorted(candidates, key=self._rank), self._rank):
            claims = defaultdict(list)
            for landed in equals:
                for number, match in self._claims(landed, left).items():
                    claims[number].append(match)
            found.update({number: rivals[0] for number, rivals in claims.items() if len(rivals) == 1})
            left -= claims.keys()
        return found

    def _rank(self, landed: Landed) -> tuple[bool, bool]:
        return landed.file.path != self.path, landed.commit != self.commit.id

    def _claims(self, landed: Landed, written: Collection[int]) -> dict[int, Match]:
        source, file = self.sources.at(self.commit.id, self.path), landed.file
        home = file.path == self.path
        if not home and keys(file.own_lines).isdisjoint(keys(source.lines[number] for number in written)):
            return {}
        olds_of, unsure = _paired(file, source, home=home)
        claimed = [n for n, olds in olds_of.items() if n in written and all(old in file.credits for old in olds)]
        neighbours = _neighbours(source, olds_of, set(claimed) - unsure)
        alone = sum(line.weight > 0 for line in file.lines) == 1
        support: dict[int, list[int]] = {}
        for number, near in neighbours.items():
            weight = sum(source.lines[other].weight for other in near)
            in_context = any(olds_of[other] != olds_of[number] for other in near) or alone
            if (home and source.blob == file.blob) or (in_context and weight >= (_AT_HOME if home else _ELSEWHERE)):
                support[number] = near
        if not support or not self._could_hold(landed):
            return {}
        evidence = {other for number, near in support.items() for other in (number, *near)}
        copies = self._copies(landed, {number: olds_of[number] for number in evidence})
        return {
            number: Match(landed, olds_of[number])
            for number, near in support.items()
            if number not in copies and not self._copied_with(landed, number, copies.intersection(near))
        }

    def _copied_with(self, landed: Landed, number: int, twinned: set[int]) -> bool:
        """Whether neighbours that have twins make a copy of a line that has none, as when its original has changed."""
        lines = self.sources.at(self.commit.id, self.path).lines
        if lines[number].weight < DISTINCTIVE:
            return bool(twinned)
        if landed.file.path == self.path:
            return False
        # A neighbour that the commit only carried came with no copy.
        weights = {lines[other].literal: lines[other].weight for other in twinned if other in self.written}
        # Once the lane's file has gone, its lines must be elsewhere, and boilerplate beside them says nothing.
        gone = not self.sources.at(self.commit.id, landed.file.path).blob
        return sum(weights.values()) >= (CONCLUSIVE if gone else 1)

    def _could_hold(self, landed: Landed) -> bool:
        """False where the commit came first, so that it is the lane that repeated its lines."""
        git, commit = self.sources.git, self.commit
        if landed.commit == commit.id or landed.lane in history.lanes_named(commit.message):
            return True
        # A fixup keeps the date of the commit that it joins, so a date alone rules out only other files.
        if landed.file.path != self.path and commit.authored < landed.started:
            return False
        if history.is_ancestor(git, commit.id, landed.parent):
            return False
        return landed.lane not in history.lanes_after(git, commit.id, self.tip)

    def _copies(self, landed: Landed, claimed: dict[int, tuple[int, ...]]) -> set[int]:
        """The claimed lines whose original stands somewhere else in the same tree."""
        home, copies = landed.file.path == self.path, set()
        for number, twin in self._twins(landed, claimed):
            if number in copies:
                continue
            if not home or any(
                (held.landed.lane, held.landed.file.path) == (landed.lane, landed.file.path)
                and not set(held.lines).isdisjoint(claimed[number])
                for held in self.held_before(twin)
            ):
                copies.add(number)
        return copies

    def _twins(self, landed: Landed, claimed: dict[int, tuple[int, ...]]) -> Iterator[tuple[int, Spot]]:
        """For each claimed line, the other places in the tree that could be the same landed line."""
        source = self.sources.at(self.commit.id, self.path)
        telling = {
            text: weight for n in claimed if (weight := source.lines[n].weight) and (text := phrase(source.texts[n]))
        }
        longest = {max(text.split(), key=len) for text in telling}
        paths = {self.path, landed.file.path, *history.files_holding(self.sources.git, self.commit.id, longest)}
        self.sources.fetch(f"{self.commit.id}:{path}" for path in paths)
        by_old, by_literal = defaultdict(list), defaultdict(list)
        for number, olds in claimed.items():
            for old in olds:
                by_old[old].append(number)
            if source.lines[number].weight >= DISTINCTIVE:
                by_literal[source.lines[number].literal].append(number)
        for path in sorted(paths.difference(self.known_copies)):
            other = self.sources.at(self.commit.id, path)
            shared = [weight for text, weight in telling.items() if text in other.phrase]
            if path not in (self.path, landed.file.path) and not _enough(shared, len(telling)):
                continue
            if path != self.path:
                aligned = Alignment(landed.file.lines, other.lines, edges=path == landed.file.path)
                for at, olds in aligned.sources.items():
                    yield from ((number, Spot(path, at)) for old in olds for number in by_old[old])
            for at, line in enumerate(other.lines):
                twins = by_literal.get(line.literal, ())
                yield from ((number, Spot(path, at)) for number in twins if path != self.path or at not in claimed)


def _paired(file: FilePrint, source: FileVersion, *, home: bool) -> tuple[dict[int, tuple[int, ...]], set[int]]:
    """The landed lines of each line that has any, and the lines for which that is unsure."""
    if home and source.blob == file.blob:
        return {number: (number,) for number, line in enumerate(file.lines) if line != GAP}, set()
    aligned = Alignment(file.lines, source.lines, edges=home)
    return aligned.sources, aligned.unsure


def _neighbours(source: FileVersion, olds_of: dict[int, tuple[int, ...]], numbers: set[int]) -> dict[int, list[int]]:
    """For each line, the weighty ones that are near it both here and as landed. A wrapped line counts as one."""
    weighty = sorted(number for number in olds_of if source.lines[number].weight)
    rank = list(accumulate((line.size > 0 for line in source.lines), initial=0))
    pieces = defaultdict(list)
    for number in sorted(olds_of):
        pieces[olds_of[number]].append(number)
    found = {}
    for number in numbers:
        olds = olds_of[number]
        first, last = pieces[olds][0], pieces[olds][-1]
        found[number] = [
            other
            for other in weighty[max(0, bisect_left(weighty, first) - _REACH) : bisect_left(weighty, last) + _REACH + 1]
            if rank[first] - _REACH <= rank[other] <= rank[last] + _REACH
            if abs(olds_of[other][0] - olds[0]) <= 3 * _REACH
        ]
    return found


def _enough(weights: list[int], of: int) -> bool:
    """Whether a file that has the words of lines with these weights is worth fingerprinting."""
    telling = [weight for weight in weights if weight >= DISTINCTIVE]
    return 2 * len(weights) >= of or len(telling) > 1 or any(weight >= CONCLUSIVE for weight in telling)
