"""Laravel, and Doctrine, Phinx and Yii, which also pair `up()` with `down()`."""

from relay_events.checks.irreversible import calls
from relay_events.checks.irreversible.effects import Effect, Kind
from relay_events.checks.irreversible.syntax import Call


def _judge(call: Call) -> list[Effect]:
    if call.name == "create" and call.receiver.lstrip("\\").startswith("Schema"):
        return calls.effects(call, Kind.NEW_TABLE)
    if call.name == "detach":
        return calls.effects(call, Kind.ROWS)
    if call.receiver.endswith("Artisan") and any(
        word in call.node.text() for word in ("db:wipe", ":fresh", ":reset", ":refresh", ":rollback", ":prune")
    ):
        return calls.effects(call, Kind.SUSPECT)
    return calls.judge(call)


FRAMEWORK = calls.Framework(_judge)
