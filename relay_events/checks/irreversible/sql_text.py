"""Tells SQL that runs from comments and data.

The input is of unknown dialect and often a fragment with holes, which a SQL library's tokenizer rejects.
"""

import re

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
    r"\b(exec(ute)?\b(?!\s+(function|procedure|on)\b)|prepare\b|sp_\w*(exec|foreach)|dblink|cron\.sched|(do|as)\s+e?'|gexec\b)",
    re.IGNORECASE,
)
_TRIGGER = re.compile(r"\bcreate\s+(?:(?:or\s+\w+|temp\w*|definer\s*=\s*\S+)\s+)*trigger\b[^;]*?\bbegin\b", re.I)
_TRIGGER_FUNCTION = re.compile(r"\breturns\s+trigger\b[^;$]*(\$\w*\$).*?\1", re.I | re.DOTALL)
_BLOCK = re.compile(r"\b(?:(begin|case)|end(?:\s+(if|loop|while|repeat)|\s+case)?)\b", re.I)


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
    """Comment-free SQL with data and trigger bodies blanked. Strings stay if the script can execute them."""
    code = _without_strings(sql, dialect, keep=False)
    if _RUNS_STRINGS.search(code):
        code = _without_strings(sql, dialect, keep=True)
    return _without_triggers(code)


def statements(sql: str) -> list[str]:
    """Each statement of comment-free SQL, with the layout outside its strings evened out."""
    tokens = re.findall(r"'[^']*'|\w+|\S", sql)
    found: list[list[str]] = [[]]
    for token in tokens:
        if token == ";":
            found.append([])
        else:
            found[-1].append(token)
    return [" ".join(statement) for statement in found if statement]


def _without_strings(sql: str, dialect: re.Pattern[str], keep: bool) -> str:
    def replace(piece: re.Match[str]) -> str:
        if piece["body"]:
            return piece["tag"] + _without_strings(piece["inside"], dialect, keep) + piece["tag"]
        if not piece["string"]:
            return piece[0]
        inside = piece[0][1:-1]
        if not keep:
            return f"'{blank(inside)}'"
        # The quote becomes a hole if more text will be joined on, and otherwise ends the string's statement.
        return f" {inside}{HOLE if inside.endswith((' ', '_')) else ';'}"

    return dialect.sub(replace, sql)


def _without_triggers(code: str) -> str:
    """A trigger's body runs on later writes, not when the migration does."""
    code = _TRIGGER_FUNCTION.sub(lambda function: blank(function[0]), code)
    for trigger in list(_TRIGGER.finditer(code)):
        if re.search(r"\bexecute\b|\bgo\b", trigger[0], re.I):
            continue
        depth = 1
        for word in _BLOCK.finditer(code, trigger.end()):
            depth += 1 if word[1] else 0 if word[2] else -1
            if depth == 0:
                code = code[: trigger.end()] + blank(code[trigger.end() : word.start()]) + code[word.start() :]
                break
    return code
