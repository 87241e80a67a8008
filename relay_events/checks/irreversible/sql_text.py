"""Tells SQL that runs from comments and data.

The input is of unknown dialect and often a fragment with holes, which a SQL library's tokenizer rejects.
"""

import re
from collections.abc import Iterator
from itertools import groupby

HOLE = "\ufffc"
"""Stands for a part of a statement that is only known at run time."""

_PIECES = r"""
    (?P<comment> --[^\r\n]* | /\*(?!M?!){remark}\*/ | ^[ \t]*\#(?=[\s\#])[^\r\n]* {comment})
  | (?P<string> '(?:[^'{escape}]|''{escaped})*+' )
  | (?P<body> (?<![\w$])(?P<tag>\$(?:[a-z_]\w*)?\$)(?!\s*[\r\n]+\s*delimiter)(?P<inside>.*?)(?P=tag) )
  | "[^"\r\n]*" | `[^`\r\n]*` | \[[\w '-]*\]
"""
_FLAGS = re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE
STANDARD = re.compile(_PIECES.format(comment="", escape="", escaped="", remark=r"(?:/\*.*?\*/|(?!/\*|\*/).)*+"), _FLAGS)
MYSQL = re.compile(_PIECES.format(comment=r"| \#[^\r\n]*", escape=r"\\", escaped=r"|\\.", remark=".*?"), _FLAGS)

_RUNS_STRINGS = re.compile(
    r"\b(exec(ute)?\b(?!\s+(function|procedure|on)\b)|prepare\b|sp_\w*(exec|foreach)|dblink|cron\.sched|(do"
    r"|as)\s+e?'|gexec\b)",
    re.IGNORECASE,
)
_PLACEHOLDER = r"\{\{[^{}\n]*\}\}|\{[\w.:]*\}|(?<=%)\(\w+\)"
PART = rf"""(?:"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\]|(?:[\w$#@%:?&{HOLE}]|{_PLACEHOLDER})++)"""
NAME = rf"{PART}(?:\s*\.\s*{PART})*+"
IF_EXISTS = r"(?:if\s+(?:not\s+)?exists\b\s*)?"


def matches(pattern: re.Pattern[str], text: str, first_line: int = 1) -> Iterator[tuple[int, re.Match[str]]]:
    """Each match, with the line that it starts on."""
    return ((first_line + text.count("\n", 0, found.start()), found) for found in pattern.finditer(text))


def rule(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.DOTALL)


def plain(written: str) -> str | None:
    """The name as code would mention it: no schema, no quotes. None if it is only known at run time."""
    last = (re.findall(PART, written) or [""])[-1].strip('"`[]')
    return last if last and not re.search(rf"[{HOLE}%{{?@:&]|^\$", last) else None


def blank(text: str) -> str:
    """Spaces in the place of text, so that every offset and line number still holds."""
    return re.sub(r"[^\n]", " ", text)


def dialects(sql: str) -> list[re.Pattern[str]]:
    """Dialects disagree on where a string or comment ends, and the wrong guess would hide a statement inside one."""
    return [STANDARD, MYSQL] if re.search(r"\\'|#.*(?:'|/\*|\$)|/\*(?:(?!\*/)[\s\S])*?/\*", sql) else [STANDARD]


def without_comments(sql: str, dialect: re.Pattern[str]) -> str:
    def replace(piece: re.Match[str]) -> str:
        if piece["body"]:
            return piece["tag"] + without_comments(piece["inside"], dialect) + piece["tag"]
        return blank(piece[0]) if piece["comment"] else piece[0]

    return dialect.sub(replace, sql)


def running(sql: str, dialect: re.Pattern[str]) -> str:
    """Comment-free SQL with its data blanked. Strings stay if the script can execute them."""
    code = without_strings(sql, dialect)
    return without_strings(sql, dialect, keep=True) if _RUNS_STRINGS.search(code) else code


def statements(sql: str) -> list[str]:
    """Each statement of comment-free SQL, with the layout outside its strings evened out."""
    tokens = re.findall(r"'[^']*'|\w+|\S", sql)
    return [" ".join(statement) for ends, statement in groupby(tokens, lambda token: token == ";") if not ends]


def without_strings(sql: str, dialect: re.Pattern[str], keep: bool = False) -> str:
    def replace(piece: re.Match[str]) -> str:
        if piece["body"]:
            return piece["tag"] + without_strings(piece["inside"], dialect, keep) + piece["tag"]
        if not piece["string"]:
            return piece[0]
        inside = piece[0][1:-1]
        if not keep:
            return f"'{blank(inside)}'"
        # The quote becomes a hole if more text will be joined on, and otherwise ends the string's statement.
        return f" {inside}{HOLE if inside.endswith((' ', '_')) else ';'}"

    return dialect.sub(replace, sql)
