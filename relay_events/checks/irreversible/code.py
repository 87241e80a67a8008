"""Reads a migration that is a program: the calls that it makes going forwards, and the SQL in its strings."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ast_grep_py import SgNode, SgRoot

from relay_events.checks.irreversible import calls, commands, direction, helpers, sql, syntax
from relay_events.checks.irreversible.calls import Framework
from relay_events.checks.irreversible.effects import Effect, Forward, Kind
from relay_events.checks.irreversible.frameworks import (
    alembic,
    columns,
    django,
    ecto_and_go,
    javascript,
    laravel,
    rails,
    updates,
)
from relay_events.checks.irreversible.sql_text import HOLE
from relay_events.checks.irreversible.syntax import Call

_FRAMEWORKS = {
    "ruby": rails.FRAMEWORK,
    "php": laravel.FRAMEWORK,
    "javascript": javascript.FRAMEWORK,
    "typescript": javascript.FRAMEWORK,
    "elixir": ecto_and_go.ECTO,
    "go": ecto_and_go.GO,
}
_PROSE_CALL = re.compile(
    r"print(ln|f)?|puts|say(_with_time)?|log|info|debug|warn(ing)?|errorf?|raise|_|gettext\w*", re.I
)
_PROSE_KEY = re.compile(r"\W*(help_text|verbose_name\w*|(db_)?comment|description|doc|choices|\w*permissions)\W*")
_LISTS = ("list", "array", "tuple", "argument_list", "arguments")
_LONE_VERB = re.compile(r"\s*(drop|delete|truncate)\s*", re.I)
_LACKS_A_VERB = re.compile(rf"(^|{HOLE}|%s|\}})\s*(table|from|column)\b|alter\s+table\s+\S+\s+({HOLE}|%s|\{{|$)", re.I)
_PASSED_AROUND = re.compile(
    r"drop_?(table|column)s?|RemoveField|DeleteModel|(really_|hard_)?(destroy|delete|purge)(_all|_later)?!?", re.I
)


def read(text: str, language: str, only: set[str] | None = None) -> Forward:
    """The forward part of a migration, or with `only` the functions of those names."""
    framework = _framework(text, language)
    root = SgRoot(text, language).root()
    nodes = direction.forward_nodes(root, framework.inert, only)
    named = [node for node in nodes if node.is_named()]
    found = sum(_strings(named), _calls(named, framework, helpers.Imports(text, language)))
    found.effects.extend(_command_lines(named, {effect.line for effect in found.effects}))
    found.columns.sort(key=lambda column: column.line)
    if only is None and (error := root.find(kind="ERROR")):
        return replace(found + Forward([Effect(Kind.UNREADABLE, syntax.line(error), text)]), steps=[text])
    return replace(found, steps=_steps(nodes))


def _framework(text: str, language: str) -> Framework:
    if language == "python":
        return django.FRAMEWORK if re.search(r"\bdjango\b|\bmigrations\.[A-Z]|\bRun[PS]", text) else alembic.FRAMEWORK
    return _FRAMEWORKS.get(language, Framework(calls.kind_of))


def _calls(nodes: list[SgNode], framework: Framework, imports: helpers.Imports) -> Forward:
    """The effects of calls, and the steps that only the rest of the repository can settle."""
    found, own = Forward(), {name for node in nodes if (name := direction.function_name(node))}
    for node in nodes:
        found.writes.extend(updates.assigned(node))
        if call := syntax.as_call(node):
            found.columns.extend(columns.of(call))
            found.writes.extend(updates.of(call))
            found.uses.extend(imports.uses(call))
            found.rebuilds.extend(alembic.rebuilds(call))
        if (call := call or _passed_around(node)) and (kind := _kind_of(call, framework, own)):
            found.effects.extend(calls.effects(call, kind))
    return found


def _kind_of(call: Call, framework: Framework, own: set[str]) -> Kind | None:
    """A helper that is defined here is judged by its body, not by its name.

    A wrapper named like the framework's own method, which may end in `super`, is still judged by its name.
    """
    if call.name not in own:
        return framework.kind_of(call) or (Kind.SUSPECT if calls.hands_over_the_database(call) else None)
    is_helper = call.receiver in ("", "self", "this", "$this") and calls.kind_of(call) is Kind.SUSPECT
    return None if is_helper else framework.kind_of(call)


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


def _strings(nodes: list[SgNode]) -> Iterator[Forward]:
    """Any string may reach the database, by way of a variable or a helper, unless it is plainly for people."""
    values: list[tuple[SgNode, str]] = []
    joined: set[SgNode] = set()
    for node in nodes:
        if node not in joined and (value := syntax.string_value(node)):
            values.append((node, value))
            joined |= {piece for piece, _ in syntax.pieces(node)}
    verb_is_missing = any(_LACKS_A_VERB.search(value) for _, value in values)
    for node, value in values:
        line = syntax.line(node)
        found = replace(sql.read(value, line), steps=[]) if sql.may_matter(value) else Forward()
        if verb_is_missing and _LONE_VERB.fullmatch(value):
            found.effects.append(Effect(Kind.SUSPECT, line, value))
        if re.fullmatch(r"\S*\.sql", value, re.I):
            found.effects.append(Effect(Kind.SCRIPT, line, value))
        if not found.effects and " " in value and commands.destroys(value):
            found.effects.append(Effect(Kind.STORE, line, " ".join(value.split())))
        if any(vars(found).values()) and not _is_prose(node):
            yield found


def _command_lines(nodes: list[SgNode], known: set[int]) -> Iterator[Effect]:
    """A command that is given word by word: `run(["rm", "-rf", path])`, `spawn("dropdb", ["shop"])`."""
    for node in nodes:
        given = syntax.parts(node) if node.kind() in _LISTS else []
        if len(given) > 1 and syntax.is_string(given[0]) and re.fullmatch(r"\W[\w./-]+\W", given[0].text()):
            spelt = (each for part in given for each in (syntax.parts(part) if part.kind() in _LISTS else [part]))
            command = " ".join(syntax.string_value(each) or each.text()[:80] for each in spelt)
            if commands.starts_a_loss(command) and syntax.line(node) not in known:
                yield Effect(Kind.STORE, syntax.line(node), command)


def _is_prose(node: SgNode) -> bool:
    for ancestor in node.ancestors():
        if ancestor.kind() in ("keyword_argument", "pair") and _PROSE_KEY.fullmatch(ancestor.children()[0].text()):
            return True
        if call := syntax.as_call(ancestor):
            block = call.node.field("block")
            in_block = block is not None and block.range().start.index <= node.range().start.index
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
