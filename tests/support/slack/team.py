"""A project, its people in the stand-in, and Relay at work between them, in this process.

team.start()
card = team.question("Which?", "Red", "Blue")
team.pm.reply(card, "2")
team.shows(card, "pm answered")
"""

import threading
from concurrent.futures import ThreadPoolExecutor

from chatops import hosting
from relay_events.aggregates.catalogue import EVENTS
from relay_events.aggregates.chat.incoming import Incoming
from relay_events.application.lanes import commands as lanes
from tests.support import backlog
from tests.support.backlog import AUTHOR
from tests.support.project import PEOPLE, ask

PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)


class Team:
    """Each of PEOPLE is an attribute, found in Slack by e-mail. `stranger` is in the channel but not the directory."""

    def __init__(self, project, slack, colleagues_of=None):
        self.project, self.slack, self.relay, self.channel = project, slack, None, slack.channel
        self._threads, self._working, self._lanes = ThreadPoolExecutor(1), None, 0
        for name in (*PEOPLE, "stranger"):
            setattr(self, name, getattr(colleagues_of, name) if colleagues_of else slack.person(name))

    def create(self, files=None, *, undo_seconds=0, **settings):
        slack = {"channel": self.channel.id, "undo_seconds": undo_seconds, "digest_minutes": 1000}
        slack["read_seconds"] = 0
        self.project.settings |= {"people": PEOPLE, "slack": slack, "owners": {"review": "never"}}
        self.project.create({"CODEOWNERS": backlog.CODEOWNERS, **(files or {})}, **settings)
        self.relay = self.project.open()
        return self

    def start(self, files=None, **settings):
        if self.relay is None:
            self.create(files, **settings)
        self._stop, made = threading.Event(), self.slack.connections_made
        self._working = self._threads.submit(hosting.work, self.relay, self._stop, until_idle=False)
        self.until(lambda: self.slack.connections_made > made)
        return self

    def stop(self):
        if working := self._working:
            self._working = None
            self._stop.set()
            working.result(60)

    def add(self, prompt, **stages):
        self.project.script(prompt, **stages)
        return self.relay.app.do(AUTHOR, lanes.add, prompt)

    def asked(self, title="Which colour?", *labels, **question):
        """The card of a new lane's question, for pm. The lane then writes the answer to answer.txt."""
        self._lanes += 1
        step = ask(title, *(labels or ("Red", "Blue")), **{"paths": ["locales/en.txt"], **question})
        before = len(self.cards())
        self.add(f"Task {self._lanes}.", plan=[step, {}], build=[{"write": {"answer.txt": "$ANSWER"}}])
        return self.until(lambda: self.cards()[before:])[0]

    def question(self, *title_and_labels, readback=None, **more):
        """The card of a question that costs no agent's run. By default it asks pm for Red or Blue."""
        self.project.script(backlog.PROMPT, readback=readback or {})
        return self._card(lambda unit: backlog.question(unit, *title_and_labels, **more))

    def confirm(self, **where):
        return self._card(lambda unit: backlog.confirm(unit, **where))

    def review(self, name):
        """The card of payments' first review, once it shows a new lane that changes `name`."""
        self.relay.app.do(AUTHOR, backlog.review, name)
        self.shows(card := self.posted("Review R1"), f"+{name}")
        return card

    def _card(self, command):
        before, key = self.cards(), self.relay.app.do(AUTHOR, command)
        return self.until(lambda: [each for each in self.cards() if self.key_of(each) == key and each not in before])[0]

    def picked(self):
        """The card of a Pick for payments, whose two forks each have a picture."""
        (self.project.stage / "dot.png").write_bytes(PNG)
        preview = f"cat {self.project.stage}/dot.png pay/name.txt > {{out}}/page.png"
        forks = {key: {"write": {"pay/name.txt": f"{key}ped\n"}} for key in ("wrap", "clip")}
        question = ask("Long names?", "Wrap", "Clip", kind="pick", paths=["pay/name.txt"])
        self.start(checks={"preview": preview}).add("Fit long names", build=[question, {}], forks=forks)
        return self.posted("Long names?")

    def cards(self):
        return [each for each in self.slack.messages(self.channel) if self.key_of(each)[:1] in ("D", "R")]

    @staticmethod
    def key_of(message):
        return (message.metadata or {}).get("event_payload", {}).get("key", "").partition(":")[2]

    def until(self, condition):
        def met():
            assert not (self._working and self._working.done()), self._working.result()
            return condition()

        return self.slack.wait_for(met, timeout=60)

    def shows(self, surface, words):
        self.until(lambda: words in surface.visible)

    def posted(self, words):
        return self.until(lambda: self.slack.find(words))

    def told(self, person, words):
        """What the bot said to this person alone."""
        private = lambda: [*person.ephemerals, *person.direct_messages]  # noqa: E731
        return self.until(lambda: [each for each in private() if each.user != person.id and words in each.visible])[-1]

    def dialog(self, person, surface, label, showing=""):
        before = person.modal
        person.click(surface, label)
        return self.until(lambda: (now := person.modal) is not before and showing in now.visible and now)

    def events(self, *types):
        self.relay.follower.catch_up()
        return list(self.relay.views.events(types=[EVENTS[name] for name in types]))

    def settle(self):
        """Wait until all that people have sent so far is handled."""
        self.slack.settle()
        self.until(lambda: self.relay.follower.catch_up() and not self.relay.app.snapshots.live_keys(Incoming))

    def answers(self):
        return [(e["actor"]["name"], e["data"]["answer"]["text"]) for e in self.events("decision.answered")]
