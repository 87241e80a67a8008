"""Laravel, and Doctrine, Phinx and Yii, which also pair `up()` with `down()`."""

from relay_events.checks.irreversible import calls
from relay_events.checks.irreversible.effects import Kind
from relay_events.checks.irreversible.syntax import Call


def _kind_of(call: Call) -> Kind | None:
    if call.name == "create" and call.receiver.lstrip("\\").startswith("Schema"):
        return Kind.NEW_TABLE
    if call.name == "detach" or (call.name == "sync" and call.node.text().endswith("([])")):
        return Kind.ROWS
    if call.receiver.endswith("Artisan") and call.positional:
        return calls.kind_of_command(call.positional[0].text())
    return calls.kind_of(call)


FRAMEWORK = calls.Framework(_kind_of)
