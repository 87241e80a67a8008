"""The stored shape of every event, and which changes to it old logs cannot survive."""

import json
from pathlib import Path

from relay_events.aggregates.base import Actor, Event

FOLDER = Path(__file__).resolve().parents[2] / "audit" / "formats"
RECORD = FOLDER / "events.json"
_LIMITS = ("format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "pattern")


def shapes_of(events):
    """Every event carries an actor, whose shape is therefore recorded too."""
    shapes = {
        name: {"version": kind.schema_version, "fields": fields_of(kind)} for name, kind in sorted(events.items())
    }
    return {"(actor)": {"version": 1, "fields": fields_of(Actor)}, **shapes}


def fields_of(model):
    """Each field by its path, as [what it may hold, "required" or its default]. Class names play no part."""
    schema, fields = model.model_json_schema(), {}

    def kinds(node, path):
        node = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        if "anyOf" in node:
            return [kind for each in node["anyOf"] for kind in kinds(each, path)]
        if "enum" in node or "const" in node:
            return [repr(value) for value in node.get("enum") or [node["const"]]]
        for name, inner in node.get("properties", {}).items():
            absent = "required" if name in node.get("required", ()) else f"default {inner.get('default')!r}"
            add(f"{path}.{name}".lstrip("."), inner, absent)
        items = [*node.get("prefixItems", ()), node.get("items"), node.get("additionalProperties")]
        for number, inner in enumerate(each for each in items if isinstance(each, dict)):
            add(f"{path}.[{number or ''}]", inner, "required")
        return [" ".join([node.get("type", "any"), *(f"{limit}={node[limit]}" for limit in _LIMITS if limit in node)])]

    def add(path, node, absent):
        fields[path] = [sorted(kinds(node, path)), absent]

    kinds(schema, "")
    return dict(sorted(fields.items()))


def breaks(recorded, events):
    """Why logs that were written in the recorded shapes could not be read as these events."""
    now, found = shapes_of(events), []
    for name, old in recorded.items():
        if (new := now.get(name)) is None:
            found.append(f"{name} is gone")
        elif new["version"] == old["version"]:
            found += [f"{name}: {change}" for change in _changes(old["fields"], new["fields"])]
        elif new["version"] < old["version"] or events[name].upcast.__func__ is Event.upcast.__func__:
            found.append(f"{name} has no upcaster from version {old['version']}")
    return found


def _changes(old, new):
    for path, (kinds, absent) in old.items():
        if path not in new:
            yield f"{path} is gone"
        elif lost := set(kinds) - set(new[path][0]):
            yield f"{path} no longer takes {', '.join(sorted(lost))}"
        elif absent not in ("required", new[path][1]):
            yield f"{path} went from {absent} to {new[path][1]}"
    for path, (_, absent) in new.items():
        parent = path.rpartition(".")[0]
        if path not in old and absent == "required" and (not parent or parent in old):
            yield f"{path} is new and has no default"


def read_record():
    return json.loads(RECORD.read_text())


def write_record(shapes):
    """One field a line, so that a change reads well in a diff."""

    def event(name, shape):
        fields = ",".join(f"\n  {json.dumps(path)}: {json.dumps(field)}" for path, field in shape["fields"].items())
        return f'{json.dumps(name)}: {{"version": {shape["version"]}, "fields": {{{fields}}}}}'

    RECORD.write_text("{\n" + ",\n".join(event(*pair) for pair in shapes.items()) + "\n}\n")
