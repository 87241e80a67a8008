"""The columns that a call defines or changes, in each framework's way of saying it."""

import re
from collections.abc import Iterator

from relay_events.checks.irreversible import calls, column_types, syntax
from relay_events.checks.irreversible.effects import Action, Column
from relay_events.checks.irreversible.syntax import Call, first_name

_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("add field", "add column", "add column if not exists", "add reference", "add"), "add"),
    **dict.fromkeys(("alter field", "alter column", "change column", "change", "modify"), "alter"),
    **dict.fromkeys(("rename field", "rename column", "rename"), "rename"),
}
_NAME_KEYS = ("name", "column_name", "old_name")
_UNTYPED = {"references", "belongs_to", "foreignId", "foreignIdFor", "column", "specificType"}


def of(call: Call) -> Iterator[Column]:
    phrase = " ".join(call.words)
    if phrase in ("create model", "create table"):
        yield from _listed(call)
    elif call.name == "Column" and call.positional:
        yield from _sqlalchemy(call)
    elif action := _ACTIONS.get(phrase):
        yield from _named(call, action)
    elif call.receiver and call.positional and (column_types.parse(call.name) or call.name in _UNTYPED):
        yield from _in_block(call)


def _listed(call: Call) -> Iterator[Column]:
    """Django's `fields=[("a", Field())]` and Sequelize's `{a: {type: ...}}`."""
    table = first_name(call.argument("name", at=0))
    listing = call.argument("fields", at=1)
    for entry in syntax.parts(listing) if listing and listing.kind() in ("list", "object") else ():
        if entry.kind() in ("tuple", "pair") and len(pair := syntax.parts(entry)) == 2:
            yield Column("create", syntax.line(call.node), table, pair[0].text().strip("'\""), _type(pair[1].text()))


def _sqlalchemy(call: Call) -> Iterator[Column]:
    outer = next(syntax.enclosing_calls(call.node), None)
    if outer and outer.name in ("create_table", "add_column") and (name := first_name(call.positional[0])):
        table = first_name(outer.positional[0]) if outer.positional and syntax.is_string(outer.positional[0]) else None
        kind = " ".join(argument.text() for argument in call.positional[1:2])
        action: Action = "create" if outer.name == "create_table" else "add"
        yield Column(action, syntax.line(outer.node), table or calls.block_table(call), name, kind)


def _named(call: Call, action: Action) -> Iterator[Column]:
    """`change_column :table, :name, :type`, where a block or a keyword may give the table."""
    given, line = list(call.positional), syntax.line(call.node)
    table = first_name(call.argument(*calls.TABLE_KEYS)) or calls.block_table(call)
    if table is None and (len(call.words) == 1 or not given):
        return
    if table is None or (len(given) > 2 and first_name(given[0]) == table):
        table = first_name(given.pop(0))
    if not (name := first_name(call.argument(*_NAME_KEYS) or (given.pop(0) if given else None))):
        return
    if renamed := first_name(call.argument("new_name", "newName", "new_column_name", "to")):
        yield Column("rename", line, table, renamed, was=name)
    if action == "rename":
        yield from (Column(action, line, table, new, was=name) for node in given[:1] if (new := first_name(node)))
        return
    options = {key: value.text() for key, value in call.keywords.items()}
    sizes = [f"{key}: {options[key]}" for key in ("limit", "size", "maxLength", "precision", "scale") if key in options]
    typed = call.argument("field", "type_", "type") or next(iter(given), None)
    generic = re.search(r"Column<(\w+)", call.node.text())
    kind = " ".join([_type(typed.text()) if typed else generic[1] if generic else "", *sizes])
    was = next((options[key] for key in ("existing_type", "oldType", "from", "oldClrType") if key in options), "")
    was = was or (generic[1] if generic and "oldMaxLength" in options else "")
    was += "".join(
        f" {key[3:]}: {options[key]}" for key in ("oldMaxLength", "oldPrecision", "oldScale") if key in options
    )
    yield Column(action, line, table, renamed or name, kind, was)


def _in_block(call: Call) -> Iterator[Column]:
    """`t.string :name, limit: 5`, which Laravel's `->change()` and Knex's `.alter()` turn into a change."""
    block = calls.table_block(call)
    if block and (name := first_name(call.positional[0])):
        chain = [outer.name for outer in syntax.chained_calls(call)]
        altered = "change" in chain or "alter" in chain
        rest = [each.text() for each in call.positional[1:]] + [f"{k}: {v.text()}" for k, v in call.keywords.items()]
        kind = ", ".join(rest) if call.name in ("column", "specificType") else f"{call.name}({', '.join(rest)})"
        action: Action = "alter" if altered else "create" if "create" in block.words else "add"
        yield Column(action, syntax.line(call.node if altered else block.node), calls.block_table(call), name, kind)


def _type(text: str) -> str:
    """A field's class with its sizes, less the texts and defaults whose words might pass for a type."""
    if field := re.match(r"[\w.]*?(\w+(?:Field|Key))\(", text):
        return " ".join([field[1], *re.findall(r"\b(?:max_length|max_digits|decimal_places)=\w+", text)])
    typed = re.search(r"\btype\W+(.*)", text)
    return re.sub(r"\b(Sequelize|DataTypes)\.DATE\b", "datetime", typed[1] if typed else text)
