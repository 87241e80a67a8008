"""What cannot be undone always reaches a person."""

import pytest

from relay_events.aggregates.base import Actor
from relay_events.application.decisions import commands as decisions
from relay_events.errors import Refused
from tests.support.project import PEOPLE, ask

DROP = {"write": {"db/2.sql": "DROP TABLE carts;\n"}}
FILES = {"db/1.sql": "CREATE TABLE carts (id int);\n", "report.py": "QUERY = 'SELECT * FROM carts'\n"}
ALL_OFF = dict.fromkeys(("decide", "correct", "pick", "investigate"), False)


def test_a_drop_is_asked_with_its_facts_once_both_keys_are_held_and_takes_the_word(project):
    facts = 'echo "rows: 12 in $RELAY_TABLES"'
    project.create(FILES, ask=ALL_OFF, checks={"facts": facts}, owners={"review": "never"})
    project.script("Drop", build=[DROP])
    project.run("Drop carts", code=3)

    [card] = project.hand()
    assert (card["kind"], card["confirm_word"], card["recommended"]) == ("confirm", "carts", None)
    assert card["title"].startswith("This cannot be undone.")
    assert project.lane()["keys"] == ["test", "review"]
    facts = {fact["label"]: fact["text"] for fact in card["facts"]}
    assert (facts["Who still reads it"], facts["Rows"], facts["Backup"]) == ("report.py:1", "12 in carts", None)
    assert "Backup: not checked" in project.relay("show", "D1").out

    for attempt in ([1], [1, "--confirm", "yes"], ["--say", "1"], ["--say", "Go ahead"]):
        assert project.refused("answer", "D1", *attempt)["code"] == "needs_word"
    assert project.refused("answer", "D1", 1, "--confirm", "carts", "--rule")["code"] == "no_rule"
    project.run(code=3)
    project.relay("answer", "D1", 1, "--confirm", "carts")
    project.run()
    assert project.landed("db/2.sql") == "DROP TABLE carts;"


def test_the_reversible_route_goes_back_to_build_and_a_builder_that_ignores_it_is_stopped_again(project):
    project.create(FILES)
    rename = {"write": {"db/2.sql": "ALTER TABLE carts RENAME TO old_carts;\nCREATE TABLE wishes (id int);\n"}}
    project.script("Drop", build=[DROP, {}, rename])
    project.run("Drop carts", code=3)
    project.relay("answer", "D1", 2)
    project.run(code=3)
    assert project.refused("overturn", "D1", 1)["code"] == "needs_word"
    project.relay("answer", "D2", 2)
    project.run()
    assert "RENAME" in project.landed("db/2.sql")
    assert "New table wishes, in db/2.sql." in project.notes()


@pytest.mark.parametrize(
    ("more", "asked_again"),
    [({"other.txt": "x\n"}, False), ({"db/2.sql": "DROP TABLE carts;\nDROP TABLE users;\n"}, True)],
)
def test_a_confirmation_is_void_only_when_the_irreversible_part_changes(project, more, asked_again):
    project.create(FILES)
    project.script("Drop", build=[DROP, {"write": more}])
    project.run("Drop carts", code=3)
    project.relay("answer", "D1", 1, "--confirm", "CARTS", "--note", "But do one more thing")
    project.run(code=3 if asked_again else 0)
    assert [card["kind"] for card in project.hand()] == (["confirm"] if asked_again else [])
    assert project.requests("build")[1]["answers"][0]["note"] == "But do one more thing"
    if asked_again:
        project.relay("tell", 1, "Keep users")  # Going back to Build withdraws the open Confirm.
        assert project.refused("answer", "D2", 1, "--confirm", "carts")["code"] == "too_late"


def test_an_overturn_takes_a_confirmation_back_and_the_third_option_cancels_the_lane(project):
    project.create(FILES, owners={"review": "always"})
    project.script("Drop", build=[DROP])
    project.run("Drop carts", code=3)
    project.relay("answer", "D1", 1, "--confirm", "carts")
    project.run(code=3)
    assert [card["kind"] for card in project.hand()] == ["review"]
    project.relay("overturn", "D1", 2)
    project.run(code=3)
    assert [card["id"] for card in project.hand()] == ["D2"]

    project.relay("answer", "D2", 3)
    project.run()
    assert (project.states(), project.landed("db/2.sql")) == (["cancelled"], None)


@pytest.mark.parametrize(
    "declares",
    [
        {"irreversible": ["Sends a mail to every customer"]},
        ask("Mail everyone?", "Yes", "No", kind="confirm", recommended=1),
    ],
)
def test_what_an_agent_declares_stands_although_its_later_reports_are_silent(project, declares):
    project.create(ask=ALL_OFF)
    steps = [{"write": {"checks/a.sh": "exit 1"}, **declares}, {"write": {"checks/a.sh": "true"}}]
    project.script("Mail", build=steps)
    project.run("Mail customers", code=3)
    if "question" in declares:
        project.relay("answer", "D1", 1)
        project.run(code=3)
    assert [(card["kind"], card["confirm_word"]) for card in project.hand()] == [("confirm", "confirm")]


def test_strict_needs_a_verified_person_other_than_the_author(project):
    project.create(FILES, strict=True, people=PEOPLE)
    project.script("Drop", build=[DROP])
    project.run("Drop carts", code=3)
    assert project.hand()[0]["to"] == ["lead"]
    assert project.refused("answer", "D1", 1, "--confirm", "carts", "--as", "lead")["code"] == "not_verified"
    project.commit_settings(strict=False)
    assert "the runner last worked by" in project.refused("answer", "D1", 1, "--confirm", "carts")["message"]

    app = project.open().app
    with pytest.raises(Refused, match="other than the author"):
        app.do(
            Actor(kind="person", name="author", via="web", verified=True), decisions.answer, "D1", 1, confirm="carts"
        )
    app.do(Actor(kind="person", name="lead", via="web", verified=True), decisions.answer, "D1", 1, confirm="carts")
    project.run()
    assert project.states() == ["landed"]


MAILS = {"write": {"mail.txt": "all\n"}, "irreversible": ["Mails every customer"]}


@pytest.mark.parametrize("stage", ["build", "review"])
@pytest.mark.parametrize(("option", "asked"), [(1, ["confirm"]), (2, [])])
def test_what_a_fork_declares_comes_along_with_it(project, stage, option, asked):
    project.create()
    forks = {"mail": {**MAILS, "notes": ["It is slow"]}, "banner": {"write": {"banner.txt": "hello\n"}}}
    project.script("Tell", forks=forks, **{stage: [ask("How?", "Mail", "Banner", kind="pick"), {}]})
    project.run("Tell customers", code=3)
    project.relay("answer", "D1", option)
    project.run(code=3 if asked else 0)
    assert [card["kind"] for card in project.hand()] == asked
    assert ("It is slow" in project.notes()) == bool(asked)


def test_no_switch_answers_a_builder_that_has_just_written_a_drop(project):
    project.create(FILES, ask=ALL_OFF)
    project.script("Drop", build=[{**DROP, **ask("Keep a copy?", "No", "Yes", recommended=1)}, {}])
    project.run("Drop carts", code=3)
    assert [card["kind"] for card in project.hand()] == ["decide"]


@pytest.mark.parametrize(
    ("then", "asked"),
    [
        ({"write": {"mail.txt": "drafts\n"}}, []),
        ({**MAILS, "write": {"mail.txt": "most\n"}}, ["confirm"]),
    ],
)
def test_a_declaration_ends_when_the_reversible_route_is_built_and_it_is_not_made_again(project, then, asked):
    project.create()
    project.script("Mail", build=[MAILS, then])
    project.run("Mail customers", code=3)
    project.relay("answer", "D1", 2)
    project.run(code=3 if asked else 0)
    assert [card["kind"] for card in project.hand()] == asked


def test_going_ahead_after_all_keeps_the_declaration_so_that_a_later_change_is_asked(project):
    project.create()
    project.script("Mail", build=[MAILS, {}, {"write": {"mail.txt": "all, twice\n"}}])
    project.run("Mail customers", code=3)
    project.relay("answer", "D1", 2)
    project.run(code=3)
    assert [card["kind"] for card in project.hand()] == ["confirm"]
    project.relay("answer", "D2", 1, "--confirm", "confirm", "--note", "Mend the greeting")
    project.run(code=3)
    assert [card["kind"] for card in project.hand()] == ["confirm"]


def test_a_lane_that_turns_out_risky_only_at_review_still_gets_the_heavy_check(project, tmp_path):
    project.create(checks={"heavy": f"ls lane*.txt >> {tmp_path}/heavy; echo 1 passed"})
    project.script("Mail", review=[{"irreversible": ["Mails every customer"]}])
    project.run("Mail customers", code=3)
    assert ((tmp_path / "heavy").read_text(), len(project.requests("review"))) == ("lane1.txt\n", 1)
    assert [card["kind"] for card in project.hand()] == ["confirm"]
