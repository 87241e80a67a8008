"""Ecto and Go migrations. EF Core, Flyway's Java and SeaORM need only the shared vocabulary."""

from ast_grep_py import SgNode

from relay_events.checks.irreversible import calls, syntax
from relay_events.checks.irreversible.effects import Effect, Kind
from relay_events.checks.irreversible.syntax import Call


def _ecto_inert(node: SgNode) -> list[SgNode]:
    call = syntax.as_call(node)
    return call.positional[1:2] if call and call.name == "execute" else []


def _ecto(call: Call) -> list[Effect]:
    target = call.positional[0].text() if call.positional else ""
    if call.name in ("remove", "remove_if_exists"):
        return calls.effects(call, Kind.COLUMN)[:1]
    if call.name.startswith("drop") and target.startswith(("index", "unique_index", "constraint")):
        return []
    if call.name.startswith("create") and target.startswith("table"):
        return calls.effects(call, Kind.NEW_TABLE)
    return calls.judge(call)


def _go_inert(node: SgNode) -> list[SgNode]:
    call = syntax.as_call(node)
    if call and call.receiver == "goose" and call.name.startswith("Add"):
        return call.positional[1:][-1:]
    return call.positional[1:2] if call and call.name == "MustRegister" else []


def _go(call: Call) -> list[Effect]:
    return [] if call.name == "delete" and not call.receiver else calls.judge(call)


ECTO = calls.Framework(_ecto, _ecto_inert)
GO = calls.Framework(_go, _go_inert)
