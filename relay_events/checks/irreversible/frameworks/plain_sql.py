"""SQL files: goose, dbmate, sql-migrate, golang-migrate, Prisma, Flyway and any other."""

import re

from relay_events.checks.irreversible import sql, sql_text
from relay_events.checks.irreversible.effects import Effect, Forward, Kind

_MARKER = re.compile(
    r"^[ \t]*--[ \t]*(?:\+goose[ \t]+|\+migrate[ \t]+|migrate:[ \t]*)(up|down)\b.*$", re.IGNORECASE | re.MULTILINE
)

_INCLUDE = re.compile(r"^[ \t]*(?:\\i(?:r|nclude\w*)?\s|source\s|:r\s|\.read\s|@@?)\s*['\"]?(\S+\.sql)\b", re.I | re.M)
_PRISMA_WARNING = re.compile(
    r"^ *- You are about to alter the column `(.*?)` .* The data .*could be lost", re.MULTILINE
)


def read(text: str) -> Forward:
    text = _forward_part(text)
    found = sql.read(text)
    others = [
        Effect(kind, text.count("\n", 0, match.start()) + 1, match[1])
        for pattern, kind in ((_INCLUDE, Kind.SCRIPT), (_PRISMA_WARNING, Kind.NARROW))
        for match in pattern.finditer(text)
    ]
    return found + Forward(others)


def _forward_part(text: str) -> str:
    markers = list(_MARKER.finditer(text))
    if not any(marker[1].lower() == "up" for marker in markers):
        return text  # To any other tool a lone down marker is a comment.
    forward, position, running = [], 0, True
    for marker in markers:
        part = text[position : marker.start()]
        forward.append(part if running else sql_text.blank(part))
        position, running = marker.start(), marker[1].lower() == "up"
    if running:
        forward.append(text[position:])
    return "".join(forward)
