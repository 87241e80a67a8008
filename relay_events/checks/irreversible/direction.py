"""Finds the code that runs forwards: everything but the rollback and the helpers that only it uses."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from ast_grep_py import SgNode

from relay_events.checks.irreversible import syntax

_FUNCTIONS = {
    "function_declaration",
    "function_definition",
    "function_item",
    "method",
    "method_declaration",
    "method_definition",
    "singleton_method",
}
_ASSIGNMENTS = {
    "assignment",
    "assignment_expression",
    "const_element",
    "const_spec",
    "field_definition",
    "public_field_definition",
    "variable_declarator",
}
SCOPES = {*_FUNCTIONS, "arrow_function", "function_expression"}
_ROLLBACK = re.compile(
    r"(?:safe|pre|post|schema_|data_)?[dD]own(?:grades?)?(?:[_A-Z0-9]\w*)?|[rR]ollback|run_downgrade"
)
_ENTRY = re.compile(r"(?:safe|pre|post|schema_|data_|run_)?up(?:grades?)?(?:_\w*)?|change|operations|migrate", re.I)
_TOP, _INERT = "<top>", "<inert>"


def forward_nodes(root: SgNode, inert: Callable[[SgNode], Iterable[SgNode]], only: set[str] | None) -> list[SgNode]:
    """In source order. `inert` names the parts of a node that never run forwards, such as `reverse_sql`.

    With `only`, just the definitions of those names and what they use.
    """
    tree = _Tree(root, inert)
    if only is not None:
        reached = tree.reach(only & tree.defined)
        return [node for node, owners in tree.nodes if owners[1:] and reached.issuperset(owners[1:])]
    rollbacks = {name for name in tree.defined if _ROLLBACK.fullmatch(name)}
    backward = tree.reach({_INERT, *rollbacks})
    entries = {name for name in tree.defined if name not in backward or _ENTRY.fullmatch(name)}
    forward = tree.reach({_TOP, *entries})
    return [node for node, owners in tree.nodes if forward.issuperset(owners)]


class _Tree:
    """Every node with the definitions that it lies in, and the names that each definition uses."""

    def __init__(self, root: SgNode, inert: Callable[[SgNode], Iterable[SgNode]]) -> None:
        self.nodes: list[tuple[SgNode, tuple[str, ...]]] = []
        self.defined: set[str] = set()
        self._uses: defaultdict[str, set[str]] = defaultdict(set)
        skipped: set[SgNode] = set()
        # A Ruby heredoc's body follows its line, which may be outside the block that it belongs to.
        heredocs: list[tuple[str, ...]] = []
        pending: list[tuple[SgNode, tuple[str, ...]]] = [(root, (_TOP,))]
        while pending:
            node, owners = pending.pop()
            if not node.is_named():
                self.nodes.append((node, owners))
                continue
            if syntax.is_comment(node):
                continue
            if node.kind() == "heredoc_beginning":
                heredocs.append(owners)
            elif node.kind() == "heredoc_body" and heredocs:
                owners = heredocs.pop(0)
            if node in skipped:
                owners = (*owners, _INERT)
            if name := _defines(node):
                self.defined.add(name)
                owners = (*owners, name)
            elif _is_reference(node):
                self._uses[_user(owners)].add(node.text())
            skipped.update(inert(node))
            self.nodes.append((node, owners))
            pending += [(child, owners) for child in reversed(node.children())]

    def reach(self, start: set[str]) -> set[str]:
        reached, pending = set(start), list(start)
        while pending:
            new = self._uses[pending.pop()] - reached
            reached |= new
            pending += new
        return reached


def _user(owners: tuple[str, ...]) -> str:
    """Whose use of a name this is: the rollback's, if it lies anywhere inside one."""
    if _INERT in owners:
        return _INERT
    return next((owner for owner in owners if _ROLLBACK.fullmatch(owner)), owners[-1])


def _is_reference(node: SgNode) -> bool:
    if not node.kind().endswith(("identifier", "name", "constant")) or not node.is_leaf():
        return False
    parent = node.parent()
    if parent and parent.kind() == "keyword_argument" and node == parent.child(0):
        return False
    if parent is None or not _ROLLBACK.fullmatch(node.text()):
        return True
    # Exporting the rollback does not run it, and `transaction.rollback()` is something else.
    exported = node.kind() == "shorthand_property_identifier" or (
        parent.kind() == "export_specifier" and parent.text().endswith("down")
    )
    return not exported and node.text().lower() != "rollback"


def function_name(node: SgNode) -> str | None:
    value = node.field("value") if node.kind() == "variable_declarator" else node
    name = node.field("name") if value and value.kind() in SCOPES else None
    return name.text() if name else None


def _defines(node: SgNode) -> str | None:
    kind = node.kind()
    if kind in _FUNCTIONS or (kind == "function_expression" and function_name(node) == "down"):
        return function_name(node)
    if kind in ("pair", "keyed_element"):
        key = syntax.parts(node)[0].text().strip("'\"")
        return key if key in ("down", "Down", "Rollback") else None
    if kind in _ASSIGNMENTS and (target := syntax.first_field(node, "name", "left", "property") or node.child(0)):
        local = any(ancestor.kind() in SCOPES for ancestor in node.ancestors())
        found = re.fullmatch(r"((?:module\.)?exports\.)?(\w+)", target.text())
        return found[2] if found and (found[1] or not local) else None
    if kind == "call" and (elixir := re.match(r"defp?\s+(\w+)", node.text())):
        return elixir[1]
    return None
