"""A table that an outside agent shows. It is stored as JSON: rows of text, with the headings first."""

import json
from itertools import zip_longest


def rows_of(text: str) -> list[list[str]]:
    """Empty for anything but such rows, say because the evidence was cut short."""
    try:
        rows = json.loads(text)
    except (ValueError, RecursionError):
        return []
    is_table = isinstance(rows, list) and all(isinstance(row, list) for row in rows)
    return [[str(cell) for cell in row] for row in rows] if is_table else []


def aligned(text: str, widest: int) -> str:
    """In columns for a fixed-width font, with no cell over `widest`. What is no table stays as it is."""
    rows = [[_within(" ".join(cell.split()), widest) for cell in row] for row in rows_of(text)]
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows) if rows else text


def _within(cell: str, widest: int) -> str:
    return cell if len(cell) <= widest else f"{cell[: widest - 1]}…"
