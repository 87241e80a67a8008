"""The real commands, log and views with no runner and no git: a test says itself what agents and checks brought.

lane = backend.built({"pay/fee.py": "2"})   # planned and built; `backend.add()` stops before Plan
backend.report(lane, ask("Which?", "Red", "Blue"))
backend.answer("D1", 2)
backend.land(lane)
"""

from collections import defaultdict
from contextlib import closing, contextmanager
from datetime import timedelta

import pytest

from owners.codeowners import CodeOwners
from relay_events.agents.protocol import Report
from relay_events.aggregates.base import RELAY
from relay_events.aggregates.landing import Car
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Assessment, Check, Work
from relay_events.aggregates.run import RunFinished
from relay_events.application import reviews, runs
from relay_events.application.decisions import commands as decisions
from relay_events.application.decisions import open_cards
from relay_events.application.lanes import commands as lanes
from relay_events.application.lanes import landings, results
from relay_events.application.unit_of_work import Application
from relay_events.errors import Refused
from relay_events.log.opening import open_journal
from relay_events.policy import routing
from relay_events.projections.database import Database
from relay_events.projections.follower import Follower
from relay_events.projections.views import Task, Views
from relay_events.secrets.masking import Masker
from tests.support.project import PEOPLE
from tests.support.states import ALONE, NOW, person, settings

DONE = RunFinished(outcome="done")


class Backend:
    def __init__(self, journal, database):
        self.now, self.views, self.codeowners = NOW, Views(database), CodeOwners()
        self._tables, self._edits = {"people": PEOPLE, "undo_seconds": 0}, defaultdict(dict)
        self.configure()
        follower = Follower(journal, database)
        self.app = Application(journal, Masker(), self.views, follower, lambda: self.settings, lambda: self.now, ALONE)

    def configure(self, codeowners=None, **tables):
        """Every keyword but `codeowners`, which is that file's text, is a key or table of relay.toml."""
        self._tables |= tables
        self.settings = settings(**self._tables)
        if codeowners:
            self.codeowners = CodeOwners.load({"CODEOWNERS": codeowners.encode()}.get)
        return self

    def do(self, by, command, *arguments, **options):
        """Run a command as an actor or a person of that name, a millisecond after the last."""
        self.now += timedelta(milliseconds=1)
        return self.app.do(person(by, "web") if isinstance(by, str) else by, command, *arguments, **options)

    def refused(self, *arguments, **options):
        with pytest.raises(Refused) as refusal:
            self.do(*arguments, **options)
        return refusal.value

    def add(self, by="author", **options):
        return self.do(by, lanes.add, "Add a flag", **options)

    def answer(self, key, option, by="author", **options):
        """Answer, and let the undo window pass."""
        self.do(by, decisions.answer, key, option, **options)
        self.do(RELAY, open_cards.release, key)

    def approve(self, key, by, *numbers):
        self.do(by, reviews.approve, key, numbers)
        self.do(RELAY, open_cards.release, key)

    def run(self, task, lane, record):
        """Open a run of a task, which must be due, and have `record(unit, run)` close it."""

        def whole(unit):
            run = runs.start(unit, task, lane, epoch=0)
            assert run, f"{task} is not due"
            record(unit, run)

        self.do(RELAY, whole)

    def report(self, number, step=None, **more):
        """The agent of the lane's phase reports. A step is a report's fields and `write`, as in `Project.script`."""
        lane, step = self.lane(number), {**(step or {}), **more}
        work = self.work(number, step.pop("write")) if "write" in step else None
        met = range(1, len(lane.contract.requirements) + 1) if lane.phase == "review" else ()
        usual = {"summary": "Done.", "scorecard": [{"requirement": each, "met": True} for each in met]}
        report = Report.model_validate({"verdict": "ask" if "question" in step else "pass", **usual, **step})
        result = results.AgentResult(DONE, self.codeowners, report, work, exhibits=[()] * len(report.questions))
        self.run(Task(lane.stream, lane.phase, ""), number, lambda unit, run: results.record_agent(unit, run, result))

    def work(self, number, files):
        """The lane's work once these files are written too."""
        self._edits[number] |= files
        build = self.lane(number).build
        name = f"lane {number}, step {len(build.steps) + 1}"
        return Work(commit=name, parent=build.head or "base", tree=name, paths=tuple(self._edits[number]))

    def check(self, number, *findings):
        """Relay's own check at Test finds these, or passes."""
        lane, result = self.lane(number), "failed" if findings else "passed"
        check = Check(
            stage="test", by="relay", result=result, summary="", step=len(lane.build.steps), findings=findings
        )
        task = Task(lane.stream, "check", "")
        self.run(task, number, lambda unit, run: results.record_check(unit, run, check, self.codeowners))

    def advance(self, number, to):
        """Every phase before `to` passes. A lane that has no step yet writes laneN.txt."""
        while (lane := self.lane(number)).phase != to:
            if lane.phase == "check":
                self.check(number)
            elif lane.phase == "build" and not lane.build.steps:
                self.report(number, write={f"lane{number}.txt": "new"})
            else:
                self.report(number)
        return number

    def built(self, files, **options):
        self.report(number := self.advance(self.add(**options), "build"), write=files)
        return number

    def gate(self, number, irreversible=None):
        """Advance to the gate and be assessed there. True if nothing is missing."""
        lane, edits = self.lane(self.advance(number, "land")), self._edits[number]
        needs = routing.reviews_needed(edits, lane.authors, self.codeowners, self.settings)
        found = Assessment(step=len(lane.build.steps), paths=tuple(edits), needs=needs, irreversible=irreversible)
        return self.do(RELAY, landings.assess, lane, found, self.codeowners)

    def land(self, number):
        assert self.gate(number)
        lane = self.lane(number)
        passed = Check(stage="land", by="relay", result="passed", summary="", tree="merged")
        self.do(RELAY, landings.record_passes, [lane], passed)
        car = Car(lane=number, step=len(lane.build.steps), commit=f"lane {number}", footprint="f")
        landing = self.do(RELAY, landings.intend, "base", "merged", [car], [lane.proof.assessment], "main")
        self.do(RELAY, landings.complete, landing.key)

    def lane(self, number=1):
        return self.app.snapshots.get(Lane, number)

    def states(self):
        return [row["state"] for row in self.views.lanes()]

    def hand(self, field="id"):
        """That field of each open card."""
        return [card[field] for card in self.views.hand()]

    def notes(self):
        return [note["text"] for note in self.views.notes()]

    def feedback(self, number=1):
        """What the lane's next agent is told to mend."""
        return " ".join(finding.message for finding in self.lane(number).inputs.feedback)


@contextmanager
def backend_in(folder):
    with closing(open_journal(folder, "local", "p")) as journal, closing(Database(None)) as database:
        yield Backend(journal, database)


@pytest.fixture
def backend(tmp_path):
    with backend_in(tmp_path) as opened:
        yield opened
