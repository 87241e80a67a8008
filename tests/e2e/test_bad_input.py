"""Each mistake gets a sentence with the cause and the next step."""

import codecs
import io
import shutil

import pytest

from tests.support import repos
from tests.support.nats import NatsServer, free_ports
from tests.support.project import PEOPLE, ask

GOOD = '[checks]\ntest = "true"\n[agents.default]\nuse = "claude"\n'


def test_outside_a_repository_before_the_first_commit_and_without_settings(project):
    project.root.mkdir()
    assert "git init" in project.refused("lanes")["message"]
    project.git("init", "-q")
    assert "relay init" in project.refused("lanes")["message"]
    repos.write(project.root, {"relay.toml": GOOD})
    assert {project.refused(command, "Add a flag")["code"] for command in ("add", "run")} == {"no_commit"}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("paralel = 2\n" + GOOD, "paralel is not a setting. Did you mean parallel?"),
        (GOOD.replace("test", "tests"), "checks.tests is not a setting. Did you mean test?"),
        (GOOD.replace("[checks]", "[Checks]"), "Did you mean checks?"),
        (GOOD + "undo_seconds = 1\n", "Move it above the first [heading]"),
        (GOOD + '[people.pm]\nhandle = "@pm"\n', "Did you mean handles?"),
        (GOOD + '[mcp.docs]\ncomand = "serve"\n', "mcp.docs.comand is not a setting. Did you mean command?"),
        (GOOD + "[ask]\nconfirm = false\n", "confirm cannot be switched off"),
        (GOOD + "[limits\n", "line 5"),
        ("parallel =\xa02\n" + GOOD, "no-break"),
        (GOOD.replace("true", "make\xa0test"), "in [checks.test], there is a no-break"),
        ("base = “main”\n" + GOOD, "straight quotes"),
        (f"```toml\n{GOOD}```\n", "code fence"),
        ("parallel = 0\n" + GOOD, "parallel cannot be 0"),
        ('checks = "pytest"\n[agents.default]\nuse = "claude"\n', "must be a table"),
        (GOOD.replace("claude", "nobody"), "'acp' or 'command'"),
        (GOOD.replace("claude", "command"), "needs a command"),
        ('[checks]\ntest = "true"\n', "Add [agents.default]"),
        ('store = "nats://127.0.0.1:1"\n' + GOOD, "needs a name"),
        ('store = "postgres://db"\n' + GOOD, 'must be "local"'),
        ('project = "../up"\n' + GOOD, "project cannot be"),
        (b"# caf\xe9\n" + GOOD.encode(), "Save it as UTF-8"),
    ],
)
def test_broken_settings(project, text, says):
    repos.make_repo(project.root, {"relay.toml": text})
    result = project.relay("lanes", code=2)
    assert says in result.err and result.out == "" and result.err.count("\n") == 1


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + GOOD.encode(),
        GOOD.replace("\n", "\r\n").encode(),
        GOOD.encode("utf-16"),
        GOOD.encode("utf-16-le"),
        ('store = "Local"\n' + GOOD.replace("claude", " Claude ")).encode(),
    ],
)
def test_settings_as_editors_save_them(project, saved):
    repos.make_repo(project.root, {"relay.toml": saved})
    assert project.json("add", "Add a flag") == {"lane": 1}


def test_an_empty_or_huge_prompt_adds_no_lane_at_all(project):
    project.create()
    assert project.refused("run", "A good one", " \n")["code"] == "empty_text"
    assert project.refused("add", "x" * 50_001)["code"] == "too_long"
    assert project.refused("add", "Later", "--after", 7)["code"] == "unknown_lane"
    assert project.states() == []


def test_a_prompt_from_standard_input_in_any_script_with_a_secret_in_it(project, monkeypatch):
    project.create()
    monkeypatch.setenv("SHOP_API_KEY", "abcdef0123456789")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\ufeff支払い abcdef0123456789\r\n".encode())))
    project.script("支払い", build=[{"write": {"pay.txt": "paid\n"}}])
    project.relay("add", "-")
    project.run()
    assert project.lane()["branch"].startswith("relay/1-支払い")
    assert "abcdef" not in project.relay("log", "--json").out + project.git("log", "--all", "--decorate")


def test_unknown_names_and_wrong_usage(project):
    project.create(people=PEOPLE)
    project.script("Asks", plan=[ask("\x1b]0;title\x07Which?\x1b[2J", "A\rB", "C")])
    project.run("Asks", code=3)
    mistakes = {
        "unknown_decision": [("answer", "D9", 1), ("show", "x")],
        "unknown_option": [("answer", "d1", 3), ("answer", "D1", 0), ("answer", "D1", "Z")],
        "unknown_lane": [("lane", 9), ("cancel", 9)],
        "unknown_rule": [("rules", "accept", "L1")],
        "unknown_review": [("review", "R1", "--approve")],
        "unknown_person": [("answer", "D1", 1, "--as", "stranger")],
        "not_answered": [("undo", "D1"), ("overturn", "D1", 1), ("rate", "D1", "needed")],
        "no_check": [("evidence", "D1")],
        "usage": [("answer", "D1"), ("lane", "one"), ("lanes", "--wrong"), ("lnes",)],
    }
    for code, commands in mistakes.items():
        assert [project.refused(*command)["code"] for command in commands] == [code] * len(commands)
    shown = project.relay("show", "D1").out + project.relay("hand", "--all").out + project.relay("lane", 1).out
    assert "Which?" in shown and not {"\x1b", "\x07", "\r"} & set(shown)
    assert len(project.hand()) == 1


def test_nats_that_was_never_there(project):
    project.create(store=f"nats://127.0.0.1:{free_ports(1)[0]}")
    assert project.json("add", "Add a flag", code=1)["error"]["code"] == "store_unreachable"


def test_while_nats_is_away_queries_say_so_and_nothing_is_lost(project, tmp_path):
    with NatsServer(tmp_path / "nats") as server:
        project.create(store=server.url, auto_build=False)
        project.relay("add", "Add a flag")
        server.kill()
        assert "local mirror" in project.relay("lanes").err
        server.restart()
        project.run()
        assert project.lane()["contract"]["requirements"] == ["Add a flag"]


def test_projections_and_worktrees_can_be_deleted_or_damaged(project_on_each_store):
    project = project_on_each_store.create()
    project.script(
        "Add", build=[{"write": {"half.txt": "half\n"}, **ask("Which?", "A", "B")}, {"write": {"a.txt": "a\n"}}]
    )
    project.run("Add a flag", code=3)
    before = project.json("lanes"), project.hand()
    [views] = project.home.rglob("views-*.db")
    views.write_bytes(b"rubbish" * 1000)
    assert (project.json("lanes"), project.hand()) == before

    shutil.rmtree(project.home if project.settings["store"] != "local" else next(project.home.glob("*/worktrees")))
    assert (project.json("lanes"), project.hand()) == before
    project.relay("answer", "D1", 1)
    project.run()
    assert (project.landed("half.txt"), project.landed("a.txt")) == ("half", "a")


def test_owners_needs_no_settings_and_reads_the_base_from_any_folder(project):
    repos.make_repo(project.root, {"CODEOWNERS": "/pay/ @acme/payments\n*.js bob\n", "pay/a.py": ""})
    project.git("switch", "-qc", "feature")
    repos.commit(project.root, {"CODEOWNERS": "* @me\n"})
    result = project.relay("owners", "a.py", "../b.js", cwd=project.root / "pay")
    assert result.out == "pay/a.py: @acme/payments\nb.js: nobody\n"
    assert "line 2" in result.err
