"""Parses each file of a diff at most once, for all the checks of claims."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from relay_events.aggregates.terms import Claims, Contract
from relay_events.checks.claims.source import Source
from relay_events.diff import FileChange

Search = Callable[[str], Iterable[tuple[str, bytes]]]


class FileEdit(NamedTuple):
    change: FileChange
    before: Source
    after: Source


class ParsedDiff:
    def __init__(
        self, changes: Sequence[FileChange], claims: Claims, contract: Contract | None, search: Search
    ) -> None:
        self.claims = claims
        self.contract = contract
        self.edits = [
            FileEdit(each, Source(each.renamed_from or each.path, each.before), Source(each.path, each.after))
            for each in changes
            if each.before != each.after or each.renamed_from or each.mode_changed
        ]
        self._search = search
        self._sources = {edit.after.path: edit.after for edit in self.edits}

    @property
    def requirements(self) -> tuple[str, ...]:
        return self.contract.requirements if self.contract else ()

    def holding(self, word: str) -> Iterator[Source]:
        """Files of the new tree with the word in them. Changed files come first, and often spare the search."""
        changed = [edit.after for edit in self.edits if word in edit.after.text]
        yield from changed
        for path, content in self._search(word):
            source = self._sources.setdefault(path, Source(path, content))
            if source not in changed:
                yield source
