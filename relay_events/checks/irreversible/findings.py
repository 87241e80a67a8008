"""What a scan for losses finds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Loss:
    """One loss of data. `subject` is the name of the table or column that goes, where the migration spells it out."""

    path: str
    line: int | None
    message: str
    subject: str | None = None
    table: str | None = None


@dataclass(frozen=True)
class Scan:
    """All that a diff destroys. `added_tables` holds (path, name) pairs. `fingerprint` is None when nothing is lost."""

    losses: tuple[Loss, ...] = ()
    added_tables: tuple[tuple[str, str], ...] = ()
    fingerprint: str | None = None
