import asyncio
import json
import os
import subprocess
import threading

from mcp import Client, StdioServerParameters

from chatops import outside
from chatops.mcp import server
from tests.support.boards import board, question, shop
from tests.support.decided import decide
from tests.support.model_server import Call, ModelServer, Prose
from tests.support.project import RELAY
from tests.support.siblings import serve_together


def talk(to, *calls):
    """Each call's result, or the text of its error."""

    async def converse():
        async with Client(to) as client:
            results = [await client.call_tool(name, arguments) for name, arguments in calls]
            return [each.content[0].text if each.is_error else json.loads(each.content[0].text) for each in results]

    return asyncio.run(converse())


def in_process(project):
    return server.make_server(project.open, lambda: ("author", None), lambda _: ["author"])


def test_a_search_spans_projects_and_a_viewers_agent_changes_nothing(make):
    web, api = make("web", people={"author": {"handles": ["author@example.com"], "roles": ["viewer"]}}), make("api")
    serve_together(web, api)
    decide(api.open().app, "How long is a refund?")
    calls = ("decisions", {"search": "refund"}), ("add_lane", {"prompt": "Go"}), ("ask", board())
    found, *refused = talk(in_process(web), *calls)
    assert [(row["id"], row["project"]) for row in found["decisions"]] == [("api#D1", "api")]
    assert all("author is a viewer" in each for each in refused)


def test_every_tool_works_over_standard_input_and_output(project):
    shop(project).run("Add a flag to the checkout page")
    program = StdioServerParameters(command=str(RELAY), args=["mcp"], env=dict(os.environ), cwd=project.root / "pay")
    asked, waited, why, owners, added, lanes, unknown, astray = talk(
        program,
        ("ask", board()),
        ("wait", {"board": "B1", "seconds": 0.1}),
        ("why", {"path": "lane1.txt", "line": 1}),
        ("owners", {"paths": ["pay", str(project.root / "README.md")]}),
        ("add_lane", {"prompt": "Add another", "backlog": True}),
        ("lanes", {}),
        ("wait", {"board": "B9"}),
        ("why", {"path": "../x", "line": 1}),
    )
    assert asked == waited
    assert (asked["status"], asked["waiting"][0]["to"], asked["next"]) == ("open", ["payments"], server.STILL_OPEN)
    assert (why["origin"], why["lane"], added) == ("relay", 1, {"lane": 2})
    assert [(row["path"], row["people"]) for row in owners["paths"]] == [("pay", ["payments"]), ("README.md", [])]
    assert [(row["state"], row["author"]) for row in lanes["lanes"]] == [("backlog", "author"), ("landed", "author")]
    assert "There is no board B9" in unknown
    assert "outside this repository" in astray
    actor = project.events("lane.added")[-1]["actor"]
    assert (actor["kind"], actor["via"]) == ("agent", "mcp")


def test_no_tool_answers_or_approves(project):
    tools = asyncio.run(in_process(project).list_tools())
    assert {tool.name for tool in tools} == {"ask", "wait", "why", "owners", "add_lane", "lanes", "decisions"}


def test_an_agent_finds_what_was_decided(project):
    app = shop(project).open().app
    for number in range(22):
        decide(app, f"How long is refund window {number}?", "30 days", "14 days")
    one, many = talk(in_process(project), ("decisions", {"search": "refunds 7"}), ("decisions", {}))
    assert ([(row["id"], row["answer"]) for row in one["decisions"]], one["more"]) == ([("D8", "30 days")], False)
    assert (len(many["decisions"]), many["decisions"][0]["id"], many["more"]) == (20, "D22", True)


def test_a_lane_can_read_but_neither_ask_nor_add(project, monkeypatch):
    shop(project)
    monkeypatch.setenv("RELAY_LANE", "1")
    asked, added, lanes = talk(in_process(project), ("ask", board()), ("add_lane", {"prompt": "More"}), ("lanes", {}))
    assert ("(in_lane)" in asked, "(in_lane)" in added, lanes["lanes"]) == (True, True, [])


def test_no_call_outlasts_its_limit(project, monkeypatch):
    monkeypatch.setattr(server, "LONGEST_WAIT", 0.1)
    assert talk(in_process(shop(project)), ("ask", {**board(), "seconds": 9999}))[0]["status"] == "open"
    stopped = threading.Event()
    monkeypatch.setattr(server, "LONGEST_CALL", 2)
    monkeypatch.setattr(outside, "wait", lambda *given: given[-1].wait(60) and stopped.set())
    assert "(timeout)" in talk(in_process(project), ("wait", {"board": "B1"}))[0]
    assert stopped.wait(60)


def test_claude_code_asks_waits_and_gets_the_answer(project, tmp_path):
    shop(project)
    exhibits = [{"title": "Now", "picture": "shot.png"}, {"title": "Fees", "table": [["tries", "fee"], [3, 0.1]]}]

    def script(turn):
        if not turn.results:
            return Call("mcp__relay__ask", board(question(exhibits=exhibits)))
        if len(turn.results) == 1:
            project.spawn("answer", "D1", 2, "--note", "Log each try", "--as", "payments")
        still_open = server.STILL_OPEN in turn.results[-1]
        return Call("mcp__relay__wait", {"board": "B1"}) if still_open else Prose(turn.results[-1])

    relay = {"command": str(RELAY), "args": ["mcp"], "env": {"RELAY_HOME": str(project.home)}}
    options = ["--strict-mcp-config", "--mcp-config", json.dumps({"mcpServers": {"relay": relay}})]
    options += ["--setting-sources", "user", "--tools", "Read", "--allowedTools", "mcp__relay"]
    with ModelServer(script, tmp_path / "agent-home") as model:
        claude = model.spec("claude")
        done = subprocess.run(
            [*claude.command, "-p", "--model", claude.model, *options],
            input="Ask how many tries.",
            env={**model.environment(), **claude.env, "MCP_TIMEOUT": "120000"},
            cwd=project.root,
            capture_output=True,
            text=True,
            timeout=240,
        )
    assert done.returncode == 0, done.stdout + done.stderr
    [answer] = json.JSONDecoder().raw_decode(done.stdout)[0]["answers"]
    assert (answer["text"], answer["note"], answer["by"]) == ("Five", "Log each try", "payments")
    assert [exhibit["kind"] for exhibit in project.json("show", "D1")["exhibits"]] == ["picture", "table"]
