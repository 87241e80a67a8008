"""Reads a shell script: its destructive commands, the SQL that it sends, and the files that it runs."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ast_grep_py import SgNode, SgRoot

from relay_events.checks.irreversible import commands, sql, syntax, throwaway
from relay_events.checks.irreversible.effects import Effect, Forward, Kind
from relay_events.checks.irreversible.sql_text import HOLE

_ONLY_TALKS = re.compile(r"@?(echo|printf|cat|grep|sed|read|log\w*|warn\w*|info|die|error|usage|say|which|command|:)")
_RUNS_A_FILE = re.compile(
    r"(?<![\w/.-])[\w./-]+\.(?:sh|sql|py|rb|[cm]?[jt]s)\b|(?<![\w/])\.?/?(?:bin|scripts?)/[\w/-]+"
)
_ONLY_HANDLES = re.compile(r"(cp|mv|rm|chmod|chown|ls|git|scp|ln|test|shellcheck|\w*dump|[\w ]*(lint|prettier|ruff))\b")
_STRINGS = ("string", "raw_string", "heredoc_body", "ansi_c_string")
_VARIABLE = re.compile(r"\$\{[^}]*\}|\$[A-Za-z_]\w*")


def read(text: str, first_line: int = 1) -> Forward:
    root, found = SgRoot(text, "bash").root(), Forward()
    values = dict(re.findall(r"(?m)^\s*(?:export |readonly )?(\w+)=['\"]?([^\s'\"]+)['\"]?$", text))
    for node in root.find_all(kind="command"):
        command = " ".join(node.text().replace("\\\n", " ").split())
        # A variable's value may show that the target is a scratch folder or a test's database, or that it is not.
        spelt = re.sub(r"\$\{?(\w+)\}?", lambda name: values.get(name[1], name[0]), command)
        line = first_line + syntax.line(node) - 1
        if _is_idle(node):
            continue
        if commands.destroys(spelt) or _is_fed_a_loss(node, spelt):
            found.effects.append(Effect(Kind.STORE, line, command))
        elif not _ONLY_HANDLES.match(command) and not commands.is_a_trial(spelt):
            found.effects.extend(Effect(Kind.SCRIPT, line, path) for path in _RUNS_A_FILE.findall(spelt))
    if commands.SQL_CLIENT.search(text):
        for node, statement in _sent(root, values):
            found += replace(sql.read(statement, first_line + syntax.line(node) - 1), steps=[], routines=[])
    return found


def _is_fed_a_loss(node: SgNode, command: str) -> bool:
    """A shell or a client may take its commands from a heredoc or a pipe."""
    whole = node.parent()
    if not whole or whole.kind() not in ("redirected_statement", "pipeline"):
        return False
    fed = "".join(each.text() for each in whole.find_all(kind="heredoc_body"))
    if re.search(r"\b(mongo(sh)?|redis-cli)\b", command):
        return commands.destroys(" ".join([command, *re.sub(r"[|'\"]", " ", whole.text()).split()]))
    return bool(re.search(r"\b(ssh|bash|sh)\b", command)) and any(map(commands.destroys, fed.splitlines()))


def _sent(root: SgNode, values: dict[str, str]) -> Iterator[tuple[SgNode, str]]:
    for node in root.find_all(any=[{"kind": kind} for kind in _STRINGS]):
        owner = next((each for each in node.ancestors() if each.kind() in ("command", "redirected_statement")), None)
        if owner and owner.kind() == "redirected_statement":
            owner = owner.find(kind="command")
        around = owner.text().replace(node.text(), "") if owner else ""
        around = re.sub(r"\$\{?(\w+)\}?", lambda name: values.get(name[1], name[0]), around)
        if not _is_idle(owner or node) and not commands.is_a_trial(around):
            inside = node.text() if node.kind() == "heredoc_body" else node.text().lstrip("$")[1:-1]
            inside = _VARIABLE.sub(HOLE, inside).replace('\\"', '"').replace("\\`", "`")
            # `ssh host "psql -c '...'"` holds a command, whose own strings hold the SQL.
            nested = commands.SQL_CLIENT.search(inside) and re.findall(r"""\s-\w\s*(['"])(.*?)\1""", inside, re.S)
            for statement in [text for _, text in nested] if nested else [inside]:
                dropped = re.findall(r"(?i)\b(?:drop|create)\s+(?:database|schema)\s+(?:if exists\s+)?(\S+)", statement)
                if not (dropped and all(map(throwaway.is_named_as_one, dropped))):
                    yield node, statement


def _is_idle(node: SgNode) -> bool:
    """Whether a command only prints, or runs only for tests or on a developer's machine."""
    name, above = node.field("name"), node.ancestors()
    piped = any(each.kind() == "pipeline" for each in above[:2]) or bool(node.find(kind="pipeline"))
    piped = piped or (
        bool(above) and above[0].kind() == "redirected_statement" and "|" in above[0].text().split("\n")[0]
    )
    if node.kind() == "command" and name and _ONLY_TALKS.fullmatch(name.text()) and not piped:
        return True
    for inner, outer in zip([node, *above], above, strict=False):
        if outer.kind() in ("function_definition", "case_item") and throwaway.is_named_as_one(_head(outer)):
            return True
        branch = outer.kind() == "if_statement" and inner.kind() not in ("else_clause", "elif_clause")
        if branch and throwaway.guards(_head(outer)):
            return True
    return False


def _head(node: SgNode) -> str:
    return next((part.text().removeprefix("test ") for part in syntax.parts(node)), "")
