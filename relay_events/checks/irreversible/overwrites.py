"""Tells an update that overwrites values from one that fills a gap, in SQL and in any framework's words."""

import re

from relay_events.checks.irreversible.effects import Effect, Kind, Write
from relay_events.checks.irreversible.sql_text import HOLE

_EMPTY = r"""(?:null|none|nil|undefined|''|""|['"]?(?:\{\}|\[\])['"]?)"""
_BLANK = re.compile(rf"{_EMPTY}(?:\s*::\s*\w+)?", re.I)
_CONSTANT = re.compile(rf"""(?:{_EMPTY}|n?'[^'{HOLE}]*'|"[^"{HOLE}]*"|-?[\d.]+|true|false|default)(?:::\w+)?""", re.I)
_CUTS = re.compile(
    r"\b(left|right|substr(ing)?(_index)?|slice|split_part|round|floor|ceil(ing)?|(date_)?trunc(ate)?|md5|sha\d*|digest"
    r"|lower|upper|regexp_replace|jsonb?_remove|array_remove)\s*\(|\b(least|greatest)\s*\((\s*\d|[^()]*,\s*\d)"
    r"|\[\s*:\s*\d+\s*\]|\[0(,|\.\.)"
    r"|\s#?-\s*'(?!\d)|\breplace\s*\(.*,\s*''\s*\)|\w\s*/\s*\d",
    re.I | re.S,
)
_KEY = r"(?:\w*id|pk|key|\w*name|slug|code|identifier|version)"
_ONE_ROW = re.compile(
    rf"""(?<![a-z_])(?:_?id|pk|\w*key|(?:user|(?:system|setting|option|config)_)?name|slug|code|identifier"""
    rf"""|version)['"`\]]?\s*(?:=>|==?|:|,)\s*['"\d]"""
    rf"""|\b{_KEY}['"`\]]?\s*(?:=>|==?|:|,)\s*(?:[?${HOLE}%]|:\w|\{{)""",
    re.I,
)
_BOOKKEEPING = re.compile(r"(updated|modified|changed)_?(at|on)?|\w*(cache|search_?vector|tsv)\w*", re.I)
_NAMES_A_SIZE = re.compile(r"(?i)(::|\bas\s)\s*(n?(var)?char\w*( varying)?\s*\(|(small)?int(eger)?\b|date\b)")


def is_blank(value: str) -> bool:
    return bool(_BLANK.fullmatch(value.strip()))


def is_constant(value: str) -> bool:
    return bool(_CONSTANT.fullmatch(value.strip()))


def cuts(value: str) -> bool:
    """Whether an expression gives back less than it was given."""
    return bool(_CUTS.search(value))


def discards(value: str) -> bool:
    """Whether a new value plainly keeps less than the whole of the old one."""
    return is_constant(value) or cuts(value)


def loses_values(write: Write) -> bool:
    """Whether the update loses what the column held, if it held anything."""
    column = rf"(?<![a-z0-9_]){re.escape(write.column)}(?![a-z0-9]|_[a-z])"
    if _BOOKKEEPING.fullmatch(write.column) or _only_fills_gaps(column, write.condition):
        return False
    from_elsewhere = re.fullmatch(r"(?i)\W?\w+\W?\.\W?\w+\W?|values\s*\(.*\)|\(\s*select\b.*", write.value)
    if re.search(column, write.value, re.I) and not (is_constant(write.value) or from_elsewhere):
        kept = re.sub(rf"(?i)when\s+\S*{column}\W?\s+is\s+null\s+then\s+\S+", "", write.value)
        blanks = re.search(r"(?i)\b(then|else)\s+(null|'')(?!')", kept)
        misses_rows = not write.condition and re.match(r"(?is)\W*case\b(?!.*\belse\b)", write.value)
        return cuts(write.value) or bool(blanks or misses_rows or _NAMES_A_SIZE.search(write.value))
    if write.column.endswith("_count") and not is_constant(write.value):
        return False  # It is counted again.
    if is_blank(write.value):
        return True
    # One named value becomes another, or one named row gets a new one: the change itself says what is replaced.
    renames = (
        rf"""{column}(?:__in|__exact)?['"`\]]?\s*(?:=>|==?|:|,|\bin\b)\s*[(\[]?\s*(?:n?['"\d:?%{HOLE}]|true|false)"""
    )
    if re.search(rf"{column}(?:__in\s*=|\W?\s+in|:)\s*[(\[][^,()\[\]]+,\s*[^\s)\]]", write.condition, re.I):
        return True  # Several values become one.
    return not (re.search(renames, write.condition, re.I) or _ONE_ROW.search(write.condition))


def effect(write: Write) -> Effect:
    rows = "in the rows that it picks" if write.condition else "in every row"
    code, detail = f"{write.value} {write.condition}", f"`{write.value[:80]}`, {rows}"
    return Effect(Kind.OVERWRITE, write.line, code, write.column, write.table, detail)


def _only_fills_gaps(column: str, condition: str) -> bool:
    empty = (
        rf"""{column}['"`\]]?\s*(?:is\s+null|__isnull\s*=\s*true|\.is_\(none|\.(?:nil|blank)\?|is\s+none"""
        rf"""|(?:=>|=+|:|,)\s*\[?(?:{_EMPTY}(?![\w'"])|\{{\s*['"]?\$exists['"]?:\s*false))"""
        rf"""|(?:where_?null|is_nil|coalesce|ifnull|isnull|if\s+not)[\s(]+['"\w.]*?{column}"""
    )
    negated = rf"(?:exclude|\.not|where_?not)\([^()]*{column}|\bnot[\s(]+\S*{column}\W?\s+is\s+null"
    # `a IS NULL OR b` picks rows that hold a value. An `or` in brackets may belong to another part of the condition.
    ways = re.split(
        r"(?i)\sor\s", re.sub(r"(?i)\([^()]*\)", lambda part: re.sub(r"(?i)\sor\s", " ", part[0]), condition)
    )
    return all(re.search(empty, way, re.I) for way in ways) and not re.search(negated, condition, re.I)
