"""Which reports with several questions, an answer or a split are sound."""

import pytest

from relay_events.agents.protocol import AgentRequest, InvalidReport, LaneRef
from relay_events.agents.validation import validate
from relay_events.policy.routing import sharing_a_message
from tests.support.project import ask
from tests.support.questions import at_once

A, B = ask("A?", "Yes", "No"), ask("B?", "Yes", "No")
PICKS = at_once(ask("A?", "x", "y", kind="pick"), ask("B?", "x", "y", kind="pick"))
PARTS = [{"prompt": "One"}, {"prompt": "Two", "after": [1]}]


def judged(stage, step, **request):
    verdict = "ask" if step.get("question") else "pass"
    asked = AgentRequest(stage=stage, lane=LaneRef(number=1, prompt="Do it"), **request)
    return validate({"verdict": verdict, "summary": "Seen.", **step}, asked)


@pytest.mark.parametrize(
    ("stage", "step", "fault"),
    [
        ("plan", {"more_questions": [A["question"]]}, 'only with the verdict "ask"'),
        ("plan", at_once(A, A), "a title of its own"),
        ("plan", at_once(*(ask(f"{n}?") for n in range(10))), "at most 9 questions"),
        ("plan", at_once(A, ask("B?", "Only")), "question 2: a question needs at least two"),
        ("plan", at_once(A, ask("B?", "x", {"label": "y", "moots": [1]})), "only later questions"),
        ("plan", ask("A?", "x", {"label": "y", "moots": [2]}), "only later questions"),
        ("plan", at_once(A, ask("B?", paths=["../up"])), "relative to the repository"),
        ("plan", ask("A?", kind="pick"), "only a decide may have none"),
        ("plan", ask("A?", recommended=1), "nothing to recommend"),
        ("build", PICKS, "only one question can be a pick"),
        ("build", {"answer": "Because."}, "are for a Plan"),
        ("plan", {**A, "lanes": PARTS}, "are for a Plan"),
        ("plan", {"answer": "Because.", "lanes": PARTS}, "only one of"),
        ("plan", {"answer": "Because.", "contract": {"requirements": ["Do it"]}}, "only one of"),
        ("plan", {"lanes": PARTS[:1]}, "at least two lanes"),
        ("plan", {"lanes": [PARTS[0], {"prompt": "Two", "after": [3]}]}, "from 1 to 2"),
        ("plan", {"lanes": [{"prompt": "One", "after": [2]}, PARTS[1]]}, "wait for each other"),
        ("plan", {"lanes": [{"prompt": "One", "after": [1]}, PARTS[1]]}, "wait for each other"),
        ("plan", {"lanes": [{"prompt": "x" * 50_001}, PARTS[1]]}, "lanes.0.prompt"),
    ],
)
def test_an_unsound_report_is_refused_with_its_fault(stage, step, fault):
    with pytest.raises(InvalidReport, match=fault):
        judged(stage, step)


def test_work_that_was_built_cannot_be_answered_away():
    with pytest.raises(InvalidReport, match="before anything is built"):
        judged("plan", {"answer": "Because."}, diff="diff --git a/x b/x")


def test_what_a_strict_schema_leaves_empty_counts_as_not_given():
    report = judged("plan", {"answer": " ", "lanes": [], "more_questions": None, "contract": {"requirements": ["x"]}})
    assert (report.answer, report.lanes, report.questions) == (None, (), ())
    assert [question.title for question in judged("plan", PICKS).questions] == ["A?", "B?"]


@pytest.mark.parametrize(
    ("asked", "groups"),
    [
        ({"D1": "a", "D2": "b"}, []),
        ({"D1": "a", "D2": "b", "D3": "a"}, [("D1", "D3")]),
        ({"D1": "a", "D2": "b", "D3": "ab", "D4": "c"}, [("D1", "D2", "D3")]),
    ],
)
def test_nobody_gets_two_messages(asked, groups):
    assert sharing_a_message({key: list(people) for key, people in asked.items()}) == groups
