"""TODO comments and their kin: some stand in for logic, others are remarks about code that works."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from relay_events.checks.claims.functions import functions
from relay_events.checks.claims.languages import RUST
from relay_events.checks.claims.source import WORD, Source, field_text, span

WORKING_LINES = 8
_NOTE = re.compile(
    r"^[\s#/*!\"'@-]*(?:(?:TODO|FIXME)\b|(?i:(?:todo|fixme) ?(?::|$|implement)|not (?:yet )?implemented(?: yet)?\W*$|"
    r"(?:stub|placeholder)(?: implementation| for now|\W*$)|implement (?:me|this|later)\b))|\b(?:TODO|FIXME):|"
    r"(?i:(?:your code|implementation|logic) goes here|in a real implementation|rest of the (?:code|implementation))"
)
_STUB_CALL = re.compile(r"^[^\"'\n]{0,200}\b(throw new NotImplementedException\(\)|TODO\()", re.MULTILINE)
_UNWRITTEN = re.compile(
    r"\bimplement(ed|ing)?\b|\bstub|placeholder|goes here|real implementation|rest of the|hard-?cod|todo!|"
    r"(todo|fixme)\W*($|(actually|add|handle|write|finish|complete|fill|call|validate|compute|send|save)\b)",
    re.IGNORECASE,
)
# It cites a ticket, waits for something, or plans to tidy up.
_REMINDER = re.compile(
    r"#\d+|https?://|\b[A-Z]{2,}-\d+|(?i:\b(remov|drop|delet|switch|replac|use)\w*\b.*\b(once|when|after|in v?\d)|"
    r"(todo|fixme)\W*(remove|rename|move)\b|be removed|deprecat|next major|refactor|clean ?up|simplif|optimi[sz]|"
    r"\bconsider\b|upstream)"
)
_NO_LOGIC = re.compile(r"\s*(\Z|\}|end\b|pass\b|\.\.\.|return\b[ \w\"'\[\]{}]{0,8};?$)", re.MULTILINE)
_COMMON = {"todo", "fixme", "this", "that", "with", "when", "from", "should", "must", "have", "will", "only", "each"}


class Todo(NamedTuple):
    source: Source
    start: int
    text: str

    @property
    def gist(self) -> str:
        return " ".join(WORD.findall(self.text.lower()))


def notes(source: Source) -> Iterator[Todo]:
    for start, end in source.comments:
        for line in source.text[start:end].split("\n"):
            if _NOTE.search(line[:300]):
                yield Todo(source, start, line[:300].strip())
            start += len(line) + 1
    if source.language is RUST:
        macros = source.find(["macro_invocation"])
        yield from (Todo(source, span(node)[0], node.text()) for node in macros if field_text(node, "macro") == "todo")
    if source.root is None:
        yield from (Todo(source, match.start(), match[0].strip()) for match in _STUB_CALL.finditer(source.code))


def is_placeholder(note: Todo, requirements: Sequence[str]) -> bool:
    if _REMINDER.search(note.text) and not re.search(r"(?i)\bimplement\b", note.text):
        return False
    if _UNWRITTEN.search(note.text) or _topics(note.text) & _topics(" ".join(requirements)):
        return True
    return not _is_amid_logic(note)


def _topics(text: str) -> set[str]:
    return {word.removesuffix("s") for word in WORD.findall(text.lower()) if len(word) > 3 and word not in _COMMON}


def _is_amid_logic(note: Todo) -> bool:
    """Real statements come next, in a function (or else a file) of some length."""
    code = note.source.code
    around = [place for each in functions(note.source) if (place := span(each.node))[0] <= note.start < place[1]]
    start, end = around[-1] if around else (0, len(code))
    lines = sum(bool(line.strip()) for line in code[start:end].split("\n"))
    return lines >= WORKING_LINES and not _NO_LOGIC.match(code[note.start : end])
