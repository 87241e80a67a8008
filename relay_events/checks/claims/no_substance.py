"""FAIL_NO_SUBSTANCE: only comments, spacing or local names changed, where the contract promises behaviour."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from relay_events.aggregates.terms import Finding
from relay_events.checks.claims import paths
from relay_events.checks.claims.parsed_diff import FileEdit, ParsedDiff
from relay_events.checks.claims.source import Source
from relay_events.checks.claims.tokens import tokens

# Comments that a compiler, bundler or framework obeys.
_DIRECTIVE = re.compile(
    r"^#!|^//(go:|export )|^// \+build|#cgo |#include |^#.{0,10}coding[:=]|frozen_string_literal:|^/// <reference|"
    r"webpack[A-Z]|@jsx|__PURE__|^# syntax=|^-- (\+goose|\+migrate|migrate:)|"
    r"@[A-Z][\w\\]+\(|@(dataProvider|test|group)\b"
)
_FREE_FORM = {".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".kt", ".swift", ".dart", ".css", ".sql", ".json", ".lua"}


def no_substance(work: ParsedDiff) -> Iterator[Finding]:
    if work.contract and work.contract.change == "behaviour" and work.edits and not any(map(_matters, work.edits)):
        _, before, after = work.edits[0]
        lines = zip_longest(before.text.split("\n"), after.text.split("\n"))
        yield Finding(
            code="FAIL_NO_SUBSTANCE",
            path=after.path,
            line=next((number for number, (old, new) in enumerate(lines, 1) if old != new), 1),
            message="Only comments, spacing or local names changed, but the contract promises new behaviour. "
            "Write the code that brings it about.",
        )


def _matters(edit: FileEdit) -> bool:
    change, before, after = edit
    if change.renamed_from or change.mode_changed or change.after is None or before.is_opaque or after.is_opaque:
        return True
    if change.before is None and (not after.is_own_code or after.path.endswith("__init__.py")):
        return True  # that it exists may be the point
    if _directives(before) != _directives(after):
        return True
    if before.root and after.root and not before.find(["ERROR"]) and not after.find(["ERROR"]):
        old, new = tokens(before.root, before.text, after.language), tokens(after.root, after.text, after.language)
        return any(one != other for one, other in zip_longest(old, new))
    return _lines(before) != _lines(after)


def _directives(source: Source) -> list[str]:
    comments = (source.text[start:end] for start, end in source.comments)
    return [line.strip() for comment in comments for line in comment.split("\n") if _DIRECTIVE.search(line)]


def _lines(source: Source) -> list[str]:
    """Without a syntax tree, indentation counts unless the language is known to ignore it."""
    strip = str.strip if paths.suffix(source.path) in _FREE_FORM else str.rstrip
    return [strip(line) for line in source.code.split("\n") if line.strip()]
