"""Alembic and SQLAlchemy: `upgrade()` and whatever it calls."""

import re

from relay_events.checks.irreversible import calls
from relay_events.checks.irreversible.effects import Effect, Kind
from relay_events.checks.irreversible.frameworks import imports
from relay_events.checks.irreversible.syntax import Call

_NOT_A_TABLE = re.compile(r"(?:\w+\.)*(?:Enum|ENUM|Index|Sequence|\w+Constraint)\(")


def _judge(call: Call) -> list[Effect]:
    if call.name == "execute" and any(map(imports.is_imported, call.positional[:1])):
        return calls.effects(call, Kind.SUSPECT)
    return [] if call.name == "drop" and _holds_no_rows(call) else calls.judge(call)


def _holds_no_rows(call: Call) -> bool:
    """Tables, enums and indexes all have `drop()`; what the receiver was made from tells them apart."""
    source = call.node.ancestors()[-1].text()
    made_from = re.findall(rf"^\s*{re.escape(call.receiver)}\s*=\s*(.*)", source, re.MULTILINE) or [call.receiver]
    return all(_NOT_A_TABLE.match(value) for value in made_from)


FRAMEWORK = calls.Framework(_judge)
