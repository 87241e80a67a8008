"""Text rules for Liquibase changelogs, and for migrations in a language that Relay does not parse."""

import re

from relay_events.checks.irreversible import sql
from relay_events.checks.irreversible.effects import Effect, Forward, Kind
from relay_events.checks.irreversible.sql_text import blank

_NOT_FORWARD = re.compile(
    r"<!--.*?-->|<(rollback|comment)\b[^>]*(?<!/)>.*?</\1>|^[ \t]*(?:#|//)[^\n]*"
    r"|^( *)rollback:[^\n]*(?:\n\2[ -][^\n]*)*|^( *)- rollback:[^\n]*(?:\n\3  +[^\n]*)*",
    re.DOTALL | re.MULTILINE,
)
_CHANGES = {
    "droptable": Kind.TABLE,
    "dropcolumn": Kind.COLUMN,
    "dropcollection": Kind.TABLE,
    "mergecolumns": Kind.COLUMN,
    "delete": Kind.ROWS,
    "customchange": Kind.SUSPECT,
    "executecommand": Kind.SUSPECT,
    "sqlfile": Kind.SCRIPT,
    "createtable": Kind.NEW_TABLE,
}
_CHANGE = re.compile(
    r"(?:<(?:\w+:)?|^[ \t-]*|[\"({.] ?)(drop[_-]?(?:table|column|collection)|mergeColumns|(?<!\.)delete(?![ \t]+from)"
    r"|customChange|executeCommand|sqlFile|createTable)\b(?=(.{0,400}))",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_OTHER_TOOLS = re.compile(
    r"\.(?:drop|truncate|delete(?:All|Where|From|Field))\s*[({]|\bdropdb\b|\"drop(?:Database)?\"\s*:"
    r"|\b(?:REMOVE (?:TABLE|FIELD)|DETACH DELETE)\b"
)


def read(text: str) -> Forward:
    text = _NOT_FORWARD.sub(lambda part: blank(part[0]), text)
    lines = text.split("\n")
    # Quotes here belong to the host format, and `--` starts an option as often as a comment.
    effects = sql.read(re.sub(r"['\"]|--(?=\w)|/\*", " ", text.replace("\\n", "\r")).replace("</", ";")).effects
    for change in _CHANGE.finditer(text):
        kind = _CHANGES[re.sub("[_-]", "", change[1].lower())]
        line = text.count("\n", 0, change.end()) + 1
        table, column = _attribute("tableName", change[2]), _attribute("(?:columnName|name)", change[2])
        code = _attribute("path", change[2]) if kind is Kind.SCRIPT else None
        name = column if kind is Kind.COLUMN else table
        effects.append(Effect(kind, line, code or lines[line - 1].strip(), name, table))
    effects += [Effect(Kind.SUSPECT, n, line.strip()) for n, line in enumerate(lines, 1) if _OTHER_TOOLS.search(line)]
    return Forward(effects, [line.strip() for line in lines if line.strip()])


def _attribute(key: str, text: str) -> str | None:
    found = re.search(rf"\b{key}\"?\s*[=:]\s*[\"']?([\w./-]+)", text)
    return found[1] if found else None
