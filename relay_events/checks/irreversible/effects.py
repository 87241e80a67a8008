"""What the forward part of a migration does, whatever it is written in."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

from relay_events.checks.irreversible.sql_text import HOLE

Action = Literal["create", "add", "alter", "rename", "drop"]


class Kind(Enum):
    """The kinds of effect. Each value is the sentence that a person reads."""

    TABLE = "Drops the table {name} and all its rows"
    REBUILD = "Rebuilds the table {name}: any row or column that is not copied is lost"
    REPLACE = "Replaces the table {name}: if it already exists, all its rows are lost"
    MODEL = "Deletes the model {name}, with its table and all its rows"
    COLUMN = "Drops the column {name} {of_table} and all its values"
    RECREATE = "May drop the column {name} {of_table} and add it again without its values"
    NARROW = "May cut the values of {code} to fit its new type"
    BLANK = "Erases every value of a column with {code}"
    ROWS = "Deletes rows {from_name}"
    TRUNCATE = "Deletes every row {from_name}"
    PARTITION = "Drops a partition {of_table} and all its rows"
    SCHEMA = "Drops the schema or database {name} and everything in it"
    CASCADE = "Drops {name} and every column or table that depends on it"
    RESOURCE = "Destroys {name} and the data in it"
    MODULE = "May destroy data: removes {name}, whose content is not in the repository"
    SUSPECT = "May destroy data: Relay cannot tell what {code} does"
    SCRIPT = "May destroy data: runs SQL from a file that is not in the repository, {code}"
    UNREADABLE = "May destroy data: Relay cannot parse this migration"
    RETYPE = "May cut the values of {name} {of_table}: {detail}"
    OVERWRITE = "Overwrites the values of {name} {of_table} with {detail}"
    ORPHAN = "Rebuilds the table {name}: dropping it also empties {detail}, whose foreign key cascades"
    INDIRECT = "{detail}"
    STORE = "Deletes stored data with {code}"
    SETTING = "Lets the application drop tables or columns when it starts, with {code}"
    RECREATE_STORE = "Replaces {name} and loses the data in it: {detail}"
    SHRINK = "Destroys part of {name} and the data in it: {detail}"
    NEW_TABLE = "Adds the table {name}"


@dataclass(frozen=True)
class Effect:
    """One thing that a step does to stored data.

    `code` is the statement that has the effect, without comments or layout.
    """

    kind: Kind
    line: int
    code: str
    name: str | None = None
    table: str | None = None
    detail: str = ""

    def identity(self) -> tuple[object, ...]:
        """What stays the same when its line moves."""
        return self.kind, self.name, self.table, self.code

    @property
    def message(self) -> str:
        sentence = self.kind.value.format(
            name="every column" if self.name == "*" else f"`{self.name}`" if self.name else "(named at run time)",
            of_table=f"of `{self.table}`" if self.table else "",
            from_name=f"from `{self.name}`" if self.name else f"with `{self.code[:120]}`",
            code=f"`{self.code[:120]}`",
            detail=self.detail,
        )
        return " ".join(sentence.replace(HOLE, "…").split())


@dataclass(frozen=True)
class Column:
    """A step that defines a column, or with the name `*` all of a copy's.

    `was` is its earlier type, if the step says so, or its name before a rename. `differs` says that the step is there
    to change the type, and does not just repeat it.
    """

    action: Action
    line: int
    table: str | None
    name: str
    type: str = ""
    was: str = ""
    differs: bool = False


@dataclass(frozen=True)
class Write:
    """A step that sets a column to `value` in the rows that `condition` picks."""

    line: int
    table: str | None
    column: str
    value: str
    condition: str


@dataclass(frozen=True)
class Use:
    """A step that runs code from elsewhere: a stored routine, the triggers of a table, or a function in a file."""

    kind: Literal["routine", "insert", "update", "function"]
    line: int
    name: str
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rebuild:
    """A table that is copied, dropped and replaced by its copy. `copied` is None if every column is."""

    line: int
    table: str
    copied: tuple[str, ...] | None
    by_alembic: bool = False
    """Alembic chose to, as it does on SQLite alone, and its connection has foreign keys off unless told."""


@dataclass(frozen=True)
class Routine:
    """A stored function, procedure or trigger. `head` is all that stands before its body."""

    name: str
    head: str
    body: "Forward"


@dataclass(frozen=True)
class Forward:
    """A migration's forward part: its effects, and all of its steps without comments or layout.

    The other fields lose data or not according to the rest of the repository.
    """

    effects: list[Effect] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    rebuilds: list[Rebuild] = field(default_factory=list)
    routines: list[Routine] = field(default_factory=list)

    def __add__(self, other: "Forward") -> "Forward":
        return Forward(**{name: [*own, *getattr(other, name)] for name, own in vars(self).items()})


def on_table(kind: Kind, line: int, code: str, name: str | None) -> Effect:
    return Effect(kind, line, code, name, table=name)
