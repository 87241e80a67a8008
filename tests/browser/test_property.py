"""Random taps, keys, reloads, second tabs and teammates' answers, in Chromium.

Afterwards every recorded answer must be one that was on the screen, for long enough, when a finger chose it; and all
that was typed must be in its own card's record or draft. The witness keeps the page's own times, so a slow machine
changes which acts count, and never the verdict. `RELAY_TEST_SEEDS=20` tries more, and longer.
"""

import json
import os
import random
import re
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect

from chatops.web import visit
from relay_events.aggregates.base import RELAY, Actor
from relay_events.aggregates.catalogue import EVENTS
from relay_events.aggregates.terms import Reading
from relay_events.application.decisions import commands as decisions
from relay_events.application.decisions import free_text
from relay_events.drafts import Drafts
from relay_events.errors import Refused
from tests.support import boards
from tests.support.track import PHONE, Finger, pose, ready

SEEDS = range(int(os.environ.get("RELAY_TEST_SEEDS", "1")))
STEPS, ENOUGH = (40, 5) if len(SEEDS) > 1 else (12, 2)
SETTLE_SECONDS = 0.3
WITNESS = Path(__file__).parents[1] / "support/witness.js"
TEAMMATE = Actor(kind="person", name="lead", via="cli")
KEYS = ("1", "2", "3", "Enter", "s", "j", "k", "z", "n", "e", "Escape")
ANSWERS = ("decision.answered", "review.approved", "review.changes_requested", "review.asked")
EXHIBITS = [
    {"title": "Change", "diff": "--- a/pay/retry.py\n+++ b/pay/retry.py\n@@ -2 +2 @@\n-TRIES = 5\n+TRIES = 3\n"},
    {"title": "Screen", "picture": "shot.png"},
]
SPOT = """([selector, share]) => {
  const found = [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const element = found[Math.floor(share * found.length)];
  if (!element) return null;
  element.scrollIntoView({ block: "nearest" });
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + Math.min(width, 200) / 2, y: y + height / 2 };
}"""
DIFF_IS_OPEN = """() => {
  const evidence = document.querySelector(".items .evidence");
  evidence?.toggleAttribute("open", true);
  evidence?.scrollIntoView({ block: "nearest" });
  return !evidence || evidence.querySelector("tr");
}"""
FOCUS = """(share) => {
  const boxes = document.querySelectorAll("dialog[open] textarea, body:not(:has(dialog[open])) .card textarea");
  const found = [...boxes].filter((each) => each.checkVisibility());
  const box = found[Math.floor(share * found.length)];
  box?.focus();
  box?.setSelectionRange(box.value.length, box.value.length);
  return box?.closest("[data-scope]").dataset.scope;
}"""


class Person:
    """Each sentence holds digits and letters that are keys, and ends in a character that no other has."""

    def __init__(self, site, browse, seed):
        self.site, self.random = site, random.Random(seed)
        self.seen, self.typed, self.deleted, self.steps = [], {}, [], []
        self.pages = [browse(site.link("payments"), refusals=True, **options) for options in (PHONE, {})]
        self.phone = self.page = self.pages[0]
        self.finger = Finger(self.page)
        for page in self.pages:
            page.context.expose_function("witnessed", lambda screen: self.seen.append(screen))
            page.context.expose_function("deleted", lambda text: self.deleted.append(text))
            page.context.add_init_script(path=WITNESS)
            page.reload()

    def step(self):
        acts = {self.tap: 4, self.key: 3, self.choose: 3, self.write: 3, self.comment: 3, self.say: 2, self.hold: 1}
        acts |= {self.reload: 1, self.switch: 2, self.be_interrupted: 1}
        [act] = self.random.choices(list(acts), list(acts.values()))
        while self.page.locator("dialog[open]").count() and self.random.random() < 0.8:
            self.dismiss()
        if self.random.random() < 0.6:
            ready(self.page)
        self.steps.append(act.__name__)
        act()

    def tap(self, selector=".card button, .card button, .folded, .card summary, .undoable button, dialog[open]"):
        self._once_or_twice(self._toucher(self.page.evaluate(SPOT, [selector, self.random.random()])))

    def dismiss(self):
        """A tap on an answer that lies beneath the dialog, or else Escape."""
        if self.random.random() < 0.5:
            self.tap(".card .choice")
        else:
            self.key(["Escape"])

    def key(self, keys=KEYS):
        key = self.random.choice(keys)
        self.page.evaluate("document.activeElement.matches('dialog *') || document.activeElement.blur()")
        self._once_or_twice(partial(self.finger.press, key))

    def write(self):
        ready(self.page, settled=False)
        if scope := self.page.evaluate(FOCUS, self.random.random()):
            self._type(scope)
        return scope

    def say(self):
        if self.write():
            self._once_or_twice(partial(self.finger.press, "Enter"))
            self._read_back()

    def comment(self):
        self.page.wait_for_function(DIFF_IS_OPEN)
        for selector in (".card tr.added, .card .picture", "#zoom .picture"):
            if spot := self.page.evaluate(SPOT, [selector, self.random.random()]):
                self._toucher(spot)()
        self.write()
        self.dismiss()

    def choose(self):
        if self.random.random() < 0.5:
            self.tap(".card :is(.choice, [aria-label^=Approve], [data-needs-words])")
        else:
            self.key(["1", "2", "2", "Enter"])

    def hold(self):
        self.page.keyboard.down("1")
        self.page.wait_for_timeout(1400 if self.page.locator(".choice[data-is-held]").count() else 50)
        self.page.keyboard.down("1")
        self.page.keyboard.up("1")

    def reload(self):
        self.page.reload()

    def switch(self):
        if len(self.pages) < 3:
            self.pages.append(self.pages[1].context.new_page())
            self.pages[2].goto(self.page.url)
        address, self.page = self.page.url, self.random.choice([page for page in self.pages if page != self.page])
        self.finger = Finger(self.page)
        if self.page.url != address:
            self.page.goto(address)

    def be_interrupted(self):
        scope = self.write()
        if scope and scope.startswith("D") and self.site.card(scope)["status"] == "open":
            with suppress(Refused):
                self.site.relay.app.do(TEAMMATE, decisions.answer, scope, 2)
                expect(self.page.locator(f"#card-{scope}")).to_be_hidden()
                self._type(scope)
                self.page.keyboard.press("Escape")

    def _type(self, scope):
        sentence = f"1s2{chr(ord('一') + len(self.typed))}"
        self.typed[sentence] = scope
        self.page.keyboard.type(sentence)

    def kept(self):
        """Each sentence that was not thrown away, and the card that it was typed on."""
        return {sentence: scope for sentence, scope in self.typed.items() if sentence not in "".join(self.deleted)}

    def _toucher(self, spot):
        size = self.page.viewport_size
        anywhere = {"x": self.random.random() * size["width"], "y": self.random.random() * size["height"]}
        return partial(self.finger.tap if self.page == self.phone else self.finger.click, spot or anywhere)

    def _once_or_twice(self, act):
        """The second one meets whatever the first has brought up."""
        act()
        if self.random.random() < 0.6:
            ready(self.page, settled=False)
            act(after=self.random.uniform(0.1, 0.9) * SETTLE_SECONDS)

    def _read_back(self):
        """Play the agent that reads words back."""
        self.site.relay.follower.catch_up()
        for card in self.site.relay.views.hand():
            for saying in card["sayings"]:
                reading = Reading(as_="answer")
                self.site.relay.app.do(RELAY, free_text.record_reading, card["id"], saying["number"], reading, None)


def agrees(event, screen):
    """Whether the event is what that button, with those boxes, said that it would do."""
    data, button, typed = event["data"], screen["button"], screen["words"].strip()
    if event["type"] == "review.approved":
        named = re.fullmatch(r"1 ?Approve (?:lane (\d+)|all (\d+) lanes|(both) lanes)|Approve", button)
        count = named and int(named[2] or (2 if named[3] else 1))
        return named and (data["lanes"] == [int(named[1])] if named[1] else len(data["lanes"]) == count)
    if event["type"] == "review.asked":
        return button.startswith("Ask a question") and (str(data["lane"]), data["text"]) == (screen["lane"], typed)
    if event["type"] == "review.changes_requested":
        own = [text.strip() for where, text in screen["comments"] if where.startswith(f"lane {screen['lane']},")]
        whole = data["text"].startswith(typed) and all(text in data["text"] for text in own)
        return button.startswith("Ask for changes") and data["lanes"] == [int(screen["lane"])] and whole
    answer = data["answer"]
    comments = [(each["where"], each["text"].strip()) for each in answer["comments"]]
    if comments != [(where, text.strip()) for where, text in screen["comments"]]:
        return False
    if (answer["note"] or "") != screen["note"].strip():
        return False
    if answer["words"] is None:
        return re.match(f"{answer['option']} ?{answer['text']}", button)
    return button.startswith(("Accept", "Send my words")) and answer["words"] == typed


def unexplained(events, seen):
    """Each answer needs a tap or key of its own, since its card's last answer."""
    last = {}
    for event in events:
        card, at = event["stream"].partition(":")[2], datetime.fromisoformat(event["at"]).timestamp()
        fair = [s for s in seen if s["card"] == card and s["age"] >= SETTLE_SECONDS - 0.01 and not s["covered"]]
        if not any(last.get(card, 0) < screen["at"] < at + 0.01 and agrees(event, screen) for screen in fair):
            yield event, [screen for screen in seen if screen["card"] == card][-4:]
        last[card] = at


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_answer_is_what_was_on_the_screen_and_nothing_typed_is_lost(project, serve, browse, monkeypatch, seed):
    monkeypatch.setattr(visit, "SETTLE_SECONDS", SETTLE_SECONDS)
    boards.shop(project, undo_seconds=3)
    for name in "abc":
        project.script(name, build=[{"write": {f"pay/{name}.txt": "1\n"}}])
    project.run("a", "b", "c", code=3)
    questions = [
        boards.question(f"Question {n}?", recommended=n % 2 + 1, exhibits=EXHIBITS[n % 2 :])
        for n in range(4 * ENOUGH - 1)
    ]
    questions.insert(2, boards.question("Delete the old cards", kind="confirm", options=[]))
    pose(project, *questions)
    site = serve()
    person = Person(site, browse, seed)

    def answers():
        site.relay.follower.catch_up()
        return list(site.relay.views.events(person="payments", types=[EVENTS[name] for name in ANSWERS]))

    person.comment()  # On the review, which comes first and may soon be gone.
    while len(person.steps) < STEPS or min(len(answers()), len(person.kept())) < ENOUGH:
        assert len(person.steps) < 400, "Careful taps and keys must answer."
        person.step()
    for page in person.pages:
        ready(page)
        page.reload()
        page.wait_for_function("() => localStorage.length === 0")

    assert list(unexplained(answers(), person.seen)) == [], person.steps
    drafts = Drafts(site.relay.journal.folder).by("payments")
    records = {scope: [drafts.get(scope)] for scope in (*drafts, *person.typed.values())}
    for event in answers():
        records.setdefault(event["stream"].partition(":")[2], []).append(event["data"])
    texts = {scope: json.dumps(record, ensure_ascii=False) for scope, record in records.items()}
    found = {sentence: [scope for scope, text in texts.items() if sentence in text] for sentence in person.kept()}
    assert found == {sentence: [scope] for sentence, scope in person.kept().items()}, (texts, person.steps)
