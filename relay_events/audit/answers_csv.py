"""Every answer as a row of CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

from relay_events.projections.shapes import Json

COLUMNS = (
    *("id", "kind", "lanes", "question", "answer", "words", "note", "option", "recommended"),
    *("by", "via", "verified", "typed_by", "at", "position", "opened_evidence", "shown", "outcome"),
)
# Where a list's separator is the semicolon, a spreadsheet starts a cell there too.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@＝＋－＠])")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def write_answers(path: Path, answers: Iterable[Json]) -> None:
    # Without the byte order mark, Excel does not read UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.writer(file, quoting=csv.QUOTE_ALL)
        rows.writerow(COLUMNS)
        for answer in answers:
            outcome = "undone" if answer["undone"] else "overturned" if answer["overturned"] else "stands"
            row = {**answer, "lanes": " ".join(map(str, answer["lanes"])), "outcome": outcome}
            rows.writerow(_cell(row[column]) for column in COLUMNS)


def strip_controls(text: str) -> str:
    """Remove control codes, and marks that reverse the text."""
    return _CONTROLS.sub("", text)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else _FORMULA.sub(r"\1'", strip_controls(str(value)))
