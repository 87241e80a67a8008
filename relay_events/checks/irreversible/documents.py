"""YAML and JSON as plain mappings, lists and strings, with any tags and with Helm's or Jinja's templating."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

SUFFIXES = (".yaml", ".yml", ".json", ".template", ".yaml.j2", ".yml.j2", ".yaml.tpl", ".gotmpl")
_MOST_NODES = 300_000  # Aliases can make a small file endless.
_DEEPEST = 100
_CONTROL = re.compile(r"^[ \t]*(?:(?:\{\{(?:(?!\}\})[\s\S])*+\}\}|\{%.*?%\})[ \t]*)+$", re.M)
_EXPRESSION = re.compile(r"\{\{(.*?)\}\}")


def load(text: str) -> list[Any]:
    """Each document that parses. A template's expression becomes a word, and all of its branches are kept."""
    if re.match(r'\s*\{\s*"', text):
        try:
            return [json.loads(text, parse_int=str, parse_float=str)]
        except (ValueError, RecursionError):
            pass  # YAML's flow style begins the same way.
    text = _EXPRESSION.sub(lambda found: "_".join(re.findall(r"\w+", found[1])), _CONTROL.sub("", text))
    return [document for part in re.split(r"(?m)^---(?:[ \t].*)?$", text) for document in _built(part)]


def _built(text: str) -> list[Any]:
    """Built from the parser's events, since its loaders refuse tags such as `!Ref` or recurse without a bound."""
    import yaml

    stack: list[tuple[str | None, list[Any]]] = [(None, [])]
    anchors: dict[str | None, Any] = {}
    try:
        for event in yaml.parse(text, Loader=yaml.CBaseLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append((event.anchor, []))
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, items = stack.pop()
                anchors[anchor] = _mapping(items) if isinstance(event, yaml.MappingEndEvent) else items
                stack[-1][1].append(anchors[anchor])
            elif isinstance(event, yaml.ScalarEvent):
                anchors[event.anchor] = event.value
                stack[-1][1].append(event.value)
            elif isinstance(event, yaml.AliasEvent):
                stack[-1][1].append(anchors.get(event.anchor, ""))
    except yaml.YAMLError:
        # What came before the error still stands.
        while len(stack) > 1:
            items = stack.pop()[1]
            stack[-1][1].append(_mapping(items) if all(isinstance(key, str) for key in items[::2]) else items)
    return stack[0][1]


def _mapping(items: list[Any]) -> dict[str, Any]:
    found = {key: value for key, value in zip(items[::2], items[1::2], strict=False) if isinstance(key, str)}
    merged = found.pop("<<", [])
    for other in merged if isinstance(merged, list) else [merged]:
        found = mapping(other) | found
    return found


def walk(node: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every value in order, with the keys that lead to it. A list adds no key."""

    def visit(keys: tuple[str, ...], value: Any, depth: int) -> Iterator[tuple[tuple[str, ...], Any]]:
        yield keys, value
        if depth < _DEEPEST:
            for key, child in mapping(value).items():
                yield from visit((*keys, key), child, depth + 1)
            for child in sequence(value):
                yield from visit(keys, child, depth + 1)

    return islice(visit((), node, 0), _MOST_NODES)


def at(node: Any, *keys: str) -> Any:
    for key in keys:
        node = mapping(node).get(key)
    return node


def mapping(node: Any) -> dict[str, Any]:
    return node if isinstance(node, dict) else {}


def sequence(node: Any) -> list[Any]:
    return node if isinstance(node, list) else []


def flat(node: Any) -> str:
    """All the scalars in a value, as one line."""
    scalars = (value for _, value in walk(node) if not isinstance(value, dict | list | None))
    return " ".join(str(value).lower() if isinstance(value, bool) else str(value) for value in scalars)
