"""Charts and diagrams on boards and on lanes' questions, from the agent to each face and back."""

import asyncio
import json

import pytest

from chatops.mcp.server import make_server
from relay_events.agents.protocol import AgentRequest, InvalidReport
from relay_events.agents.validation import validate
from relay_events.aggregates.base import Actor
from relay_events.aggregates.terms import Comment
from relay_events.application.decisions import commands as decisions
from relay_events.exhibits import process
from relay_events.log.commit import digest
from relay_events.pictures import picture_format
from tests.support import boards
from tests.support.drawings import EXHIBITS, FLOW, chart
from tests.support.project import ask
from tests.support.slack.fixtures import slack, team  # noqa: F401

BROKEN = [{"title": "Flow", "diagram": "digraph { a -> }"}]


@pytest.fixture
def no_extra(monkeypatch):
    monkeypatch.setattr(process, "LIBRARIES", ("vl_convert", "a_library_that_is_not_installed"))


def refusal(project, exhibits):
    path = boards.saved(boards.shop(project), boards.board(boards.question(exhibits=exhibits)))
    refused = project.relay("ask", "--file", path, "--detach", code=2)
    assert not project.events("decision.raised")
    return " ".join((refused.out + refused.err).split())


def test_a_lanes_chart_reaches_the_terminal_and_the_bundle_and_a_comment_its_next_run(project, tmp_path):
    as_a_model_writes = [{"title": "Fees", "chart": json.dumps(chart()), "diagram": None}, EXHIBITS[1]]
    steps = [ask("How often?", "Three", "Five", exhibits=as_a_model_writes), {"write": {"lane1.txt": "3\n"}}]
    project.create().script("Retry", build=steps)
    project.run("Retry", code=None)
    lines = [" ".join(line.split()) for line in project.relay("show", "D1").out.splitlines()]
    assert {"│ card tries sum_fee", "│ bar 2 credit three 4", "│ edge shop -> bank, 2 of 2 (charge)"} <= set(lines)

    comment = Comment(on="mark", where="Fees, bar 2", quote='{"card": "credit"}', text="Too dear")
    person = Actor(kind="person", name=project.lane()["author"], via="web")
    project.open().app.do(person, decisions.answer, "D1", 1, comments=[comment])
    project.run()
    again = project.requests("build")[-1]
    assert again["answers"][0]["comments"] == [comment.model_dump()] and "Too dear" in again["instructions"]
    story = project.relay("why", "lane1.txt:1").out
    assert "On Fees, bar 2: Too dear" in story and "│ Chart: Fees" in story and "│ Diagram: Flow" in story

    raised = project.events("decision.raised")[0]["data"]
    assert "exhibits" not in raised["question"]
    kept = [each[part] for each in raised["exhibits"] for part in ("evidence", "drawing", "picture")]
    project.relay("audit", "export", bundle := tmp_path / "bundle")
    assert all((bundle / "evidence" / name).is_file() for name in kept)
    project.open().journal.evidence.erase(kept[1])
    assert kept[1] in project.relay("audit", "verify", code=1).out


def test_a_lane_hears_why_it_is_not_drawn_and_its_question_is_put_all_the_same(project):
    project.create().script("Retry", plan=[ask("How often?", "Three", "Five", exhibits=BROKEN)])
    project.run("Retry", code=None)
    first, second = (request["problem"] for request in project.requests("plan"))
    assert first is None and 'the diagram "Flow" cannot be drawn' in second and "syntax error in line 1" in second
    assert "This diagram is not drawn: it is not Graphviz DOT" in project.relay("show", "D1").out


def test_without_the_extra_a_lanes_question_is_put_at_once_with_the_source(project, no_extra):
    project.create().script("Retry", plan=[ask("How often?", "Three", "Five", exhibits=EXHIBITS)])
    project.run("Retry", code=None)
    shown = project.relay("show", "D1").out
    assert len(project.requests("plan")) == 1 and "`charts` was missing when this was asked" in shown and FLOW in shown


def test_without_the_extra_a_board_is_refused_in_one_message(project, no_extra):
    assert refusal(project, EXHIBITS).count("extra `charts` is not installed") == 1


@pytest.mark.parametrize(
    ("exhibits", "cause"),
    [
        (BROKEN, 'the diagram "Flow" cannot be drawn: it is not Graphviz DOT'),
        ([EXHIBITS[1], {"title": "Flow", "text": "In words"}], "a title of its own"),
        ([EXHIBITS[0] | {"diagram": FLOW}], "exactly one of"),
    ],
)
def test_a_board_is_refused_whole_with_the_cause(project, exhibits, cause):
    assert cause in refusal(project, exhibits)


def test_a_diagram_that_is_asked_over_mcp_reaches_slack_as_a_picture(team):  # noqa: F811
    project = team.start({"CODEOWNERS": boards.CODEOWNERS}).project
    tools = make_server(project.open, lambda: ("author", None), lambda _: ["author"])
    asyncio.run(tools.call_tool("ask", boards.board(boards.question(exhibits=EXHIBITS[1:]))))
    team.posted("How many tries?")
    [exhibit] = project.events("decision.raised")[0]["data"]["exhibits"]
    [uploaded] = team.slack.files.values()
    assert picture_format(uploaded.content) == "png" and digest(uploaded.content) == exhibit["picture"]


def test_a_report_keeps_a_charts_nulls_and_is_held_to_the_boards_form():
    def checked(*exhibits):
        report = {"verdict": "ask", "summary": "Open", **ask("How often?", "Three", "Five", exhibits=exhibits)}
        return validate(json.dumps(report), AgentRequest(stage="plan", lane={"number": 1, "prompt": "Retry"}))

    unsorted = chart(x={"field": "tries", "sort": None})
    assert checked({"title": "Fees", "chart": unsorted}).question.exhibits[0].chart == unsorted
    with pytest.raises(InvalidReport, match="a title of its own"):
        checked(EXHIBITS[0], EXHIBITS[0])
    with pytest.raises(InvalidReport, match="stay among its files"):
        checked({"title": "Screen", "picture": "../shot.png"})
