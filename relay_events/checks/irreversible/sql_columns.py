"""The columns that SQL defines, changes and writes to."""

import re
from collections.abc import Iterator
from dataclasses import replace

from relay_events.checks.irreversible import overwrites
from relay_events.checks.irreversible.effects import Column, Effect, Forward, Kind, Write
from relay_events.checks.irreversible.sql_text import IF_EXISTS, NAME, PART, matches, plain, rule

_CREATE = rule(rf"\bcreate\s+(?:unlogged\s+)?table\s+{IF_EXISTS}({NAME})\s*\(")
_COPY = rule(rf"\bcreate\s+(?:temp(?:orary)?\s+table\s+{IF_EXISTS}({NAME})|table\s+{IF_EXISTS}({NAME})\s+as\b)")
_ALTER = rule(rf"\balter\s+table\s+{IF_EXISTS}(?:only\s+)?({NAME})")
_UPDATE = rule(rf"\bupdate\s+(?:only\s+|ignore\s+|or\s+\w+\s+)?(?!set\b)({NAME})(?:\s[^;]{{0,600}}?)??\s(set)\s")
# One that lists its VALUES says which rows it replaces, as an update of one named row does.
_UPSERT = rule(
    rf"\b(?:insert|merge)\s+into\s+({NAME})[^;]{{0,600}}?\b(?:select|using(?!\s*\(\s*values))\b[^;]{{0,3000}}?"
    r"\b(?:(?:do|then)\s+update\s+set|duplicate\s+key\s+update)\s"
)
_REPLACE = rule(rf"\breplace\s+into\s+({NAME})\s*(?:\([^()]*\)\s*)?select\b")
_SMALL_CHARSET = rule(r"\s*convert\s+to\s+(?:character\s+set|charset)\s+(latin\d|ascii|utf8mb3|cp\d+)\b")
_NOT_AN_UPDATE = rule(r"\b(on|for|do|key|before|after|or|of|grant)\s+$")
_NO_COLUMN = (
    r"(?!(?:constraint|primary\s+key|foreign\s+key|unique|check|exclude|like|fulltext|spatial)\b|(?:index"
    r"|key)\s[^,]*\(\D)"
)
_DEFINED = rule(rf"\s*{_NO_COLUMN}({PART})\s*(.*)")
_ADDED = rule(rf"\s*add\s+(?:column\s+)?{IF_EXISTS}\(?{_NO_COLUMN}({PART})\s*(.*)")
_RETYPED = rule(
    rf"\s*(?:alter|modify)\s*(?:column\s+)?\(?\s*({PART})\s+(?:(?:set\s+data\s+)?type\s+|(?!set\b|drop\b|add\b))(.*)"
)
_CHANGED = rule(rf"\s*change\s+(?:column\s+)?({PART})\s+({PART})\s+(.*)")
_RENAMED = rule(rf"\s*rename\s+(?:column\s+)?({PART})\s+to\s+({PART})")
_DROPPED = rule(rf"\s*drop\s+(?:column\s+)?{IF_EXISTS}({PART})\s*(?:cascade\s*)?$")
_TYPE = rule(r"(?:character\s+varying|[\w\"\[\]]+)\s*(?:\([^()]*\))?(?:\s*unsigned\b)?")
_TOKEN = rule(r"[(),;]|\b(?:where|from|returning)\b|\n\s*(?:go|update|alter|create|insert)\b")


def read(written: str, bare: str, first_line: int) -> Forward:
    """`bare` is `written` with its strings blanked, and shows where each part ends."""
    found = Forward()
    for line, create in matches(_CREATE, bare, first_line):
        for part in (written[a:b] for a, b in _parts(bare, create.end())):
            if (column := _DEFINED.match(part)) and (name := plain(column[1])):
                found.columns.append(Column("create", line, plain(create[1]), name, _type(column[2])))
    for line, copy in matches(_COPY, bare, first_line):
        found.columns.append(Column("add", line, plain(copy[1] or copy[2]), "*"))
    for line, alter in matches(_ALTER, bare, first_line):
        for a, b in _parts(bare, alter.end()):
            found += _altered(written[a:b], line, plain(alter[1]))
    for line, update in matches(_UPDATE, bare, first_line):
        if not _NOT_AN_UPDATE.search(bare[max(update.start() - 20, 0) : update.start()]):
            found.writes.extend(_writes(written, bare, update, line))
    for line, upsert in matches(_UPSERT, bare, first_line):
        writes = _writes(written, bare, upsert, line)
        found.writes.extend(replace(write, condition=write.condition or "when matched") for write in writes)
    for line, copy in matches(_REPLACE, bare, first_line):
        found.writes.append(Write(line, plain(copy[1]), "*", "SELECT", "when matched"))
    return found


def _parts(bare: str, start: int, until: tuple[str, ...] = ()) -> Iterator[tuple[int, int]]:
    """The spans between commas, up to the statement's end, a closing bracket, or one of the words."""
    depth = 0
    for token in _TOKEN.finditer(bare, start):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth < 0 or token[0] == ";" or (depth == 0 and (token[0].lower() in until or token[0][0] == "\n")):
            if token[0].split()[0].lower() == "alter" and not _ALTER.match(bare, token.end() - 5):
                continue
            yield start, token.start()
            return
        if depth == 0 and token[0] == ",":
            yield start, token.start()
            start = token.end()
    yield start, len(bare)


def _type(definition: str) -> str:
    found = _TYPE.match(definition)
    return found[0].strip() if found else ""


def _altered(part: str, line: int, table: str | None) -> Forward:
    found = Forward()
    if step := _CHANGED.match(part) or _RENAMED.match(part):
        name = plain(step[2]) or ""
        found.columns.append(Column("rename", line, table, name, was=plain(step[1]) or ""))
        if step.re is _CHANGED:
            found.columns.append(Column("alter", line, table, name, _type(step[3])))
    elif step := _ADDED.match(part):
        found.columns.append(Column("add", line, table, plain(step[1]) or "", _type(step[2])))
    elif step := _SMALL_CHARSET.match(part):
        detail = f"`{step[1]}` lacks most characters"
        found.effects.append(Effect(Kind.RETYPE, line, part.strip(), "*", table, detail))
    elif step := _DROPPED.match(part):
        found.columns.append(Column("drop", line, table, plain(step[1]) or ""))
    elif step := _RETYPED.match(part):
        name, differs = plain(step[1]) or "", bool(re.search(r"(?i)\stype\s+$", part[: step.start(2)]))
        found.columns.append(Column("alter", line, table, name, _type(step[2]), differs=differs))
        using = " ".join("".join(re.split(r"(?i)\busing\b", step[2])[1:]).split())
        if overwrites.cuts(using) or (overwrites.is_constant(using) and using.lower() != "null"):
            found.effects.append(Effect(Kind.RETYPE, line, using, name, table, f"it converts them with `{using[:80]}`"))
    return found


def _writes(written: str, bare: str, update: re.Match[str], line: int) -> Iterator[Write]:
    parts = list(_parts(bare, update.end(), ("where", "from", "returning")))
    end = stop if (stop := bare.find(";", parts[-1][1])) >= 0 else len(bare)
    condition = " ".join(written[parts[-1][1] : end].split())
    for a, b in parts:
        target, equals, value = written[a:b].partition("=")
        for name in re.findall(NAME, target) if equals else ():
            if column := plain(name):
                # In SQL double quotes make a name, which must not pass for a constant.
                value = re.sub(r'^"(\w+)"$', r"\1", " ".join(value.split()))
                yield Write(line, plain(update[1]), column, value, condition)
