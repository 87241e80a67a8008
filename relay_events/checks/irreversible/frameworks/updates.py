"""The columns that a call or an assignment writes to, in each framework's way of saying it."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from relay_events.checks.irreversible import calls, overwrites, sql, syntax
from relay_events.checks.irreversible.effects import Write
from relay_events.checks.irreversible.syntax import Call

_UPDATES = re.compile(r"(bulk )?update( (all|many|columns?|attributes?))?|values|set|set property")
_QUERY = re.compile(
    r"\bobjects\b|^(::)?[A-Z][\w:]*($|\.)|\b(knex|trx|db|table|query|update\w*|collection|where\w*|filter\w*)\("
    r"|^(db|prisma)\."
    r"|^query_?[iI]nterface$|^q$"
)
_PICKS = re.compile(r"(?:\.|->|::)(?=(?:\w*[wW]here\w*|filter\w*|exclude|find\w*|get|first)\b)")
_PAIRS = ("pair", "keyword_argument", "array_element_initializer")
_LOOPS = re.compile(r"for(each|_in)?_statement|do_block|block")
_ANOTHER_COLUMN = re.compile(r"\b(raw|ref|F|col|literal|sql)\(|\.c\.\w")
_SAVES = re.compile(r"(\.|->)(save!?|bulk_update|commit)\b")


def of(call: Call) -> Iterator[Write]:
    phrase = " ".join(call.words)
    if not _UPDATES.fullmatch(phrase) or (phrase in ("values", "set") and "update" not in call.receiver.lower()):
        return
    whole = [call, *syntax.chained_calls(call)][-1].node.text()
    in_bulk = len(call.words) > 1 and call.words[1] in ("all", "many", "update")
    on_a_query = in_bulk or bool(_QUERY.search(call.receiver))
    source = _source(call.node, call.receiver)
    condition = " ".join(_PICKS.split(source + whole[len(call.node.text()) :], maxsplit=1)[1:])
    arguments = list(call.positional)
    if phrase == "bulk update":
        arguments, condition = arguments[1:2], "".join(each.text() for each in arguments[2:])
    elif phrase == "update many" and len(arguments) > 1:
        arguments, condition = arguments[1:2], arguments[0].text()
    elif picked := re.search(r"\bwhere:.*", call.node.text(), re.S):
        condition += picked[0]
    condition = " ".join(f"{condition} {_guards(call.node)}".split()).strip("{}[] ")
    table, line = calls.source(call), syntax.line(call.node)
    pairs = [*call.keywords.items(), *(pair for argument in arguments for pair in _pairs(argument))]
    if len(arguments) == 2 and not pairs and (name := syntax.first_name(arguments[0])):
        pairs = [(name, arguments[1])]
    for column, node in pairs:
        value = " ".join(node.text().split())
        if column in ("set", "data") and any(_pairs(node)):
            yield from (Write(line, table, key, each.text(), condition) for key, each in _pairs(node))
        elif column != "synchronize_session" and _is_telling(column, value, condition, on_a_query, call):
            yield Write(line, table, column, value, condition)
    if phrase == "update all" and arguments and (text := syntax.string_value(arguments[0])):
        yield from (Write(line, table, w.column, w.value, condition) for w in sql.read(f"update t set {text}").writes)


def assigned(node: SgNode) -> Iterator[Write]:
    """`row.note = ""` in a loop that saves its rows."""
    if node.kind() not in ("assignment", "assignment_expression"):
        return
    left, right = node.field("left"), node.field("right")
    target = re.fullmatch(r"(?!self\b|\$?this\b)(\$?\w+)(?:\.|->)(\w+)", left.text()) if left else None
    if not target or not right or not _is_loop_variable(node, target[1]):
        return
    from_another = re.fullmatch(rf"{re.escape(target[1])}(?:\.|->)(?!{target[2]}$)\w+", right.text())
    replaces = overwrites.discards(right.text()) or from_another or not _reads(node, target[2])
    if replaces and _SAVES.search(node.ancestors()[-1].text()):
        condition = " ".join([*_PICKS.split(_source(node, target[1]), maxsplit=1)[1:], _guards(node)]).strip()
        yield Write(syntax.line(node), None, target[2], right.text(), condition)


def _reads(node: SgNode, column: str) -> bool:
    """Whether a loop around the write reads the column, so that the new value may be a conversion of the old."""
    read = rf"(\.|->){re.escape(column)}\b(?!\s*=[^=~])|\[['\":]{re.escape(column)}\b"
    return any(re.search(read, loop.text()) for loop in _loops(node))


def _is_telling(column: str, value: str, condition: str, on_a_query: bool, call: Call) -> bool:
    """A value computed from a row's own is taken for a conversion, and `update` on a plain name for a dictionary's."""
    if on_a_query:
        looped = any(_LOOPS.fullmatch(each.kind()) for each in _loops(call.node))
        return overwrites.discards(value) or not (looped or (condition and not _ANOTHER_COLUMN.search(value)))
    if _is_loop_variable(call.node, call.receiver):
        return overwrites.discards(value) or not _reads(call.node, column)
    return bool(_QUERY.search(_source(call.node, call.receiver))) and overwrites.discards(value)


def _pairs(node: SgNode) -> Iterator[tuple[str, SgNode]]:
    for part in syntax.parts(node):
        if part.kind() == "keywords":
            yield from _pairs(part)
        elif part.kind() in _PAIRS and len(sides := syntax.parts(part)) == 2:
            key = (re.findall(r"\$?\w+", sides[0].text()) or [""])[-1]
            if key in ("$set", "data", "set") and any(_pairs(sides[1])):
                yield from _pairs(sides[1])
            elif key != "where" and not key.startswith("$"):
                yield key, sides[1]


def _loops(node: SgNode) -> Iterator[SgNode]:
    for outer in node.ancestors():
        if outer.kind().startswith("for") or (outer.kind() in ("do_block", "block") and outer.field("parameters")):
            yield outer


def _is_loop_variable(node: SgNode, name: str) -> bool:
    heads = (loop.text().partition("\n")[0] for loop in _loops(node))
    return bool(name) and any(re.search(rf"(for\W+(\w+ )?|\||as ){re.escape(name)}\b", head) for head in heads)


def _source(node: SgNode, receiver: str) -> str:
    """The query behind a receiver: itself, what it was assigned, or what its loop runs over."""
    first = re.match(r"\$?[a-z_]\w*", receiver)
    if not first:
        return receiver
    if _is_loop_variable(node, first[0]):
        loop = next(_loops(node))
        owner = loop.parent() if loop.field("parameters") else loop
        return re.split(r"\n|(?:\{|\bdo)\s*\|", (owner or loop).text())[0]
    earlier = node.ancestors()[-1].text()[: node.range().start.index]
    return "".join(re.findall(rf"(?<![\w.]){re.escape(first[0])} = (.*)", earlier)[-1:]) + receiver


def _guards(node: SgNode) -> str:
    conditions = (outer.field("condition") for outer in node.ancestors())
    return " ".join(f"if {condition.text()}" for condition in conditions if condition)
