"""A chart as a table of its marks, and a diagram as a list of its nodes and edges."""

from chatops import tables
from relay_events.exhibits.drawing import Drawing


def as_text(kind: str, kept: str | None) -> str | None:
    if (drawing := Drawing.read(kept)) is None:
        return None
    if kind == "diagram":
        return "\n".join(spot.said for spot in drawing.spots)
    fields = list(dict.fromkeys(name for spot in drawing.spots for name in spot.data))
    rows = ([spot.name, *map(spot.data.get, fields)] for spot in drawing.spots)
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    return tables.in_columns([["", *fields], *cells], 1000)
