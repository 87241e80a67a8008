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


def test_the_reversible_route_is_built_and_lands_unasked(project):
    project.create(FILES)
    rename = {"write": {"db/2.sql": "ALTER TABLE carts RENAME TO old_carts;\nCREATE TABLE wishes (id int);\n"}}
    project.script("Drop", build=[DROP, rename])
    project.run("Drop carts", code=3)
    project.relay("answer", "D1", 2)
    project.run()
    assert "RENAME" in project.landed("db/2.sql")
    assert "New table wishes, in db/2.sql." in project.notes()


def test_a_confirmation_is_void_only_when_the_irreversible_part_changes(project):
    project.create(FILES, owners={"review": "always"})
    more = {"db/2.sql": "DROP TABLE carts;\nDROP TABLE users;\n"}
    project.script("Drop", build=[DROP, {"write": {"other.txt": "x\n"}}, {"write": more}])
    project.run("Drop carts", code=3)
    project.relay("answer", "D1", 1, "--confirm", "CARTS", "--note", "But do one more thing")
    project.run(code=3)
    assert project.requests("build")[1]["answers"][0]["note"] == "But do one more thing"
    assert [card["kind"] for card in project.hand()] == ["review"]
    project.relay("tell", 1, "Drop the users too")
    project.run(code=3)
    assert [card["kind"] for card in project.hand()] == ["confirm"]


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


def test_what_a_fork_declares_comes_along_with_it(project):
    project.create()
    forks = {"mail": {**MAILS, "notes": ["It is slow"]}, "banner": {"exit": 1}}
    project.script("Tell", forks=forks, build=[ask("How?", "Mail", "Banner", kind="pick"), {}])
    project.run("Tell customers", code=3)
    project.relay("answer", "D1", 1)
    project.run(code=3)
    assert [(card["kind"], card["confirm_word"]) for card in project.hand()] == [("confirm", "confirm")]
    assert (project.landed("mail.txt", project.lane()["branch"]), "It is slow" in project.notes()) == ("all", True)


def test_no_switch_answers_a_builder_that_has_just_written_a_drop(project):
    project.create(FILES, ask=ALL_OFF)
    project.script("Drop", build=[{**DROP, **ask("Keep a copy?", "No", "Yes", recommended=1)}, {}])
    project.run("Drop carts", code=3)
    assert [card["kind"] for card in project.hand()] == ["decide"]


def test_any_later_change_voids_the_confirmation_of_what_an_agent_declared(project):
    project.create().script("Mail", build=[MAILS, {"write": {"mail.txt": "all, twice\n"}}])
    project.run("Mail customers", code=3)
    project.relay("answer", "D1", 1, "--confirm", "confirm", "--note", "Mend the greeting")
    project.run(code=3)
    assert [(card["id"], card["kind"]) for card in project.hand()] == [("D2", "confirm")]


def test_a_lane_that_turns_out_risky_only_at_review_still_gets_the_heavy_check(project, tmp_path):
    project.create(checks={"heavy": f"ls lane*.txt >> {tmp_path}/heavy; echo 1 passed"})
    project.script("Mail", review=[{"irreversible": ["Mails every customer"]}])
    project.run("Mail customers", code=3)
    assert ((tmp_path / "heavy").read_text(), len(project.requests("review"))) == ("lane1.txt\n", 1)
    assert [card["kind"] for card in project.hand()] == ["confirm"]
