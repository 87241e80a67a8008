"""One version of one file: its syntax tree where there is one, and its code apart from its comments."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from pathlib import PurePosixPath
from typing import TypeVar
from weakref import WeakKeyDictionary

from ast_grep_py import SgNode

from relay_events.checks.claims import paths
from relay_events.checks.claims.languages import BY_SUFFIX, PYTHON, UNPARSED
from relay_events.checks.claims.parsing import parse
from relay_events.text import decode_unknown

T = TypeVar("T")
MAX_READ = 5_000_000

WORD = re.compile(r"\w+")
_STRING = r""""(?:\\.|[^"\\\n]){0,500}"|'(?:\\.|[^'\\\n]){0,500}'"""
_SLASHES = re.compile(rf"{_STRING}|(?P<comment>(?<![:\\(])//.*|(?<!\S)/\*(?s:.*?)(?:\*/|\Z))")
_HASH = re.compile(rf"{_STRING}|(?P<comment>(?<!\S)#.*)")
_DASHES = re.compile(rf"{_STRING}|(?P<comment>(?<!\S)--(?!\S).*)")
_MARKUP = re.compile(r"(?P<comment><!--(?s:.*?)(?:-->|\Z))")
_COMMENTS = {
    name: pattern
    for pattern, names in (
        (_SLASHES, ".c .h .cc .cpp .hpp .cs .kt .kts .swift .scala .dart .groovy .gradle .proto .zig .css .scss"),
        (_SLASHES, ".js .jsx .mjs .cjs .ts .mts .cts .tsx .go .rs .java .php .vue .svelte"),
        (_HASH, ".py .pyi .rb .rake .sh .bash .zsh .pl .r .ex .exs .jl .tf .yml .yaml .toml Makefile Dockerfile"),
        (_DASHES, ".sql .lua .hs"),
        (_MARKUP, ".html .xml"),
    )
    for name in names.split()
}
_DATA = {".yml", ".yaml", ".toml", ".html", ".xml", ".css", ".scss"}
_GENERATED = re.compile(r"@generated|generated\b.{0,200}\bdo not edit", re.IGNORECASE)


class Source:
    """One version of a file, parsed. A missing, binary or enormous file has no text."""

    def __init__(self, path: str, content: bytes | None) -> None:
        self.path = path
        self.content = content
        self.language = BY_SUFFIX.get(paths.suffix(path), UNPARSED)
        self._comment = _COMMENTS.get(paths.suffix(path) or PurePosixPath(path).name)

    @cached_property
    def text(self) -> str:
        content = self.content or b""
        if len(content) > MAX_READ:
            return ""
        text = decode_unknown(content, "backslashreplace")
        return "" if "\0" in text else text.replace("\r\n", "\n")

    @property
    def is_opaque(self) -> bool:
        return bool(self.content) and not self.text

    @property
    def is_own_code(self) -> bool:
        """Program text that the project wrote itself."""
        is_program = self._comment is not None and paths.suffix(self.path) not in _DATA
        return is_program and not paths.is_borrowed(self.path) and not _GENERATED.search(self.text[:1000])

    @cached_property
    def root(self) -> SgNode | None:
        return parse(self.text, self.language.grammar) if self.language.grammar else None

    def find(self, kinds: Sequence[str]) -> list[SgNode]:
        nodes = self.root.find_all(any=[{"kind": kind} for kind in kinds]) if self.root else []
        return [node for node in nodes if node.is_named()]

    @cached_property
    def comments(self) -> list[tuple[int, int]]:
        """Where each comment or docstring starts and ends."""
        if self.root:
            nodes = self.find(self.language.comments)
            if self.language is PYTHON:
                nodes += filter(is_docstring, self.find(["expression_statement"]))
            return sorted(map(span, nodes))
        matches = self._comment.finditer(self.text) if self._comment else ()
        return [match.span() for match in matches if match["comment"]]

    @cached_property
    def code(self) -> str:
        """The text with its comments blanked out, so that positions still hold."""
        pieces, done = [], 0
        for start, end in self.comments:
            if start >= done:
                pieces += [self.text[done:start], re.sub(".", " ", self.text[start:end])]
                done = end
        return "".join(pieces) + self.text[done:]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.code))

    def code_of(self, node: SgNode) -> str:
        return self.code[slice(*span(node))]


def once_per_source(read: Callable[[Source], T]) -> Callable[[Source], T]:
    known: WeakKeyDictionary[Source, T] = WeakKeyDictionary()

    @wraps(read)
    def cached(source: Source) -> T:
        if source not in known:
            known[source] = read(source)
        return known[source]

    return cached


def span(node: SgNode) -> tuple[int, int]:
    where = node.range()
    return where.start.index, where.end.index


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1


def field_text(node: SgNode, *fields: str) -> str:
    """The text of the first of these fields that the node has."""
    return next((child.text() for field in fields if (child := node.field(field))), "")


def is_docstring(node: SgNode) -> bool:
    """A Python statement that is only a string."""
    return node.kind() == "expression_statement" and [child.kind() for child in node.children()] == ["string"]
