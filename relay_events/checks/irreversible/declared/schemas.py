"""The tables and columns that a schema declares, for tools that apply it directly: Prisma, Drizzle, Atlas and more."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from relay_events.checks.irreversible import migrations, readers, resolve, syntax
from relay_events.checks.irreversible.effects import Column, Effect, Kind, on_table
from relay_events.checks.irreversible.history import mentions
from relay_events.checks.irreversible.tree import DiffSide
from relay_events.diff import FileChange

_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_MODEL = re.compile(r"^[ \t]*model\s+(\w+)\s*\{(.*?)^[ \t]*\}", re.MULTILINE | re.DOTALL)
_ENUM = re.compile(r"^[ \t]*enum\s+(\w+)\s*\{(.*?)\}", re.MULTILINE | re.DOTALL)
_FIELD = re.compile(r"^[ \t]*(\w+)[ \t]+(\w+)(.*)", re.MULTILINE)
_SCALARS = {"String": "text", "Bytes": "bytes", "Unsupported": ""} | {
    name: name for name in ("Boolean", "Int", "BigInt", "Float", "Decimal", "DateTime", "Json")
}
_RUBY_SCHEMA = re.compile(r"(^|/)(\w*schema\.rb|Schemafile|\w+\.schema)$")
_ORM_SETTINGS = re.compile(r"(?i)(ormconfig|data-?source|(app|database|typeorm)[\w.-]*)\.(json|[jt]s)$")


def losses(
    changes: Sequence[FileChange], before: DiffSide, after: DiffSide, migrated: str
) -> Iterator[tuple[str, Effect]]:
    """`migrated` is the text of the diff's new migrations. One that names a table speaks for its schema."""
    cut = (each for each in changes if not _only_grows(each))
    old = [(each.paths[-1], column) for each in cut for column in _columns(each.paths[-1], before)]
    if not old:
        return
    new = [(each.path, column) for each in changes for column in _columns(each.path, after)]
    for path, table in dict.fromkeys((path, column.table) for path, column in old):
        if not table or mentions(migrated, table):
            continue
        # A table that its own file no longer declares may have moved to another.
        homes = [home for home, column in new if _same(column.table, table)]
        had = {where for where, column in old if _same(column.table, table)}
        home = path if path in homes else next((each for each in homes if each not in had), None)
        if home is None:
            yield path, on_table(Kind.TABLE, 0, table, table)
            continue
        now = {column.name.lower(): column for where, column in new if where == home and _same(column.table, table)}
        for column in (column for where, column in old if (where, column.table) == (path, table)):
            if (kept := now.get(column.name.lower())) is None:
                yield home, Effect(Kind.COLUMN, 0, column.name, column.name, table)
            elif kept.type != column.type and column.type:
                yield from ((home, effect) for effect in resolve.retyped(kept, column.type))


def _only_grows(change: FileChange) -> bool:
    """Whether lines are only added, and none of them opens a comment or maps a name to another."""
    old, new = (Counter((side or b"").splitlines()) for side in (change.before, change.after))
    return not (old - new or any(b"/*" in line or b"@@map" in line for line in new - old))


def _same(one: str | None, other: str) -> bool:
    return (one or "").lower() == other.lower()


def _columns(path: str, files: DiffSide) -> list[Column]:
    if path.endswith(".prisma"):
        return list(_prisma(_COMMENT.sub(lambda part: part[1] or "", files.text(path))))
    if path.endswith(".hcl"):
        return list(_atlas(files.text(path)))
    if migrations.is_versioned(path):
        return []
    if path.endswith((".ts", ".js", ".mts")):
        return list(_typescript(path, files))
    if _RUBY_SCHEMA.search(path):
        return readers.read_as_one("schema.rb", files.text(path)).columns
    if migrations.is_sql(path):
        columns = readers.read_as_one(path, files.text(path)).columns
        return [column for column in columns if column.action in ("create", "add") and column.name != "*"]
    return []


def _prisma(text: str) -> Iterator[Column]:
    models = dict(_MODEL.findall(text))
    enums = {name: re.findall(r"(?m)^\s*(\w+)", body) for name, body in _ENUM.findall(text)}
    for model, body in models.items():
        table = _mapped("@@map", body) or model
        for field, kind, rest in _FIELD.findall(body):
            listed = rest.startswith("[") and kind not in _SCALARS and kind not in enums
            if not (kind in models or "@relation" in rest or listed):
                native = re.search(r"@db\.(\w+(\(.*?\))?)", rest)
                spelt = native[1] if native else f"enum({enums[kind]})" if kind in enums else _SCALARS.get(kind, "")
                yield Column("create", 0, table, _mapped("@map", rest) or field, spelt)


def _mapped(attribute: str, text: str) -> str | None:
    found = re.search(rf'{attribute}\((?:name:\s*)?"(.+?)"', text)
    return found[1] if found else None


def _atlas(text: str) -> Iterator[Column]:
    if re.search(r'(?m)^table\s+"', text):
        from relay_events.checks.irreversible.declared import hcl

        for table in hcl.parse(text).inner("table"):
            for column in (each for each in table.inner("column") if each.labels and table.labels):
                yield Column("create", 0, table.labels[-1], column.labels[0], column.written("type"))


def _typescript(path: str, files: DiffSide) -> Iterator[Column]:
    """Drizzle's tables, and TypeORM's entities where the settings say `synchronize`."""
    text = files.text(path)
    entity = re.search(r"@Entity\((?:\W*(?:name\W+)?['\"](\w+))?[\s\S]*?class\s+(\w+)", text)
    settings = filter(_ORM_SETTINGS.search, files.around(path, "config", "database", "db") if entity else ())
    if entity and any(re.search(r"synchronize\W+true", each) for each in files.texts(settings).values()):
        for options, name in re.findall(r"(?m)^\s*@\w*Column\(((?:[^()]|\([^()]*\))*)\)\s*(?:@.*\s*)*(\w+)", text):
            stored = re.search(r"\bname\W+(\w+)", options)
            yield Column("create", 0, entity[1] or entity[2], stored[1] if stored else name, options)
    if "drizzle-orm" not in text:
        return
    from ast_grep_py import SgRoot

    for call in filter(None, map(syntax.as_call, SgRoot(text, "typescript").root().find_all(kind="call_expression"))):
        if call.name.lower().endswith("table") and len(call.positional) > 1:
            table, listing = syntax.first_name(call.positional[0]), call.positional[1]
            listing = listing if listing.kind() == "object" else listing.find(kind="object") or listing
            for key, *_, value in (syntax.parts(pair) for pair in listing.children() if pair.kind() == "pair"):
                stored = re.match(r"[\w.]+\(\s*['\"](\w+)", value.text())
                yield Column("create", 0, table, stored[1] if stored else key.text(), value.text().partition(").")[0])
