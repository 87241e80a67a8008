"""Text rules for Liquibase changelogs, and for migrations in a language that Relay does not parse."""

import re
from dataclasses import replace

from relay_events.checks.irreversible import commands, sql
from relay_events.checks.irreversible.effects import Action, Column, Effect, Forward, Kind, Write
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
_COLUMN_STEP = re.compile(
    r"(?:<|- |\")(modifyDataType|addColumn|createTable|update)(?=\"?:|\s+\w+=)(.*?)"
    r"(?=</\1|\bchangeSet\b|(?:<|- |\")(?:modifyDataType|addColumn|create[A-Z]\w+|update|insert)\b|\Z)",
    re.DOTALL,
)


def read(text: str) -> Forward:
    text = _NOT_FORWARD.sub(lambda part: blank(part[0]), text)
    lines = text.split("\n")
    # Quotes here belong to the host format, and `--` starts an option as often as a comment.
    found = sql.read(re.sub(r"['\"]|--(?=\w)|/\*", " ", text.replace("\\n", "\r")).replace("</", ";"))
    effects = found.effects
    for change in _CHANGE.finditer(text):
        kind = _CHANGES[re.sub("[_-]", "", change[1].lower())]
        line = text.count("\n", 0, change.end()) + 1
        table, column = _attribute("tableName", change[2]), _attribute("(?:columnName|name)", change[2])
        code = _attribute("path", change[2]) if kind is Kind.SCRIPT else None
        name = column if kind is Kind.COLUMN else table
        effects.append(Effect(kind, line, code or lines[line - 1].strip(), name, table))
    effects += [Effect(Kind.SUSPECT, n, line.strip()) for n, line in enumerate(lines, 1) if _OTHER_TOOLS.search(line)]
    known = {effect.line for effect in effects}
    effects += [
        Effect(Kind.STORE, n, line.strip())
        for n, line in enumerate(lines, 1)
        if n not in known and commands.destroys(line)
    ]
    # Without their quotes values cannot be told from names, so updates are read from the text as it stands.
    writes = sql.read(re.sub(r"</|\]\]>|\n(?=\s*- )", ";", text)).writes
    steps = [line.strip() for line in lines if line.strip()]
    return replace(found, steps=steps, writes=writes) + _columns(text)


def _columns(text: str) -> Forward:
    """The columns that Liquibase's own steps define, change and write to."""
    found = Forward()
    for step in _COLUMN_STEP.finditer(text):
        line, table = text.count("\n", 0, step.start(1)) + 1, _attribute("tableName", step[2])
        if step[1] == "modifyDataType":
            name = _attribute("columnName", step[2]) or ""
            found.columns.append(Column("alter", line, table, name, _value("newDataType", step[2]) or ""))
        for column in re.split(r"\bcolumn\b", step[2])[1:]:
            name = _attribute("name", column) or ""
            if step[1] == "update":
                value, where = _value(r"value\w*", column), re.search(r"\bwhere\W+(.*)", step[2])
                written = "null" if value is None else f"'{value}'"
                found.writes.append(Write(line, table, name, written, where[1] if where else ""))
            else:
                action: Action = "add" if step[1] == "addColumn" else "create"
                found.columns.append(Column(action, line, table, name, _value("type", column) or ""))
    return found


def _value(key: str, text: str) -> str | None:
    found = re.search(rf"\b{key}\"?\s*[=:]\s*(?:\"(.*?)\"|'(.*?)'|(.*))", text)
    return "".join(found.groups("")) if found else None


def _attribute(key: str, text: str) -> str | None:
    found = re.search(rf"\b{key}\"?\s*[=:]\s*[\"']?([\w./-]+)", text)
    return found[1] if found else None
