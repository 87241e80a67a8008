"""A file as one fingerprint for each line: enough to recognise a line, also re-wrapped, without its text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import pairwise, takewhile
from typing import NamedTuple

from relay_events.git.compare import LARGEST_FILE
from relay_events.provenance.punctuation import mark_optional
from relay_events.provenance.tokens import END, PYTHON, Syntax, Token, tokenise

DISTINCTIVE = 12
"""The weight from which two equal lines are unlikely to be so by chance."""
CONCLUSIVE = 24
"""The weight from which one line can be seen to have moved, with no neighbour to confirm it."""

_MOST_LINES = 100_000  # A larger file is data, and would hold a landing up for minutes.
_PRIME = 2**61 - 1
_BASE = 0x1D3F_84A5_B7C9_E60B
_OPENING_TOKENS = 8
_COMMON = re.compile(
    r"\W*(?:return|none|null|nil|true|false|else|try|finally|pass|break|continue|end|fi|done|esac|then|do|default"
    r"|def|class|if|for|in|import|from|const|let|var|function|self|this|raise|throw|err|result)?\W*",
    re.IGNORECASE,
)


class LinePrint(NamedTuple):
    literal: int
    """Hash of every token on the line; 0 if there is none."""
    essence: int
    """Hash of the tokens that are not optional. Those of neighbouring lines add up: see `joined`."""
    size: int
    """How many tokens are in the essence."""
    opening: int
    """Hash of the first few tokens from here, wherever the lines break."""
    weight: int
    """How much the line says; 0 for keywords and punctuation alone."""
    level: int
    """Indentation: in quarters of the file's usual step where it has meaning, and otherwise in columns."""
    depth: int
    """How many blocks lie between the line and the top of its function or class."""

    def nested_like(self, other: "LinePrint") -> bool:
        return self.level == other.level or self.depth == other.depth


GAP = LinePrint(0, 0, 1, 0, 0, 255, 255)
"""Stands for lines that were left out. Nothing matches it or reaches across it."""


def joined(lines: Iterable[LinePrint]) -> int:
    """The essence that the lines would have as one line."""
    total = 0
    for line in lines:
        total = (total * pow(_BASE, line.size, _PRIME) + line.essence) % _PRIME
    return total


def keys(lines: Iterable[LinePrint]) -> set[int]:
    """What to file lines under, and to look them up by."""
    return {key for line in lines if line.weight for key in (line.literal, line.opening)}


def words(text: str) -> set[str]:
    return set(phrase(text).split())


def phrase(text: str) -> str:
    """The words in order, which no formatter changes: a quick way to rule out a file."""
    return " ".join(re.findall(r"\b[A-Za-z_]\w{2,}", text, re.ASCII))


class FileVersion:
    """One version of a file. Lines count from 0."""

    def __init__(self, blob: str, content: bytes, syntax: Syntax) -> None:
        self.blob = blob
        self.binary = b"\0" in content[:8000] or len(content) > LARGEST_FILE or content.count(b"\n") > _MOST_LINES
        self._syntax = syntax
        text = "" if self.binary else content.decode(errors="surrogateescape")
        self.texts = [line.removesuffix("\r") for line in text.split("\n")]
        if not text or text.endswith("\n"):
            self.texts.pop()

    @cached_property
    def phrase(self) -> str:
        return phrase("\n".join(self.texts))

    @cached_property
    def words(self) -> set[str]:
        return set(self.phrase.split())

    @cached_property
    def lines(self) -> list[LinePrint]:
        tokens = tokenise("\n".join(self.texts).removeprefix("\ufeff"), self._syntax)
        if self._syntax.code:
            mark_optional(tokens, self._syntax)
        written: list[list[str]] = [[] for _ in self.texts]
        essential: list[list[str]] = [[] for _ in self.texts]
        last = 0
        for token in tokens:
            if not token.implied:
                written[token.line].append(token.text)
            if not token.optional:
                last = last if token.implied else token.line
                essential[last].append(token.text)
        stream = [text for texts in essential for text in texts]
        nesting = _nesting(self.texts, tokens, self._syntax) if self._syntax.indented else {}
        lines, at = [], 0
        for number, (own, needed) in enumerate(zip(written, essential, strict=True)):
            opening = takewhile(lambda text: text != END, stream[at : at + _OPENING_TOKENS])
            at += len(needed)
            lines.append(
                LinePrint(
                    _hash("\n".join(own)) if own else 0,
                    _essence(needed),
                    len(needed),
                    _hash("\n".join(opening)) >> 29 if needed else 0,
                    _line_weight(needed),
                    *(nesting.get(number) or (min(254, _indent(self.texts[number])) if own else 0, 0)),
                )
            )
        return lines


@lru_cache(maxsize=1 << 16)
def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogateescape"), digest_size=8).digest()) % _PRIME


@lru_cache(maxsize=1 << 16)
def _weight(token: str) -> int:
    return 0 if len(token) < 200 and _COMMON.fullmatch(token) else max(1, len(token) - 1)


def _line_weight(tokens: Sequence[str]) -> int:
    named = sum(map(_weight, tokens))
    bare_decorator = "(" not in tokens and "@" in tokens[:1]
    return min(255, named + len(tokens)) if named and not bare_decorator else 0


def _essence(tokens: Sequence[str]) -> int:
    total = 0
    for token in tokens:
        total = (total * _BASE + _hash(token)) % _PRIME
    return total


def _indent(text: str) -> int:
    return len(text := text.expandtabs()) - len(text.lstrip())


def _nesting(texts: Sequence[str], tokens: Sequence[Token], syntax: Syntax) -> dict[int, tuple[int, int]]:
    """Level and depth of each line of code. The later lines of a statement share those of its first."""
    indents = {token.line: _indent(texts[token.line]) for token in tokens if token.starts}
    steps = Counter(after - before for before, after in pairwise(indents.values()) if after > before)
    step = steps.most_common(1)[0][0] if steps else 4
    blocks: list[tuple[int, int]] = []  # The indentation of each open block's head, and the depth inside it.
    found, current = {}, (0, 0)
    for token in tokens:
        if token.starts:
            indent = indents[token.line]
            while blocks and blocks[-1][0] >= indent:
                blocks.pop()
            depth = blocks[-1][1] if blocks else 0
            defines = syntax is PYTHON and re.match(r"\s*(?:async\s+def|def|class)\b", texts[token.line])
            blocks.append((indent, 1 if defines else depth + 1))
            current = (min(254, indent * 4 // step), min(254, depth))
        if not token.comment:
            found[token.line] = current
    return found
