"""The hand, the search and qualified names over several projects, from one clone."""

import shutil

import pytest

from chatops.qualified import hints
from tests.support.nats import NatsServer
from tests.support.project import ask
from tests.support.siblings import serve_together

OUTSIDERS = {"keeper": {"handles": ["keeper@example.com"]}}


def asking(project, title):
    project.script(title, plan=[ask(title, "Red", "Blue"), {}])
    project.relay("add", title)


@pytest.mark.parametrize("store", ["local", "nats"], indirect=True)
def test_a_hand_spans_the_projects_and_an_answer_reaches_the_named_one(make, store, tmp_path, monkeypatch):
    web, api = make("web", store), make("api", store)
    asking(web, "Which colour for the page?")
    asking(api, "Which colour for the feed?")
    web.relay("add", "Show the feed", "--after", f"{api.name}#1")
    web.relay("add", "Polish it", "--after", 2)
    serve_together(web, api)
    if store != "local":  # A laptop with one clone.
        monkeypatch.setenv("RELAY_HOME", str(tmp_path / "laptop"))
    theirs = f"{api.name}#D1"

    cards = web.json("hand", "--everywhere")
    assert [(card["id"], card["unblocks"]) for card in cards] == [(theirs, 3), ("D1", 1)]
    assert cards[0]["impact"]["elsewhere"] == [f"{web.name}#2", f"{web.name}#3"]
    said = web.relay("hand").out
    assert said.index(theirs) < said.index("▌D1") and f"`relay show {theirs}`" in said
    # What a program reads is this project's alone, counted over all.
    assert [(card["id"], card["title"]) for card in web.json("hand")] == [("D1", "Which colour for the page?")]
    assert f"relay answer {theirs} NUMBER" in web.relay("show", theirs.lower()).out

    assert f"`relay undo {theirs}`" in web.relay("answer", theirs, "Blue").out
    assert "`relay overturn`" in web.refused("answer", theirs, 1)["message"]
    assert web.json("show", "D1")["status"] == "open"
    assert web.json("show", theirs)["answer"]["text"] == "Blue"
    assert web.json("pause", f"{api.name}#1")["reason"].startswith("Paused")
    assert f"`relay start {api.name}#1`" in web.relay("lane", f"{api.name}#1").out
    assert web.lane(1)["state"] == "waiting"
    if store != "local":
        assert web.refused("take", f"{api.name}#1")["code"] == "no_clone"
        assert web.lane(f"{api.name}#1")["taken_by"] is None


def test_a_search_ranks_all_projects_and_keeps_quiet_about_a_hidden_one(make):
    web, api = (make(name, auto_build=False) for name in ("web", "api"))
    vault = make("vault", people=OUTSIDERS, auto_build=False)
    vault.git("config", "user.email", "keeper@example.com")
    for project, title in ((api, "How long is a refund?"), (vault, "Which refund is secret?"), (web, "Which font?")):
        asking(project, title)
    asking(vault, "Which key is secret?")
    serve_together(web, api, vault)
    api.relay("answer", "D1", 1)
    vault.relay("answer", "D1", 1)
    web.relay("answer", "D1", 1, "--note", "As on the refund page")
    for project in (api, web, vault):
        project.run(code=None)

    assert [row["id"] for row in web.json("decisions", "--search", "refund", "--everywhere")] == ["api#D1", "D1"]
    assert [row["id"] for row in web.json("decisions", "--everywhere")] == ["api#D1", "D1"]
    assert [row["id"] for row in web.json("decisions", "--search", "refund")] == ["D1"]
    assert "lane api#1" in web.relay("decisions", "--search", "how long may a refund take to arrive").out
    for command in (["hand", "--all"], ["hand", "--all", "--as", "keeper@example.com"], ["decisions"]):
        seen = web.relay(*command)
        assert "secret" not in seen.out + seen.err and "vault" not in seen.out + seen.err
    for command in (["show", "{}#D2"], ["lane", "{}#1"], ["cancel", "{}#9"], ["add", "Go", "--after", "{}#9"]):
        hidden, absent = (web.refused(*(word.format(name) for word in command)) for name in ("vault", "nowhere"))
        assert hidden == {"code": "unknown_project", "message": absent["message"].replace("nowhere", "vault")}


def test_a_project_that_cannot_be_read_is_named(make):
    web, api, old = make("web"), make("api"), make("old")
    serve_together(web, api, old)
    api.commit_settings(paralel="a secret")
    shutil.rmtree(old.root)
    for command in (["hand"], ["hand", "--json", "--everywhere"], ["decisions"]):
        warned = web.relay(*command).err
        assert "project api cannot be read" in warned and "project old cannot be read" in warned
        assert "paralel" not in warned
    assert "in the projects that can be read" in web.relay("hand").out
    assert web.relay("hand", "--here").err == ""
    assert web.relay("cancel", "api#1", code=2).err.startswith("In api: relay.toml")
    assert api.relay("cancel", "web#1", code=2).err.startswith("relay.toml")


def test_with_nats_away_the_hand_says_that_a_sibling_is_out_of_date(make, tmp_path):
    (tmp_path / "nats").mkdir()
    with NatsServer(tmp_path / "nats") as nats:
        web, api = make("web", nats.url), make("api", nats.url)
        asking(api, "Which colour?")
        serve_together(web, api)
        nats.kill()
        seen = web.relay("hand")
    assert f"{api.name}#D1" in seen.out and f"project {api.name} may be out of date" in seen.err


def test_a_project_that_init_named_goes_by_its_folder(make):
    web, api, chosen = make("web"), make("api", project="api-3fa9c1"), make("pay", project="pay-europe")
    asking(api, "Which colour for the feed?")
    asking(chosen, "Which card?")
    serve_together(web, api, chosen)
    assert {card["id"] for card in web.json("hand", "--everywhere")} == {"api#D1", "pay-europe#D1"}
    assert "`relay lanes` (in a clone of api) lists" in web.relay("revert", "api#9", "--reason", "Broken.", code=2).err
    assert web.json("show", "api#D1") == web.json("show", "api-3fa9c1#D1")


@pytest.mark.parametrize(
    ("hint", "there"),
    [
        ("`relay retry 4`", "`relay retry api#4`"),
        ("`relay lanes` lists them", "`relay lanes` (in a clone of api) lists them"),
        ("`relay rules accept L1`", "`relay rules accept L1` (in a clone of api)"),
        ("See `relay revert --help`", "See `relay revert --help`"),
        ("  │ `relay lanes`", "  │ `relay lanes`"),
    ],
)
def test_every_hint_leads_to_the_named_project(hint, there):
    assert (hints("api", hint), hints(None, hint)) == (there, hint)


def test_a_lanes_name_is_read_strictly(make):
    web = make("web")
    for name in ("api#", "#3", "api#D1", "api#3#4", "a b#3", "-1", "9" * 20, "٣"):
        assert web.refused("add", "Go", f"--after={name}")["code"] == "usage", name
