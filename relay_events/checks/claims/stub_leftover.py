"""FAIL_STUB_LEFTOVER: the builder added placeholders where logic was promised."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from operator import attrgetter

from relay_events.aggregates.terms import Finding
from relay_events.checks.claims import paths
from relay_events.checks.claims.functions import Function, has_condition, is_test_code
from relay_events.checks.claims.parsed_diff import ParsedDiff
from relay_events.checks.claims.todos import Todo, is_placeholder, notes
from relay_events.checks.claims.unwritten import is_blank_by_design, newly
from relay_events.diff import beyond

MAX_COMPARED = 200
_GIVES_UP = re.compile(
    r"(raise|fail|throw)\b.{0,30}NotImplemented|(unimplemented!|TODO\()|"
    r"(raise|fail|throw|panic|die|Err)\b.{0,80}[\"'`](?i:todo)\b|"
    r"(raise|fail|throw|panic|return|die|Err)\b.{0,80}[\"'`][^\"'`]{0,60}"
    r"((?i:not[ _](yet )?implemented|unimplemented|implement me)|\bTODO:)"
)


def stub_leftover(work: ParsedDiff) -> Iterator[Finding]:
    if work.contract and work.contract.change in ("docs", "chore"):
        return
    placeholders = (note for note in _new_notes(work) if is_placeholder(note, work.requirements))
    found = {(source.path, source.text.count("\n", 0, start) + 1): text for source, start, text in placeholders}
    for source, function in newly(work, lambda function: bool(_refusal(function))):
        if not is_test_code(function.node, source) and not is_blank_by_design(function, source, work):
            found[source.path, function.line] = _refusal(function)
    for (path, line), text in sorted(found.items()):
        yield Finding(
            code="FAIL_STUB_LEFTOVER",
            path=path,
            line=line,
            message=f"A placeholder was added: {text[:120]!r}. Write the logic that it stands for. If that is out of "
            "scope, take the placeholder out and say so in your notes.",
        )


def _refusal(function: Function) -> str:
    """The statement by which a function always gives up. One under a condition only rejects some input."""
    for statement in function.statements:
        if _GIVES_UP.match(statement) and not has_condition(statement):
            return statement
        if re.search(r"\breturn\b", statement):
            return ""
    return ""


def _new_notes(work: ParsedDiff) -> Iterator[Todo]:
    """Notes that were nowhere in the changed files before, even in other words."""
    sources = (edit.after for edit in work.edits if edit.after.is_own_code and not paths.is_test(edit.after.path))
    if not (present := [note for source in sources for note in notes(source)]):
        return
    old, gist = [note for edit in work.edits for note in notes(edit.before)], attrgetter("gist")
    gone = [note.gist for note in beyond(old, present, gist)[:MAX_COMPARED]]
    for note in beyond(present, old, gist)[:MAX_COMPARED]:
        if reworded := get_close_matches(note.gist, gone, n=1, cutoff=0.7):
            gone.remove(reworded[0])
        else:
            yield note
