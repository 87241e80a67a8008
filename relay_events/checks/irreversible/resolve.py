"""Settles the steps of a migration that lose data or not according to the rest of the repository."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from relay_events.checks.irreversible import column_types, helpers, overwrites, readers, sql_routines
from relay_events.checks.irreversible.effects import Column, Effect, Forward, Kind, Rebuild, Routine, Use, Write
from relay_events.checks.irreversible.history import MigrationHistory, same_column, same_table
from relay_events.checks.irreversible.tree import DiffSide

DEEPEST = 3
"""How many calls deep a helper or a stored routine is followed."""
_KEYS_OFF = r"pragma foreign_keys = (off|0|false)\b"
_KEYS_SET_ON, _KEYS_SET_OFF = (rf"(?i)pragma\s+foreign_keys\s*=\s*({to})\b" for to in ("on|1|true", "off|0|false"))
_NO_TRANSACTION = re.compile(r"no[ _]?transaction|transaction\W{0,3}false|defer_foreign_keys", re.I)


class Resolver:
    """Judges migrations against the repository. `added` are the columns that the diff's own migrations add."""

    def __init__(self, before: DiffSide, after: DiffSide, added: Sequence[Column]) -> None:
        self._before, self._after, self._added = before, after, added
        self._parse = cache(readers.read_as_one)

    def resolve(self, path: str, forward: Forward) -> Forward:
        """The migration with every effect that it has."""
        history = MigrationHistory(path, self._before, self._after, self._parse)
        effects = [*self._effects(path, forward, history, DEEPEST), *self._standing(path, forward, history)]
        return replace(forward, effects=effects)

    def _effects(self, path: str, forward: Forward, history: MigrationHistory, depth: int) -> Iterator[Effect]:
        read: set[int] = set()
        for use in dict.fromkeys(forward.uses) if depth else ():
            for label, source, body in self._bodies(path, use, forward, history):
                read |= {use.line} if use.kind == "function" else set()
                fired = use.kind in ("insert", "update")
                for effect in self._effects(source, body, history, depth - 1):
                    if not (fired and (effect.kind is Kind.OVERWRITE or sql_routines.is_derived(effect))):
                        yield from _through(label, use.line, effect, body)
        for effect in forward.effects:
            script = effect.kind is Kind.SCRIPT and depth and self._after.nearest(_file_name(effect.code), path)
            if script:
                body = readers.read_as_one(script, self._after.text(script))
                for inner_effect in self._effects(script, body, history, depth - 1):
                    yield from _through(f"`{script}`", effect.line, inner_effect, body)
            elif not (effect.kind is Kind.SUSPECT and effect.line in read):
                yield effect
        yield from _narrowed(forward, history)
        yield from self._overwritten(forward, history)
        for rebuild in forward.rebuilds:
            if not rebuild.by_alembic or self._enforces_keys(path):
                yield from _rebuilt(rebuild, forward, history, self._after.text(path))

    def _enforces_keys(self, path: str) -> bool:
        """Whether Alembic's env.py, or a module that it imports, turns SQLite's foreign keys on."""
        env = self._after.nearest("env.py", path, anywhere=False)
        if env is None or re.search(_KEYS_SET_OFF, self._after.text(env) + self._after.text(path)):
            return False
        texts = self._after.texts([env, *helpers.imported_by(env, self._after)])
        return any(re.search(_KEYS_SET_ON, text) for text in texts.values())

    def _bodies(
        self, path: str, use: Use, forward: Forward, history: MigrationHistory
    ) -> Iterator[tuple[str, str, Forward]]:
        """What to call the code that a step runs, the file that holds it, and the code."""
        if use.kind == "routine":
            own = next((each for each in reversed(forward.routines) if each.name.lower() == use.name.lower()), None)
            if routine := own or history.routine(use.name):
                yield f"the routine `{routine.name}`", path, routine.body
        elif use.kind == "function":
            if found := readers.read_helper(use, path, self._after):
                yield f"`{use.name}` in `{found[0]}`" if use.name else f"`{found[0]}`", *found
        else:
            for routine in (*forward.routines, *history.triggers(use.name)):
                if sql_routines.is_fired_by(routine, use):
                    body = replace(routine.body, routines=forward.routines)
                    yield f"the trigger `{routine.name}`", path, body

    def _standing(self, path: str, forward: Forward, history: MigrationHistory) -> Iterator[Effect]:
        """What a new trigger or routine will delete later, beyond the row or the arguments that it is given."""
        for routine in forward.routines:
            if "returns trigger" in routine.head.lower() and not _is_attached(routine, history):
                continue
            body = replace(routine.body, routines=forward.routines, writes=[], columns=[])
            body = replace(body, uses=[use for use in body.uses if use.kind == "routine"])
            called = [use.name.lower() for use in forward.uses]
            for effect in self._effects(path, body, history, 1) if routine.name.lower() not in called else ():
                lost = replace(effect, kind=Kind.ROWS) if effect.detail.startswith("Deletes rows") else effect
                expected = sql_routines.follows_its_row(lost) or sql_routines.follows_its_arguments(routine, lost)
                if not expected and not effect.message.startswith("Overwrites"):
                    kind = "trigger" if sql_routines.is_trigger(routine) else "routine"
                    yield from _through(f"the {kind} `{routine.name}`", effect.line, effect, None)

    def _overwritten(self, forward: Forward, history: MigrationHistory) -> Iterator[Effect]:
        for write in filter(overwrites.loses_values, forward.writes):
            new = (c for c in (*forward.columns, *self._added) if c.action in ("create", "add"))
            if any(same_table(c.table, write.table) and _fills(write, c) for c in new):
                continue
            if overwrites.is_blank(write.value) or not history.recently_added(write.table, write.column):
                yield overwrites.effect(write)


def _through(label: str, line: int, effect: Effect, body: Forward | None) -> Iterator[Effect]:
    """The effect as one of the step that runs it. Its code holds the body, so that a confirmation is tied to that."""
    if effect.kind is not Kind.NEW_TABLE:
        code = "\n".join([effect.code, *(body.steps if body and not label.startswith("the ") else ())])
        yield Effect(Kind.INDIRECT, line, code, effect.name, effect.table, f"{effect.message}, through {label}")


def _fills(write: Write, new: Column) -> bool:
    if new.name == "*":
        return write.table is not None
    return new.action == "create" if write.column == "*" else same_column(new.name, write.column)


def _file_name(written: str) -> str:
    """The end of a path, from where it is spelt out."""
    return re.split(r"(?:^|/)[^/]*(?:[^\w/.@+-]|\.(?=/))[^/]*/|^\.?/", written)[-1]


def _is_attached(function: Routine, history: MigrationHistory) -> bool:
    """Whether an earlier trigger runs this function. A trigger beside it answers for it."""
    uses = (use for forward in history.mentioning(function.name) for each in forward.routines for use in each.body.uses)
    return any(use.name.lower() == function.name.lower() for use in uses)


def _narrowed(forward: Forward, history: MigrationHistory) -> Iterator[Effect]:
    for index, column in enumerate(forward.columns):
        own = forward.columns[:index]
        empty = any(c.action in ("create", "add") and (c.table, c.name) == (column.table, column.name) for c in own)
        if column.action == "alter" and not empty and (new := column_types.parse(column.type)):
            if new.size == column_types.ANY and new.family in ("text", "json", "binary"):
                continue
            yield from retyped(column, column.was or history.earlier_type(column, own))


def retyped(column: Column, earlier: str | None) -> Iterator[Effect]:
    """The loss, if the column's new type holds less than its earlier one."""
    old, new = column_types.parse(earlier or ""), column_types.parse(column.type)
    if not new or (earlier and not old):
        return
    is_key = re.search(r"(?i:(^|_)id)$|[a-z]Id$", column.name)  # Keys are counted up from one.
    if column_types.narrows(old, new, differs=column.differs) or (column_types.drops_sign(old, new) and not is_key):
        was = f"from `{old.label}` to `{new.label}`" if old else f"to `{new.label}`, and no file shows the earlier one"
        yield Effect(Kind.RETYPE, column.line, new.label, column.name, column.table, f"its type changes {was}")


def _rebuilt(rebuild: Rebuild, forward: Forward, history: MigrationHistory, text: str) -> Iterator[Effect]:
    table, known = rebuild.table, history.columns(rebuild.table)
    if rebuild.copied is not None and not (known and known.keys() <= {name.lower() for name in rebuild.copied}):
        yield Effect(Kind.REBUILD, rebuild.line, " ".join(rebuild.copied), table, table)
    # Most tools wrap a migration in a transaction, inside which SQLite ignores the pragma.
    steps = "; ".join(forward.steps).lower()
    unwrapped = _NO_TRANSACTION.search(text) and not re.search(rf"\bbegin\b.*{_KEYS_OFF}", steps)
    if re.search(_KEYS_OFF + ("" if unwrapped else r".*\bbegin\b"), steps):
        return
    if children := history.cascading_children(table):
        yield Effect(Kind.ORPHAN, rebuild.line, table, table, table, ", ".join(f"`{child}`" for child in children))
