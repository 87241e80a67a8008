"""Judges a call by its name. Frameworks, and the helpers that projects wrap them in, share one vocabulary."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ast_grep_py import SgNode

from relay_events.checks.irreversible import syntax
from relay_events.checks.irreversible.effects import Effect, Kind, on_table
from relay_events.checks.irreversible.syntax import Call

_HOLDS_NO_ROWS = (
    r"\b(index(es)?|indices|constraints?|foreign\w*|fks?|fkeys?|pk|primary|unique|keys?|checks?|views?|triggers?"
    r"|functions?|procedure|defaults?|null|nullable|enum|sequence|comment|full ?text|policy|extension|listener)\b"
)
# The first rule that matches the words of a name decides.
_VOCABULARY = [
    (re.compile(pattern), kind)
    for pattern, kind in [
        (r"^(create table( if not exists)?|create model|create join table)$", Kind.NEW_TABLE),
        (r"^(drop|remove) .*(constrained foreign id|foreign id for)", Kind.COLUMN),
        (r"^(drop|remove) (timestamps|soft deletes|remember token|morphs|references?|belongs to)\b", Kind.COLUMN),
        (rf"^(drop|remove|delete) ((table|column) )?{_HOLDS_NO_ROWS}(?!( \w+)*(?<! for)(?<! on) (table|column))", None),
        (r"^delete model$", Kind.MODEL),
        (r"\b(drop|remove|delete) (\w+ )*(columns?|fields?)\b|^dropcolumns?$", Kind.COLUMN),
        (r"\b(drop|remove|delete) (\w+ )*(tables?|collection)\b|^drop( if exists|ifexists|table)?$", Kind.TABLE),
        (r"^(drop|clear) (schema|database)\b", Kind.SCHEMA),
        (r"\btruncate( tables?)?$|^(clear|empty) table$", Kind.TRUNCATE),
        (
            r"^(bulk |force |raw |batch |exec |a)?(del|delete|destroy)( (all|by|many|one|from|data|quietly))?$",
            Kind.ROWS,
        ),
        (r"\b(delete|remove|purge) (rows|records|duplicates)\b", Kind.ROWS),
        (rf"\b(drop|remove) .*{_HOLDS_NO_ROWS}", None),
        (r"\bdrop\b", Kind.SUSPECT),
    ]
]
_SOUNDS_DESTRUCTIVE = {"delete", "destroy", "purge", "prune", "wipe", "erase", "truncate", "remove"}
_NOT_A_DATABASE = re.compile(r"\W*(File|Dir|Storage|Str|_|(\w+\.)?[cC]ache)")
_CONNECTION = re.compile(r"session|bind|conn(ection)?|cur(sor)?|op|apps|schema_editor|knex|trx|tx|queryRunner")
_MODEST = re.compile(
    r"\b(get|has|is|exists?|find|load|inspect(or)?|reflect|session(maker)?|engine|meta ?data|table|transacting"
    rf"|add|create|insert|populate|update|rename)\b|{_HOLDS_NO_ROWS}|^drop$"
)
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
    if call.name in ("delete", "truncate") and _NOT_A_DATABASE.fullmatch(call.receiver):
        return None
    phrase = " ".join(call.words)
    if call.receiver and phrase in ("down", "downgrade"):
        return Kind.SUSPECT
    for pattern, kind in _VOCABULARY:
        if pattern.search(phrase):
            return kind
    return Kind.SUSPECT if sounds_destructive(call.name) else None


def sounds_destructive(name: str) -> bool:
    """`purge_orders` does; `remove` alone is any list's method, and `on_delete` only describes."""
    words = syntax.words(name)
    return len(words) > 1 and words[0] in _SOUNDS_DESTRUCTIVE and words[1] not in ("prefix", "suffix")


def hands_over_the_database(call: Call) -> bool:
    """Code in another file that is given the connection can do anything, so only a modest name clears it."""
    given = (argument.text().lstrip("$") for argument in (*call.positional, *call.keywords.values()))
    return any(map(_CONNECTION.fullmatch, given)) and not _MODEST.search(" ".join(call.words))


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
    if kind is Kind.SUSPECT:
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
