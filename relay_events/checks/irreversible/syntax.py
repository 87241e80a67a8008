"""Calls, strings and definitions, read the same way from every language's syntax tree."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING

from relay_events.checks.irreversible.sql_text import HOLE
from relay_events.checks.irreversible.vocabulary import words

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_CALLS = {
    "call",
    "call_expression",
    "function_call_expression",
    "invocation_expression",
    "member_call_expression",
    "method_invocation",
    "nullsafe_member_call_expression",
    "scoped_call_expression",
}
_STRINGS = {
    "encapsed_string",
    "heredoc",
    "heredoc_body",
    "interpolated_string_expression",
    "interpreted_string_literal",
    "nowdoc",
    "raw_string_literal",
    "sigil",
    "string",
    "string_literal",
    "subshell",
    "template_string",
    "verbatim_string_literal",
}
_JOINS = {"binary", "binary_expression", "binary_operator", "chained_string", "concatenated_string"}
_HOLES = {
    "interpolation",
    "member_access_expression",
    "member_call_expression",
    "subscript_expression",
    "template_substitution",
    "variable_name",
}
_KEYWORDS = {"argument", "keyword_argument", "pair"}
_QUOTED = re.compile(r"<<<[^\n]*|(?:[a-zA-Z@$]{0,2}|r#+|~[sS])(?:\"{3}|'{3}|[\"'`])|(?:%[qQ]?|~[sS])\W")
_ESCAPES = {"n": "\r", "r": "\r", "t": " ", "\n": "\n", '"': '"', "'": "'", "`": "`", "\\": "\\"}


@dataclass(frozen=True)
class Call:
    """`a.b.name(positional, key=keyword)`, whose receiver is `a.b`."""

    node: SgNode
    name: str
    receiver: str
    positional: list[SgNode]
    keywords: dict[str, SgNode]

    @property
    def words(self) -> list[str]:
        return words(self.name)

    @property
    def arguments(self) -> list[SgNode]:
        return [*self.positional, *self.keywords.values()]

    def argument(self, *keys: str, at: int | None = None) -> SgNode | None:
        """The first of these keywords that is given, else the argument at that position."""
        placed = self.positional[at:] if at is not None else []
        return next(iter([*(self.keywords[key] for key in keys if key in self.keywords), *placed]), None)


def line(node: SgNode) -> int:
    return node.range().start.line + 1


def is_comment(node: SgNode) -> bool:
    """Docstrings count: a string that stands alone as a statement does nothing."""
    if node.kind() == "expression_statement":
        return [child.kind() for child in node.children()] == ["string"]
    return node.kind().endswith("comment")


def parts(node: SgNode) -> list[SgNode]:
    return [child for child in node.children() if child.is_named() and not is_comment(child)]


def descendants(root: SgNode) -> Iterator[SgNode]:
    """The node and every named node under it, in source order."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(parts(node))


def first_field(node: SgNode, *names: str) -> SgNode | None:
    return next((found for name in names if (found := node.field(name)) is not None), None)


def as_call(node: SgNode) -> Call | None:
    if node.kind() not in _CALLS:
        return None
    callee = first_field(node, "method", "name", "function", "target") or node.children()[0]
    found = re.fullmatch(r"(.*?)[.:?>\s-]*(\w+)[!?]?(?:<[^()]*>)?", callee.text()[-400:], re.DOTALL)
    subscript = re.fullmatch(r"(.*)\[['\"](\w+)['\"]\]", callee.text(), re.DOTALL)
    if not (found := subscript or found):
        return None
    receiver = first_field(node, "receiver", "object", "scope")
    arguments = node.field("arguments") or next((part for part in parts(node) if part.kind() == "arguments"), None)
    positional, keywords = [], {}
    given = parts(arguments) if arguments else []
    for argument in (each for part in given for each in (parts(part) if part.kind() == "keywords" else [part])):
        key = first_field(argument, "name", "key") if argument.kind() in _KEYWORDS else None
        if key:
            keywords[key.text().strip(": ")] = parts(argument)[-1]
        else:
            positional.append(parts(argument)[-1] if argument.kind() == "argument" else argument)
    return Call(node, found[2], receiver.text() if receiver else found[1], positional, keywords)


def enclosing_calls(node: SgNode) -> Iterator[Call]:
    """Innermost first. The call that opens a Python `with` block encloses that block."""
    for ancestor in node.ancestors():
        opener = parts(ancestor)[0].find(kind="call") if ancestor.kind() == "with_statement" else ancestor
        if opener and (call := as_call(opener)):
            yield call


def chained_calls(call: Call) -> Iterator[Call]:
    """The calls that are made on this one's result: `b` and `c` in `a().b().c()`."""
    start = call.node.range().start.index
    for outer in takewhile(lambda node: node.range().start.index == start, call.node.ancestors()):
        if found := as_call(outer):
            yield found


def is_string(node: SgNode) -> bool:
    return node.kind() in _STRINGS and node.is_named()


def string_value(node: SgNode) -> str | None:
    """The text of a string or of strings joined together, with a hole for each part that is computed."""
    if is_string(node):
        return _literal(node)
    if node.kind() not in _JOINS:
        return None
    texts = [text for _, text in pieces(node)]
    return "".join(texts) if any(text.strip(HOLE) for text in texts) else None


def pieces(node: SgNode) -> Iterator[tuple[SgNode, str]]:
    """The nodes of a concatenation in order, each with the text that it adds."""
    pending = [node]
    while pending:
        current = pending.pop()
        operator = current.field("operator")
        if current.kind() in _JOINS and (operator is None or operator.text() in ("+", ".", "<<", "<>")):
            yield current, ""
            pending += reversed(parts(current))
        else:
            yield current, _literal(current) if is_string(current) else HOLE


def first_name(node: SgNode | None) -> str | None:
    return next(iter(names(node)), None)


def names(node: SgNode | None) -> list[str | None]:
    """The table or column names that an argument spells out; None for one that is computed."""
    if node is None:
        return []
    if node.kind() in ("array", "list", "tuple", "array_creation_expression", "array_element_initializer"):
        return [name for part in parts(node) for name in names(part)]
    if (call := as_call(node)) and call.name == "table" and call.positional:
        return names(call.positional[0])
    if node.kind() == "new_expression" and (named := re.search(r"\bname:\s*['\"`](\w+)", node.text())):
        return [named[1]]
    if node.kind() in ("identifier", "constant"):
        return [_constant(node)]
    value = node.text().lstrip(":") if node.kind() in ("simple_symbol", "atom") else string_value(node)
    return [value if value and HOLE not in value else None]


def _constant(node: SgNode) -> str | None:
    """The string that a variable holds, if it is assigned only once."""
    assigned = re.findall(rf"\b{re.escape(node.text())} = (?:['\"](\w+)['\"];?$)?", node.ancestors()[-1].text(), re.M)
    return assigned[0] or None if len(assigned) == 1 else None


def _literal(node: SgNode) -> str:
    text = node.text()
    inner = [piece for child in node.children() for piece in (child, *child.children())]
    for hole in inner:
        if hole.kind() in _HOLES:
            text = text.replace(hole.text(), HOLE, 1)
    text = text.replace(f"{{{HOLE}}}", HOLE)
    if node.kind() in ("heredoc", "heredoc_body", "nowdoc"):
        text = re.sub(r"\A<<<[^\n]*|\w+\s*\Z", "", text)
    elif opening := _QUOTED.match(text):
        text = text[opening.end() : -3 if opening[0].endswith(('"""', "'''")) else -1]
    # An escaped line break becomes \r, which ends a SQL comment without counting as a line of the file.
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), text, flags=re.DOTALL)
