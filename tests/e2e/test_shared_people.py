"""People who are listed once for all projects, and who is who on a team's log."""

import json

import pytest

from chatops import outside
from owners.codeowners import CodeOwners
from relay_events.aggregates.base import Actor
from relay_events.application import access, reviews
from relay_events.application.boards import commands as boards
from relay_events.application.boards.form import parse_board
from relay_events.application.boards.validation import read_board
from relay_events.errors import Refused
from relay_events.shared_people import address_from, same_repository
from tests.support import repos
from tests.support.machines import Team, stop
from tests.support.project import PEOPLE, ask, toml, until

AUDITOR = {"auditor": {"handles": ["auditor@example.com"], "roles": ["viewer"]}}
NEWCOMER = {"newcomer": {"handles": ["newcomer@example.com"], "roles": ["product"]}}


@pytest.fixture
def share(tmp_path, clean_machine):
    """Pushes these people, or this text, to ../people.git."""
    root = repos.make_repo(tmp_path / "people", {"README.md": ""})
    repos.add_remote(root, tmp_path / "people.git")

    def share(people):
        repos.commit(root, {"relay-people.toml": toml({"people": people}) if isinstance(people, dict) else people})
        repos.git(root, "push", "-q", "origin", "main")

    share(PEOPLE | AUDITOR)
    return share


def sharing(project, tmp_path, people=None, **team):
    project.create(land={"remote": "origin"}, team={"people": "../people.git#main", **team}, people=people)
    repos.add_remote(project.root, tmp_path / "shop.git")
    (relay := project.open()).pushed.look(0)
    return relay


def test_a_project_narrows_the_list_and_adds_to_it(project, share, tmp_path):
    own = {
        "pm": {"handles": ["@shop"], "roles": []},
        "auditor": {"roles": ["admin"]},
        "designer": {"handles": ["designer@example.com"]},
    }
    people = sharing(project, tmp_path, own, only=["@ACME/payments", "lead"]).settings().people
    assert {name: member.roles for name, member in people.items()} == {
        "pm": (),
        "payments": (),
        "lead": ("admin",),
        "auditor": ("viewer",),
        "designer": (),
    }
    assert people["pm"].handles == ("@acme/product", "pm@example.com", "@shop")


@pytest.mark.parametrize("broken", ["[people.pm]\nrole = 1", None])
def test_a_broken_list_leaves_the_last_good_one(project, share, tmp_path, broken):
    relay = sharing(project, tmp_path)
    share(broken)
    relay.pushed.look(0)
    for each in (relay, project.open()):
        assert set(each.settings().people) == {*PEOPLE, *AUDITOR}
        assert ("Did you mean roles?" if broken else "There is no relay-people.toml") in each.settings_problem
    share(NEWCOMER)
    relay.pushed.look(0)
    assert (list(relay.settings().people), relay.settings_problem) == (["newcomer"], None)


def test_a_newcomer_answers_right_after_the_push_and_a_local_edit_gives_no_role(project, nats_url, share):
    team = Team(project, nats_url, team={"people": "../people.git#main"})
    project.commit_settings(land={"poll_seconds": 3600})
    project.git("push", "-q", "origin", "main")
    project.script("Paint", build=[ask("Which colour?", "Red", "Blue"), {"write": {"paint.txt": "$ANSWER"}}])
    server = team.serve("server")
    project.relay("add", "Paint it")
    until(lambda: team.events("decision.raised"))
    recorded = len(team.events("settings.changed"))

    team.machine("newcomer", people={"newcomer": {"handles": ["newcomer@example.com"], "roles": ["admin"]}})
    assert "is not for newcomer@example.com" in team.relay("newcomer", "answer", "D1", 2, code=2).err
    assert len(team.events("settings.changed")) == recorded

    share(PEOPLE | NEWCOMER)
    until(lambda: team.relay("newcomer", "answer", "D1", 2, code=None).code == 0, explain=server.err.read_text)
    assert project.events("decision.answered")[0]["actor"]["name"] == "newcomer"
    assert team.data("settings.changed")[-1]["settings"]["people"]["newcomer"]["roles"] == ["product"]
    assert [person["name"] for person in project.json("people")] == [*PEOPLE, *NEWCOMER]
    stop(server)


def test_an_open_card_follows_the_people(project):
    project.create({"CODEOWNERS": "/pay/ @acme/payments\n"}, people={"lead": PEOPLE["lead"]})
    project.script("Pay", plan=[ask("Which card?", "Debit", "Credit", paths=["pay/card.py"])])
    project.run("Pay for it", code=3)

    def once_listed(*names):
        del project.settings["people"]
        project.commit_settings(people={name: PEOPLE[name] for name in ("lead", *names)})
        project.run(code=3)
        [card] = project.hand()
        return card["to"], card["authors"], card["unreachable"]

    assert once_listed("author") == (["author"], ["author"], ["@acme/payments"])
    assert once_listed("author", "payments") == (["payments"], ["author"], [])
    assert once_listed("author", "payments", "pm") == (["payments"], ["author"], [])
    assert once_listed("author") == (["author"], ["author"], ["@acme/payments"])
    assert len(project.events("decision.rerouted")) == 3


def test_open_cards_follow_a_push_to_codeowners_alone(project, tmp_path):
    project.create({"CODEOWNERS": "/pay/ @acme/payments\n"}, land={"remote": "origin"}, people=PEOPLE)
    colleague = repos.clone(repos.add_remote(project.root, tmp_path / "shop.git"), tmp_path / "colleague")
    project.script("Ask", plan=[ask("Which card?", "Debit", "Credit", paths=["pay/card.py"])])
    project.script("Pay", build=[{"write": {"pay/card.txt": "debit\n"}}])
    project.run("Ask first", "Pay for it", code=3)

    def once_pushed(codeowners):
        repos.commit(colleague, {"CODEOWNERS": codeowners})
        repos.git(colleague, "push", "-q")
        project.run(code=3)
        return {card["id"]: card["to"] for card in project.hand()}

    assert once_pushed("/pay/ @acme/payments\n/docs/ @acme/product\n") == {"D1": ["payments"], "R1": ["payments"]}
    assert len(project.events("lane.assessed")) == 1 and not project.events("decision.rerouted")
    assert once_pushed("/pay/ @acme/product\n") == {"D1": ["pm"], "R2": ["pm"]}
    assert project.refused("answer", "D1", 1, "--as", "payments")["code"] == "not_allowed"


def test_a_card_whose_owners_were_read_before_a_push_and_saved_after_it_follows_too(project):
    project.create({"CODEOWNERS": "/pay/ @acme/product\n"}, people=PEOPLE)
    before = CodeOwners.load({"CODEOWNERS": b"/pay/ @acme/payments\n"}.get)
    options = [{"label": "Debit"}, {"label": "Credit"}]
    question = {"kind": "decide", "title": "Which card?", "options": options, "paths": ["pay/card.py"]}
    form, relay = parse_board(json.dumps({"title": "Cards", "questions": [question]}).encode()), project.open()
    agent, posed = outside.agent(relay, "author", "cli"), read_board(form, project.root, relay.masker)
    with project.serving():
        # The server's first glance at the base may happen to find the first.
        for cards in (1, 2):
            relay.app.do(agent, boards.ask, f"Cards {cards}", posed, "author", before)
            until(lambda cards=cards: [card["to"] for card in project.hand()] == [["pm"]] * cards)
    assert [event["data"]["route"]["to"] for event in project.events("decision.raised")] == [["payments"]] * 2


def test_an_author_who_is_listed_later_is_no_second_person(project):
    project.create({"CODEOWNERS": "* author@example.com\n"}, strict=True, people={"lead": PEOPLE["lead"]})
    project.script("Paint", build=[{"write": {"paint.txt": "red\n"}}])
    project.configure(owners={"review": "always"})
    project.run("Paint it", code=3)
    project.commit_settings(people={"author": {**PEOPLE["author"], "roles": ["admin"]}})
    project.run(code=3)
    [card] = project.hand()
    assert card["to"] == []
    with pytest.raises(Refused, match="someone other than the author"):
        project.open().app.do(
            Actor(kind="person", name="author", via="web", verified=True), reviews.approve, card["id"]
        )


@pytest.mark.parametrize("reaches_the_remote", [True, False])
def test_a_stale_clone_that_takes_over_brings_nobody_back(project, nats_url, reaches_the_remote):
    team = Team(project, nats_url, people=PEOPLE)
    team.machine("stale", people=PEOPLE | NEWCOMER)
    del project.settings["people"]
    project.commit_settings(people={"author": PEOPLE["author"]})
    project.git("push", "-q", "origin", "main")
    project.run()
    if not reaches_the_remote:
        team.remote.rename(team.remote.with_name("away"))
    team.relay("stale", "run")
    assert len(project.events("runner.started")) == 2
    assert {tuple(each["settings"]["people"]) for each in team.data("settings.changed")} == {("author",)}


def test_a_grant_and_its_revoking_count_everywhere_with_no_runner(project, nats_url):
    team, address = Team(project, nats_url, people=PEOPLE), "newcomer@example.com"
    relay = project.open()
    relay.app.do(Actor(kind="person", name=address, via="slack", verified=True), access.request, "U0NEW")
    relay.app.do(Actor(kind="person", name="lead", via="slack", verified=True), access.grant, "U0NEW")
    project.run()
    assert address in project.events("settings.changed")[-1]["data"]["settings"]["people"]
    assert address in team.relay("laptop", "people").out
    assert project.refused("people", "revoke", address)["code"] == "not_allowed"
    team.relay("lead", "people", "revoke", address)
    assert address not in team.relay("laptop", "people").out


@pytest.mark.parametrize(
    ("own", "other", "written"),
    [
        ("git@example.com:acme/shop.git", "git@example.com:acme/api.git", "../api.git"),
        ("https://a:token@example.com/acme/shop/", "https://b:token@example.com/acme/api", "../api"),
        ("git@example.com:acme/shop.git", "https://b:token@example.com/acme/api", "https://example.com/acme/api"),
        (None, "/srv/git/api.git/.", "/srv/git/api.git"),
    ],
)
def test_one_repository_names_another_without_a_login(own, other, written):
    assert address_from(own, other) == written


def test_a_repository_is_known_by_any_of_its_addresses():
    ways = ("git@example.com:acme/api.git", "ssh://git@example.com:2222/acme/api/", "https://t@example.com/acme/api")
    assert all(same_repository(ways[0], way) for way in ways)
    assert not same_repository(ways[0], "git@example.com:other/api.git")
