"""Writes docs/events.md from the events' models."""

import inspect
from datetime import datetime
from itertools import groupby
from pathlib import Path
from types import NoneType
from typing import Annotated, Literal, get_args, get_origin

from pydantic import BaseModel

from relay_events.aggregates.base import Actor
from relay_events.aggregates.terms import EvidenceHash

PAGE = Path(__file__).resolve().parents[3] / "docs" / "events.md"
_MARK = get_args(EvidenceHash)[1]
_PLAIN = {str: "text", int: "integer", float: "number", bool: "boolean", datetime: "time", NoneType: "null"}
_OPENING = """\
# Events

These are the log's events, each with the fields of its `data`. [The log](log.md#the-format) describes the envelope, and
`relay log --type TYPE --json` prints real ones. `python -m tests.support.formats` generates this page.

A field is text unless a type follows its colon. `?` allows null, `a|b` is a choice, `[x]` a list, `{x}` an object whose
values are x, and `evidence` a SHA-256. Capitalised types are [values](#values). Later releases may add events, fields
and choices. Any other change raises the event's version, and Relay upcasts older ones as it reads.
"""


def reference(events):
    values, lines = {"Actor": Actor}, [_OPENING]
    for noun, names in groupby(sorted(events), lambda name: name.partition(".")[0]):
        lines += [f"## {noun}", ""]
        for name in names:
            version = f" (version {events[name].schema_version})" if events[name].schema_version > 1 else ""
            lines.append(_entry(f"`{name}`{version}", events[name], values))
        lines.append("")
    entries = {}
    while pending := [name for name in values if name not in entries]:
        entries |= {name: _entry(name, values[name], values) for name in pending}
    lines += ["## Values", "", *(entries[name] for name in sorted(entries))]
    return "\n".join(lines) + "\n"


def _entry(title, model, values):
    meaning = " ".join(inspect.cleandoc(vars(model).get("__doc__") or "").split())
    fields = ", ".join(_field(name, field, values) for name, field in model.model_fields.items())
    return f"- **{title}**: " + "\\\n  ".join(filter(None, (meaning, fields)))


def _field(name, field, values):
    kind = "evidence" if _MARK in field.metadata else _type(field.annotation, values)
    suffix = {"text": "", "text?": "?"}.get(kind, f":{kind}")
    return f"`{field.alias or name}{suffix}`"


def _type(annotation, values):
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return "evidence" if _MARK in parts else _type(parts[0], values)
    if origin is Literal:
        return f"({'|'.join(map(str, parts))})"
    if origin in (tuple, list):
        return f"[{', '.join(_type(part, values) for part in parts if part is not ...)}]"
    if origin is dict:
        return f"{{{_type(parts[1], values)}}}"
    if parts:
        return " or ".join(_type(part, values) for part in parts if part is not NoneType) + "?" * (NoneType in parts)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        name = getattr(annotation, "type", None)
        if isinstance(name, str):
            return f"the data of {name}"
        module = annotation.__module__.rpartition(".")[2]
        name = annotation.__name__
        name = name if values.get(name, annotation) is annotation else f"{name} ({module})"
        values[name] = annotation
        return name
    return _PLAIN.get(annotation, "anything")
