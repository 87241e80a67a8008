"""The table of Web API methods, and what they share. Each is a function of the workspace and the arguments."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from tests.support.slack.block_kit import Refusal

METHODS = {}


@dataclass(frozen=True)
class Method:
    run: Callable
    per_minute: int
    scope: str | None


def method(name, per_minute, scope=None):
    def register(run):
        METHODS[name] = Method(run, per_minute, scope)
        return run

    return register


class Arguments(dict):
    """The query, form and JSON of a call, merged."""

    def __missing__(self, key):
        raise Refusal("invalid_arguments", response_metadata={"messages": [f"missing required field: {key}"]})

    def flag(self, key):
        return self.get(key) in {True, "1", "true"}

    def json(self, key, error="invalid_arguments"):
        value = self.get(key)
        try:
            return json.loads(value) if isinstance(value, str) else value
        except ValueError:
            raise Refusal(error) from None


def page(space, given, key, items, most=100):
    """A page may be shorter than was asked for, and still not be the last."""
    if given.get("cursor") and given["cursor"] not in space.cursors:
        raise Refusal("invalid_cursor")
    start = space.cursors.get(given.get("cursor"), 0)
    end = start + min(int(given.get("limit") or most), most)
    cursor = space.new_id("cursor") if end < len(items) else ""
    if cursor:
        space.cursors[cursor] = end
    return {key: items[start:end], "has_more": bool(cursor), "response_metadata": {"next_cursor": cursor}}
