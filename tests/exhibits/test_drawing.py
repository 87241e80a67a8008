"""What is drawn, what each spot tells the agent, and what is refused."""

import json
import os
import re
import socket

import pytest

from relay_events.exhibits import process
from relay_events.exhibits.drawing import Drawing
from relay_events.exhibits.form import ExhibitForm
from relay_events.exhibits.preparing import prepare
from relay_events.pictures import picture_format
from relay_events.secrets.masking import Masker
from tests.support.drawings import FLOW, ROWS, chart

KEY, OTHER_KEY = "q8Zr2LmX9vTb41KpWd7s", "Hn5Yc3Ue0GjA6oRf8iVx"
FEE = {"field": "fee", "type": "quantitative"}
DAYS = [
    {"day": "2024-01-02", "card": "debit", "fee": 1234.5678},
    {"day": "2024-01-01", "card": "debit", "fee": 1},
    {"day": "2024-01-03", "card": "debit", "fee": None},
    {"day": "2024-01-01", "card": "credit", "fee": 3},
    {"day": "2024-01-02T10:30:00Z", "card": "credit", "fee": 4},
]
BY_DAY = {"x": {"field": "day", "type": "temporal"}, "y": FEE | {"axis": {"format": "~s"}}, "color": {"field": "card"}}
MEAN = {"mark": "rule", "encoding": {"y": {"aggregate": "mean", "field": "fee"}}}
SUMS = chart(x={"field": "tries"}, y={"aggregate": "sum", "field": "fee"})
TWINS = [{"fee": 1, "id": "a"}, {"fee": 1, "id": "b"}]
CHARTS = {
    "stacked": chart(),
    "lines": chart("line", DAYS, **BY_DAY),
    "layered": {"data": {"values": ROWS}, "layer": [SUMS, MEAN, {"mark": "rule", "encoding": {"y": {"datum": 6}}}]},
    "faceted": {"data": SUMS["data"], "facet": {"column": {"field": "card"}}, "spec": SUMS | {"data": None}},
    "twins": chart({"type": "bar", "aria": False}, TWINS, x=FEE | {"stack": True}),
    "hidden twin": chart("point", TWINS, x=FEE),
    "linked": chart(rows=[{"url": "https://example.com/a", "fee": 1}], y=FEE, href={"field": "url"}),
    "secret": chart(rows=[{"tries": key, "card": f"a\n{key}", "fee": 1} for key in (KEY, OTHER_KEY)]),
    "pie": chart("pie"),
    "misspelt": chart(x={"field": "feee", "type": "quantitative"}),
    "expression": chart() | {"transform": [{"calculate": "nope(1)", "as": "z"}]},
    "not json": "{mark: bar}",
    "vega": {"marks": []},
    "wide": chart() | {"width": 20_000},
    "crowded": chart("tick", x={"field": "data", "type": "quantitative"}) | {"data": {"values": [*range(5001)]}},
    "spelt out": chart("text", text={"value": {"expr": f"'{KEY[:9]}' + '{KEY[9:]}'"}}),
}
del CHARTS["faceted"]["spec"]["data"]
FONTS = ("fontsize=14", "fontname=Times", 'fontname="3 of nine"')
DIAGRAMS = {
    "flow": FLOW,
    "ports": 'graph { charset="latin1"; é [shape=record, label="<l> a|<r> b"]; é:l -- "x y"; c [style=invis] }',
    "links": 'digraph { stylesheet="https://example.com/s"; a [URL="javascript:go()", label="<img src=x><script>"];'
    'b [label=<<table href="https://example.com/t"><tr><td>t</td></tr></table>>, fontname="a\\" onload=\\"go()"] }',
    "secrets": f'digraph {{ {KEY} -> {OTHER_KEY} [label="with {KEY}"] }}',
    **{
        f"{font} {word}": f"digraph {{ node [shape=box, fixedsize=true {font}]; {word} }}"
        for font in FONTS
        for word in ("yes", "no")
    },
    "mermaid": "graph TD\nA --> B",
    "markup": "digraph { a [label=<<q>x</q>>] }",
}


@pytest.fixture(scope="module")
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.fixture(scope="module")
def shown(listener, tmp_path_factory):
    """All in one go. Whoever opened the pipe would wait for ever, and nothing after it would be drawn."""
    os.mkfifo(pipe := tmp_path_factory.mktemp("named") / "pipe.png")
    there = {"url": f"http://127.0.0.1:{listener.getsockname()[1]}/rows.json"}
    lookup = {"lookup": "card", "from": {"data": there, "key": "card", "fields": ["name"]}}
    charts = {
        "url": chart() | {"data": there},
        "file": chart() | {"data": {"url": str(pipe)}},
        "deep url": {"vconcat": [{"layer": [chart(), chart() | {"transform": [lookup]}]}]},
        "image mark": chart("image", url={"value": there["url"]}),
    }
    diagrams = {
        "first": FLOW,
        "image": f'digraph {{ subgraph {{ a [image="{pipe}"] }} }}',
        "shapefile": f'digraph {{ node [shape=epsf, "shape" + "file"="{pipe}"]; a }}',
        "fontpath": f'digraph {{ fontpath="{pipe}"; a }}',
        "img": f'digraph {{ a -> b [label=<<table><tr><td><Img SRC="{pipe}"/></td></tr></table>>] }}',
        "font": f'digraph {{ a [fontname="{pipe}", shape="{pipe}"] }}',
    }
    forms = [ExhibitForm(title=title, chart=given) for title, given in (charts | CHARTS).items()]
    forms += [ExhibitForm(title=title, diagram=given) for title, given in (diagrams | DIAGRAMS).items()]
    masker = Masker.from_environment({"API_KEY": KEY, "OTHER_TOKEN": OTHER_KEY})
    return {each.title: each for each in prepare([forms], masker, lambda _: None)[0]}


def drawing(each):
    assert each.fault is None and picture_format(each.drawn.picture) == "png"
    return Drawing.read(each.drawn.drawing)


def told(each):
    return {spot.name: spot.data for spot in drawing(each).spots}


def test_a_bar_is_told_by_what_it_sums_and_by_its_panel(shown):
    assert told(shown["stacked"]) == {
        "bar 1": {"tries": "three", "card": "debit", "sum_fee": 3},
        "bar 2": {"tries": "three", "card": "credit", "sum_fee": 4},
        "bar 3": {"tries": "five", "card": "debit", "sum_fee": 5},
    }
    assert {spot.label for spot in drawing(shown["faceted"]).spots} == {
        "card: debit; tries: three; Sum of fee: 3",
        "card: credit; tries: three; Sum of fee: 4",
        "card: debit; tries: five; Sum of fee: 5",
    }
    assert list(told(shown["layered"]).items())[1:] == [
        ("bar 2", {"tries": "five", "sum_fee": 5}),
        ("rule 1", {"mean_fee": 3}),
        ("rule 2", {"y": 6}),
    ]


def test_a_line_and_each_of_its_points_are_told_exactly_whatever_the_axis_rounds(shown):
    points = [DAYS[1], DAYS[0], DAYS[3], DAYS[4]]
    lines = {"line 1": {"card": "debit"}, "line 2": {"card": "credit"}}
    assert told(shown["lines"]) == lines | {f"point {number}": row for number, row in enumerate(points, 1)}


def test_marks_that_look_alike_are_told_apart_by_the_rest_of_their_rows_unless_they_coincide(shown):
    assert told(shown["twins"]) == {"bar 1": TWINS[0], "bar 2": TWINS[1]}
    assert told(shown["hidden twin"]) == {"point 1": {"fee": 1}}


def test_nodes_and_edges_have_the_sources_names(shown):
    assert told(shown["flow"]) == {
        "node shop": {"node": "shop"},
        "node bank": {"node": "bank", "label": "The bank"},
        "edge shop -> bank, 1 of 2": {"from": "shop", "to": "bank", "number": 1, "label": "charge"},
        "edge shop -> bank, 2 of 2": {"from": "shop", "to": "bank", "number": 2, "label": "charge"},
    }
    assert told(shown["ports"]) == {
        "node é": {"node": "é", "label": "a b"},
        'node "x y"': {"node": "x y"},
        'edge é -- "x y"': {"from": "é", "to": "x y", "tailport": "l"},
    }


def test_a_node_without_a_label_shows_its_name_from_the_first_diagram_on(shown):
    assert ">shop</text>" in drawing(shown["first"]).svg


@pytest.mark.parametrize("font", FONTS)
def test_the_png_has_its_words_in_any_font(shown, font):
    assert shown[f"{font} yes"].drawn.picture != shown[f"{font} no"].drawn.picture


@pytest.mark.parametrize("title", ["linked", "links", "font"])
def test_no_link_or_script_is_in_a_picture(shown, title):
    assert not re.search('href|example.com|javascript|<script|<img|onload="', drawing(shown[title]).svg)


@pytest.mark.parametrize(
    ("title", "cause"),
    [
        *((title, "names a url") for title in ("url", "file", "deep url")),
        *((title, f"names a file, in {title}") for title in ("image", "shapefile", "fontpath")),
        ("img", "names a file, in <IMG>"),
        ("image mark", "image mark"),
        ("pie", 'no mark "pie": use one of arc, '),
        ("misspelt", "shows no mark"),
        ("expression", "Unrecognized function: nope"),
        ("not json", "not valid JSON"),
        ("vega", "not Vega-Lite"),
        ("wide", "the limit is 10,000"),
        ("crowded", "5,001 things to point at"),
        ("spelt out", "would show a secret"),
        ("mermaid", "not Graphviz DOT, such as digraph { a -> b }; syntax error in line 2"),
        ("markup", "Unknown HTML element <q>"),
    ],
)
def test_what_cannot_be_drawn_has_its_cause_and_nothing_is_fetched(shown, listener, title, cause):
    assert cause in shown[title].problem and shown[title].drawn is None
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_secrets_are_masked_before_drawing_and_two_stay_two(shown):
    assert [data["tries"] for data in told(shown["secret"]).values()] == ["[masked]", "[masked 2]"]
    assert told(shown["secrets"])["edge masked_1 -> masked_2"]["label"] == "with [masked]"
    for each in (shown["secret"], shown["secrets"]):
        assert not re.search(f"{KEY}|{OTHER_KEY}".encode(), each.data + each.drawn.drawing)


@pytest.mark.parametrize(
    ("limit", "value", "cause"), [("MOST_SECONDS", 1, "1 seconds"), ("MOST_MEMORY", 150_000_000, "150 MB")]
)
def test_a_drawing_that_never_ends_is_stopped(monkeypatch, limit, value, cause):
    monkeypatch.setattr(process, limit, value)
    endless = chart() | {"data": {"sequence": {"start": 0, "stop": 1e9}}}
    [fault] = process.draw_all([("chart", json.dumps(endless))])
    assert f"took more than {cause}" in str(fault)
