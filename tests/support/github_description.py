"""Holds calls and replies to the OpenAPI description that GitHub publishes, which `scripts/test` fetches."""

import json
import re
from functools import cache

from jsonschema import Draft4Validator

from tests.support.tools import TOOLS

FILE = TOOLS / "bin" / "github-openapi"
_FILLERS = {"string": "", "integer": 1, "number": 1, "boolean": False, "array": []}
_FORMATS = {"date-time": "2020-01-01T00:00:00Z", "uri": "http://127.0.0.1/"}
_CHOICES = ("anyOf", "oneOf")


@cache
def _description():
    return json.loads(FILE.read_bytes())


@cache
def _operation(method, path):
    """Of the templates that fit, the one with the fewest blanks."""
    paths = _description()["paths"]
    start = path.split("/")[1]
    near = (each for each in paths if each.split("/")[1] == start and method.lower() in paths[each])
    fitting = [each for each in near if re.fullmatch(re.sub(r"\{.*?\}", "[^/]+", each), path)]
    return paths[min(fitting, key=lambda each: each.count("{"))][method.lower()] if fitting else None


def _resolved(node):
    while "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        node = _description()["components"][section][name]
    return node


def _plain(schema):
    """A schema for jsonschema, one level deep: `allOf` is merged."""
    schema = _resolved(schema)
    parts = [_plain(part) for part in schema.get("allOf", ())]
    if not parts:
        return schema
    merged = {k: v for part in (*parts, schema) for k, v in part.items() if k != "allOf"}
    merged["properties"] = {k: v for part in (*parts, schema) for k, v in part.get("properties", {}).items()}
    return merged | {"required": [name for part in (*parts, schema) for name in part.get("required", ())]}


@cache
def _validator(key):
    return Draft4Validator(json.loads(key))


def faults(schema, value, at="$"):
    """What is wrong with a value. Unlike in JSON Schema, a key that an object's schema does not list is a fault."""
    schema = _plain(schema)
    if value is None and schema.get("nullable"):
        return []
    if choices := next((schema[word] for word in _CHOICES if word in schema), None):
        rest = {k: v for k, v in schema.items() if k not in _CHOICES}
        return min((faults({"allOf": [rest, choice]}, value, at) for choice in choices), key=len)
    own = {k: v for k, v in schema.items() if k in ("type", "enum", "required", "maxLength", "minItems") and v != []}
    found = [f"{at}: {error.message}" for error in _validator(json.dumps(own)).iter_errors(value)]
    if isinstance(value, list) and "items" in schema:
        found += [fault for n, item in enumerate(value) for fault in faults(schema["items"], item, f"{at}[{n}]")]
    if isinstance(value, dict) and (known := schema.get("properties")):
        for name, item in value.items():
            found += faults(known[name], item, f"{at}.{name}") if name in known else [f"{at}: {name} is unknown"]
    return found


def _filled(schema, value):
    """The value, with a filler for each required key that it leaves out."""
    schema = _plain(schema)
    if choices := next((schema[word] for word in _CHOICES if word in schema), None):
        return min((_filled(choice, value) for choice in choices), key=lambda each: len(faults(schema, each)))
    if isinstance(value, list):
        return [_filled(schema.get("items", {}), item) for item in value]
    if not isinstance(value, dict):
        return value
    known = schema.get("properties", {})
    missing = {name: _filler(known.get(name, {})) for name in schema.get("required", ()) if name not in value}
    return missing | {name: _filled(known.get(name, {}), item) for name, item in value.items()}


def _filler(schema):
    schema = _plain(schema)
    if schema.get("nullable"):
        return None
    if choices := next((schema[word] for word in _CHOICES if word in schema), None):
        return _filler(choices[0])
    if schema.get("type", "object") == "object":
        return _filled(schema, {})
    return schema.get("enum", [_FORMATS.get(schema.get("format"), _FILLERS[schema["type"]])])[0]


def request_faults(method, path, query, body):
    if (operation := _operation(method, path)) is None:
        return ["there is no such operation"]
    parameters = {
        each["name"]: each for each in map(_resolved, operation.get("parameters", ())) if each["in"] == "query"
    }
    found = [f"the parameter {name} is unknown" for name in query if name not in parameters]
    for name in query.keys() & parameters.keys():
        schema, text = _plain(parameters[name]["schema"]), query[name]
        found += faults(schema, int(text) if schema.get("type") == "integer" and text.isdecimal() else text, name)
    if "requestBody" in operation:
        return found + faults(operation["requestBody"]["content"]["application/json"]["schema"], body)
    return found + (["it takes no body"] if body else [])


def whole_reply(method, path, status, data):
    """A reply with all that GitHub would send besides, and its faults. Any call may fail, so errors need no listing."""
    return _whole_reply(method, path, status, json.dumps(data))


@cache
def _whole_reply(method, path, status, text):
    data, responses = json.loads(text), (_operation(method, path) or {}).get("responses", {})
    if (content := _resolved(responses.get(str(status), {})).get("content")) is None:
        return data, [f"{status} is not among its replies"] if status < 400 else []
    schema = content["application/json"]["schema"]
    whole = _filled(schema, data)
    return whole, faults(schema, whole)


def example(method, path):
    """GitHub's own first example of a good reply."""
    responses = _operation(method, path)["responses"]
    reply = _resolved(responses[min(responses)])["content"]["application/json"]
    found = next(iter(reply["examples"].values()))
    while "$ref" in found or "value" in found:
        found = _resolved(found)["value"]
    return found
