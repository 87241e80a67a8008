"""Lines of a file as people name them."""

import re

from relay_events.errors import Refused


def lines_in(place: str) -> tuple[str, int, int | None]:
    """The file, the first line, and the last if FILE:FIRST-LAST was given."""
    found = re.fullmatch(r"([^\0]+):([0-9]{1,12})(?:-([0-9]{1,12}))?", place)
    if found is None:
        raise Refused("bad_line", f"{place[:200]!r} names no line. Give a file and a line, as in src/pay.py:42.")
    name, first, last = found[1], int(found[2]), int(found[3]) if found[3] else None
    if last is not None and last < first:
        raise Refused("bad_line", f"The range {first}-{last} runs backwards. Give {last}-{first}.")
    return name, first, last


def line_in(place: str) -> tuple[str, int]:
    """The file and the line, where a range will not do."""
    name, line, last = lines_in(place)
    if last is not None:
        raise Refused("bad_line", f"This takes one line, not a range. Give one, such as {name[:200]}:{line}.")
    return name, line
