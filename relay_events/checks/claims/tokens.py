"""A file's meaning as a stream of tokens: its structure without comments, layout or the spelling of local names."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from relay_events.checks.claims.languages import PYTHON, SCRIPTS, Language
from relay_events.checks.claims.source import is_docstring, span

Scope = dict[str, str]

_NAMES = {"identifier", "variable_name"}
_SHORTHANDS = {"shorthand_property_identifier", "shorthand_field_initializer"}
_PATTERN = re.compile(r"pattern|param|^(expression_list|left_assignment_list|list_literal|pair|tuple)$")
_NOT_BOUND = ("type", "value", "right", "key", "default_value")
# Callers spell these names too.
_PUBLIC = {"keyword_parameter", "property_promotion_parameter"}
_GLOBALS = {"global_statement", "nonlocal_statement", "global_declaration"}
_LITERAL = re.compile(r"string|heredoc|regex|template|format_specifier")
_HELP_TEXT = re.compile(r"@[\w.]*(command|group|callback|tool)\b")


def tokens(root: SgNode, text: str, language: Language) -> Iterator[str]:
    pending: list[tuple[SgNode | str, Scope]] = [(root, {})]
    while pending:
        node, scope = pending.pop()
        if isinstance(node, str):
            yield node
            continue
        kind = node.kind()
        if kind in _NAMES:
            yield scope.get(node.text(), node.text())
            continue
        if kind in _SHORTHANDS:
            yield node.text()
        if node.is_leaf() and node != root:
            yield " ".join(node.text().split()) if kind == "jsx_text" else _plain_quotes(node)
            continue
        if kind in language.functions:
            scope = _scope(node, scope, language)
        parts = list(_parts(node, text, scope, language))
        if kind != "parenthesized_expression":
            parts = [(f"<{kind}", scope), *parts, (">", scope)]
        pending += reversed(parts)


def _plain_quotes(leaf: SgNode) -> str:
    is_quote = leaf.kind() in ("string_start", "string_end", "'")
    return leaf.text().replace("'", '"') if is_quote else leaf.text()


def _parts(node: SgNode, text: str, scope: Scope, language: Language) -> Iterator[tuple[SgNode | str, Scope]]:
    """The children that matter, and any text between them that the grammar gives no node."""
    kind, children = node.kind(), node.children()
    members = _places(node, language.members)
    is_literal = bool(_LITERAL.search(kind)) and kind not in ("concatenated_string", "template_substitution")
    done, end = span(node)
    for child in [*children, None]:
        start, stop = span(child) if child else (end, end)
        if gap := (text[done:start] if is_literal else text[done:start].strip("\\ \t\n\f")):
            yield gap, scope
        done = stop
        if child and not _is_layout(child, node, children, language):
            yield child, {} if child in members else scope


def _is_layout(child: SgNode, parent: SgNode, siblings: list[SgNode], language: Language) -> bool:
    kind = child.kind()
    if kind == ",":
        # A trailing comma means nothing, except where it makes a tuple of one.
        trails = len(siblings) > 2 and child == siblings[-2] and siblings[-1].kind() in (")", "]", "}")
        return trails and parent.kind() not in ("subscript", "token_tree")
    if kind in ("(", ")"):
        return parent.kind() in ("parenthesized_expression", "import_from_statement")
    if kind == ";":
        return (language is PYTHON or language in SCRIPTS) and parent.kind() != "for_statement"
    if kind == "jsx_text":
        return "\n" in child.text() and not child.text().strip()
    if kind == "jsx_expression":
        return all(each.kind() == "comment" for each in child.named_children())
    if language is PYTHON and is_docstring(child):
        decorated = parent.ancestors()[1:2]
        return not any(each.kind() == "decorated_definition" and _HELP_TEXT.match(each.text()) for each in decorated)
    return kind in language.comments or kind == "line_continuation"


def _scope(function: SgNode, outer: Scope, language: Language) -> Scope:
    """Numbers the locals in the order they are introduced, so that a rename changes nothing and a swap does."""
    names: list[str] = []
    shared: set[str] = set()
    pending = [function]
    while pending:
        node = pending.pop()
        if node.kind() in _GLOBALS:
            shared.update(child.text() for child in node.named_children())
        for place in _places(node, language.binders):
            names += _bound(place)
            if node.kind() == "parameters" and place.text().startswith("*"):
                break  # Python's keyword-only parameters follow, which callers spell
        inner = [child for child in node.named_children() if child.kind() not in language.functions]
        pending += reversed([child for child in inner if child.kind() not in (*language.classes, "class_body")])
    scope = dict(outer)
    own = [name for name in dict.fromkeys(names) if name not in shared and not re.match(r"\$(this$|_[A-Z])", name)]
    scope.update({name: f"\0{len(outer)}.{number}" for number, name in enumerate(own)})
    return scope


def _places(node: SgNode, places: tuple[str, ...]) -> list[SgNode]:
    kind = node.kind()
    if kind in places:
        return node.named_children()
    return [child for at in places if at.startswith(f"{kind}.") for child in node.field_children(at.partition(".")[2])]


def _bound(place: SgNode) -> Iterator[str]:
    pending = [place]
    while pending:
        node = pending.pop()
        if node.kind() in _NAMES:
            yield node.text()
        elif _PATTERN.search(node.kind()) and node.kind() not in _PUBLIC:
            unbound = [node.field(name) for name in _NOT_BOUND if (node.kind(), name) != ("pair_pattern", "value")]
            pending += reversed([child for child in node.named_children() if child not in filter(None, unbound)])
