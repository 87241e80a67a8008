"""The stores that a program declares with Pulumi, the CDKs or SST."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ast_grep_py import SgNode, SgRoot

from relay_events.checks.irreversible import syntax
from relay_events.checks.irreversible.declared import resources
from relay_events.checks.irreversible.declared.resources import Resource

_MADE = ("new_expression", "object_creation_expression", "call", "call_expression")
_OPTIONS = ("pair", "keyword_argument", "keyed_element", "assignment_expression")
_KEPT = re.compile(r"(?i)RemovalPolicy[._]RETAIN|retain_?on_?delete\W+true")
_BARE = {"Table": "dynamodb", "TableV2": "dynamodb", "Queue": "sqs", "Key": "kms", "Stream": "kinesis"}


def stores(path: str, text: str, language: str) -> Iterator[Resource]:
    for node in syntax.descendants(SgRoot(text, language).root()):
        made = (
            re.match(r"(?:new\s+)?([\w.]*?)(?:New|Cfn)?([A-Z]\w*)(?:\.Builder\.create)?\(", node.text()[:200])
            if node.kind() in _MADE
            else None
        )
        arguments = node.field("arguments") if made else None
        if not made or not arguments or not arguments.text().startswith(node.text()[made.end() - 1 :][:80]):
            continue
        kind = (made[1] or _BARE.get(made[2], "")) + made[2]
        given = syntax.parts(arguments)
        name = next(
            (_value(each, text) for each in given[:2] if not re.fullmatch(r"this|self|ctx|scope|stack", each.text())),
            "",
        )
        if name and (
            resources.holds_data(kind) or re.search(r"sst\.aws\.(Postgres|Dynamo|Aurora|Mysql|Redis|Efs)$", kind)
        ):
            options = dict(_options(arguments, text))
            found = resources.described(path, f"{made[2]} {name}", options, kept=bool(_KEPT.search(node.text())))
            aliases = re.findall(r"['\"]([\w-]+)['\"]", "".join(re.findall(r"(?is)aliases\W+\[.*?\]", node.text())))
            yield found
            # Under an alias Pulumi takes it for the resource that had that name.
            yield from (replace(found, name=f"{made[2]} {alias}", kept=True) for alias in aliases)


def _options(arguments: SgNode, text: str) -> Iterator[tuple[str, str]]:
    """The outermost `key: value` pairs among the arguments."""
    pending = [arguments]
    for node in pending:
        if node.kind() in _OPTIONS and len(sides := syntax.parts(node)) == 2:
            value = _value(sides[1], text)
            yield sides[0].text().strip("'\""), re.sub(r"\(.*", "", value) if sides[0].text() == "engine" else value
        else:
            pending += syntax.parts(node)


def _value(node: SgNode, text: str) -> str:
    """An expression without its layout and quotes, or the string that a constant holds."""
    constant = re.findall(rf"\b{re.escape(node.text())}\s*=\s*['\"]([^'\"]*)['\"]", text) if node.is_leaf() else []
    return constant[0] if len(constant) == 1 else re.sub(r"""[\s'"`]|,(?=\s*[)}\]])""", "", node.text())
