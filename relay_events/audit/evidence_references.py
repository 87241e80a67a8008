"""Which evidence an event names. The event's own model says so, by the type `EvidenceHash`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, get_args

from pydantic import BaseModel

from relay_events.aggregates.terms import EvidenceHash

HASH = re.compile("[0-9a-f]{64}")
_MARK = get_args(EvidenceHash)[1]


def evidence_in(value: Any, marked: bool = False) -> Iterator[str]:
    if isinstance(value, BaseModel):
        for name, is_marked in evidence_fields(type(value)):
            yield from evidence_in(getattr(value, name), is_marked)
    elif isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from evidence_in(item, marked)
    elif marked and isinstance(value, str) and HASH.fullmatch(value):
        yield value


@cache
def evidence_fields(model: type[BaseModel]) -> list[tuple[str, bool]]:
    """The fields that may lead to evidence, and whether each is marked itself or only holds other models."""
    found = []
    for name, field in model.model_fields.items():
        parts = [*field.metadata, *_parts(field.annotation)]
        if _MARK in parts or any(isinstance(part, type) and issubclass(part, BaseModel) for part in parts):
            found.append((name, _MARK in parts))
    return found


def _parts(annotation: Any) -> list[Any]:
    if hasattr(annotation, "__metadata__"):
        return [*annotation.__metadata__, *_parts(annotation.__origin__)]
    inner = [part for argument in get_args(annotation) if not isinstance(argument, str) for part in _parts(argument)]
    return inner or [annotation]
