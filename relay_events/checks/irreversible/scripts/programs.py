"""Reads a program that is not a migration. How much counts depends on when it runs.

A seed or a deploy script is read much as a migration is. Elsewhere only what empties a whole table or store counts,
and only on the way to the application's start: its own deletes, which a user asks for, are its job.
"""

import re
from collections import defaultdict
from dataclasses import replace

from ast_grep_py import SgNode, SgRoot

from relay_events.checks.irreversible import code, commands, direction, stores, syntax, throwaway
from relay_events.checks.irreversible.effects import Effect, Forward, Kind
from relay_events.checks.irreversible.scripts import prefilter
from relay_events.checks.irreversible.vocabulary import words

_STARTS = re.compile(
    r"\b(main|boot(strap)?|start ?up|init(iali[sz]e\w*)?|lifespan|ready|(create|make|build) app|post construct|set ?up"
    r"|before (first request|serving)|on (start\w*|create|upgrade|open)|ensure (schema|tables|db)|create (tables"
    r"|schema)"
    r"|(command line|application) runner|seed\w*)\b|^(start|connect|configure)( (server|app|db|database|async))?$"
)
_ALL_STARTS = re.compile(r"(?i)start_?up|boot")
_HANDLES = re.compile(r"get|post|put|patch|delete|all|route|command|action|task|schedule|Handle(Func)?|Map[A-Z]\w+")
_FUNCTIONS = (*direction.SCOPES, "lambda", "func_literal", "lambda_expression", "constructor_declaration", "do_block")
_CONDITIONS = ("if", "if_statement", "if_expression", "if_modifier", "unless", "unless_modifier")
_SQL = re.compile(r"(?i).*\b(drop (table|schema|database|column)|truncate|delete from|alter table) [^(]")
_ON_A_DATABASE = re.compile(
    r"\b(drop_?(table|column|collection|schema|database)\w*|delete_(all|many)|destroy_all|delete(All|Many)\w*"
    r"|bulkDelete"
    r"|ExecuteDelete\w*|RemoveRange)\b|Schema::drop|(\.|->|::)(truncate|drop)\(\s*(\)|\{|engine|bind|checkfirst)"
    r"|\.truncate$"
    r"|(\bobjects\b|\b(query|table|knex|db|trx|where\w*|createQueryBuilder)\().*(\.|->)(del|delete)\(\)"
    r"|\.destroy\(\s*\{|\b(db|session)\.(execute\()?delete\(|[rR]epo\w*(\(\w+\))?\.(clear\(\)|delete\(\{)",
    re.IGNORECASE,
)
_PICKS_ROWS = re.compile(
    r"(?i)\b(where(?!\W*\{\s*\})|filter|exclude|using)|(many|all)\w*\(\s*(\{\s*[^\s}]|(?-i:[a-z]))"
)
_CLASS_NAMES = re.compile(r"\btruncate\b(?! table| only|\s*\().*\w - \w|\w - \w+ truncate\b")  # As in Tailwind CSS.
_ROUTE = re.compile(r"(\w+\.)?delete[ (][:'\"]")
_UNCERTAIN = (Kind.SUSPECT, Kind.UNREADABLE, Kind.NEW_TABLE, Kind.RECREATE, Kind.MODEL, Kind.REBUILD)
_NEVER_AT_HOME = re.compile(
    r"(?i:\bdrop_all\(|EnsureDeleted|fallbackToDestructiveMigration\(|DropCreateDatabase)"
    r"|\bsynchronize\(true|\bsync\(\s*\{[^}]*\b(force|alter):\s*true"
)


def read(text: str, language: str, *, deployed: bool, entry: str) -> Forward:
    """`deployed` says that the whole file runs, as a seed does, and `entry` is its name if it is an entry point."""
    root = SgRoot(text, language).root()
    running = set(range(text.count("\n") + 2)) if deployed or _ALL_STARTS.match(entry) else _start_up_lines(root)
    starting = "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number in running)
    if not (deployed or entry or prefilter.in_program(starting) or _NEVER_AT_HOME.search(text)):
        return Forward()
    found = code.read(text, language)
    idle = _idle_lines(root) if found.effects or found.uses or found.writes else set()
    effects = [
        effect
        for effect in found.effects
        if effect.line not in idle
        and (_always_counts(effect) or (effect.line in running and is_plain(effect, wholesale=not deployed)))
    ]
    kept = Forward([replace(e, kind=Kind.STORE) if e.kind is Kind.SUSPECT else e for e in effects])
    kept.uses.extend(use for use in found.uses if use.line in running - idle and use.kind == "function")
    kept.writes.extend(w for w in found.writes if w.line in running - idle and w.table and not w.condition)
    return kept


def _always_counts(effect: Effect) -> bool:
    return effect.kind is not Kind.UNREADABLE and bool(_NEVER_AT_HOME.search(effect.code))


def is_plain(effect: Effect, *, wholesale: bool) -> bool:
    """Whether the code leaves no doubt that it works on a store, and with `wholesale` that it spares nothing."""
    if effect.kind is Kind.SCRIPT:
        return True
    if effect.kind is Kind.STORE:
        named = " ".join(words(effect.code.partition("(")[0] + " " + effect.code.rpartition(".")[2]))
        if stores.ON_FILES.search(effect.code):
            return any(map(commands.is_data, re.findall(r"[\w./-]+", effect.code.partition("(")[2] or effect.code)))
        return not wholesale or bool(stores.WIPES.search(named)) or commands.destroys(effect.code)
    if effect.kind is Kind.SUSPECT and re.search(
        r"(?i)RemoveRange|ExecuteDelete|deleteAll|call_command\(.flush", effect.code
    ):
        return True
    if effect.kind in _UNCERTAIN or not (_SQL.match(effect.code) or _ON_A_DATABASE.search(effect.code)):
        return False
    if _ROUTE.match(effect.code) or (effect.kind is Kind.TRUNCATE and _CLASS_NAMES.search(effect.code)):
        return False
    if throwaway.SCRATCH.search(effect.table or "") or throwaway.is_named_as_one(effect.name or ""):
        return False
    return not (wholesale and effect.kind is Kind.ROWS and _PICKS_ROWS.search(effect.code))


def _lines(node: SgNode) -> set[int]:
    return set(range(syntax.line(node), node.range().end.line + 2))


def _idle_lines(root: SgNode) -> set[int]:
    """The lines that run only for tests or on a developer's machine."""
    idle: set[int] = set()
    for node in syntax.descendants(root):
        if node.kind() in _CONDITIONS and (condition := node.field("condition")):
            body = syntax.first_field(node, "consequence", "body")
            tested = ("not " if node.kind().startswith("unless") else "") + condition.text()
            if body and throwaway.guards(tested):
                idle |= _lines(body)
            elif body and re.match(r"\W*(return|abort|raise|throw|exit)", body.text()) and _is_production(tested):
                idle |= set(range(node.range().end.line + 2, max(_lines(node.parent() or node)) + 1))
        elif node.kind() in (*_FUNCTIONS, "mod_item") and throwaway.is_named_as_one(_name(node)):
            idle |= _lines(node)
    return idle


def _is_production(condition: str) -> bool:
    opposite = re.sub(r"!|\bnot\b", "", condition) if re.search(r"!|\bnot\b", condition) else f"not {condition}"
    return throwaway.guards(opposite)


def _name(function: SgNode) -> str:
    """A function's name, with its decorators and annotations."""
    parent = function.parent() or function
    named = function.field("name") or (parent.field("name") if parent.kind() == "variable_declarator" else None)
    if function.kind() == "function_declaration" and not named:
        named = function.find(kind="simple_identifier")
    return named.text() if named else ""


def _marks(function: SgNode) -> str:
    parent = function.parent() or function
    around = [*function.children(), *(parent.children() if parent.kind() == "decorated_definition" else ())]
    return " ".join(node.text() for node in around if node.kind() in ("decorator", "modifiers", "type_identifier"))


def _start_up_lines(root: SgNode) -> set[int]:
    """The lines at the top level, in functions named like a start, and in the functions that those call."""
    waiting: defaultdict[str, list[SgNode]] = defaultdict(list)
    called: set[str] = set()
    pending = syntax.parts(root)
    while pending:
        node = pending.pop()
        if node.kind() == "unary_operator" and node.text().startswith("@"):
            continue  # Elixir's `@spec` names a function without calling it.
        name = _own_name(node) if node.kind() in _FUNCTIONS else _elixir_name(node)
        if name and name not in called and not _is_a_start(name, _marks(node)):
            waiting[name].append(node)
            continue
        if call := syntax.as_call(node):
            called.add(call.name)
            pending += waiting.pop(call.name, ())
        pending += syntax.parts(node)
    later = (_lines(node) for nodes in waiting.values() for node in nodes)
    return _lines(root).difference(*later)


def _own_name(function: SgNode) -> str:
    """Empty for a block or a callback, which runs when the code around it does, unless it handles a request."""
    if name := _name(function):
        return name
    outer = next(syntax.enclosing_calls(function), None)
    return "<handler>" if outer is None or _HANDLES.fullmatch(outer.name) else ""


def _elixir_name(node: SgNode) -> str:
    target = node.field("target") if node.kind() == "call" else None
    defined = target and re.match(r"def(?:p|macrop?)?\s+(\w+)", node.text())
    return defined[1] if defined else ""


def _is_a_start(name: str, marks: str) -> bool:
    routed = re.search(r"\.(get|post|put|patch|delete|route|command)\(|#\[(get|post|put|delete)", marks)
    return not routed and any(_STARTS.search(" ".join(words(each))) for each in (name, marks))
