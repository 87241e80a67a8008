"""Django: `operations` run forwards, but for their reverse and state-only arguments."""

import re

from ast_grep_py import SgNode

from relay_events.checks.irreversible import calls, syntax
from relay_events.checks.irreversible.effects import Kind
from relay_events.checks.irreversible.frameworks import imports
from relay_events.checks.irreversible.syntax import Call

_FIRST_ARGUMENT = {"RunSQL": "sql", "RunPython": "code", "SeparateDatabaseAndState": "database_operations"}
_INERT_KEYWORDS = ("reverse_sql", "reverse_code", "state_operations")


def _inert(node: SgNode) -> list[SgNode]:
    if node.kind() == "function_definition" and re.match(r"def (database_)?backwards\(self", node.text()):
        return [node.children()[-1]]
    call = syntax.as_call(node)
    if call is None:
        return []
    inert = [call.keywords[key] for key in _INERT_KEYWORDS if key in call.keywords]
    return inert + call.positional[1:] if call.name in _FIRST_ARGUMENT else inert


def _kind_of(call: Call) -> Kind | None:
    if call.name in ("RunPython", "RunSQL") and _runs_something_imported(call):
        return Kind.SUSPECT
    if call.name == "call_command" and call.positional:
        return calls.kind_of_command(call.positional[0].text())
    unlinks = call.name in ("clear", "remove") or (call.name == "set" and call.node.text().endswith("([])"))
    if unlinks and re.fullmatch(r"(?!os\.|sys\.)\w.*\.\w+", call.receiver):
        return Kind.ROWS  # On a related manager these delete the rows that link two models.
    if call.name == "AlterOrderWithRespectTo" and any(each.kind() == "none" for each in call.arguments):
        return Kind.SUSPECT  # It drops the column that holds the order.
    if call.name == "CreateModel" and re.search(r"proxy\W+True|managed\W+False", call.node.text()):
        return None
    return calls.kind_of(call)


def _runs_something_imported(call: Call) -> bool:
    first = call.argument(_FIRST_ARGUMENT[call.name], at=0)
    maker = syntax.as_call(first) if first else None
    if maker and not maker.receiver and maker.name != "partial":
        return not imports.is_defined(maker.name, maker.node)
    return first is not None and imports.is_imported(first)


FRAMEWORK = calls.Framework(_kind_of, _inert)
