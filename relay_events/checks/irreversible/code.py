"""Reads a migration that is a program: the calls that it makes going forwards, and the SQL in its strings."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot

from relay_events.checks.irreversible import calls, direction, sql, syntax
from relay_events.checks.irreversible.calls import Framework
from relay_events.checks.irreversible.effects import Effect, Forward, Kind
from relay_events.checks.irreversible.frameworks import alembic, django, javascript, laravel, neighbours, rails
from relay_events.checks.irreversible.sql_text import HOLE
from relay_events.checks.irreversible.syntax import Call

_FRAMEWORKS = {
    "ruby": rails.FRAMEWORK,
    "php": laravel.FRAMEWORK,
    "javascript": javascript.FRAMEWORK,
    "typescript": javascript.FRAMEWORK,
    "elixir": neighbours.ECTO,
    "go": neighbours.GO,
}
_PROSE_CALL = re.compile(
    r"print(ln|f)?|puts|say(_with_time)?|log|info|debug|warn(ing)?|errorf?|raise|_|gettext\w*", re.I
)
_PROSE_KEY = re.compile(r"\W*(help_text|verbose_name\w*|(db_)?comment|description|doc|choices|\w*permissions)\W*")
_LONE_VERB = re.compile(r"\s*(drop|delete|truncate)\s*", re.I)
_LACKS_A_VERB = re.compile(rf"(^|{HOLE}|%s|\}})\s*(table|from|column)\b|alter\s+table\s+\S+\s+({HOLE}|%s|\{{|$)", re.I)
_PASSED_AROUND = re.compile(
    r"drop_?(table|column)s?|RemoveField|DeleteModel|(really_|hard_)?(destroy|delete|purge)(_all|_later)?!?", re.I
)


def read(text: str, language: str) -> Forward:
    framework = _framework(text, language)
    root = SgRoot(text, language).root()
    nodes = direction.forward_nodes(root, framework.inert)
    effects = [*_calls(nodes, framework), *_strings(nodes)]
    if error := root.find(kind="ERROR"):
        effects.append(Effect(Kind.UNREADABLE, syntax.line(error), text))
        return Forward(effects, [text])
    return Forward(effects, _steps(nodes))


def _framework(text: str, language: str) -> Framework:
    if language == "python":
        return django.FRAMEWORK if re.search(r"\bdjango\b|\bmigrations\.[A-Z]|\bRun[PS]", text) else alembic.FRAMEWORK
    return _FRAMEWORKS.get(language, Framework(calls.judge))


def _calls(nodes: list[SgNode], framework: Framework) -> Iterator[Effect]:
    # A helper that is defined here is judged by its body, not by its name.
    helpers = {name for node in nodes if (name := direction.function_name(node))}
    for node in nodes:
        call = syntax.as_call(node) or _passed_around(node)
        if call and not (call.name in helpers and _is_own(call)):
            found = framework.judge(call)
            if not found and call.name not in helpers and calls.hands_over_the_database(call):
                found = calls.effects(call, Kind.SUSPECT)
            yield from found


def _is_own(call: Call) -> bool:
    """A wrapper named like the framework's own method, which may end in `super`, is still judged by its name."""
    return call.receiver in ("", "self", "this", "$this") and calls.kind_of(call) is Kind.SUSPECT


def _passed_around(node: SgNode) -> Call | None:
    """A destructive function that is named without being called: `each(&:destroy)`, an alias, `getattr`."""
    if node.kind() not in ("identifier", "property_identifier", "simple_symbol", "string_content"):
        return None
    name = node.text().lstrip(":")
    if not _PASSED_AROUND.fullmatch(name):
        return None
    parent, outer = node.ancestors()[:2] if len(node.ancestors()) > 1 else (node, node)
    if node.kind() in ("simple_symbol", "string_content"):
        caller = next(syntax.enclosing_calls(node), None)
        passed = parent.kind() == "block_argument" or (caller and caller.name in ("send", "public_send", "getattr"))
    else:
        member = parent.kind() in ("attribute", "member_expression") and parent.text().endswith(name)
        passed = outer.kind() == "aliased_import" or (member and syntax.as_call(outer) is None)
    return Call(outer, name.rstrip("!"), "", [], {}) if passed else None


def _strings(nodes: list[SgNode]) -> Iterator[Effect]:
    """Any string may reach the database, by way of a variable or a helper, unless it is plainly for people."""
    values: list[tuple[SgNode, str]] = []
    joined: set[tuple[int, int, str]] = set()
    for node in nodes:
        if syntax.span(node) not in joined and (value := syntax.string_value(node)) is not None:
            values.append((node, value))
            joined |= {syntax.span(piece) for piece, _ in syntax.pieces(node)}
    verb_is_missing = any(_LACKS_A_VERB.search(value) for _, value in values)
    for node, value in values:
        line = syntax.line(node)
        found = sql.read(value, line).effects
        if verb_is_missing and _LONE_VERB.fullmatch(value):
            found.append(Effect(Kind.SUSPECT, line, value))
        if re.fullmatch(r"\S*\.sql", value, re.I):
            found.append(Effect(Kind.SCRIPT, line, value))
        if found and not _is_prose(node):
            yield from found


def _is_prose(node: SgNode) -> bool:
    for ancestor in node.ancestors():
        if ancestor.kind() in ("keyword_argument", "pair") and _PROSE_KEY.fullmatch(ancestor.children()[0].text()):
            return True
        if call := syntax.as_call(ancestor):
            block = call.node.field("block")
            in_block = block is not None and syntax.span(block) <= syntax.span(node)
            return not in_block and bool(_PROSE_CALL.fullmatch(call.name) or call.name.endswith(("Error", "Exception")))
        if ancestor.kind() in ("raise_statement", "throw_statement", "throw_expression", "echo_statement"):
            return True
    return False


def _steps(nodes: list[SgNode]) -> list[str]:
    """Each line's tokens. Python's indentation says what a condition guards, so it counts."""
    lines: defaultdict[int, list[str]] = defaultdict(list)
    indented = bool(nodes) and nodes[0].kind() == "module"
    for node in nodes:
        if node.is_leaf() or syntax.is_string(node):
            tokens = lines[syntax.line(node)]
            if indented and not tokens:
                tokens.append(" " * node.range().start.column)
            tokens.append(node.text())
    return [" ".join(tokens) for tokens in lines.values()]
