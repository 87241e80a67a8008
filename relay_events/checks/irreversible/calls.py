"""Judges a call, and finds the tables and columns that it names."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ast_grep_py import SgNode

from relay_events.checks.irreversible import stores, syntax, vocabulary
from relay_events.checks.irreversible.effects import Effect, Kind, on_table
from relay_events.checks.irreversible.syntax import Call

_NOT_A_DATABASE = re.compile(r"\W*(File|Dir|Storage|Str|_|(\w+\.)?[cC]ache)")
_CACHE = re.compile(r"(\w+\.)?cache")
_CONNECTION = re.compile(
    r"session|bind|conn(ection)?|cur(sor)?|op|op\.get_bind\(\)|apps|schema_editor(\.connection)?|knex|trx|tx"
    r"|queryRunner"
)
# Built-ins, and the set-up that every Alembic project has in its env.py.
_ONLY_LOOKS = re.compile(
    r"\.(print|isinstance|hasattr|type|list|tuple|dict|set|next|enumerate|closing)|(context"
    r"|MigrationContext)\.configure"
)
_RUNS = {"perform", "dispatch", "delay", "apply", "enqueue", "call", "run", "new"}
_TABLE_BLOCK = re.compile(r"(batch |alter |change |get |create |recreate )*table|alter|create( if not exists)?")
TABLE_KEYS, _NAME_KEYS = ("model_name", "table_name", "table"), ("column_name", "column", "columns", "name")
# What follows the column is its type, as with Ecto's bare `remove`.
_NAMES_ONE_COLUMN = ("remove_column", "remove_reference", "remove_belongs_to", "drop_column", "changeColumn")
_IMPLIED_COLUMNS = {
    "timestamps": ["created_at", "updated_at"],
    "deletes": ["deleted_at"],
    "token": ["remember_token"],
}


@dataclass(frozen=True)
class Framework:
    """What sets a framework apart: what a call does, and the parts of a node that never run forwards."""

    kind_of: Callable[[Call], Kind | None]
    inert: Callable[[SgNode], Iterable[SgNode]] = lambda node: ()


def kind_of(call: Call) -> Kind | None:
    # Files, strings and caches are told what to delete. A row, or a model called File, is not.
    if call.name in ("delete", "truncate") and call.positional and _NOT_A_DATABASE.fullmatch(call.receiver):
        return Kind.STORE if stores.deletes(call) else None
    if _CACHE.fullmatch(call.receiver):
        return None
    if call.receiver and call.name.lower() in ("down", "downgrade"):
        return Kind.SUSPECT
    if stores.deletes(call):
        return Kind.STORE
    if stores.deletes_files(call):
        return None
    if kind := vocabulary.kind_of(call.name):
        return kind
    # The verb may stand before the call: `PurgeOrdersJob.perform_later`, `Delete.Table("a")`.
    if call.receiver == "Delete":
        return vocabulary.kind_of(f"Delete{call.name}")
    runs = call.words[:1] and call.words[0] in _RUNS
    return Kind.SUSPECT if runs and vocabulary.kind_of(call.receiver.partition("(")[0]) else None


def hands_over_the_database(call: Call) -> bool:
    """Code in another file that is given the connection can do anything, so only a modest name clears it."""
    if _ONLY_LOOKS.fullmatch(f"{call.receiver}.{call.name}"):
        return False
    given = (argument.text().lstrip("$") for argument in call.arguments if argument.text() != "$op")
    return any(map(_CONNECTION.fullmatch, given)) and call.name != "drop" and not vocabulary.is_modest(call.name)


def kind_of_command(command: str) -> Kind | None:
    """The same holds for a management command or a task, which has the whole application."""
    return None if vocabulary.is_modest(command) else Kind.SUSPECT


def effects(call: Call, kind: Kind) -> list[Effect]:
    """The call as an effect of that kind on each table or column that it names."""
    line, code = syntax.line(call.node), " ".join(call.node.text().split())
    if kind in (Kind.COLUMN, Kind.RECREATE):
        table, columns = _columns(call)
        return [Effect(kind, line, code, column, table) for column in columns]
    if kind in (Kind.SUSPECT, Kind.STORE):
        return [Effect(kind, line, code)]
    if kind in (Kind.ROWS, Kind.TRUNCATE) and (origin := source(call)):
        return [on_table(kind, line, code, origin)]
    named = syntax.names(call.argument(*TABLE_KEYS, "name")) or syntax.names(call.argument(at=0))
    return [on_table(kind, line, code, name) for name in named or [None]]


def table_block(call: Call) -> Call | None:
    """The call, such as `change_table`, in whose block this one lies."""
    outers = (outer for outer in syntax.enclosing_calls(call.node) if outer.node != call.node)
    return next((outer for outer in outers if outer.arguments and _TABLE_BLOCK.fullmatch(" ".join(outer.words))), None)


def block_table(call: Call) -> str | None:
    block = table_block(call)
    return syntax.first_name(block.argument(at=0)) if block else None


def _columns(call: Call) -> tuple[str | None, list[str | None]]:
    given = [name for argument in call.positional for name in syntax.names(argument)]
    implied = next((_IMPLIED_COLUMNS[word] for word in call.words if word in _IMPLIED_COLUMNS), [])
    keyed = syntax.names(call.argument(*_NAME_KEYS))
    if named := syntax.names(call.argument(*TABLE_KEYS)):
        table = named[0]
    elif table_block(call):
        table = block_table(call)
    elif len(given) > 1 or (given and (implied or keyed)):
        table = given.pop(0)
    else:
        table = source(call)
    if call.name in _NAMES_ONE_COLUMN or (call.name in ("remove", "remove_if_exists") and not call.receiver):
        given = given[:1]
    spelt_out: list[str | None] = [name for name in given if name]
    return table, keyed or spelt_out or [*implied] or [None]


def source(call: Call) -> str | None:
    """The table or model at the start of a chain: `knex('orders')`, `DB::table('orders')`, `Order.where(...)`."""
    found = re.match(
        r"(?:[\w$.:>-]*(?:knex|trx|db|[tT]able|from)\(\s*|.*get_model\([^,)]*,\s*)['\"](\w+)['\"]", call.receiver
    ) or re.match(r"(?!DB\b|Schema\b|Repo\b)([A-Z]\w+)\b", call.receiver)
    return found[1] if found else None
