"""Laravel, and Doctrine, Phinx and Yii, which also pair `up()` with `down()`."""

from relay_events.checks.irreversible import calls
from relay_events.checks.irreversible.effects import Effect, Kind
from relay_events.checks.irreversible.syntax import Call


def _judge(call: Call) -> list[Effect]:
    if call.name == "create" and call.receiver.lstrip("\\").startswith("Schema"):
        return calls.effects(call, Kind.NEW_TABLE)
    if call.name == "detach" or (call.name == "sync" and call.node.text().endswith("([])")):
        return calls.effects(call, Kind.ROWS)
    if call.receiver.endswith("Artisan") and call.positional:
        return calls.runs_a_command(call, call.positional[0].text())
    return calls.judge(call)


FRAMEWORK = calls.Framework(_judge)
