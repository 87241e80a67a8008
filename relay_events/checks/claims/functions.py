"""The functions of a file, described alike in every language."""

import re
from dataclasses import dataclass
from functools import cached_property

from ast_grep_py import SgNode

from relay_events.checks.claims import paths
from relay_events.checks.claims.source import Source, field_text, line_of, once_per_source, span

_BLOCKS = {"block", "statement_block", "statement_list", "compound_statement", "constructor_body"}
_BLOCKS |= {"body_statement", "block_body"}
_NOTHING = re.compile(r"(pass|\.\.\.|(return ?)?(None|null|nil|undefined|NULL|\(\)|Ok\(\(\)\))?) ?;?")
_ATTRIBUTES = {"decorator", "attribute_item", "comment", "line_comment", "block_comment"}


@dataclass(frozen=True)
class Function:
    node: SgNode
    name: str
    """Empty for a callback."""
    owner: str
    """The name of the class around it, if any."""
    owner_heading: str
    heading: str
    """What stands before the body: comments, decorators and the signature."""
    statements: tuple[str, ...]
    """The body's outermost statements, without comments, on one line each."""

    @cached_property
    def line(self) -> int:
        return line_of(self.node.field("name") or self.node)

    @property
    def does_nothing(self) -> bool:
        return all(map(_NOTHING.fullmatch, self.statements))


@once_per_source
def functions(source: Source) -> list[Function]:
    """Every function that has a name and a body."""
    nodes = source.find(source.language.functions)
    bodiless_is_empty = ("method", "singleton_method")  # Ruby
    named = (node for node in nodes if _name(node) and (node.field("body") or node.kind() in bodiless_is_empty))
    return [_describe(source, node) for node in named]


def _describe(source: Source, node: SgNode) -> Function:
    owner = next((each for each in node.ancestors() if each.kind() in source.language.classes), None)
    return Function(
        node,
        name=_name(node),
        owner=class_name(owner) if owner else "",
        owner_heading=heading(source, owner) if owner else "",
        heading=heading(source, node),
        statements=statements(source, node.field("body")),
    )


def is_test_code(node: SgNode, source: Source) -> bool:
    """Rust keeps its tests, and their helpers, beside the code."""
    modules = (each for each in node.ancestors() if each.kind() == "mod_item")
    return paths.is_test(source.path) or any("cfg(test)" in heading(source, module) for module in modules)


def class_name(node: SgNode) -> str:
    return field_text(node, "name", "type").partition("<")[0].rpartition("::")[2]


def heading(source: Source, node: SgNode) -> str:
    start, end = span(node)
    body = node.field("body")
    first = node
    while (previous := first.prev()) and previous.kind() in _ATTRIBUTES:
        first, start = previous, span(previous)[0]
    return source.text[start : span(body)[0] if body else end]


def statements(source: Source, body: SgNode | None) -> tuple[str, ...]:
    nodes = [body] if body else []
    while len(nodes) == 1 and nodes[0].kind() in _BLOCKS:
        nodes = [child for child in nodes[0].named_children() if source.code_of(child).strip()]
    return tuple(" ".join(source.code_of(node).split()) for node in nodes)


def has_condition(statement: str) -> bool:
    """Ruby puts it last: `skip "slow" if ci?`."""
    return bool(re.search(r" (if|unless) ", re.sub(r"\"[^\"]*\"|'[^']*'", "", statement)))


def _name(node: SgNode) -> str:
    """Its own name, or that of the JavaScript constant, field or export that holds it."""
    parent = node.parent()
    if node.kind() not in ("arrow_function", "function_expression") or parent is None:
        return field_text(node, "name")
    if parent.kind() == "assignment_expression":
        target = field_text(parent, "left")
        return target.rpartition(".")[2] if re.search(r"(exports|prototype)\.", target) else ""
    is_constant = parent.kind() == "variable_declarator" and field_text(parent.parent() or parent, "kind") == "const"
    return field_text(parent, "name", "property") if is_constant or "field_definition" in parent.kind() else ""
