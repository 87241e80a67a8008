"""Splits source into tokens, leaving out what a formatter may change.

Stored fingerprints are made of these tokens, so any change here needs a new footprint format.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

END = ";"
"""Closes a statement, where a line break does."""

_QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_TRIPLE = r'''"""(?:\\.|[^\\])*?"""|\'\'\'(?:\\.|[^\\])*?\'\'\''''
_BACKTICK = r"`(?:\\.|[^`\\])*`"
_PATTERN = r"(?:(?<=[(,=:!&|?])|(?<=[(,=:!&|?] )|(?<=return ))/(?![/*\s])(?:\\.|[^/\\\n])+/"
_SLASHES = r"//[^\n]*|/\*.*?\*/"
_NUMBER = r"0[xXbBoO]\w+|(?:\d[\d_]*(?:\.(?!\.)[\d_]*)?|\.\d[\d_]*)(?:[eE][-+]?\d+)?\w*"
_OPERATOR = r"\+\+|&&|\|\||->|=>|::|[-+*/%&|^<>=!:]=|--|\S"
_CONFLICT = r"^(?:<{7}|={7}|>{7}|\|{7})(?: [^\n]*)?$"


def _code(comment: str, string: str) -> str:
    return (
        rf"(?P<conflict>{_CONFLICT})|(?P<comment>{comment})|(?P<string>{string})|(?P<number>{_NUMBER})"
        rf"|(?P<joined>\\\n)|(?P<newline>\n)|(?P<word>\w+|{_OPERATOR})"
    )


def _words(quoted: str) -> str:
    return rf"(?P<conflict>{_CONFLICT})|(?P<newline>\n)|(?P<word>(?:{quoted}|\S)+)"


@dataclass(frozen=True)
class Syntax:
    pattern: str
    suffixes: str = ""
    code: bool = False
    """Brackets nest, and some punctuation is optional."""
    either_quote: bool = False
    lines_end: bool = False
    """A line break outside brackets ends a statement."""
    indented: bool = False
    """Indentation has meaning."""


PYTHON = Syntax(
    _code(r"#[^\n]*", rf"[rRbBuUfFtT]{{0,2}}(?:{_TRIPLE}|{_QUOTED})"),
    "py pyi pyw pyx bzl",
    code=True,
    either_quote=True,
    lines_end=True,
    indented=True,
)
SCRIPT = Syntax(
    _code(_SLASHES, f"{_QUOTED}|{_BACKTICK}|{_PATTERN}"),
    "js jsx mjs cjs ts tsx mts cts json jsonc json5",
    code=True,
    either_quote=True,
)
_BRACES = Syntax(
    _code(_SLASHES, f"{_TRIPLE}|{_QUOTED}|{_BACKTICK}"),
    "c h cc cpp cxx hpp m mm cs java kt kts go rs swift dart php proto zig groovy gradle sql lua",
    code=True,
)
_HASHES = Syntax(_code(r"#[^\n]*", f"{_TRIPLE}|{_QUOTED}|{_PATTERN}"), "rb toml tf hcl ex exs r jl", code=True)
_PROSE = Syntax(_words(r'"[^"\n]*"'), "md markdown rst txt adoc html htm xml svg css scss less")
_SHELL = Syntax(_words(_QUOTED), "sh bash zsh", lines_end=True)
_YAML = Syntax(_words(_QUOTED), "yml yaml", either_quote=True, lines_end=True, indented=True)
_UNKNOWN = Syntax(_words(_QUOTED), lines_end=True, indented=True)
_BY_SUFFIX = {
    f".{suffix}": syntax
    for syntax in (PYTHON, SCRIPT, _BRACES, _HASHES, _PROSE, _SHELL, _YAML)
    for suffix in syntax.suffixes.split()
}


def syntax_of(path: str) -> Syntax:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower(), _UNKNOWN)


@dataclass(slots=True)
class Token:
    line: int
    text: str
    comment: bool = False
    starts: bool = False
    """It is the first of a statement that begins a line."""
    optional: bool = False
    """A formatter may add or drop it."""
    implied: bool = False
    """A line break stands for it."""


def tokenise(text: str, syntax: Syntax) -> list[Token]:
    tokens: list[Token] = []
    line = brackets = brackets_before_conflict = 0
    last: Token | None = None  # Of the statement under way.
    for match in re.finditer(syntax.pattern, text + "\n", re.DOTALL | re.MULTILINE):
        kind, found = match.lastgroup, match.group()
        if kind == "newline":
            if syntax.lines_end and last and not brackets:
                if not (syntax.code and last.text in (":", END)):
                    tokens.append(Token(last.line, END, implied=True))
                last = None
        elif kind == "comment":
            tokens.extend(_comment(line, found))
        elif kind == "conflict":
            # Each side of a conflict may open the same bracket.
            if found.startswith("<"):
                brackets_before_conflict = brackets
            elif not found.startswith(">"):
                brackets = brackets_before_conflict
            tokens.append(Token(line, found, comment=True))
        elif kind == "string":
            parts = list(_string(line, found, syntax, docstring=syntax is PYTHON and last is None))
            parts[0].starts = last is None
            tokens.extend(parts)
            last = parts[-1]
        elif kind != "joined":
            if kind == "number":
                found = _number(found)
            elif syntax.code:
                brackets = max(0, brackets + (found in "([{") - (found in ")]}"))
            elif syntax.either_quote and re.fullmatch(r"'[^'\"\\]*'", found):
                found = f'"{found[1:-1]}"'
            last = Token(line, found, starts=last is None)
            tokens.append(last)
        line += found.count("\n")
    return tokens


def _comment(line: int, text: str) -> Iterator[Token]:
    """Word by word, so that a comment can be re-wrapped, and marked, so that it never equals code."""
    for offset, part in enumerate(text.removesuffix("*/").split("\n")):
        for word in part.lstrip("#/* \t").split():
            yield Token(line + offset, f"#{word}", comment=True)


def _number(text: str) -> str:
    """Formatters turn `1.`, `.5` and `1E+3` into `1.0`, `0.5` and `1e3`."""
    return re.sub(r"^\.", "0.", re.sub(r"\.(?!\d)", ".0", text.lower().replace("e+", "e")))


def _string(line: int, text: str, syntax: Syntax, *, docstring: bool) -> Iterator[Token]:
    """One token for each line, with every space kept, except around the lines of a docstring."""
    body = text.lstrip("rRbBuUfFtT")
    prefix = "".join(sorted(text[: -len(body)].lower().replace("u", "")))
    quote = body[:3] if body[:3] in ('"""', "'''") and len(body) >= 6 else body[0]
    body = body[len(quote) : -len(quote)]
    docstring = docstring and len(quote) == 3
    if syntax.either_quote and quote[0] in "'\"":
        quote = '"'
        if "r" not in prefix:
            body = re.sub(r"""\\(['"])|(\\.)""", r"\1\2", body)
        if "f" in prefix:
            body = re.sub(r"""\{\{|(\{[^{}:='"\n]*\})""", lambda field: field[0].replace(" ", ""), body)
            body = re.sub(r"\{\{|\{[^{}\n]*\}", lambda field: field[0].replace("'", '"'), body)
    parts = body.split("\n")
    for offset, part in enumerate(parts):
        content = part.strip() if docstring else part
        edge = offset in (0, len(parts) - 1)
        if content or edge:
            yield Token(line + offset, f"{prefix}{quote}{content}", optional=docstring and not content)
