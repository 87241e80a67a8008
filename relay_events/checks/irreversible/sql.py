"""The effects of a piece of SQL, in any dialect."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from relay_events.checks.irreversible import sql_columns, sql_routines, sql_text, vocabulary
from relay_events.checks.irreversible.effects import Effect, Forward, Kind, Rebuild, Routine, on_table
from relay_events.checks.irreversible.sql_text import HOLE, IF_EXISTS, NAME, PART, matches, plain, rule

_NAMES = rf"{NAME}(?:\s*,\s*(?!(?:drop|add|alter|modify|change|rename|constraint)\b|\w+\s*=){NAME})*"
_GAP = r"(?:\b\s*)"
_HOLDS_NO_ROWS = (
    r"constraint|index|key|primary|foreign|unique|check|view|materialized|trigger|function|procedure|routine"
    r"|sequence|type|domain|extension|policy|rule|role|user|event|statistics|synonym|aggregate|operator|cast"
    r"|collation|publication|subscription|fulltext|spatial|temporary|prepare|text|period"
)
# After `DROP type`, one of these shows that `type` was a column.
_NOT_A_NAME = "cascade|restrict|go|end|alter|create|drop|select|insert|update|delete"
_NEARBY = 4000  # How far to look for a dropped table's copy. Finding none flags the drop.

_VERB = rule(r"(?<![a-z_.@$])(?:drop|delete|truncate|create|overwrite|unused)\b(?![\"`\]][\s,.)])")
_ANY_VERB = re.compile(
    r"drop|delete|truncate|create|overwrite|unused|alter|update|insert|call|exec|perform|select|begin|using|clear"
    r"|discard|modify|retention|lo_unlink"
)
_ALTERED = rule(rf"\balter\s+(?:\w+\s+)?table{_GAP}{IF_EXISTS}(?:only\s+)?({NAME})")
_DESCRIBES_AN_EVENT = rule(r"\b(?:on|for|before|after|of|or|grant|revoke|deny|on\s+commit)[ \t]+$")

# The first rule that matches at a verb decides; None means harmless.
_RULES: list[tuple[re.Pattern[str], Kind | None]] = [
    (rule(rf"create\s+or\s+replace\s+table{_GAP}({NAME})"), Kind.REPLACE),
    (rule(rf"create\s+(?:unlogged\s+|virtual\s+)?table{_GAP}{IF_EXISTS}({NAME})"), Kind.NEW_TABLE),
    (rule(rf"overwrite\s+(?:table|into){_GAP}({NAME})"), Kind.TRUNCATE),
    (rule(rf"drop\s+tables?{_GAP}{IF_EXISTS}({_NAMES})?"), Kind.TABLE),
    (rule(rf"drop\s+(?:schema|database|keyspace){_GAP}{IF_EXISTS}({_NAMES})?"), Kind.SCHEMA),
    (rule(rf"drop\s+(?:type|domain|extension|user){_GAP}{IF_EXISTS}({_NAMES})\s+cascade\b"), Kind.CASCADE),
    (rule(r"drop\s+(?:owned\s+by|system\s+versioning|tablespace|all\s+objects)\b()"), Kind.SUSPECT),
    (rule(r"(?:drop|truncate)\s+(?:sub)?partition\b()"), Kind.PARTITION),
    (rule(rf"drop\s+columns?{_GAP}{IF_EXISTS}\(?\s*({_NAMES})?"), Kind.COLUMN),
    (rule(rf"drop\s+(?:not\s+null\b|default\b|(?:{_HOLDS_NO_ROWS}){_GAP}(?!(?:{_NOT_A_NAME})\b){NAME})"), None),
    (rule(r"(?:delete|truncate)\s*(?:,|(?:on|or|to|as|rows|cascade|restrict|set|no\s+action)\b)"), None),
    (rule(rf"truncate(?:\s+table{_GAP}|\s+(?={PART})|(?=[\"`]\w))(?:only\s+)?({_NAMES})?"), Kind.TRUNCATE),
    (rule(rf"delete\s+(?:top\s*\([^)]*\)\s*|[^\s;]+\s+){{0,8}}?from{_GAP}(?:only\s+)?({NAME})?"), Kind.ROWS),
    (rule(r"delete\s+(?:where|in\s+partition|top)\b()"), Kind.ROWS),
    (rule(rf"delete\s+({NAME})(?:\s+\w+)?\s+(?:where|output)\b"), Kind.ROWS),
]
# Statements that lose data without any of those verbs.
_OTHERS = [
    (rule(r"\btype\s[^;]{1,100}\busing\s+\(?null\b|\bclear\s+column\s+\S"), Kind.BLANK),
    (rule(r"\balter\s+ignore\s+table\b|\bdiscard\s+tablespace\b|\bmodify\s+ttl\b"), Kind.SUSPECT),
    (rule(r"\b(?:add_retention_policy|lo_unlink)\s*\("), Kind.SUSPECT),
]
_ROUTINE = rule(rf"\b(?:(?:call|exec|execute|perform)\s+({NAME})|select\s+(?!truncate\b)({NAME})\s*\()")
_BARE_DELETE = rule(rf"delete\s+({NAME})\s*(?:$|[\r\n])")
_BARE_COLUMN = rule(rf"(?:drop|unused(?=\s*\(|\s+column)(?:\s+column)?){_GAP}{IF_EXISTS}(?:\(\s*)?({_NAMES})")
_COLUMN_PROPERTY = rule(rf"\b(?:alter|modify)\s+(?:column\s+)?(?!table\b){NAME}\s+$")


@dataclass(frozen=True)
class _Statement:
    """One statement cut at a verb, with the `earlier` and `later` statements that are nearby."""

    earlier: str
    before: str
    rest: str
    later: str


def may_matter(text: str) -> bool:
    """A quick test, which spares most of a program's strings the reading."""
    return bool(_ANY_VERB.search(text.lower()))


def read(sql: str, first_line: int = 1) -> Forward:
    readings = [_read(sql, dialect, first_line) for dialect in sql_text.dialects(sql)]
    effects = list(readings[0].effects)
    seen = {(effect.kind, effect.line, effect.name) for effect in effects}
    for other in readings[1:]:
        effects += [effect for effect in other.effects if (effect.kind, effect.line, effect.name) not in seen]
    return replace(readings[0], effects=effects, steps=[step for reading in readings for step in reading.steps])


def _read(sql: str, dialect: re.Pattern[str], first_line: int) -> Forward:
    written = sql_text.without_comments(sql, dialect)
    code, bare = sql_text.running(written, dialect), sql_text.without_strings(written, dialect)
    routines = []
    for name, head, start, end in sql_routines.definitions(bare):
        body = _run(written[start:end], code[start:end], bare[start:end], first_line + bare.count("\n", 0, start))
        routines.append(Routine(name, head, body))
        code, bare = (text[:start] + sql_text.blank(text[start:end]) + text[end:] for text in (code, bare))
    return replace(_run(written, code, bare, first_line), routines=routines)


def _run(written: str, code: str, bare: str, first_line: int) -> Forward:
    """Reads three views of one script: as `written`, the `code` that can run, and `bare` of all strings."""
    effects, rebuilds = [], []
    for line, verb in matches(_VERB, code, first_line):
        start = code.rfind(";", 0, verb.start()) + 1
        end = stop if (stop := code.find(";", verb.end())) >= 0 else len(code)
        cuts = max(start - _NEARBY, 0), start, verb.start(), end, end + _NEARBY
        statement = _Statement(*(code[a:b] for a, b in pairwise(cuts)))
        for kind, name in _judge(statement):
            text = " ".join(sql_text.statements(written[start:end]))
            if kind in (Kind.COLUMN, Kind.PARTITION):
                altered = _ALTERED.findall(statement.before)
                table = plain(altered[-1]) if altered else None
                effects.append(Effect(kind, line, text, name or (table if kind is Kind.PARTITION else None), table))
            elif kind in (Kind.REBUILD, Kind.TABLE) and name and (rebuild := _rebuild(line, name, statement)):
                rebuilds.append(rebuild)
            elif kind in (Kind.SCHEMA, Kind.CASCADE):
                effects.append(Effect(kind, line, text, name))
            else:
                effects.append(on_table(kind, line, text, name))
    for kind, offset in _without_a_verb(code):
        text = " ".join(written[offset:].partition(";")[0].split())
        effects.append(Effect(kind, first_line + code.count("\n", 0, offset), text))
    uses = list(sql_routines.uses(code, first_line))
    found = Forward(effects, sql_text.statements(written), uses=uses, rebuilds=rebuilds)
    return found + sql_columns.read(written, bare, first_line)


def _without_a_verb(code: str) -> Iterator[tuple[Kind, int]]:
    for pattern, kind in _OTHERS:
        yield from ((kind, found.start()) for found in pattern.finditer(code))
    for found in _ROUTINE.finditer(code):
        name = plain(found[1] or found[2]) or ""
        if len(vocabulary.words(name)) > 1 and vocabulary.kind_of(name) not in (None, Kind.NEW_TABLE):
            yield Kind.SUSPECT, found.start()


def _judge(statement: _Statement) -> Iterator[tuple[Kind, str | None]]:
    kind, names = _match(statement)
    for written in re.findall(NAME, names) or [""]:
        found = _dropped_table(written, statement) if kind is Kind.TABLE and written else kind
        if found:
            yield found, plain(written)


def _match(statement: _Statement) -> tuple[Kind | None, str]:
    before, rest = statement.before[-200:], statement.rest
    for pattern, kind in _RULES:
        if found := pattern.match(rest):
            return kind, (found[1] or "") if kind else ""
    if _DESCRIBES_AN_EVENT.search(before) or _COLUMN_PROPERTY.search(before):
        return None, ""
    if re.search(r"\bmatched\b.*\bthen\s+$", before, re.I | re.S) and rest.lower().startswith("delete"):
        merged = re.search(rf"\bmerge\s+(?:into\s+)?({NAME})", statement.before, re.I)
        return Kind.ROWS, merged[1] if merged else ""
    # Without a keyword these forms read like prose, so they need some sign of being SQL.
    stands_alone = not before.strip() and len(rest.split()) == 2 and rest[:4].islower()
    looks_like_sql = rest[:4].isupper() or HOLE in rest or stands_alone
    if (found := _BARE_DELETE.match(rest)) and (looks_like_sql or statement.earlier):
        return Kind.ROWS, found[1]
    if found := _BARE_COLUMN.match(rest):
        if _ALTERED.search(statement.before):
            return Kind.COLUMN, found[1]
        if looks_like_sql:
            return Kind.SUSPECT, ""
    return None, ""


def _dropped_table(written: str, statement: _Statement) -> Kind | None:
    """Dropping a temporary table loses nothing. One that another takes the name of is rebuilt."""
    name, before, after = _mention(written), statement.earlier, statement.later
    lifetime = re.findall(rf"\b(create\s+temp(?:orary)?|drop)\s+table\s+{IF_EXISTS}{name}", before, re.I)
    if written.startswith("#") or (lifetime and lifetime[-1].lower() != "drop" and plain(written)):
        return None
    if re.search(rf"\bcreate\s+materialized\s+view\s+{IF_EXISTS}{name}\s+to\s", after, re.I):
        return None  # ClickHouse drops such a view as a table, and its rows are in another.
    return Kind.REBUILD if _successor(name, after) else Kind.TABLE


def _successor(mention: str, after: str) -> str | None:
    renamed = re.search(rf"\b(?:alter|rename)\s+table\s+({NAME})\s+(?:rename\s+)?to\s+{mention}", after, re.I)
    return renamed[1] if renamed else None


def _rebuild(line: int, dropped: str, statement: _Statement) -> Rebuild | None:
    """The table whose columns go, whole and from every row, into its successor directly before the drop.

    Either the successor is renamed afterwards, or the table itself was renamed to make room.
    """
    before, after = statement.earlier, statement.later
    successor, origin = _successor(_mention(dropped), after), _successor(_mention(dropped), before)
    if not (new := successor or origin) or re.search(r"\bon\s+conflict\b", before, re.I):
        return None
    copy = rf"\b(?:insert\s+into\s+{_mention(new)}\s*(?:\([^()]*\))?|create\s+table\s+{_mention(new)}\s+as)"
    if not (found := re.search(rf"{copy}\s*select\s+(\*|{_NAMES})\s+from\s+{_mention(dropped)}\s*;\s*$", before, re.I)):
        return None
    copied = tuple(plain(name) or "" for name in re.findall(NAME, found[1]))
    return Rebuild(line, dropped if successor else plain(new) or dropped, copied or None)


def _mention(written: str) -> str:
    bare = re.escape(written.strip('"`[]'))
    return rf"[\"`\[]?{bare}[\"`\]]?(?![\w.])"
