"""Lines of a file as people name them."""

import re

from relay_events.errors import Refused


def lines_of(place: str) -> tuple[str, int, int | None]:
    """The file, the first line, and the last if FILE:FIRST-LAST was given."""
    found = re.fullmatch(r"(.+):([0-9]{1,12})(?:-([0-9]{1,12}))?", place, re.DOTALL)
    if found is None:
        raise Refused("bad_line", f"{place[:200]!r} names no line. Give FILE:LINE, as in src/pay.py:42.")
    return found[1], int(found[2]), int(found[3]) if found[3] else None
