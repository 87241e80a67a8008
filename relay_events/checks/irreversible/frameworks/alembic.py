"""Alembic and SQLAlchemy: `upgrade()` and whatever it calls."""

import re
from collections.abc import Iterator

from relay_events.checks.irreversible import calls, syntax
from relay_events.checks.irreversible.effects import Kind, Rebuild
from relay_events.checks.irreversible.frameworks import imports
from relay_events.checks.irreversible.syntax import Call

_NOT_A_TABLE = re.compile(r"(?:\w+\.)*(?:Enum|ENUM|Index|Sequence|\w+Constraint)\(")
_NEEDS_A_COPY = re.compile(
    r"\.(alter_column|drop_(column|constraint)|create_(foreign_key|primary_key|\w+_constraint))\("
)


def rebuilds(call: Call) -> Iterator[Rebuild]:
    """Batch mode copies a table when told to, and on SQLite for any step but a new column or an index."""
    if call.name != "batch_alter_table":
        return
    told = re.search(r"recreate=\W(always|never)", call.node.text())
    block = next((each.text() for each in call.node.ancestors() if each.kind() == "with_statement"), "")
    copies = told[1] == "always" if told else _NEEDS_A_COPY.search(block)
    if copies and (table := syntax.first_name(call.argument("table_name", at=0))):
        yield Rebuild(syntax.line(call.node), table, None, by_alembic=not told)


def _kind_of(call: Call) -> Kind | None:
    if call.name == "execute" and any(map(imports.is_imported, call.positional[:1])):
        return Kind.SUSPECT
    return None if call.name == "drop" and _holds_no_rows(call) else calls.kind_of(call)


def _holds_no_rows(call: Call) -> bool:
    """Tables, enums and indexes all have `drop()`; what the receiver was made from tells them apart."""
    source = call.node.ancestors()[-1].text()
    made_from = re.findall(rf"^\s*{re.escape(call.receiver)}\s*=\s*(.*)", source, re.MULTILINE) or [call.receiver]
    return all(_NOT_A_TABLE.match(value) for value in made_from)


FRAMEWORK = calls.Framework(_kind_of)
