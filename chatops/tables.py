"""A table that an agent shows. It is stored as JSON: rows of text, with the headings first."""

import json
from itertools import zip_longest

from relay_events.text import shortened


def rows_of(text: str) -> list[list[str]]:
    """Empty for anything but such rows, say because the evidence was cut short."""
    try:
        rows = json.loads(text)
    except (ValueError, RecursionError):
        return []
    is_table = isinstance(rows, list) and all(isinstance(row, list) for row in rows)
    return [[str(cell) for cell in row] for row in rows] if is_table else []


def aligned(text: str, widest: int) -> str:
    """A stored table in columns. What is no table stays as it is."""
    return in_columns(rows, widest) if (rows := rows_of(text)) else text


def in_columns(rows: list[list[str]], widest: int) -> str:
    """For a fixed-width font, with no cell over `widest`."""
    rows = [[shortened(" ".join(cell.split()), widest) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
