"""A viewer can look at everything and change nothing."""

import importlib
import inspect
import pkgutil
from itertools import cycle

import pytest

from relay_events import application
from relay_events.aggregates.base import RELAY, Actor
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import LanePaused
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from tests.support import boards
from tests.support.github import github  # noqa: F401
from tests.support.project import PEOPLE, ask
from tests.support.pull_requests import on_github

AUDITOR = {"handles": ["auditor@example.com", "@auditor", "@acme/payments"], "roles": ["viewer", "admin", "product"]}
WITH_AUDITOR = {**PEOPLE, "auditor": AUDITOR}
FILES = {"CODEOWNERS": "/pay/ @acme/payments\n/books/ @auditor\n"}


def viewer(name):
    return {name: {**PEOPLE[name], "roles": ["viewer"]}}


def every_command():
    for found in pkgutil.walk_packages(application.__path__, f"{application.__name__}."):
        for name, function in inspect.getmembers(importlib.import_module(found.name), inspect.isfunction):
            first = next(iter(function.__annotations__.values()), None)
            if first is Unit and function.__module__ == found.name and not name.startswith("_"):
                yield function


GUISES = (
    Actor(kind="person", name="auditor", via="web", verified=True),
    Actor(kind="person", name="lead", via="cli", typed_by="auditor"),
    Actor(kind="person", name="auditor", via="cli", typed_by="lead"),
    Actor(kind="person", name="payments", via="slack", verified=True, typed_by="auditor"),
    Actor(kind="person", name="@Auditor", via="forge", verified=True),
    Actor(kind="agent", name="auditor's agent", via="mcp"),
    Actor(kind="agent", name="lead's agent", via="mcp", typed_by="auditor"),
)


def test_every_command_of_the_application_is_refused_before_it_begins(project):
    app = project.create(people=WITH_AUDITOR).open().app
    commands = list(every_command())
    assert len(commands) > 100

    def on_the_forge(unit, actor, command):
        with unit.acting_as(actor):
            command(unit)

    ways = [way for by in GUISES for way in ((app.do, by), (app.once, "key", by), (app.do, RELAY, on_the_forge, by))]
    for command, (run, *arguments) in zip(commands, cycle(ways)):
        with pytest.raises(Refused, match="is a viewer"):
            run(*arguments, command)
    assert app.journal.head().seq == 0


def test_a_viewer_reads_everything_and_cannot_shed_the_role(project, tmp_path):
    project.create(FILES, people=WITH_AUDITOR)
    project.script("Ask", plan=[ask("Which?", "Red", "Blue", paths=["pay/a.py"])])
    project.run("Land", "Ask", code=3)
    assert project.hand()[0]["to"] == ["payments"]
    assert project.refused("pass", "D1", "auditor", "--as", "payments")["code"] == "viewer"
    before = project.events()
    project.git("config", "user.email", "auditor@example.com")

    assert project.json("hand") == []
    for command in ("hand --all", "show D1", "lanes", "lane 2", "decisions --search red", "why lane1.txt:1", "log"):
        project.relay(*command.split())
    for command in (["replay"], ["verify"], ["export", tmp_path / "bundle"]):
        project.relay("audit", *command)
    changes = ["cancel 2", "answer D1 1", "cancel 2 --as lead", "add Go", "run", "take 2", "give 2", "hold D1"]
    changes += [f"ask --detach --file {boards.saved(project, boards.board())}", f"audit import {tmp_path / 'bundle'}"]
    for command in changes:
        assert "is a viewer" in project.relay(*command.split(), code=2).err, command
    assert "is a viewer" in project.relay("serve", "--port", 0, code=2).err

    renamed = {**PEOPLE, "someone": {**AUDITOR, "roles": []}}
    for people in ({**PEOPLE, "auditor": {**AUDITOR, "roles": []}}, PEOPLE, renamed):
        project.settings["people"] = people
        project.configure()
        assert project.refused("cancel", 2)["code"] == "viewer"
    project.git("switch", "-qc", "mine")
    project.commit_settings(base="mine")
    assert project.refused("cancel", 2)["code"] == "viewer"
    assert project.events() == before


def test_cards_leave_someone_who_becomes_a_viewer(project):
    project.create(FILES, people=WITH_AUDITOR)
    project.script("Ask", plan=[ask("Which?", "Red", "Blue", paths=["pay/a.py"])])
    project.script("Pay", build=[{"write": {"pay/b.py": "RATE = 2\n"}}])
    project.script("Book", build=[{"write": {"books/c.py": "RATE = 2\n"}}])
    project.run("Ask", "Pay", "Book", code=3)
    assert "payments can still answer it" in project.relay("--as", "payments", "hold", "D1").out

    def asked():
        return sorted((card["lanes"], card["to"], card["stranded"], bool(card["holds"])) for card in project.hand())

    assert asked() == [([1], ["payments"], False, True), ([2], ["payments"], False, False), ([3], [], True, False)]
    project.commit_settings(people=viewer("payments"))
    project.run(code=3)
    assert asked() == [([1], ["author"], False, False), ([2], [], True, False), ([3], [], True, False)]
    assert project.landed("pay/b.py") is None

    project.commit_settings(people=viewer("author"))
    project.git("config", "user.email", "lead@example.com")
    project.run(code=3)
    assert project.json("show", "D1")["to"] == ["lead"]
    project.relay("audit", "verify")


def test_an_author_cannot_make_an_owner_a_viewer_in_their_checkout(project):
    project.create(FILES, people=PEOPLE).configure(people=viewer("payments"))
    project.script("Pay", build=[{"write": {"pay/b.py": "RATE = 2\n"}}])
    project.run("Pay", code=3)
    assert project.hand()[0]["to"] == ["payments"]


def test_the_audit_flags_an_act_by_a_viewer(project):
    project.create(people=WITH_AUDITOR).relay("add", "Wait", "--backlog")
    project.run()
    paused, by = [LanePaused(reason="Forged.")], Actor(kind="person", name="lead", via="cli", typed_by="auditor")
    project.open().app.do(RELAY, lambda unit: unit.emit(unit.get(Lane, 1), paused, by=by))
    found = project.relay("audit", "verify", code=1)
    assert "auditor was a viewer, and yet caused lane.paused" in found.out + found.err


def test_a_viewers_comment_review_and_label_on_the_forge_do_nothing(project, github, monkeypatch):  # noqa: F811
    on_github(project, github, monkeypatch, auto_merge=False)
    project.commit_settings(
        people={"payments": {"handles": ["@payments"], "roles": ["viewer"]}}, tickets={"label": "relay"}
    )
    project.git("push", "-q", "origin", "main")
    project.run("Total the prices", code=3)
    github.review("payments", "CHANGES_REQUESTED", "Use cents")
    github.issues.comment("payments", "/relay cancel")
    github.issues.label("payments", github.issues.open("lead", "Add a flag"))
    project.run(code=3)
    assert (project.states(), project.lane()["added"]) == (["waiting"], [])
    assert "payments is a viewer" in " ".join(github.issues.said())
    project.relay("audit", "verify")
