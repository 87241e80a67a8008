"""FAIL_STUB_LEFTOVER: the builder added placeholders where logic was promised."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches

from relay_events.aggregates.terms import Finding
from relay_events.checks.claims import paths
from relay_events.checks.claims.abstract import is_blank_by_design
from relay_events.checks.claims.functions import Function, has_condition, is_test_code
from relay_events.checks.claims.languages import RUST
from relay_events.checks.claims.novelty import newly
from relay_events.checks.claims.source import WORD, Source, field_text, span
from relay_events.checks.claims.work import Work

MAX_COMPARED = 200
_NOTE = re.compile(
    r"^[\s#/*!\"'@-]*(?:(?:TODO|FIXME)\b|(?i:(?:todo|fixme) ?(?::|$|implement)|not (?:yet )?implemented(?: yet)?\W*$|"
    r"(?:stub|placeholder)(?: implementation| for now|\W*$)|implement (?:me|this|later)\b))|\b(?:TODO|FIXME):|"
    r"(?i:(?:your code|implementation|logic) goes here|in a real implementation|rest of the (?:code|implementation))"
)
# A reminder about working code: it cites a ticket, waits for something, or plans to tidy up.
_REMINDER = re.compile(
    r"#\d+|https?://|\b[A-Z]{2,}-\d+|(?i:\b(remov|drop|delet|switch|replac|use)\w*\b.*\b(once|when|after|in v?\d)|"
    r"be removed|deprecat|next major|refactor|clean ?up|simplif|optimi[sz]|\bconsider\b|upstream)"
)
_GIVES_UP = re.compile(
    r"(raise|fail|throw)\b.{0,30}NotImplemented|(unimplemented!|TODO\()|"
    r"(raise|fail|throw|panic|die|Err)\b.{0,80}[\"'`](?i:todo)\b|"
    r"(raise|fail|throw|panic|return|die|Err)\b.{0,80}[\"'`][^\"'`]{0,60}"
    r"((?i:not[ _](yet )?implemented|unimplemented|implement me)|\bTODO:)"
)
_GIVES_UP_IN_TEXT = re.compile(r"^[^\"'\n]{0,200}\b(throw new NotImplementedException\(\)|TODO\()", re.MULTILINE)


def stub_leftover(work: Work) -> Iterator[Finding]:
    if work.contract and work.contract.change in ("docs", "chore"):
        return
    found = {(source.path, source.line_at(index)): text for source, index, text in _new_notes(work)}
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


def _new_notes(work: Work) -> Iterator[tuple[Source, int, str]]:
    """Notes that were nowhere in the changed files before, even in other words."""
    notes = [
        (edit.after, index, text)
        for edit in work.edits
        if edit.after.is_own_code and not paths.is_test(edit.after.path)
        for index, text in _notes(edit.after)
    ]
    if not notes:
        return
    old = Counter(_gist(text) for edit in work.edits for _, text in _notes(edit.before))
    unmatched = []
    for note in notes:
        if old[_gist(note[2])]:
            old[_gist(note[2])] -= 1
        else:
            unmatched.append(note)
    gone = list(old.elements())[:MAX_COMPARED]
    placeholders = [note for note in unmatched if not _REMINDER.search(note[2]) or "implement" in note[2].lower()]
    for source, index, text in placeholders[:MAX_COMPARED]:
        if reworded := get_close_matches(_gist(text), gone, n=1, cutoff=0.7):
            gone.remove(reworded[0])
        else:
            yield source, index, text


def _notes(source: Source) -> Iterator[tuple[int, str]]:
    for start, end in source.comments:
        for line in source.text[start:end].split("\n"):
            if _NOTE.search(line[:300]):
                yield start, line[:300].strip()
            start += len(line) + 1
    if source.language is RUST:
        macros = source.find(["macro_invocation"])
        yield from ((span(node)[0], node.text()) for node in macros if field_text(node, "macro") == "todo")
    if source.root is None:
        yield from ((match.start(), match[0].strip()) for match in _GIVES_UP_IN_TEXT.finditer(source.code))


def _gist(note: str) -> str:
    return " ".join(WORD.findall(note.lower()))
