"""Reads the SVG that a library drew: keeps only shapes and text, and says where each lies."""

import re
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from relay_events.exhibits.drawing import Box, Drawing, Spot, Undrawable

LARGEST_SVG = 10_000_000
LONGEST_SIDE = 10_000
MOST_SPOTS = 5_000
_SHAPES = {"path", "line", "rect", "ellipse", "polygon", "polyline", "text"}
_KEPT = {*_SHAPES, "g", "tspan", "textPath", "defs", "clipPath", "linearGradient", "radialGradient", "stop", "pattern"}
_GENERIC_FONTS = ("serif", "sans-serif", "monospace", "cursive", "fantasy", "system-ui")
_ATTRIBUTE = re.compile(
    r"(fill|stroke|font|text|stop|clip|gradient|pattern|baseline|aria)[-a-zA-Z]*|[cdfr]?[xy][12]?|f?r|d|id|style"
    r"|points|width|height|viewBox|preserveAspectRatio|transform|opacity|display|offset|startOffset|\{.*\}space"
)
_NAMES_SOMETHING = re.compile(r"\\|(url|image|image-set|src)\((?!#)", re.IGNORECASE)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
Placed = tuple[Element, str, Box | None]
"""An element, with its ancestors' transforms and its own, and its clip."""


def parse(text: str) -> Element:
    """Parse it, and take out every link, picture, script and reference to anything else."""
    if len(text) > LARGEST_SVG:
        raise Undrawable(f"its picture has more than {LARGEST_SVG:,} bytes")
    try:
        root = ElementTree.fromstring(_NOT_IN_XML.sub("", text))
    except ElementTree.ParseError as error:
        raise Undrawable(f"a label, colour or font of it gives a broken picture ({error})") from None
    for element in root.iter():
        tag = element.tag.rpartition("}")[2]
        element.tag = "g" if tag == "a" else tag
        element.attrib = {
            name: value
            for name, value in element.items()
            if _ATTRIBUTE.fullmatch(name) and (name == "aria-label" or not _NAMES_SOMETHING.search(value))
        }
    for element in root.iter():
        element[:] = [child for child in element if child.tag in _KEPT]
    return root


def walk(root: Element) -> Iterator[Placed]:
    """Go through the elements in the order in which they are painted."""
    clips = {f"url(#{each.get('id')})": each.find("rect") for each in root.iter("clipPath")}

    def under(parent: Element, transform: str, clip: Box | None) -> Iterator[Placed]:
        for element in parent:
            own, within = f"{transform} {element.get('transform', '')}".strip(), clip
            if element.tag == "g" and not re.search("rotate|scale", own):
                moves = [(*_numbers(move), 0.0) for move in re.findall(r"\((.*?)\)", own)]
                x, y = sum(move[0] for move in moves), sum(move[1] for move in moves)
                own = f"translate({x:.2f},{y:.2f})"
                if (box := clips.get(element.get("clip-path", ""))) is not None:
                    left, top, width, height = _lengths(box, "x", "y", "width", "height")
                    within = (x + left, y + top, width, height)
            yield element, own, within
            yield from under(element, own, within)

    left, top, _, _ = _numbers(root.attrib["viewBox"])
    return under(root, f"translate({-left},{-top})", None)


def outline(element: Element) -> str:
    """Write a shape as a path, to a hundredth of a pixel. That of a text is a box of about its size."""
    match element.tag:
        case "path":
            path = element.get("d", "")
        case "line":
            path = "M{},{}L{},{}".format(*_lengths(element, "x1", "y1", "x2", "y2"))
        case "polygon":
            path = f"M{element.get('points', '')}Z"
        case "ellipse":
            x, y, across, down = _lengths(element, "cx", "cy", "rx", "ry")
            path = f"M{x - across},{y}a{across},{down} 0 1 0 {2 * across},0a{across},{down} 0 1 0 {-2 * across},0Z"
        case "text" if text_of(element):
            x, y, size = _lengths(element, "x", "y", "font-size")
            lines = [line for line in element.itertext() if line.strip()]
            width = 0.56 * size * max(map(len, lines))
            left = x - width * {"middle": 0.5, "end": 1}.get(element.get("text-anchor", ""), 0)
            path = f"M{left},{y - 0.9 * size}h{width}v{1.2 * size * len(lines)}h{-width}Z"
        case _:
            path = ""
    if "NaN" in path or "Infinity" in path:
        return ""
    return _NUMBER.sub(lambda number: f"{round(float(number[0]), 2):g}", path)


def text_of(element: Element) -> str:
    return " ".join(word for text in element.iter("text") for part in text.itertext() for word in part.split())


def finish(root: Element, spots: Sequence[Spot]) -> Drawing:
    """Hold the picture to the limits, and write it out."""
    _, _, width, height = _numbers(root.attrib["viewBox"])
    if max(width, height) > LONGEST_SIDE:
        raise Undrawable(f"it is {width:,.0f} by {height:,.0f} pixels, and the limit is {LONGEST_SIDE:,} each way")
    if len(spots) > MOST_SPOTS:
        raise Undrawable(f"it has {len(spots):,} things to point at, and the limit is {MOST_SPOTS:,}")
    for element in root.iter():
        element.attrib = {name: value for name, value in element.items() if not name.startswith("aria")}
        if fonts := element.get("font-family"):
            element.set("font-family", _with_fallback(fonts))
    root.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "width": f"{width:g}", "height": f"{height:g}"}
    left, top, _, _ = root.attrib["viewBox"].split()
    root.insert(0, Element("rect", x=left, y=top, width="100%", height="100%", fill="white"))
    return Drawing(svg=ElementTree.tostring(root, encoding="unicode"), width=width, height=height, spots=tuple(spots))


def _with_fallback(fonts: str) -> str:
    """The PNG leaves out text for which it finds no font, and the library brings only a sans-serif."""
    names = (" ".join(re.findall(r"[\w-]+", name)) for name in f"{fonts},sans-serif".split(","))
    return ",".join(name.lower() if name.lower() in _GENERIC_FONTS else f"'{name}'" for name in dict.fromkeys(names))


def _numbers(text: str) -> list[float]:
    return [float(number) for number in _NUMBER.findall(text)]


def _lengths(element: Element, *names: str) -> list[float]:
    return [(*_numbers(element.get(name, "")), 0.0)[0] for name in names]
