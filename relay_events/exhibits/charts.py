"""Draws Vega-Lite with Vega, and names each mark by its data."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

import vl_convert

from relay_events.exhibits import svg
from relay_events.exhibits.chart_data import Carried, Json, Probes, data_of, listed, marks_of
from relay_events.exhibits.drawing import Drawing, Place, Spot, Undrawable

_DOT = "M-4,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0Z"
_MARKS = "arc area bar boxplot circle errorband errorbar geoshape line point rect rule square text tick trail"
_VIEWS = ("mark", "layer", "facet", "repeat", "concat", "hconcat", "vconcat")


def draw(source: str) -> Drawing:
    given = json.loads(source)
    if not isinstance(given, dict) or not any(key in given for key in _VIEWS):
        raise Undrawable('it is not Vega-Lite, which is an object with "mark", "layer" or the like')
    _check_marks(given)
    try:
        chart: Json = vl_convert.vegalite_to_vega(given)
        _cut_off(chart)
        probes = Probes(chart)
        root = svg.parse(vl_convert.vega_to_svg(chart, allowed_base_urls=[]))
    except ValueError as error:
        # The library's first line says only that it failed, and a trace follows the cause.
        cause = re.sub(r"(?s)^.*?failed:\s*|\n\s+at .*", "", str(error))
        raise Undrawable(f"Vega-Lite says: {cause}") from None
    spots = list(_spots(_marks(root, probes)))
    if not spots:
        raise Undrawable("it shows no mark: see that data.values has rows, with the fields that the encoding names")
    _lighten(root)
    return svg.finish(root, spots)


def _check_marks(view: Json) -> None:
    """The compiler's own word on a mark such as "pie" is a TypeError."""
    mark = view.get("mark", "bar")
    if (kind := mark.get("type") if isinstance(mark, dict) else mark) not in ("image", *_MARKS.split()):
        raise Undrawable(f"Vega-Lite has no mark {json.dumps(kind)}: use one of {_MARKS.replace(' ', ', ')}")
    for key in ("spec", "layer", "concat", "hconcat", "vconcat"):
        for inner in listed(view.get(key)):
            _check_marks(inner)


def _cut_off(chart: Json) -> None:
    """Refuse what would be fetched, and drop links. Compiled, a chart has these in few places."""
    if any("url" in data for data in data_of(chart)):
        raise Undrawable("it names a url, and Relay fetches nothing: put the rows in data.values")
    for mark, _ in marks_of(chart):
        if mark["type"] == "image":
            raise Undrawable("it has an image mark, and Relay fetches nothing")
        for channels in mark.get("encode", {}).values():
            channels.pop("href", None)


def _marks(root: Element, probes: Probes) -> list[tuple[Carried, Place]]:
    """Find the marks that show. A series keeps only what all its points share."""
    marks: list[tuple[Carried, Place]] = []
    latest: dict[int, int | None] = {}
    points: dict[int, list[tuple[Carried, Place]]] = {}
    for element, transform, clip in svg.walk(root):
        if not (carried := probes.read(element.get("aria-label", ""))):
            continue
        path = svg.outline(element) if "NaN" not in transform else ""
        if carried.vertex:
            if path and (series := latest.get(carried.mark)) is not None:
                dot = Place(areas=(_DOT,), transform=transform, clip=clip)
                points.setdefault(series, []).append((carried._replace(noun="point"), dot))
            continue
        latest[carried.mark] = len(marks) if path and _shows(element) else None
        if latest[carried.mark] is not None:
            thin = carried.noun in ("line", "rule") or (carried.noun == "shape" and not _paints(element, "fill"))
            areas, lines = ((), (path,)) if thin else ((path,), ())
            marks.append((carried, Place(areas=areas, lines=lines, transform=transform, clip=clip)))
    for index, own in points.items():
        marks[index] = (_shared(marks[index][0], [carried for carried, _ in own]), marks[index][1])
    drawn = {(carried.label, place.transform) for carried, place in marks if carried.noun == "point"}
    return _merged(marks) + [
        each for own in points.values() for each in own if (each[0].label, each[1].transform) not in drawn
    ]


def _merged(marks: Sequence[tuple[Carried, Place]]) -> list[tuple[Carried, Place]]:
    """Make one of marks that lie exactly on each other and say the same, since nobody can mean one of them."""
    alike: dict[tuple[int, str, Place], list[Carried]] = {}
    for carried, place in marks:
        alike.setdefault((carried.mark, carried.label, place), []).append(carried)
    return [(same[0]._replace(data=_common(same)), place) for (_, _, place), same in alike.items()]


def _common(marks: Sequence[Carried]) -> Json:
    return {name: value for name, value in marks[0].data.items() if all(m.data.get(name) == value for m in marks)}


def _shared(series: Carried, points: Sequence[Carried]) -> Carried:
    labels = [point.label.split("; ") for point in points]
    label = [part for part in labels[0] if all(part in other for other in labels)]
    along = [part.partition(": ")[0] for part in labels[0] if part not in label]
    return series._replace(
        data=_common([series, *points]), label="; ".join(filter(None, (*label, " and ".join(along))))
    )


def _spots(marks: Sequence[tuple[Carried, Place]]) -> Iterator[Spot]:
    counted = Counter[str]()
    for carried, place in marks:
        counted[carried.noun] += 1
        name = f"{carried.noun} {counted[carried.noun]}"
        yield Spot(on="mark", name=name, label=carried.label, data=carried.data, place=place)


def _lighten(root: Element) -> None:
    """Make translucent lines quick to paint. With `opacity`, each takes a layer as large as itself."""
    for path in root.iter("path"):
        if "opacity" in path.attrib and not {"fill", "stroke-opacity"} & path.attrib.keys():
            path.set("stroke-opacity", path.attrib.pop("opacity"))


def _shows(element: Element) -> bool:
    return element.get("opacity") != "0" and (_paints(element, "fill") or _paints(element, "stroke"))


def _paints(element: Element, part: str) -> bool:
    return element.get(part, "none") not in ("none", "transparent") and element.get(f"{part}-opacity") != "0"
