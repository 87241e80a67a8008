"""What a Python migration takes from other files, where the check cannot follow."""

import re

from ast_grep_py import SgNode

from relay_events.checks.irreversible import syntax

_WRAPPERS = ("partial", "text")


def is_imported(node: SgNode) -> bool:
    """Whether a function or a statement, or any in a list of them, is named here and written elsewhere."""
    if node.kind() in ("list", "tuple"):
        return any(map(is_imported, syntax.parts(node)))
    if (call := syntax.as_call(node)) and call.name in _WRAPPERS:
        return any(map(is_imported, call.positional[:1]))
    if node.kind() not in ("identifier", "attribute") or node.text().endswith("noop"):
        return False
    return not is_defined(node.text(), node)


def is_defined(name: str, node: SgNode) -> bool:
    """Whether the node's file defines or binds the first part of a dotted name."""
    first = re.escape(name.partition(".")[0])
    binding = rf"^\s*(?:(?:def|class) {first}\b|{first}\s*[:=])|\b(?:for|def \w+\()[\w\s,(]*?\b{first}\b"
    return bool(re.search(binding, node.ancestors()[-1].text(), re.MULTILINE))
