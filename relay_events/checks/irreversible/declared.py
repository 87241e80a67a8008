"""Files that say what should exist. Prisma's `db push` and Terraform destroy whatever has left them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from relay_events.checks.irreversible.effects import Effect, Kind, on_table
from relay_events.checks.irreversible.migrations import decode, is_test
from relay_events.diff import FileChange

_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|(?:#|//)[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_MODEL = re.compile(r"^[ \t]*model\s+(\w+)\s*\{(.*?)^[ \t]*\}", re.MULTILINE | re.DOTALL)
_FIELD = re.compile(r"^[ \t]*(\w+)[ \t]+(\w+)(.*)", re.MULTILINE)
_SCALARS = {"String", "Boolean", "Int", "BigInt", "Float", "Decimal", "DateTime", "Json", "Bytes", "Unsupported"}
_RESOURCE = re.compile(r'^[ \t]*resource\s+"?(\w+)"?\s+"?([\w-]+)', re.MULTILINE)
_KEPT = re.compile(r"\b(?:moved\s*\{[^}]*?|removed\s*\{(?=[^}]*destroy\s*=\s*false)[^}]*?)\bfrom\s*=\s*([\w.-]+)")
_HOLDS_DATA = re.compile(
    r"\w+_((db|database|spanner|bigtable|filestore|redis)_instance|(rds|docdb|neptune|redshift|database)_cluster"
    r"|(flexible|sql|mssql|postgresql|mysql)_server|(storage|cosmosdb)_account|storage_container|kms_(crypto_)?key"
    r"|database|(dynamodb|bigquery|bigtable)_table|dataset|bucket|volume|volume_claim(_v1)?|disk|file_system|user_pool)"
)


def removed(changes: Sequence[FileChange], *, migrated: bool) -> Iterator[tuple[str, Effect]]:
    """What the changed files declared and now do not. A Prisma migration in the same diff speaks for its schema."""
    suffixes = (".tf",) if migrated else (".tf", ".prisma")
    changes = [each for each in changes if each.paths[-1].endswith(suffixes) and not is_test(each.path)]
    now = [(change.path, _text(change.after)) for change in changes if change.path.endswith(suffixes)]
    remaining = {_identity(path, effect) for path, text in now for effect in _declared(path, text)}
    remaining |= {(_folder(path), address, None) for path, text in now for address in _KEPT.findall(text)}
    for change in changes:
        path = change.paths[-1]
        gone = [each for each in _declared(path, _text(change.before)) if _identity(path, each) not in remaining]
        tables = {each.name for each in gone if each.kind is Kind.TABLE}
        yield from ((path, each) for each in gone if each.kind is Kind.TABLE or each.table not in tables)


def _text(content: bytes | None) -> str:
    return _COMMENT.sub(lambda part: part[1] or "", decode(content or b""))


def _folder(path: str) -> str:
    """Each folder of Terraform has a state of its own. Prisma's files make one schema wherever they lie."""
    return str(PurePosixPath(path).parent) if path.endswith(".tf") else ""


def _identity(path: str, effect: Effect) -> tuple[str, str | None, str | None]:
    return _folder(path), effect.name, effect.table if effect.kind is Kind.COLUMN else None


def _declared(path: str, text: str) -> Iterator[Effect]:
    """Each thing that holds data, as the effect of removing it."""
    if path.endswith(".tf"):
        stores = (f"{kind}.{name}" for kind, name in _RESOURCE.findall(text) if _HOLDS_DATA.fullmatch(kind))
        yield from (Effect(Kind.RESOURCE, 0, address, address) for address in stores)
        return
    models = dict(_MODEL.findall(text))
    for model, body in models.items():
        table = _mapped("@@map", body) or model
        yield on_table(Kind.TABLE, 0, model, table)
        for field, kind, rest in _FIELD.findall(body):
            is_relation = kind in models or "@relation" in rest or (rest.startswith("[") and kind not in _SCALARS)
            if not is_relation:
                yield Effect(Kind.COLUMN, 0, field, _mapped("@map", rest) or field, table)


def _mapped(attribute: str, text: str) -> str | None:
    found = re.search(rf'{attribute}\((?:name:\s*)?"(.+?)"', text)
    return found[1] if found else None
