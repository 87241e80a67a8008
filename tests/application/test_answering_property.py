"""No order of answers, undos, rules and switches lets a Confirm through without a person, or delivers twice."""

import os
import tempfile
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from relay_events.aggregates.base import RELAY, Actor
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Irreversible
from relay_events.aggregates.terms import Finding, Option, Question
from relay_events.application import rules
from relay_events.application.decisions import asking, free_text, open_cards
from relay_events.application.decisions import commands as decisions
from relay_events.application.lanes import commands as lanes
from relay_events.errors import Refused
from relay_events.policy import questions
from tests.support.backend import backend_in

EXAMPLES = 30 * int(os.environ.get("RELAY_TEST_SEEDS", "1"))
AUTHOR, LEAD = (Actor(kind="person", name=name, via="cli") for name in ("author", "lead"))
OTHERS = [Actor(kind="agent", name="lead"), Actor(kind="rule", name="lead", via="rule"), RELAY]
DROP = Irreversible(fingerprint="f", word="carts", losses=(Finding(message="Drops carts"),))

actors, names = st.sampled_from([AUTHOR, AUTHOR, LEAD, *OTHERS]), st.sampled_from(["D1", "D2", "D3", "D4"])
acts = st.one_of(
    st.tuples(st.just("ask"), st.sampled_from(["gate", "decide", "confirm"])),
    st.tuples(st.just("answer"), actors, names, st.integers(1, 2), st.sampled_from([None, "carts"]), st.booleans()),
    st.tuples(st.just("say"), actors, names, st.sampled_from(["1", "go ahead", "yes please"])),
    st.tuples(st.sampled_from(["undo", "overturn", "make_rule"]), actors, names),
    st.tuples(st.just("accept"), st.sampled_from(["L1", "L2"])),
    st.tuples(st.just("switch"), st.booleans()),
    st.tuples(st.just("wait"), st.sampled_from([1, 5, 100_000])),
)


class World:
    def __init__(self, backend):
        self.backend = backend.configure(people={"lead": {"roles": ["admin"]}}, undo_seconds=5)
        self.app, self.views, self.typed = backend.app, backend.views, set()

    def ask(self, kind):
        """An agent words its question just like the gate's, so that any rule it earns would seem to fit."""

        def command(unit):
            lane = unit.get(Lane, lanes.add(unit, "Drop carts", author="author"))
            gates = questions.confirm(lane, DROP).model_copy(update={"topic": "drop", "recommended": 1})
            if kind == "gate":
                asking.ask(unit, gates, "gate", [lane], self.backend.codeowners, irreversible=DROP)
            else:
                options = (Option(label="Go ahead"), Option(label="Stop"))
                question = Question(kind=kind, title=gates.title, options=options, topic="drop", recommended=1)
                asking.ask_for_agent(unit, lane, [question], self.backend.codeowners, [()])

        self.app.do(RELAY, command)

    def answer(self, actor, name, option, word, rule):
        self.app.do(actor, decisions.answer, name, option, confirm=word, rule=rule)
        if actor.kind == "person" and (option, word) == (1, "carts"):
            self.typed.add(name)

    def say(self, actor, name, text):
        if saying := self.app.do(actor, free_text.say, name, text):
            self.app.do(actor, free_text.accept, name, saying.number, as_is=True)

    def undo(self, actor, name):
        self.app.do(actor, decisions.undo, name)
        self.typed.discard(name)

    def overturn(self, actor, name):
        given = self.views.card(name)["answer"]
        self.app.do(actor, decisions.overturn, name, 2 if given and given["option"] == 1 else 1)

    def make_rule(self, actor, name):
        self.app.do(actor, decisions.make_rule, name)

    def accept(self, name):
        self.app.do(AUTHOR, rules.accept, name)

    def switch(self, asks):
        self.backend.configure(ask=dict.fromkeys(("decide", "correct", "pick", "investigate"), asks))

    def wait(self, seconds):
        self.backend.now += timedelta(seconds=seconds)
        for card in self.views.live_cards():
            for command in (open_cards.release, open_cards.release, open_cards.remind):
                self.app.do(RELAY, command, card["id"])


@settings(max_examples=EXAMPLES, deadline=None)
@given(st.lists(acts, min_size=10, max_size=40))
def test_a_confirm_needs_a_person_and_a_question_gets_one_answer(history):
    with tempfile.TemporaryDirectory() as folder, backend_in(Path(folder)) as backend:
        world = World(backend)
        for act, *arguments in [("ask", "gate"), ("ask", "decide"), *history, ("wait", 5)]:
            with suppress(Refused):
                getattr(world, act)(*arguments)
        events = list(world.views.events())

    def of(kind):
        return [event for event in events if event["type"] == kind]

    confirms = {e["stream"] for e in of("decision.raised") if e["data"]["question"]["kind"] == "confirm"}
    answers = of("decision.answered") + of("decision.overturned")
    assert all(event["actor"]["kind"] == "person" for event in answers if event["stream"] in confirms)
    assert {e["data"]["answer"]["decision"] for e in of("lane.answered") if e["data"]["confirms"]} <= world.typed

    released = Counter(event["stream"] for event in of("decision.released"))
    delivered = Counter(f"decision:{event['data']['answer']['decision']}" for event in of("lane.answered"))
    assert set(released.values()) <= {1}
    assert delivered == released + Counter(event["stream"] for event in of("decision.overturned"))
