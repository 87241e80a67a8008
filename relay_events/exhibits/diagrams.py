"""Draws DOT with Graphviz, and names each node and edge as the source does."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pygraphviz import AGraph, DotError, graphviz  # type: ignore[import-untyped]

from relay_events.exhibits import svg
from relay_events.exhibits.drawing import Drawing, Place, Spot, Undrawable
from relay_events.text import shortened

_FILES = ("image", "imagepath", "shapefile", "fontpath")
_LONGEST = 300
_ID = re.compile(r"(?<!a_)spot\d+")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|<', re.DOTALL)


def draw(source: str) -> Drawing:
    # The program `dot` does this before it reads. Without it, one node's label leaves all the others blank.
    graphviz.agattr(None, graphviz.AGNODE, b"label", rb"\N")
    graph = AGraph()
    try:
        graph.from_string(source)
    except DotError:
        raise Undrawable("it is not Graphviz DOT, such as digraph { a -> b }") from None
    _refuse_files(graph)
    set_defaults(graph)
    things = {f"spot{number}": thing for number, thing in enumerate(_things(graph))}
    for key, (item, _, _) in things.items():
        item.attr["id"] = key
    root = svg.parse(graph.draw(format="svg", prog="dot").decode(errors="replace"))
    spots: dict[str, Spot] = {}
    for group, transform, _ in svg.walk(root):
        if group.tag != "g" or not (found := _ID.search(group.get("id", ""))) or found[0] not in things.keys() - spots:
            continue
        _, name, data = things[found[0]]
        shapes = [(part.tag == "path" and "from" in data, path) for part in group.iter() if (path := svg.outline(part))]
        areas, lines = (tuple(path for thin, path in shapes if thin == wanted) for wanted in (False, True))
        label = shortened(svg.text_of(group), _LONGEST)
        label = "" if label == data.get("node") else label
        spots[found[0]] = Spot(
            on="edge" if "from" in data else "node",
            name=name,
            label=label,
            data=data | ({"label": label} if label else {}),
            place=Place(areas=areas, lines=lines, transform=transform),
        )
    if not spots:
        raise Undrawable("it shows no node")
    return svg.finish(root, [spots[key] for key in things if key in spots])


def _things(graph: AGraph) -> Iterator[tuple[Any, str, dict[str, Any]]]:
    """Give each node and edge with its name and data. Parallel edges are counted in the source's order."""
    for node in graph.nodes():
        yield node, f"node {_written(node)}", {"node": str(node)}
    edges = graph.edges()
    between, seen = Counter(map(tuple, edges)), Counter[tuple[str, ...]]()
    for edge in edges:
        seen[ends := tuple(edge)] += 1
        data: dict[str, Any] = {"from": str(edge[0]), "to": str(edge[1])}
        name = f"edge {_written(edge[0])} {'->' if graph.is_directed() else '--'} {_written(edge[1])}"
        if between[ends] > 1:
            data["number"] = seen[ends]
            name += f", {seen[ends]} of {between[ends]}"
        given = {"key": edge.name} | {name: edge.attr[name] for name in ("id", "tailport", "headport")}
        yield edge, name, data | {name: shortened(value, 100) for name, value in given.items() if value}


def _written(name: str) -> str:
    if len(name) > _LONGEST:
        raise Undrawable(f"a node's name has more than {_LONGEST} characters: put long text in its label")
    return name if re.fullmatch(r"\w+", name) else json.dumps(name, ensure_ascii=False)


def _refuse_files(graph: AGraph) -> None:
    """Graphviz opens these as it lays the graph out. It declares an attribute at the root, wherever that is used."""
    declared = {*graph.graph_attr, *graph.node_attr, *graph.edge_attr}
    named = [name for name in _FILES if name in declared]
    if named or any(re.search(r"<\s*img\b", label, re.IGNORECASE) for label in _html_strings(graph.string())):
        raise Undrawable(f"it names a file, in {named[0] if named else '<IMG>'}, and Relay reads none")


def _html_strings(dot: str) -> Iterator[str]:
    """Find them in DOT as Graphviz writes it, which has no comments."""
    end = 0
    while token := _TOKEN.search(dot, end):
        end, depth = token.end(), int(token[0] == "<")
        while depth and end < len(dot):
            depth += {"<": 1, ">": -1}.get(dot[end], 0)
            end += 1
        if token[0] == "<":
            yield dot[token.start() : end]


def set_defaults(graph: AGraph) -> None:
    """Draw all of it on one page, as the Unicode that it is, and in a font like the charts'."""
    for name, value in ((b"charset", b"UTF-8"), (b"page", b""), (b"size", b""), (b"dpi", b""), (b"viewport", b"")):
        graphviz.agattr(graph.handle, graphviz.AGRAPH, name, value)
    for defaults in (graph.graph_attr, graph.node_attr, graph.edge_attr):
        if "fontname" not in defaults:
            defaults["fontname"] = "Helvetica"
