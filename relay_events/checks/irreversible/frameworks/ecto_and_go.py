"""Ecto and Go migrations. EF Core, Flyway's Java and SeaORM need only the shared vocabulary."""

from ast_grep_py import SgNode

from relay_events.checks.irreversible import calls, syntax
from relay_events.checks.irreversible.effects import Kind
from relay_events.checks.irreversible.syntax import Call


def _ecto_inert(node: SgNode) -> list[SgNode]:
    call = syntax.as_call(node)
    return call.positional[1:2] if call and call.name == "execute" else []


def _ecto(call: Call) -> Kind | None:
    target = call.positional[0].text() if call.positional else ""
    if call.name in ("remove", "remove_if_exists"):
        return Kind.COLUMN
    if call.name.startswith("drop") and target.startswith(("index", "unique_index", "constraint")):
        return None
    if call.name.startswith("create") and target.startswith("table"):
        return Kind.NEW_TABLE
    return calls.kind_of(call)


def _go_inert(node: SgNode) -> list[SgNode]:
    call = syntax.as_call(node)
    if call and call.receiver == "goose" and call.name.startswith("Add"):
        return call.positional[1:][-1:]
    return call.positional[1:2] if call and call.name == "MustRegister" else []


def _go(call: Call) -> Kind | None:
    return None if call.name == "delete" and not call.receiver else calls.kind_of(call)


ECTO = calls.Framework(_ecto, _ecto_inert)
GO = calls.Framework(_go, _go_inert)
