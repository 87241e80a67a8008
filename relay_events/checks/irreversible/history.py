"""What earlier migrations and schema files say about a table: its columns, foreign keys, routines and triggers."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import starmap
from pathlib import PurePosixPath

from relay_events.checks.irreversible import migrations
from relay_events.checks.irreversible.effects import Column, Forward, Routine
from relay_events.checks.irreversible.tree import DiffSide

RECENT = 3
"""A column that one of the last so many migrations added is still being filled."""
_SCHEMA_FILE = re.compile(r"\.(p?g?sql|ddl)$|(^|/)\w*schema\.rb$", re.I)
_OWN_FOLDER = re.compile(r"(migration|up|index|change)\.\w+")


class MigrationHistory:
    """The migrations that run before the one at `path`. Nothing is read until it is asked for."""

    def __init__(self, path: str, before: DiffSide, after: DiffSide, parse: Callable[[str, str], Forward]) -> None:
        self._path, self._before, self._after, self._parse = path, before, after, parse

    def mentioning(self, name: str) -> Iterator[Forward]:
        """Each earlier file that has the name, the newest first."""
        return starmap(self._parse, self._texts(name))

    def earlier_type(self, column: Column, own: list[Column]) -> str | None:
        """The column's type before this step, followed through renames. `own` are the file's earlier steps."""
        name = column.name
        for step in self._steps(column.table, own):
            if same_column(step.name, name):
                if step.action == "rename":
                    name = step.was
                elif step.type:
                    return step.type
        return None

    def columns(self, table: str) -> dict[str, str]:
        """A table's columns with their types. Empty if no file creates it."""
        steps: list[Column] = []
        for step in self._steps(table, []):
            if steps and steps[-1].action == "create" and (step.action, step.line) != ("create", steps[-1].line):
                break
            steps.append(step)
        found: dict[str, str] = {}
        for step in reversed(steps if steps and steps[-1].action == "create" else []):
            known = found.pop((step.was if step.action == "rename" else step.name).lower(), "")
            if step.action != "drop":
                found[step.name.lower()] = step.type or known
        return found

    def recently_added(self, table: str | None, column: str) -> bool:
        texts = self._after.texts(self._siblings[:RECENT])
        steps = (step for path, text in texts.items() for step in self._parse(path, text).columns)
        return any(s.action == "add" and same_table(s.table, table) and same_column(s.name, column) for s in steps)

    def routine(self, name: str) -> Routine | None:
        defined = (routine for forward in self.mentioning(name) for routine in reversed(forward.routines))
        return next((routine for routine in defined if routine.name.lower() == name.lower()), None)

    def triggers(self, table: str) -> Iterator[Routine]:
        """The newest routines of the files that name the table and a trigger, but for triggers dropped since."""
        gone: set[str] = set()
        for path, text in self._texts("trigger"):
            routines = self._parse(path, text).routines if mentions(text, table) else []
            yield from (routine for routine in routines if routine.name.lower() not in gone)
            gone |= {routine.name.lower() for routine in routines}
            gone |= set(re.findall(r"drop\s+trigger\s+(?:if\s+exists\s+)?\W?(\w+)", text.lower()))

    def cascading_children(self, table: str) -> list[str]:
        """The tables whose rows or values go when a row of this one does."""
        reference = re.compile(
            rf"references\s+(?:\w+\.)?\W?{re.escape(table)}\b[^,;]*?(?:\([^()]*\)[^,;]*?)?on\s+delete\s+(?:cascade"
            rf"|set\s)"
            rf"|['\"]{re.escape(table)}\.\w+['\"][^()]*ondelete\W+(?:cascade|set\s)",
            re.I,
        )
        children = []
        for _, text in [(self._path, self._after.text(self._path)), *self._texts(table)]:
            for found in reference.finditer(text):
                tables = re.findall(
                    r"(?i)(?:create|alter)[\s_]+table\W+(?:if not exists\W+)?(\w+)", text[: found.start()]
                )
                children += tables[-1:]
        return sorted(set(children))

    def _steps(self, table: str | None, own: list[Column]) -> Iterator[Column]:
        """What defined the table's columns, the newest step first."""
        yield from (step for step in reversed(own) if same_table(step.table, table))
        for forward in self.mentioning(table) if table else ():
            yield from (step for step in reversed(forward.columns) if step.table and same_table(step.table, table))

    def _texts(self, name: str) -> Iterator[tuple[str, str]]:
        for files, paths in ((self._after, self._siblings), (self._before, self._schemas)):
            yield from ((path, text) for path, text in files.texts(paths).items() if mentions(text, name))

    @cached_property
    def _siblings(self) -> list[str]:
        """The migrations of the same folder that run earlier, the newest first."""
        file = PurePosixPath(self._path)
        nested = _OWN_FOLDER.fullmatch(file.name) or re.match(r"v?\d", file.parent.name)
        folder = "/".join(file.parts[: -2 if nested else -1])
        paths = [path for path in self._after.paths(folder, deep=bool(folder)) if migrations.may_be_one(path)]
        if parents := _parents(self._after.text(self._path)):
            return _ancestors(parents, self._after.texts(paths))
        return sorted((path for path in paths if _order(path) < _order(self._path)), key=_order, reverse=True)

    @cached_property
    def _schemas(self) -> list[str]:
        """Schema files nearby, which speak where the folder's own migrations do not."""
        folder = self._path.rpartition("/")[0]
        nearby = self._before.around(self._path, "db", "database", "schema", "sql")
        found = (path for path in nearby if _SCHEMA_FILE.search(path) and migrations.may_be_one(path))
        others = set(found) - {self._path, *self._siblings}
        return sorted((p for p in others if p.rpartition("/")[0] != folder or "schema" in p), key=_order, reverse=True)


def mentions(text: str, table: str) -> bool:
    return _stem(table) in _squeezed(text)


def same_table(one: str | None, other: str | None) -> bool:
    """A model and its table are the same: `OrderLine`, `order_lines` and `shop_orderline`. An unknown one is any."""
    if one is None or other is None:
        return True
    return any(
        _stem(a) in (_stem(b), _stem(b.partition("_")[2])) and (a.islower() <= (_stem(a) == _stem(b)))
        for a, b in ((one, other), (other, one))
    )


def same_column(one: str, other: str) -> bool:
    return _squeezed(one.removesuffix("_id")) == _squeezed(other.removesuffix("_id"))


def _squeezed(text: str) -> str:
    return text.lower().replace("_", "")


def _stem(name: str) -> str:
    return re.sub(r"(ies|e?s|y|e)$", "", _squeezed(name))


def _order(path: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path)]


def _parents(text: str) -> list[str]:
    return re.findall(r"['\"]([^'\"]+)['\"]", "".join(re.findall(r"(?m)^down_revision\b[^=]*=\s*(\([^)]*|.*)", text)))


def _ancestors(parents: list[str], texts: dict[str, str]) -> list[str]:
    """Alembic orders migrations by their links, whatever the files are called."""
    named = {
        name: path for path, text in texts.items() for name in re.findall(r"(?m)^revision\b.*['\"](.+)['\"]", text)
    }
    found: list[str] = []
    for parent in parents:
        if path := named.pop(parent, None):
            found.append(path)
            parents += _parents(texts[path])
    return found
