"""Knex, TypeORM and Sequelize, which share `up`, `down` and most method names."""

import re

from relay_events.checks.irreversible import calls
from relay_events.checks.irreversible.effects import Kind
from relay_events.checks.irreversible.syntax import Call

_STORE = re.compile(r"(?i:manager|repo|collection)|^[A-Z]\w+$")


def _kind_of(call: Call) -> Kind | None:
    if call.name == "delete" and _is_map_or_set(call):
        return None
    if call.name == "destroy" and call.receiver in ("db", "database", "knex"):
        return None  # This closes the connections.
    if call.name in ("remove", "clear") and _STORE.search(call.receiver):
        return Kind.ROWS
    if call.name in ("changeColumn", "changeColumns") and "runner" in call.receiver.lower():
        return Kind.RECREATE  # TypeORM's way to change a type or a length.
    if call.name == "sync" and re.search(r"\b(force|alter):\s*true", call.node.text()):
        return Kind.SUSPECT
    if call.name == "synchronize" and [each.text() for each in call.positional] == ["true"]:
        return Kind.SUSPECT
    return calls.kind_of(call)


def _is_map_or_set(call: Call) -> bool:
    source = call.node.ancestors()[-1].text()
    made = rf"\b{re.escape(call.receiver)}\s*(:[^=\n]+)?=\s*new (Map|Set)\b"
    return bool(call.receiver and call.positional and re.search(made, source))


FRAMEWORK = calls.Framework(_kind_of)
