"""Draw a message, modal or Home to a PNG, to judge its layout. The drawing is a library's, not Slack's own.

From a test: `draw(card, "card.png", slack)`. For a JSON file: `python -m tests.support.slack.draw card.json card.png`.
"""

import base64
import copy
import json
import re
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from playwright.sync_api import sync_playwright

from tests.support.slack.reading import nodes
from tests.support.slack.surfaces import Message, View
from tests.support.tools import TOOLS, require

FOLDER = TOOLS / "slack-draw"
PACKAGES = ["slack-blocks-to-jsx@1.1.1", "react@19.2.0", "react-dom@19.2.0", "esbuild@0.28.2"]
SCRIPT = """
import { createElement } from "react";
import { createRoot } from "react-dom/client";
import { Message } from "slack-blocks-to-jsx";
import "slack-blocks-to-jsx/dist/style.css";
window.draw = (props) => createRoot(document.querySelector("main")).render(createElement(Message, props));
"""
PAGE = """<body style="margin: 0; font: 15px sans-serif"><div id="frame" style="padding: 16px">
<h2 style="margin: 0 0 12px"></h2><main></main><footer style="text-align: right; font-weight: bold"></footer></div>"""
GREY = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='400' height='240' style='background:silver'/>"


def draw(surface, path, slack=None, *, width=760):
    """With `slack`, people's names and uploaded pictures are shown. A `width` of 390 is a phone's."""
    _install()
    blocks = copy.deepcopy(surface.blocks) or [{"type": "section", "text": {"type": "mrkdwn", "text": surface.text}}]
    for node in nodes(blocks):
        if node.pop("verbatim", False):
            node["text"] = re.sub(r"(?<!<)@", "@\u200b", node["text"])  # the library would draw a bare @here as a ping
        if node.get("type") == "mrkdwn":
            node["text"] = node["text"].replace("&lt;", "‹")  # it would take an escaped token for a real one
        if node.get("type") == "image":
            file = slack and slack.files.get(node.pop("slack_file", {}).get("id"))
            node["image_url"] = f"data:image/png;base64,{base64.b64encode(file.content).decode()}" if file else GREY
    view = surface.json if isinstance(surface, View) else {}
    users = [{"id": person.id, "name": person.name} for person in slack.people] if slack else []
    props = {"blocks": blocks, "name": "Relay", "logo": GREY, "data": {"users": users}}
    labels = {key: view.get(key, {}).get("text", "") for key in ("title", "close", "submit")}
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=require("chromium")) as browser:
        page = browser.new_page(viewport={"width": width, "height": 400}, offline=True)
        page.set_content(PAGE)
        page.add_style_tag(path=FOLDER / "bundle.css")
        page.add_script_tag(path=FOLDER / "bundle.js")
        for tag, words in {"h2": labels["title"], "footer": f"{labels['close']}\u2003{labels['submit']}"}.items():
            page.locator(tag).evaluate("(element, words) => element.textContent = words", words)
        page.evaluate("props => draw(props)", props)
        page.wait_for_function("document.querySelector('main *') && [...document.images].every(each => each.complete)")
        page.locator("#frame").screenshot(path=path)
    return Path(path)


def _install():
    FOLDER.mkdir(parents=True, exist_ok=True)
    with FileLock(FOLDER / "installing"):
        if not (FOLDER / "bundle.js").exists():
            quietly = ["--no-package-lock", "--no-save", "--no-audit", "--no-fund"]
            subprocess.run([require("npm"), "install", "--prefix", FOLDER, *quietly, *PACKAGES], check=True)
            bundle = [FOLDER / "node_modules/.bin/esbuild", "--bundle", "--minify", "--outfile=bundle.js"]
            subprocess.run(bundle, input=SCRIPT, text=True, cwd=FOLDER, check=True)


if __name__ == "__main__":
    source, target = sys.argv[1:]
    loaded = json.loads(Path(source).read_text())
    draw(View("", "", loaded) if "type" in loaded else Message("", "", "", blocks=loaded["blocks"]), target)
