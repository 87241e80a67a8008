"""The record on the page is as true as in the terminal."""

import html
import re
from datetime import UTC, datetime, timedelta

import pytest

from chatops.web.labels import labels
from chatops.web.wording import for_page
from relay_events.aggregates.base import Actor
from relay_events.application.lanes import commands as lanes
from tests.support import repos
from tests.support.boards import CODEOWNERS, question
from tests.support.project import PEOPLE, ask, until
from tests.support.track import working


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.text)).split())


def shown_links(page):
    return [f"/{link}" for link in re.findall(r'href="(shown/\d+)"', page.text)]


def taught(project):
    """D1 makes the rule L1, which answers D2 for lane 2."""
    project.create({"CODEOWNERS": CODEOWNERS}, people=PEOPLE)
    colour = ask("Which colour?", "Red", "Blue", topic="colour")
    project.script("Two", build=[colour, {"write": {"Two.txt": "Two $ANSWER\n"}}])
    project.script("Only ask", plan=[colour, {"verdict": "reject"}])
    project.run("Only ask", code=3)
    project.relay("answer", "D1", 2, "--rule", "--as", "pm")
    project.run("Two", code=None)
    return project


def test_a_line_leads_to_its_rule_and_its_people_and_a_deleted_rule_comes_back(project, serve):
    site = serve(taught(project).open())
    bystander = site.visitor("bystander")
    bystander.post("/rules/L1/delete")
    story, rule = bystander.get("/code?path=Two.txt&line=1"), bystander.get("/rules/L1")
    assert 'href="rules/L1"' in story.text
    assert "D1 , pm typed by author : Blue" in words(story)
    assert all(part in words(rule) for part in ("It is deleted", "pm, via cli typed by author", "bystander deleted it"))
    assert project.json("rules") == []

    assert site.visitor("payments").post("/rules/L1/restore").code == "not_allowed"
    bystander.post("/rules/L1/restore")
    project.run("Only ask again", code=None)
    assert project.json("show", "D3")["answer"]["by"] == "L1"

    project.relay("rules", "delete", "L1")
    project.relay("overturn", "D1", 1)
    assert "rested on D1" in project.relay("rules", "restore", "L1", code=2).err


def test_every_answer_and_review_shows_who_typed_it_and_its_card_as_it_was(project, serve):
    project.create({"CODEOWNERS": CODEOWNERS}, people=PEOPLE)
    project.script("Paint", build=[ask("Which colour?", "Red", "Blue"), {"write": {"pay/a.txt": "$ANSWER\n"}}])
    project.script("Other", build=[{"write": {"pay/b.txt": "b\n"}}])
    project.run("Paint", code=3)
    project.relay("answer", "D1", 2, "--as", "pm")
    project.run(code=3)
    site = serve()
    lead = site.visitor("lead")
    site.visitor("payments", terminal="author").post("/cards/R1/approve", shown=site.card("R1")["shown"])
    project.run()
    project.relay("overturn", "D1", 1, "--as", "lead")

    for path in ("/lanes/1", "/cards/D1", "/cards/R1", "/code?path=pay/a.txt&line=1", "/replay"):
        assert "typed by author" in words(lead.get(path)), path
        assert shown_links(lead.get(path)), path
    answered, approved, overturned = (lead.get(link) for link in shown_links(lead.get("/lanes/1")))
    chosen = [re.findall(r'id="option-(\d)" data-chosen', page.text) for page in (answered, overturned)]
    assert chosen == [["2"], ["1"]]
    assert "What pm was shown" in words(answered)
    assert "Which colour?" in words(answered)
    assert "Review lane 1 before landing" in words(approved)
    assert "approved by" not in words(approved)

    position = project.events("decision.answered")[0]["position"]
    assert "1 Red 2 Blue" in words(lead.get(f"/replay?at={position - 1}&card=D1"))
    assert lead.get("/shown/1").code == "unknown_answer"
    site.relay.journal.evidence.erase(project.events("decision.answered")[0]["data"]["answer"]["shown"])
    assert "may have been erased" in words(lead.get(f"/shown/{position}"))


def test_a_landed_diff_keeps_its_tags_when_the_base_changed_the_same_file(project, serve):
    middle = "".join(f"LIMIT_{n} = {n}\n" for n in range(12))
    project.create({"CODEOWNERS": CODEOWNERS, "pay/a.py": middle}, people=PEOPLE)
    link = {"path": "pay/a.py", "start": 13, "end": 13, "requirement": 1, "decision": "D1"}
    project.script(
        "Add", build=[ask("How many?", "3", "5"), {"write": {"pay/a.py": f"{middle}TRIES = 3\n"}, "links": [link]}]
    )
    project.run("Add", code=3)
    project.relay("answer", "D1", 1)
    project.run(code=3)
    repos.commit(project.root, {"pay/a.py": f"FEE = 1\nTAX = 2\n{middle}"}, "Add fees")
    site = serve()
    site.visitor("payments").post("/cards/R1/approve", shown=site.card("R1")["shown"])
    project.run()
    diff = site.visitor("pm").get("/lanes/1/diff")
    assert "15 + TRIES = 3 Req. 1 D1" in words(diff)
    assert diff.text.count("data-serves") == 1


def test_the_board_counts_every_lane_and_the_page_says_when_nothing_runs(project, serve):
    def fill(unit):
        for number in lanes.add_all(unit, [(f"Task {n}.", None) for n in range(1, 31)])[1:]:
            lanes.cancel(unit, number)
        lanes.add(unit, "After the first", after=[1])

    project.create(people=PEOPLE).script("Task", plan=[{"await": "never"}])
    site = serve()
    site.relay.app.do(Actor(kind="person", name="pm"), fill)
    pm = site.visitor("pm")
    board = words(pm.get("/board"))
    assert all(part in board for part in ("Waiting 1", "Blocked 0", "Done 29", "17 more lanes not shown"))
    assert "Finished 29" in words(pm.get("/"))
    assert pm.get("/?show=finished").text.count('class="lane"') == 29
    for path in ("/", "/board", "/lanes/1"):
        assert "Nothing is running lanes" in pm.get(path).text
        assert "Planning" not in pm.get(path).text
    with working(project.open()):
        until(lambda: "Planning" in pm.get("/").text)
        assert "Nothing is running lanes" not in pm.get("/").text


def test_the_tray_goes_when_its_window_ends_and_a_replay_has_none(project, asked, serve):
    site = asked(undo_seconds=600)
    payments = site.visitor("payments")
    payments.post("/cards/D1/answer", option=1, shown=site.card("D1")["shown"])
    assert "cards/D1/undo" in payments.get("/").text
    assert re.findall(r'data-post="([^"]*)"', payments.get("/replay?at=1&card=D1").text) == ["signout"]
    later = serve(project.open(clock=lambda: datetime.now(UTC) + timedelta(seconds=601))).visitor("payments")
    assert not re.search("cards/D1/undo|can still be undone\\.", later.get("/cards/D1").text)


def test_a_landed_confirm_cannot_be_turned_into_cancelling(project, serve):
    project.create(people=PEOPLE).script("Drop", build=[{"write": {"db/migrations/002.sql": "DROP TABLE cards;\n"}}])
    project.run("Drop", code=3)
    site = serve()
    author, card = site.visitor("author"), site.card("D1")
    author.post("/cards/D1/answer", option=1, confirm=card["confirm_word"], shown=card["shown"])
    project.run()
    assert project.states() == ["landed"]
    assert "Overturn" not in author.get("/cards/D1").text


def test_messages_name_the_pages_own_buttons(project, asked):
    site = asked(question(), undo_seconds=600)
    payments, shown = site.visitor("payments"), site.card("D1")["shown"]
    payments.post("/lanes", prompt="Wait")
    payments.post("/lanes/1/pause")
    payments.post("/cards/D1/answer", option=1, shown=shown)
    replies = [
        *(payments.get(path) for path in ("/", "/board", "/lanes/1", "/cards/D9", "/lanes/9")),
        payments.post("/lanes", prompt="Add", after="one"),
        payments.post("/lanes/1/retry"),
        payments.post("/cards/D1/answer", option=1, shown=shown),
        payments.post("/cards/D1/overturn", option=2, shown=shown),
    ]
    assert [each.text for each in replies if re.search(r"(`|<code>)relay |\[0-9\]", each.text)] == []
    assert "Paused by payments. The Start button goes on." in replies[0].text
    assert "{" not in for_page("`pytest --junitxml={junit_dir}/all.xml` failed.")


LONG = "In the checkout of the web shop, when a card is declined by the bank for any reason at all that we know of,"


@pytest.mark.parametrize(
    "prompts",
    [
        [f"{LONG} retry", f"{LONG} give up", LONG],
        [f"{LONG} {a} {LONG} {b}" for a in ("first", "later") for b in ("retry", "stop")],
        [f"{'支払' * 200}{n}{'確認' * 200}" for n in range(300)],
        ["x" * length for length in range(75, 135)],
    ],
)
def test_lanes_with_different_prompts_have_different_short_labels(prompts):
    short = labels(prompts)
    assert len(set(short.values())) == len(prompts)
    assert max(map(len, short.values())) < 170
