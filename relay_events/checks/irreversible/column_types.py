"""Whether one column type holds less than another, however each is spelt: SQL, or any framework's words."""

import math
import re
from dataclasses import dataclass

ANY = math.inf
# Each type's family, and its size unless one is given: characters, bytes, digits, or digits of a second.
_TYPES: dict[str, tuple[str, float]] = {
    name: (family, size)
    for names, family, size in [
        ("text longtext clob ntext citext varchar nvarchar varchar2 nvarchar2 charactervarying unicode", "text", ANY),
        ("unicodetext textfield richtextfield", "text", ANY),
        ("mediumtext", "text", 2**24),
        ("string tinytext char nchar character bpchar charfield", "text", 255),
        ("emailfield", "text", 254),
        ("urlfield", "text", 200),
        ("filefield imagefield", "text", 100),
        ("slugfield", "text", 50),
        ("tinyint tinyinteger byte", "integer", 1),
        ("smallint smallinteger int2 smallserial smallintegerfield smallautofield short", "integer", 2),
        ("mediumint mediuminteger", "integer", 3),
        ("int integer int4 serial increments integerfield autofield", "integer", 4),
        ("bigint biginteger int8 bigserial bigincrements bigintegerfield bigautofield long", "integer", 8),
        ("decimal numeric number decimalfield money", "decimal", ANY),
        ("real float4", "float", 4),
        ("float float8 double doubleprecision floatfield", "float", 8),
        ("date datefield dateonly", "moment", -1),
        ("datetime datetime2 timestamp timestamptz datetimetz datetimefield datetimeoffset", "moment", 6),
        ("utcdatetime naivedatetime utcdatetimeusec naivedatetimeusec", "moment", 6),
        ("time timefield", "time", ANY),
        ("bool boolean bit booleanfield nullbooleanfield", "boolean", 1),
        ("json jsonb jsonfield map", "json", ANY),
        ("uuid uuidfield uniqueidentifier guid", "uuid", 36),
        ("blob longblob bytea bytes binary varbinary largebinary binaryfield", "binary", ANY),
        ("mediumblob", "binary", 2**24),
        ("tinyblob", "binary", 255),
        ("enum enu", "enum", ANY),
    ]
    for name in names.split()
}
_SIZE = re.compile(r"\b(?:max_?length|length|limit|size|precision|max_digits)\W{1,6}(\d+)", re.I)
_SCALE = re.compile(r"\b(?:scale|decimal_places|places)\W{1,6}(\d+)", re.I)
_ARGUMENTS = re.compile(r"\s*\(\s*(?:['\"]\w+['\"]\s*,\s*)?(\d+|max)\s*(?:,\s*(\d+))?", re.I)
_NAME = re.compile(r"character\s+varying|[a-z_]\w*", re.I)
_SQL_SECONDS = re.compile(r"timestamp(tz)?\(0\)", re.I)
_CUTS = {
    "text": {"integer", "decimal", "float", "boolean", "moment", "time"},
    "json": {"integer", "decimal", "float", "boolean"},
    "integer": {"boolean"},
    "decimal": {"integer", "float", "boolean"},
    "float": {"integer", "boolean"},
    "moment": {"time", "boolean"},
    "enum": {"boolean"},
}
_AS_TEXT = {"integer": 11, "decimal": 20, "float": 20, "moment": 19, "uuid": 32, "json": ANY, "binary": ANY}


@dataclass(frozen=True)
class ColumnType:
    """A type and how much it holds. `label` is the type as a person would name it."""

    label: str
    family: str
    size: float
    scale: float = ANY
    values: frozenset[str] = frozenset()
    unsigned: bool = False


def parse(text: str) -> ColumnType | None:
    """The first type that the text names, with its size."""
    for word in _NAME.finditer(text):
        name = re.sub(r"^(positive|unsigned)|[\s_]", "", word[0].lower())
        if name in _TYPES and not text.startswith(".", word.end()):
            break
    else:
        return None
    (family, size), rest = _TYPES[name], text[word.end() :]
    if family == "enum":
        values = re.findall(r"['\"]([^'\"]*)['\"]", re.split(r"\)|\]|\bname\b", rest)[0])
        return ColumnType(f"enum({', '.join(values)})", family, size, values=frozenset(values))
    given, named, places = _ARGUMENTS.match(rest), _SIZE.search(rest), _SCALE.search(rest)
    length = given[1] if given else named[1] if named else None
    scale = given[2] if given and given[2] else places[1] if places else None
    if family == "integer":  # MySQL's `int(11)` is a width on screen, and Rails' `limit: 2` is bytes.
        length = named[1] if named and int(named[1]) <= 8 else None
    if length and family not in ("boolean", "json", "uuid"):
        size = ANY if length.lower() == "max" else int(length)
    elif named is None and re.search(r"\bmax_length=", rest):
        return None  # The size is a constant from elsewhere.
    label = word[0] + (f"({length}{f', {scale}' if scale else ''})" if length else "")
    if family == "float" and scale:
        family = "decimal"
    unsigned = bool(re.match(r"(?i)\s*(\([^()]*\))?\s*unsigned\b", rest))
    places_kept = int(scale) if scale else 0 if length else ANY
    return ColumnType(label + " unsigned" * unsigned, family, size, places_kept, unsigned=unsigned)


def drops_sign(old: ColumnType | None, new: ColumnType) -> bool:
    """Whether negative numbers no longer fit. Only SQL's own names show that the old type had them."""
    return new.unsigned and old is not None and bool(re.fullmatch(r"(?i)(tiny|small|medium|big)?int", old.label))


def narrows(old: ColumnType | None, new: ColumnType, *, differs: bool) -> bool:
    """Whether some old value does not fit. If the old type is unknown, whether the new one is small of its kind."""
    if old is None:
        small = {"text": 255, "binary": 256, "integer": 8 if differs else 4, "float": 8, "moment": 0}
        return new.size < small.get(new.family, 0) or (new.family == "decimal" and new.scale < 2)
    if old.family != new.family:
        if new.family == "text":
            return new.size < _AS_TEXT.get(old.family, 0)
        rounds = old.family == "float" and new.family == "decimal" and new.scale < 6
        return rounds or new.family in _CUTS.get(old.family, ())
    if new.family == "enum":
        return bool(new.values and old.values - new.values)
    if new.family == "decimal":
        return new.size != ANY and (new.scale < old.scale or new.size - new.scale < old.size - old.scale)
    if new.family == "moment":  # Frameworks differ in how many digits of a second they keep unless told.
        told = "(" in old.label or bool(_SQL_SECONDS.fullmatch(new.label))
        return new.size < old.size and (new.size < 0 or told)
    if old.unsigned and new.label.lower().endswith("int"):  # Only SQL says in the type itself that it is unsigned.
        return new.size <= old.size
    # Only MySQL has these, and there a plain `text` or `blob` ends at 65,535 bytes.
    if old.label.lower() in ("text", "blob", "binary") and (
        new.label.lower().startswith("medium") or new.size >= 65535
    ):
        return False
    return new.size < old.size
