"""SQL files: goose, dbmate, sql-migrate, golang-migrate, Prisma, Flyway and any other."""

import re

from relay_events.checks.irreversible import sql, sql_text
from relay_events.checks.irreversible.effects import Effect, Forward, Kind

_MARKER = r"^[ \t]*--[ \t]*(?:\+goose[ \t]+|\+migrate[ \t]+|migrate:[ \t]*)"
_UP = re.compile(rf"{_MARKER}up\b", re.I | re.M)
_DOWN_PART = re.compile(rf"{_MARKER}down\b.*?(?={_UP.pattern}|\Z)", re.I | re.M | re.S)
_INCLUDE = re.compile(r"^[ \t]*(?:\\i(?:r|nclude\w*)?\s|source\s|:r\s|\.read\s|@@?)\s*['\"]?(\S+\.sql)\b", re.I | re.M)
_PRISMA_WARNING = re.compile(
    r"^ *- You are about to alter the column `(.*?)` .* The data .*could be lost", re.MULTILINE
)


def read(text: str) -> Forward:
    if _UP.search(text):  # To any other tool a lone down marker is a comment.
        text = _DOWN_PART.sub(lambda part: sql_text.blank(part[0]), text)
    found = sql.read(text)
    for pattern, kind in ((_INCLUDE, Kind.SCRIPT), (_PRISMA_WARNING, Kind.NARROW)):
        found.effects.extend(Effect(kind, line, match[1]) for line, match in sql_text.matches(pattern, text))
    return found
