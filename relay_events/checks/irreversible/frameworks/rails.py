"""Rails, and Sequel's similar blocks: `change`, `up` and `dir.up`."""

import re

from ast_grep_py import SgNode

from relay_events.checks.irreversible import calls, syntax
from relay_events.checks.irreversible.effects import Kind
from relay_events.checks.irreversible.syntax import Call

_RELATION = re.compile(r"^(::)?[A-Z][\w:]*$|\.(where|all|unscoped)\b")
_BACKWARDS = re.compile(r":down\b|\brevert: true")


def _inert(node: SgNode) -> list[SgNode]:
    call = syntax.as_call(node)
    block = node.field("block") if call and call.name == "down" else None
    return [block, *filter(None, [node.field("method")])] if block else []


def _kind_of(call: Call) -> Kind | None:
    force = call.keywords.get("force")
    if call.name == "revert" or (call.name in ("migrate", "run") and _BACKWARDS.search(call.node.text())):
        return Kind.SUSPECT
    if call.receiver.startswith("Rake::Task[") and call.name in ("invoke", "execute"):
        return calls.kind_of_command(call.receiver)
    if call.name in ("create_table", "create_join_table") and force and force.text() != "false":
        return Kind.REPLACE
    if re.match(r"create_(join_)?table!", call.node.text()):
        return Kind.REPLACE
    if call.name == "remove" and call.receiver and call.positional:
        return Kind.COLUMN if call.positional[0].kind() != "regex" else None
    if call.name == "clear" and "." in call.receiver and not call.receiver.endswith("cache"):
        return Kind.ROWS
    if _is_core_method(call) or (call.name == "down" and call.node.field("block")):
        return None
    return calls.kind_of(call)


def _is_core_method(call: Call) -> bool:
    """Strings, hashes and arrays have `delete`, `truncate` and `drop` too."""
    kinds = {argument.kind() for argument in call.positional}
    if call.name in ("truncate", "drop"):
        return kinds == {"integer"}
    if call.name == "delete":
        on_a_value = call.receiver and not _RELATION.search(call.receiver)
        return bool(on_a_value and kinds and kinds <= {"string", "simple_symbol"})
    return call.name in ("delete_if", "delete_at", "drop_while")


FRAMEWORK = calls.Framework(_kind_of, _inert)
