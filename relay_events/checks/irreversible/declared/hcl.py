"""HCL's blocks, and the values of its expressions as far as the files themselves give them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ast_grep_py import SgNode, SgRoot

from relay_events.checks.irreversible import documents, syntax

Lookup = Callable[[str], Any]
"""Gives the value of `var.a` or `local.b`, or None."""
_REFERENCE = re.compile(r"\b(?:var|local)\.[\w-]+")
_WRAPPERS = ("expression", "literal_value", "collection_value", "template_expr", "operation")


@dataclass(frozen=True)
class HclBlock:
    kind: str
    labels: tuple[str, ...]
    attributes: dict[str, SgNode]
    blocks: list["HclBlock"]

    def inner(self, kind: str) -> list["HclBlock"]:
        return [block for block in self.blocks if block.kind == kind]

    def written(self, attribute: str) -> str:
        return self.attributes[attribute].text().strip('"') if attribute in self.attributes else ""

    def values(self, lookup: Lookup) -> dict[str, Any]:
        found: dict[str, Any] = {key: value(node, lookup) for key, node in self.attributes.items()}
        return found | {kind: [b.values(lookup) for b in self.inner(kind)] for kind in {b.kind for b in self.blocks}}


def parse(text: str) -> HclBlock:
    """The file as a block without a name."""
    return _block("", (), SgRoot(text, "hcl").root())


def _block(kind: str, labels: tuple[str, ...], node: SgNode) -> HclBlock:
    found = HclBlock(kind, labels, {}, [])
    for item in (item for body in node.children() if body.kind() == "body" for item in syntax.parts(body)):
        parts = syntax.parts(item)
        if item.kind() == "attribute":
            found.attributes[parts[0].text()] = parts[-1]
        elif item.kind() == "block":
            first, *names = (part.text().strip('"') for part in parts if part.kind() in ("identifier", "string_lit"))
            found.blocks.append(_block(first, tuple(names), item))
    return found


def value(node: SgNode, lookup: Lookup) -> Any:
    """A list, a mapping or a string. What only Terraform can work out stays as written, with what is known put in."""
    parts, text = syntax.parts(node), node.text()
    if _REFERENCE.fullmatch(text) and (known := lookup(text)) is not None:
        return known
    if node.kind() in _WRAPPERS and len(parts) == 1:
        return value(parts[0], lookup)
    if node.kind() == "tuple":
        return [value(part, lookup) for part in parts if part.kind() == "expression"]
    if node.kind() == "object":
        pairs = (syntax.parts(part) for part in parts if part.kind() == "object_elem")
        return {pair[0].text().strip('"'): value(pair[-1], lookup) for pair in pairs}
    if node.kind() == "conditional" and (chosen := value(parts[0], lookup)) in ("true", "false"):
        return value(parts[1 if chosen == "true" else -1], lookup)
    if node.kind() == "function_call" and parts[0].text() in ("toset", "tolist", "tomap", "length"):
        given = node.find(kind="expression")
        if given and isinstance(inner := value(given, lookup), list | dict):
            return str(len(inner)) if parts[0].text() == "length" else inner
    if node.kind() == "unary_operation" and text.startswith("!"):
        return {"true": "false", "false": "true"}.get(documents.flat(value(parts[-1], lookup)), text)
    if node.kind() == "binary_operation" and (compared := re.fullmatch(r'(\S+) ([=!])= "([^"$]*)"', text)):
        known = lookup(compared[1])
        if isinstance(known, str):
            return str((known == compared[3]) == (compared[2] == "=")).lower()

    def put_in(reference: re.Match[str]) -> str:
        known = lookup(reference[0])
        return known if isinstance(known, str) else reference[0]

    return " ".join(re.sub(r'\$\{([^{}]*)\}|"', lambda part: part[1] or "", _REFERENCE.sub(put_in, text)).split())
