"""Judges a call, and finds the tables and columns that it names."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ast_grep_py import SgNode

from relay_events.checks.irreversible import syntax, vocabulary
from relay_events.checks.irreversible.effects import Effect, Kind, on_table
from relay_events.checks.irreversible.syntax import Call

_NOT_A_DATABASE = re.compile(r"\W*(File|Dir|Storage|Str|_|(\w+\.)?[cC]ache)")
_CONNECTION = re.compile(
    r"session|bind|conn(ection)?|cur(sor)?|op|op\.get_bind\(\)|apps|schema_editor(\.connection)?|knex|trx|tx|queryRunner"
)
# Built-ins, and the set-up that every Alembic project has in its env.py.
_ONLY_LOOKS = re.compile(
    r"\.(print|isinstance|hasattr|type|list|tuple|dict|set|next|enumerate|closing)|(context|MigrationContext)\.configure"
)
_RUNS = {"perform", "dispatch", "delay", "apply", "enqueue", "call", "run", "new"}
_EVERY_ROW = re.compile(
    r"(.*\.objects|[A-Z][\w:]*|(DB::table|knex)\([^()]*\)|\w+\.update\(\))(\.(all|unscoped|using)(\([^()]*\))?)*"
)
_NULL = re.compile(r"(^|: ?|=> ?)(None|nil|null)\b")
_TABLE_BLOCK = re.compile(r"(batch |alter |change |get |create |recreate )*table|alter")
_TABLE_KEYS, _NAME_KEYS = ("model_name", "table_name", "table"), ("column_name", "column", "columns", "name")
_IMPLIED_COLUMNS = {
    "timestamps": ["created_at", "updated_at"],
    "deletes": ["deleted_at"],
    "token": ["remember_token"],
}


@dataclass(frozen=True)
class Framework:
    """What sets a framework apart: the effects of a node, and the parts of a node that never run forwards."""

    judge: Callable[[Call], list[Effect]]
    inert: Callable[[SgNode], Iterable[SgNode]] = lambda node: ()


def kind_of(call: Call) -> Kind | None:
    # Files, strings and caches are told what to delete. A row, or a model called File, is not.
    if call.name in ("delete", "truncate") and call.positional and _NOT_A_DATABASE.fullmatch(call.receiver):
        return None
    if call.receiver and call.name.lower() in ("down", "downgrade"):
        return Kind.SUSPECT
    if _blanks_a_column(call):
        return Kind.BLANK
    return vocabulary.kind_of(call.name) or _kind_of_receiver(call)


def _kind_of_receiver(call: Call) -> Kind | None:
    """The verb may stand before the call: `PurgeOrdersJob.perform_later`, `Delete.Table("a")`."""
    if call.receiver == "Delete":
        return vocabulary.kind_of(f"Delete{call.name}")
    runs = call.words[:1] and call.words[0] in _RUNS
    return Kind.SUSPECT if runs and vocabulary.kind_of(call.receiver.partition("(")[0]) else None


def _blanks_a_column(call: Call) -> bool:
    """Null for every row loses as much as a drop."""
    if call.name not in ("update", "update_all", "values") or not _EVERY_ROW.fullmatch(call.receiver):
        return False
    outer = call.node.ancestors()[1:2]
    narrowed_later = any(".where" in node.text()[len(call.node.text()) :] for node in outer if syntax.as_call(node))
    return not narrowed_later and any(_NULL.search(argument.text()) for argument in call.arguments)


def hands_over_the_database(call: Call) -> bool:
    """Code in another file that is given the connection can do anything, so only a modest name clears it."""
    if _ONLY_LOOKS.fullmatch(f"{call.receiver}.{call.name}"):
        return False
    given = (argument.text().lstrip("$") for argument in call.arguments)
    return any(map(_CONNECTION.fullmatch, given)) and call.name != "drop" and not vocabulary.is_modest(call.name)


def runs_a_command(call: Call, command: str) -> list[Effect]:
    """The same holds for a management command or a task, which has the whole application."""
    return [] if vocabulary.is_modest(command) else effects(call, Kind.SUSPECT)


def judge(call: Call) -> list[Effect]:
    return effects(call, kind_of(call))


def effects(call: Call, kind: Kind | None) -> list[Effect]:
    """The call as an effect of that kind on each table or column that it names."""
    if kind is None:
        return []
    line, code = syntax.line(call.node), " ".join(call.node.text().split())
    if kind in (Kind.COLUMN, Kind.RECREATE):
        table, columns = _columns(call)
        return [Effect(kind, line, code, column, table) for column in columns]
    if kind in (Kind.SUSPECT, Kind.BLANK):
        return [Effect(kind, line, code)]
    if kind in (Kind.ROWS, Kind.TRUNCATE) and (source := _source(call)):
        return [on_table(kind, line, code, source)]
    named = _keyword(call, (*_TABLE_KEYS, "name")) or (syntax.names(call.positional[0]) if call.positional else [])
    return [on_table(kind, line, code, name) for name in named or [None]]


def _keyword(call: Call, keys: tuple[str, ...]) -> list[str | None]:
    return next((syntax.names(call.keywords[key]) for key in keys if key in call.keywords), [])


def _columns(call: Call) -> tuple[str | None, list[str | None]]:
    given = [name for argument in call.positional for name in syntax.names(argument)]
    blocks = (outer for outer in syntax.enclosing_calls(call.node) if _TABLE_BLOCK.fullmatch(" ".join(outer.words)))
    implied = next((_IMPLIED_COLUMNS[word] for word in call.words if word in _IMPLIED_COLUMNS), [])
    if named := _keyword(call, _TABLE_KEYS):
        table = named[0]
    elif block := next(blocks, None):
        table = syntax.names(block.positional[0])[0] if block.positional else None
    elif len(given) > 1 or (given and (implied or _keyword(call, _NAME_KEYS))):
        table = given.pop(0)
    else:
        table = _source(call)
    if call.name in ("remove_column", "remove_reference", "remove_belongs_to", "drop_column", "changeColumn"):
        given = given[:1]
    spelt_out: list[str | None] = [name for name in given if name]
    return table, _keyword(call, _NAME_KEYS) or spelt_out or [*implied] or [None]


def _source(call: Call) -> str | None:
    """The table or model at the start of a chain: `knex('orders')`, `DB::table('orders')`, `Order.where(...)`."""
    found = re.match(
        r"(?:[\w$.:>-]*(?:knex|trx|db|[tT]able|from)\(\s*|.*get_model\([^,)]*,\s*)['\"](\w+)['\"]", call.receiver
    ) or re.match(r"(?!DB\b|Schema\b|Repo\b)([A-Z]\w+)\b", call.receiver)
    return found[1] if found else None
