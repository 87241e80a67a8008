"""SQL files: goose, dbmate, sql-migrate, golang-migrate, Prisma, Flyway and any other."""

import re

from relay_events.checks.irreversible import sql, sql_text
from relay_events.checks.irreversible.effects import Forward

_MARKER = re.compile(
    r"^[ \t]*--[ \t]*(?:\+goose[ \t]+|\+migrate[ \t]+|migrate:[ \t]*)(up|down)\b.*$", re.IGNORECASE | re.MULTILINE
)


def read(text: str) -> Forward:
    markers = list(_MARKER.finditer(text))
    if not any(marker[1].lower() == "up" for marker in markers):
        return sql.read(text)  # To any other tool a lone down marker is a comment.
    forward, position, running = [], 0, True
    for marker in markers:
        part = text[position : marker.start()]
        forward.append(part if running else sql_text.blank(part))
        position, running = marker.start(), marker[1].lower() == "up"
    if running:
        forward.append(text[position:])
    return sql.read("".join(forward))
