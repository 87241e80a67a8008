"""Draws other people's charts and diagrams, points at them on the track, and checks what the agent would be told.

    python -m benchmarks.exhibits charts VEGA_LITE VEGA_DATASETS    (the gallery of a checkout of each)
    python -m benchmarks.exhibits diagrams FOLDER...                (every .gv file below them)

What is right comes from a second drawing that Relay has no part in: Vega's own, live in Chromium, and Graphviz's plain
SVG. Up to eight things that stand clear in it are pointed at, at the same place in Relay's.
"""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import pygraphviz
import vl_convert
from playwright.sync_api import Page, sync_playwright

from chatops import outside
from chatops.web.rendering import render
from chatops.web.server import serving
from chatops.web.signin import link_for
from relay_events.application.boards.form import LARGEST_BOARD
from relay_events.bootstrap import Relay
from relay_events.exhibits.diagrams import set_defaults
from relay_events.exhibits.drawing import Drawing
from relay_events.exhibits.form import ExhibitForm
from relay_events.exhibits.preparing import Shown, prepare
from relay_events.secrets.masking import Masker
from tests.support import tools
from tests.support.track import CALLS_NOBODY, sign_in

BATCH = 8
FONT = "DejaVu Sans"
"""One that Chromium and the library both have, so that they lay a chart out alike."""
SETTINGS = '[checks]\ntest = "true"\n[agents.default]\nuse = "command"\ncommand = ["true"]\n[people.lead]\n'
SCREEN = {"viewport": {"width": 2600, "height": 2600}, "timezone_id": "UTC"}
SAMPLE = """const spread = (all, most) => all.filter((_, n) => n % Math.ceil(all.length / most) === 0);
  const around = (x, y, by) => [[0, 0], [by, 0], [-by, 0], [0, by], [0, -by]].map(([a, b]) => [x + a, y + b]);
  const origin = document.querySelector("svg").getBoundingClientRect();"""
CHART_TRUTH = """async (chart) => {
  document.body.innerHTML = "<div></div>";
  const { view } = await vegaEmbed("div", chart, { renderer: "svg", actions: false, mode: "vega-lite" });
  SAMPLE
  const MARKS = ".role-mark[class*=marks] > *";
  const shows = (each) => each.matches(MARKS) && each.__data__.opacity !== 0;
  const found = [...document.querySelectorAll(MARKS)].filter(shows).flatMap((element) => {
    const { mark } = (item = element.__data__), { x, y, width, height } = element.getBoundingClientRect();
    element.style.pointerEvents = mark.marktype === "line" ? "stroke" : "all";
    if (!["line", "area", "trail"].includes(mark.marktype)) {
      return [{ element, item, x: x + width / 2, y: y + height / 2, point: mark.marktype === "symbol" }];
    }
    const placed = (each) => new DOMPoint(each.x, each.y).matrixTransform(element.getScreenCTM());
    const defined = mark.items.filter((each) => each.defined !== false);
    return defined.map((each) => ({ item: each, x: placed(each).x, y: placed(each).y, point: true }));
  });
  const points = found.filter((each) => each.point);
  const clear = ({ element, item, x, y, point }) =>
    (element ? around(x, y, 1.5).every((at) => document.elementsFromPoint(...at).find(shows) === element)
             : document.elementsFromPoint(x, y).some((each) => each.__data__?.mark === item.mark)) &&
    points.every((other) => other.item === item || Math.hypot(other.x - x, other.y - y) > (point ? 3 : 6));
  const truths = spread(spread(found, 60).filter(clear), 8).map(({ item, x, y }) => {
    const datum = {};
    for (let owner = item; owner; owner = owner.mark.group) {
      for (const [name, value] of Object.entries(owner.datum ?? {})) {
        if (!(name in datum)) datum[name] = value instanceof Date ? +value : value;
      }
    }
    return { x: x - origin.x, y: y - origin.y, truth: JSON.parse(JSON.stringify(datum)) };
  });
  view.finalize();
  return truths;
}""".replace("SAMPLE", SAMPLE)
DIAGRAM_TRUTH = """(markup) => {
  document.body.innerHTML = markup;
  const picture = document.querySelector("svg"), { width, height } = picture.viewBox.baseVal;
  Object.assign(picture.style, { width: `${width}px`, height: `${height}px` });
  SAMPLE
  const groups = [...document.querySelectorAll(".node, .edge")], seen = {};
  for (const each of document.querySelectorAll(".node *, .edge polygon")) each.style.pointerEvents = "all";
  for (const each of document.querySelectorAll(".edge path")) each.style.strokeWidth = 6;
  const place = (group) => Number(group.id.match(/\\d+$/));
  const found = groups.toSorted((a, b) => place(a) - place(b)).map((group) => {
    const title = group.querySelector("title").textContent;
    const path = group.matches(".edge") && group.querySelector("path");
    const box = group.getBoundingClientRect();
    const { x, y } = path
      ? path.getPointAtLength(path.getTotalLength() / 2).matrixTransform(path.getScreenCTM())
      : { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    return { group, x, y, truth: { title, number: (seen[title] = (seen[title] ?? 0) + 1) } };
  });
  const at = (...point) => new Set(document.elementsFromPoint(...point).map((each) => each.closest(".node, .edge")));
  const clear = ({ group, x, y }) => at(x, y).has(group) && [...at(x, y)].every((each) => !each || each === group);
  const chosen = spread(spread(found, 60).filter(clear), 8);
  return chosen.map(({ x, y, truth }) => ({ x: x - origin.x, y: y - origin.y, truth }));
}""".replace("SAMPLE", SAMPLE)
POINT = """([markup, places]) => {
  document.querySelector(".lazy").innerHTML = markup;
  const canvas = document.querySelector(".canvas"), picture = canvas.firstElementChild;
  Object.assign(canvas.style, { position: "fixed", inset: 0, maxHeight: "none", padding: 0, border: 0, zIndex: 99 });
  Object.assign(picture.style, { maxWidth: "none", margin: 0 });
  const origin = picture.getBoundingClientRect();
  return places.map(({ x, y }) => {
    const at = { clientX: Math.round(origin.x + x), clientY: Math.round(origin.y + y) };
    canvas.dispatchEvent(new MouseEvent("click", { bubbles: true, ...at }));
    const told = document.querySelector("#commenter[open] q")?.textContent;
    document.querySelector("#commenter").close();
    return told ? JSON.parse(told) : null;
  });
}"""


def gallery(checkout: Path, datasets: Path) -> Iterator[ExhibitForm]:
    """Give each example with its data inline, if it then fits on a board."""

    def inlined(part: Any) -> Any:
        if isinstance(part, list):
            return [inlined(each) for each in part]
        if not isinstance(part, dict):
            return part
        if isinstance(url := part.get("url"), str) and url.startswith("data/") and (file := datasets / url).is_file():
            kind = file.suffix[1:]
            if kind in ("json", "csv", "tsv"):
                values = json.loads(file.read_text()) if kind == "json" else file.read_text()
                return {"values": values, "format": {"type": kind} | part.get("format", {})}
        return {key: inlined(each) for key, each in part.items()}

    for name in dict.fromkeys(re.findall(r'"name": "(\w+)"', (checkout / "site/_data/examples.json").read_text())):
        given = json.loads((checkout / f"examples/specs/{name}.vl.json").read_text())
        given["config"] = given.get("config", {}) | {"font": FONT}
        fits = len(json.dumps(whole := inlined(given), separators=(",", ":"))) <= LARGEST_BOARD
        yield ExhibitForm(title=name, chart=whole if fits else given)


def samples(*folders: Path) -> Iterator[ExhibitForm]:
    for path in sorted(path for folder in folders for path in folder.rglob("*.gv")):
        try:
            yield ExhibitForm(title=path.name, diagram=path.read_text(encoding="utf-8"))
        except UnicodeError:
            yield ExhibitForm(title=path.name, diagram=path.read_text(encoding="latin-1"))


def drawn(forms: list[ExhibitForm]) -> Iterator[Shown]:
    """Draw several at once, and again by itself any that may have suffered from its neighbours."""
    for start in range(0, len(forms), BATCH):
        batch = forms[start : start + BATCH]
        for form, shown in zip(batch, prepare([batch], Masker(), lambda _: None)[0], strict=True):
            alone = re.search("took more|crashed", str(shown.fault))
            yield prepare([[form]], Masker(), lambda _: None)[0][0] if alone else shown


def truths(plain: Page, shown: Shown) -> list[dict[str, Any]]:
    if shown.kind == "chart":
        return plain.evaluate(CHART_TRUTH, json.loads(shown.data))
    pygraphviz.graphviz.gvContextWithBuiltins()  # as `dot` does before it reads
    set_defaults(graph := pygraphviz.AGraph().from_string(shown.data.decode()))
    return plain.evaluate(DIAGRAM_TRUTH, graph.draw(format="svg", prog="dot").decode(errors="replace"))


def is_right(told: dict[str, Any], truth: dict[str, Any], kind: str) -> bool:
    if kind == "diagram" and "node" in told:
        return told["node"] == truth["title"]
    if kind == "diagram":
        ends = re.fullmatch(f"{re.escape(told['from'])}(:.*)?-[->]{re.escape(told['to'])}(:.*)?", truth["title"], re.S)
        return bool(ends) and (any(ends.groups()) or told.get("number", 1) == truth["number"])
    return all(same(value, field_of(truth, name), name) for name, value in told.items())


def field_of(datum: dict[str, Any], name: str) -> Any:
    outer, _, inner = name.partition(".")
    return datum[name] if name in datum else (datum.get(outer) or {}).get(inner)


def same(told: Any, truth: Any, name: str) -> bool:
    if isinstance(told, float) and isinstance(truth, float):
        return math.isclose(told, truth, rel_tol=1e-12)  # two builds of V8 differ in a power's last digit
    if not (isinstance(told, str) and isinstance(truth, int | float)):
        return told == truth or (truth is None and name in ("x", "y")) or str(told).endswith("…")
    # A date, of which a time unit such as the month tells only its own parts.
    moment = datetime.utcfromtimestamp(truth / 1000)
    parts = f"{moment.isoformat()}Z {moment:%a %b %H:%M} Q{(moment.month + 2) // 3}"
    return all(word in parts for word in told.split())


def measure(forms: list[ExhibitForm], track: Page, plain: Page) -> None:
    outcomes, pointed = Counter[str](), Counter[str]()
    for shown in drawn(forms):
        outcomes[re.sub(r"\d[\d,]*", "N", str(shown.fault or "drawn"))[:70]] += 1
        if not shown.drawn:
            print(f"{shown.title}: {shown.fault}", flush=True)
            continue
        drawing = Drawing.model_validate_json(shown.drawn.drawing)
        markup = render("parts/drawing.html", drawing=drawing, picture="", label="It", prefix="spot")
        by_chance = re.search(rb'random\(|"sample"|"ci[01]?"', shown.data)
        places = [] if by_chance else truths(plain, shown)
        print(f"{shown.title}: {len(drawing.spots)} spots, {len(places)} pointed at", flush=True)
        pointed["drawings pointed at"] += bool(places)
        for place, told in zip(places, track.evaluate(POINT, [markup, places]), strict=True):
            verdict = "nothing" if told is None else "right" if is_right(told, place["truth"], shown.kind) else "wrong"
            pointed[verdict] += 1
            if verdict != "right":
                print(f"{shown.title}: {verdict}: {str(told)[:300]} for {str(place)[:400]}", flush=True)
    for name, count in (*outcomes.most_common(), *pointed.items()):
        print(f"{count:6}  {name}")


def main(folder: Path, kind: str, *places: str) -> None:
    forms = list((gallery if kind == "charts" else samples)(*map(Path, places)))
    forms = [form for form in forms if re.search(os.environ.get("ONLY", ""), form.title)]
    os.environ["RELAY_HOME"], os.environ["RELAY_STORE"] = str(folder / "state"), "local"
    subprocess.run(["git", "init", "--quiet", folder / "shop"], check=True)
    author = ("-c", "user.name=lead", "-c", "user.email=lead@example.com")
    subprocess.run(
        ["git", *author, "commit", "--quiet", "--allow-empty", "-m", "Begin"], cwd=folder / "shop", check=True
    )
    (folder / "shop/relay.toml").write_text(SETTINGS)
    relay = Relay(folder / "shop")
    question = {"kind": "confirm", "title": "Is it right?", "exhibits": [{"title": "It", "text": "To come"}]}
    board = json.dumps({"title": "Samples", "questions": [question]}).encode()
    outside.ask(relay, outside.agent(relay, "lead", "cli"), "lead", board)
    with serving(relay.projects, 0), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tools.require("chromium"), args=CALLS_NOBODY)
        track, plain = browser.new_page(**SCREEN), browser.new_page(offline=True, **SCREEN)
        sign_in(track, link_for(relay, "lead"))
        track.wait_for_selector("pre.text")
        plain.add_script_tag(content=vl_convert.javascript_bundle())
        for page in (track, plain):  # Pointing needs no painting, which takes most of the time.
            page.evaluate("document.documentElement.style.opacity = 0")
        measure(forms, track, plain)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
