"""What the forward part of a migration does, whatever it is written in."""

from dataclasses import dataclass, field
from enum import Enum

from relay_events.checks.irreversible.sql_text import HOLE


class Kind(Enum):
    """Each value is the sentence that a person reads."""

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
    SUSPECT = "May destroy data: Relay cannot tell what {code} does"
    SCRIPT = "May destroy data: runs SQL from a file that this change does not add, {code}"
    UNREADABLE = "May destroy data: Relay cannot parse this migration"
    NEW_TABLE = "Adds the table {name}"


@dataclass(frozen=True)
class Effect:
    """`code` is the statement that has the effect, without comments or layout."""

    kind: Kind
    line: int
    code: str
    name: str | None = None
    table: str | None = None

    @property
    def message(self) -> str:
        sentence = self.kind.value.format(
            name=f"`{self.name}`" if self.name else "(named at run time)",
            of_table=f"of `{self.table}`" if self.table else "",
            from_name=f"from `{self.name}`" if self.name else f"with `{self.code[:120]}`",
            code=f"`{self.code[:120]}`",
        )
        return " ".join(sentence.replace(HOLE, "…").split())


@dataclass(frozen=True)
class Forward:
    """A migration's forward part: its effects, and all of its steps without comments or layout."""

    effects: list[Effect] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)


def on_table(kind: Kind, line: int, code: str, name: str | None) -> Effect:
    return Effect(kind, line, code, name, table=name)
