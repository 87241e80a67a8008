"""The events of one lane, commit by commit, as the runner records them: planned, asked, built, checked, landed."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from relay_events.aggregates import landing, run
from relay_events.aggregates.base import RELAY, Actor, Event
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.decision import events as d
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.records import Assessment, Check, CommandRun, Key, Phase, Step, Work
from relay_events.aggregates.terms import AgentStage, Contract, Delivered, Link, Option, Question, Score
from relay_events.projections.cards import decision_card, shown_bytes

Happening = tuple[str, Actor, Event]
Keep = Callable[[bytes], str]

_AUTHOR = Actor(kind="person", name="author", via="cli")
_PM = Actor(kind="person", name="pm", via="slack", verified=True)
_RUNS = 6


class Built(NamedTuple):
    """What the lane wrote, as git has it."""

    lane: int
    path: str
    line: int
    parent: str
    commit: str
    tree: str
    footprint: str


def whole_lane(built: Built, now: datetime, keep: Keep) -> Iterator[list[Happening]]:
    return _Lane(built, now, keep).commits()


class _Lane:
    def __init__(self, built: Built, now: datetime, keep: Keep) -> None:
        self._built, self._now, self._keep = built, now, keep
        self._stream, self._decision = f"lane:{built.lane}", f"D{built.lane}"
        self._runs = _RUNS * (built.lane - 1)
        output = keep(f"{built.lane} passed\n".encode())
        self._tests = (CommandRun(command="true", exit_code=0, output=output, seconds=1.5),)
        self._transcript = keep(f"The agents' work on product {built.lane}.\n".encode())

    def commits(self) -> Iterator[list[Happening]]:
        lane, parent = self._built.lane, self._built.parent
        added = e.LaneAdded(lane=lane, prompt=f"Price product {lane}", author="author", branch=f"relay/{lane}-price")
        yield [(self._stream, _AUTHOR, added)]
        yield self._start("plan")
        yield self._own(e.BranchUpdated(base=parent, head=parent))
        contract = Contract(requirements=(f"Product {lane} has a price in whole cents",), paths=(self._built.path,))
        yield self._report("plan") + self._own(e.ContractWritten(contract=contract), e.WorkHandedOff(to="build"))
        yield from self._ask()
        yield from self._build()
        yield from self._judge("test", "review")
        yield from self._judge("review", "land")
        yield from self._land()

    def _ask(self) -> Iterator[list[Happening]]:
        name, stream = self._decision, f"decision:{self._decision}"
        options = (Option(label="Round half up"), Option(label="Round down"))
        question = Question(kind="decide", title=f"How is product {self._built.lane} rounded?", options=options)
        route = d.Route(to=("pm",), authors=("author",))
        raised = d.DecisionRaised(
            decision=name, question=question, cause="agent", route=route, lanes=(self._built.lane,)
        )
        shown = self._keep(shown_bytes(decision_card(Decision(raised=raised, raised_at=self._now))))
        answer = d.Answer(option=1, text=options[0].label, shown=shown)
        delivered = Delivered(decision=name, question=question.title, option=1, text=answer.text, by="pm")
        yield self._start("build")
        asked = [
            (stream, RELAY, raised),
            *self._own(e.QuestionAsked(decision=name)),
            (stream, RELAY, d.DecisionOpened()),
        ]
        yield self._report("build", asks=True) + asked
        yield [(stream, _PM, d.DecisionAnswered(answer=answer, release_at=self._now))]
        yield [(stream, RELAY, d.AnswerReleased()), (self._stream, _PM, e.AnswerDelivered(answer=delivered))]

    def _build(self) -> Iterator[list[Happening]]:
        built, answered = self._built, (self._decision,)
        link = Link(path=built.path, start=built.line, end=built.line, requirement=1, decision=self._decision)
        work = Work(commit=built.commit, parent=built.parent, tree=built.tree, paths=(built.path,), links=(link,))
        yield self._start("build")
        step = Step(number=1, run=self._run, work=work, decisions=answered, fresh=answered)
        finished, reported = self._report("build")
        yield [finished, *self._own(e.StepCommitted(step=step)), reported, *self._own(e.WorkHandedOff(to="check"))]
        yield self._start("check")
        finished = (f"run:{self._run}", RELAY, run.RunFinished(outcome="done"))
        yield [finished, *self._own(e.WorkChecked(check=self._tested("test")), e.WorkHandedOff(to="test"))]

    def _judge(self, key: Key, onward: Phase) -> Iterator[list[Happening]]:
        yield self._start(key)
        stage: AgentStage = "test" if key == "test" else "review"
        scores = (Score(requirement=1, met=True, evidence="Its test passes."),) if key == "review" else ()
        fields = {"stage": stage, "by": key, "result": "passed", "summary": "Sound.", "step": 1, "run": self._run}
        checked = e.WorkChecked(check=Check.model_validate({**fields, "scorecard": scores}))
        yield self._report(stage) + self._own(checked, e.KeyTurned(key=key, step=1), e.WorkHandedOff(to=onward))

    def _land(self) -> Iterator[list[Happening]]:
        built, name = self._built, f"T{self._built.lane}"
        car = landing.Car(lane=built.lane, step=1, commit=built.commit, footprint=built.footprint)
        intent = landing.LandingIntended(
            landing=name, branch="main", old=built.parent, new=built.commit, tree=built.tree, cars=(car,)
        )
        yield self._own(e.DiffAssessed(assessment=Assessment(step=1, paths=(built.path,))))
        yield self._own(e.WorkChecked(check=self._tested("land")))
        yield [(f"landing:{name}", RELAY, intent), *self._own(e.LandingJoined(landing=name))]
        landed = self._own(e.LaneLanded(commit=built.commit, footprint=built.footprint))
        yield [(f"landing:{name}", RELAY, landing.LandingCompleted()), *landed]
        yield self._own(e.WorktreeRemoved())

    @property
    def _run(self) -> str:
        return f"X{self._runs}"

    def _own(self, *events: Event) -> list[Happening]:
        return [(self._stream, RELAY, event) for event in events]

    def _start(self, task: str) -> list[Happening]:
        self._runs += 1
        started = run.RunStarted(run=self._run, task=task, subject=self._stream, lane=self._built.lane, epoch=1)
        return [(f"run:{self._run}", RELAY, started)]

    def _report(self, stage: AgentStage, *, asks: bool = False) -> list[Happening]:
        finished = run.RunFinished(outcome="done", agent="command", model="scripted", transcript=self._transcript)
        reported = e.AgentReported(stage=stage, run=self._run, verdict="ask" if asks else "pass", summary="Done.")
        return [(f"run:{self._run}", RELAY, finished), (self._stream, Actor(kind="agent", name=stage), reported)]

    def _tested(self, stage: str) -> Check:
        fields = {"stage": stage, "by": "relay", "result": "passed", "summary": "The tests pass.", "step": 1}
        return Check.model_validate({**fields, "tree": self._built.tree, "commands": self._tests})
