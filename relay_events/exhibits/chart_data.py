"""Makes each mark of a compiled chart carry its data into the SVG, and reads it back from there.

One rendering gives both the picture and the data, so they agree even where a chart draws by chance.
"""

import csv
import json
import math
import re
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from relay_events.text import shortened

Json = dict[str, Any]
Field = tuple[str, ...]
"""A path into a datum."""

_SERIES = ("line", "area", "trail")
_MOST_FIELDS = 100
_LONGEST_DATA = 1900
_DATUM = re.compile(r"""datum\[(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')\]""")
_NOUNS = {"symbol": "point", "rect": "cell", "arc": "slice"}


class Carried(NamedTuple):
    """What one element says of itself. `mark` numbers the chart's marks; a `vertex` lies on a line or an area."""

    mark: int
    noun: str
    vertex: bool
    label: str
    data: Json


class _Probe(NamedTuple):
    noun: str
    facets: list[Field]
    encoded: list[Field]
    others: list[Field]
    constants: Json


def marks_of(group: Json, above: tuple[Json, ...] = ()) -> Iterator[tuple[Json, tuple[Json, ...]]]:
    """Give every mark at any depth, with the groups that it lies in, from the inside out."""
    for mark in list(group.get("marks", ())):
        yield mark, (group, *above)
        yield from marks_of(mark, (group, *above))


def data_of(chart: Json) -> list[Json]:
    return [data for group in (chart, *(mark for mark, _ in marks_of(chart))) for data in group.get("data", ())]


class Probes:
    """Changes a Vega chart so that its marks' descriptions hold their data."""

    def __init__(self, chart: Json) -> None:
        self._apart = secrets.token_hex(4)
        self._probes: list[_Probe] = []
        self._known: dict[Field, None] = {}
        self._dates: set[str] = set()
        self._units: dict[str, list[str]] = {}
        self._helpers = {"_vgsid_"}
        for data in data_of(chart):
            self._learn(data)
        # The rest are Vega-Lite's own, such as a brush.
        for mark, groups in list(marks_of(chart)):
            if mark["type"] != "group" and re.search(r"(^|_)marks$", mark.get("name", "")):
                self._attach(mark, groups)

    def read(self, description: str) -> Carried | None:
        first, *parts = description.split(self._apart)
        if first or not parts:
            return None
        number, vertex, label, *written = parts
        probe = self._probes[int(number)]
        fields = [".".join(field) for field in (*probe.facets, *probe.encoded, *probe.others)]
        found = {name: self._value(name, text) for name, text in zip(fields, written, strict=True) if text}
        facets = fields[: len(probe.facets)]
        named = [name for name in facets if f"{name}: " not in label]
        named += [] if label else fields[len(facets) : len(facets) + len(probe.encoded)]
        said = {name: found[name] for name in named if name in found} | probe.constants
        label = "; ".join(filter(None, (*(f"{name}: {value}" for name, value in said.items()), label)))
        data = found | {name: value for name, value in probe.constants.items() if name not in found}
        while len(json.dumps(data, ensure_ascii=False)) > _LONGEST_DATA:
            data.popitem()
        return Carried(int(number), probe.noun, bool(vertex), shortened(" ".join(label.split()), 500), data)

    def _learn(self, data: Json) -> None:
        """Note the fields that a datum may have, since an expression cannot list them."""
        values, form = data.get("values"), data.get("format", {})
        if isinstance(values, str) and form.get("type") in ("csv", "tsv", "dsv"):
            delimiter = {"csv": ",", "tsv": "\t"}.get(form["type"]) or form.get("delimiter", ",")
            values = [dict.fromkeys(next(csv.reader(values.splitlines(), delimiter=delimiter[0]), ()))]
        if isinstance(values, dict):
            values = values.get(form.get("property"), [{"id": 0, "properties": {"name": ""}}])
        for row in values if isinstance(values, list) else ():
            for name, value in row.items() if isinstance(row, dict) else [("data", row)]:
                inner = [(name, key) for key in value] if isinstance(value, dict) else [(name,)]
                self._known |= dict.fromkeys(inner)
        parsed = form.get("parse") if isinstance(form.get("parse"), dict) else {}
        self._dates |= {name for name, kind in parsed.items() if str(kind).startswith(("date", "utc"))}
        for step in data.get("transform", ()):
            made = [name for name in listed(step.get("as")) if isinstance(name, str)]
            self._known |= dict.fromkeys((name,) for name in made)
            if step["type"] in ("stack", "geopoint"):
                self._helpers.update(made)
            elif step["type"] == "timeunit" and "units" in step:
                self._units[made[0]] = step["units"]
                self._helpers.update(made[1:])
            elif re.match(r"(toDate|timeParse|utcParse|datetime)\(", step.get("expr", "")):
                self._dates.update(made)
            elif step["type"] == "formula":
                self._helpers.update(name for name in made if re.search("_(sort_index|offsetted_rect_.*)$", name))

    def _attach(self, mark: Json, groups: tuple[Json, ...]) -> None:
        encode = mark.setdefault("encode", {}).setdefault("update", {})
        facets: dict[Field, str] = {}
        for depth, group in enumerate(groups, 1):
            for name in listed(group.get("from", {}).get("facet", {}).get("groupby")):
                facets.setdefault((_unescaped(name),), f"item{'.mark.group' * depth}.datum")
        facets = {field: owner for field, owner in facets.items() if field[0] not in self._helpers}
        read = (name for name in dict.fromkeys(_fields_in(encode)) if name not in self._helpers)
        encoded: list[Field] = [(name,) for name in read if (name,) not in facets]
        others = [field for field in self._known if field not in (*facets, *encoded) and field[0] not in self._helpers]
        constants = {
            channel: rule["value"]
            for channel, rule in encode.items()
            if isinstance(rule, dict) and "scale" in rule and "value" in rule and mark["type"] in ("rule", "text")
        }
        # Bars and ticks are rectangles to Vega.
        kind: str = next((style for style in listed(mark.get("style")) if style in ("bar", "tick")), mark["type"])
        probe = _Probe(_NOUNS.get(kind, kind), list(facets), encoded, others[:_MOST_FIELDS], constants)
        described = encode.get("description")
        label = described.get("signal", "''") if isinstance(described, dict) else "''"

        def description(datum: str, vertex: str, label: str) -> Json:
            values = [self._written(owner, field) for field, owner in facets.items()]
            values += [self._written(datum, field) for field in (*probe.encoded, *probe.others)]
            parts = ", ".join(("''", str(len(self._probes)), repr(vertex), label, *values))
            return {"description": {"signal": f"join([{parts}], '{self._apart}')"}, "aria": {"value": True}}

        mark.pop("aria", None)
        encode |= description("datum", "", label)
        if mark["type"] in _SERIES:
            # A whole series is one element, so each of its points gets an unseen symbol.
            own = f"split(datum.description, '{self._apart}')[3]"
            told = description("datum.datum", "1", own)
            told["description"]["signal"] = f"datum.defined === false ? null : {told['description']['signal']}"
            at = {"x": {"field": "x"}, "y": {"field": "y"}, "size": {"value": 1e-4}}
            symbols = {"type": "symbol", "from": {"data": mark["name"]}, "clip": mark.get("clip", False)}
            order = {"sort": mark["sort"]} if mark.get("sort") in ({"field": "x"}, {"field": "y"}) else {}
            groups[0]["marks"].append(symbols | order | {"encode": {"update": at | told}})
        self._probes.append(probe)

    def _written(self, datum: str, field: Field) -> str:
        """Write an expression for a letter that tells the value's type, and the value. An absent one is empty."""
        holder = f"({datum} || {{}})" if len(field) == 1 else f"({datum}[{json.dumps(field[0])}] || {{}})"
        value = f"{holder}[{json.dumps(field[-1])}]"
        dated = f"'d' + time({value})"
        if units := self._units.get(field[0]):
            dated = f"'s' + trim(timeFormat({value}, timeUnitSpecifier({json.dumps(units)})))"
        return (
            f"!isDefined({value}) ? '' : isDate({value}) ? {dated} : isString({value}) ? 's' + {value}"
            f" : isObject({value}) ? '' : 'n' + {value}"
        )

    def _value(self, name: str, written: str) -> Any:
        kind, text = written[0], written[1:]
        if kind == "s":
            return shortened(text, 200)
        value = json.loads(text)
        if isinstance(value, float) and not math.isfinite(value):
            return None
        if type(value) in (int, float) and (kind == "d" or name in self._dates) and -6e13 < value < 2e14:
            moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=value)
            return moment.isoformat().removesuffix("T00:00:00+00:00").replace("+00:00", "Z")
        return value


def _fields_in(rule: Any) -> Iterator[str]:
    """Find the fields that an encoding reads."""
    for key, part in rule.items() if isinstance(rule, dict) else enumerate(rule) if isinstance(rule, list) else ():
        if key == "field" and isinstance(part, str):
            yield _unescaped(part)
        elif key == "signal":
            yield from (_unescaped(double or single) for double, single in _DATUM.findall(part))
        else:
            yield from _fields_in(part)


def _unescaped(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
