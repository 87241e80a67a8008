"""The code that a change removed, whose tests may go with it."""

import re
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from relay_events.checks.claims import paths
from relay_events.checks.claims.cases import Case
from relay_events.checks.claims.functions import class_name, functions, is_test_code
from relay_events.checks.claims.parsed_diff import ParsedDiff
from relay_events.checks.claims.source import WORD, Source

_COMPOUND = re.compile(r"[^\W_]_[^\W_]|[a-z][A-Z]")


class Removals:
    def __init__(self, work: ParsedDiff) -> None:
        self._work = work
        self._edits = [
            edit for edit in work.edits if not paths.is_test(edit.before.path) and not paths.is_prose(edit.before.path)
        ]

    def cover(self, case: Case) -> bool:
        """Whether the test was about something that is gone."""
        words = set(WORD.findall(" ".join((case.name, case.group, case.data, *case.statements))))
        if words & self._definitions or (paths.is_test(case.path) and self.cover_file(case.path)):
            return True
        return any(self._is_nowhere(word) for word in words & self._terms)

    @cached_property
    def words(self) -> set[str]:
        """Every word that left the changed files, and those in the names of deleted ones."""
        before = {word for edit in self._edits for word in edit.before.words}
        gone = (edit.before.path for edit in self._edits if edit.change.after is None)
        named = {word for path in gone for word in WORD.findall(PurePosixPath(path).stem)}
        return (before - {word for edit in self._edits for word in edit.after.words}) | named

    def cover_text(self, text: str) -> bool:
        """Whether the text names a function, class or module that is gone."""
        return bool(set(WORD.findall(text)) & (self._definitions | self._modules))

    def cover_file(self, path: str) -> bool:
        """Whether a test file is named after a module that is gone."""
        return _subject(path) in self._modules

    @cached_property
    def _modules(self) -> set[str]:
        gone = {
            _subject(edit.before.path) for edit in self._edits if edit.change.after is None and edit.before.is_own_code
        }
        return gone - {_subject(edit.after.path) for edit in self._edits if edit.change.after is not None}

    @cached_property
    def _definitions(self) -> set[str]:
        """Functions and classes that were removed, and did not just get another name."""
        before = {each for edit in self._edits for each in _defined(edit.before)}
        after = {each for edit in self._edits for each in _defined(edit.after)}
        names, new_bodies = {name for name, _ in after}, {body for _, body in after - before if body}
        return {name for name, body in before if name not in names and body not in new_bodies}

    @cached_property
    def _terms(self) -> set[str]:
        """Constants, options and keys that left the changed files. Plain words would match by chance."""
        before = {word for edit in self._edits for word in WORD.findall(edit.before.code.partition("#[cfg(test)]")[0])}
        after = {word for edit in self._edits for word in edit.after.words}
        defined = {name for edit in self._edits for name, _ in _defined(edit.before)}
        return {word for word in before - after - defined if _COMPOUND.search(word) or word.isupper()}

    def _is_nowhere(self, word: str) -> bool:
        sources = islice(self._work.holding(word), 50)
        return not any(word in each.words and each.is_own_code and not paths.is_test(each.path) for each in sources)


def _defined(source: Source) -> set[tuple[str, tuple[str, ...]]]:
    found = [(each.node, each.name.rstrip("?!="), each.statements) for each in functions(source)]
    found += [(node, class_name(node), ()) for node in source.find(source.language.classes)]
    return {(name, body) for node, name, body in found if not is_test_code(node, source)}


def _subject(path: str) -> str:
    """`cart`, for both cart.py and test_cart.py."""
    return re.sub(r"^test_|[_.](test|spec)$|Tests?$", "", PurePosixPath(path).stem).lower()
