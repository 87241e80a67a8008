import shutil
import socket
import sys
from pathlib import Path

import pytest

from tests.support import repos
from tests.support.project import PYTEST
from tests.support.slack.standin import Slack

pytestmark = pytest.mark.usefixtures("only_fakes")


def examine(project, code):
    report = project.json("doctor", code=code)
    assert report["ok"] == (code == 0)
    return report["checks"]


def told(checks, result):
    parts = dict.fromkeys(check["part"] for check in checks if check["result"] == result)
    return {
        part: " ".join(c["message"] for c in checks if (c["part"], c["result"]) == (part, result)) for part in parts
    }


def test_a_sound_set_up_passes_and_is_left_as_it_was(project_on_each_store):
    project = project_on_each_store.create({".gitignore": "made\n"}, checks={"setup": ": > made"})
    before = project.git("for-each-ref")
    checks = examine(project, 0)
    assert "The tests pass on the base" in told(checks, "passed")["checks"]
    warnings = told(checks, "warning")
    assert "Relay's log included" in warnings.pop("sandbox")
    assert ("asks for no login" in warnings.pop("log", "")) == (project.settings["store"] != "local")
    assert warnings == {}
    assert (project.git("for-each-ref"), project.git("status", "--porcelain", "--ignored")) == (before, "")
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert project.events() == []


def test_what_init_writes_tests_the_worktrees_code(project, only_fakes):
    files = {"src/price.py": "FEE = 1\n", "tests/test_a.py": "import price\ndef test_a():\n    assert price.FEE == 1\n"}
    repos.make_repo(project.root, {**files, ".gitignore": ".venv\n__pycache__\n"}, "main")
    (project.root / ".venv").symlink_to(Path(sys.prefix))
    repos.write(project.root, {"src/price.py": "FEE = 2\n"})
    only_fakes("claude")
    project.relay("init")
    repos.write(project.root, {"relay.toml": 'sandbox = "off"\n' + (project.root / "relay.toml").read_text()})
    assert "(1 collected)" in told(examine(project, 0), "passed")["checks"]


def test_it_goes_on_past_each_failure(project, only_fakes):
    only_fakes("codex", '[ "$1" = --version ]')
    project.create(
        {"CODEOWNERS": "* @acme/nobody\n!bad @acme/nobody\n", "checks/a.sh": "echo the cause; exit 1"},
        agents={"default": {"use": "claude"}, "review": {"use": "codex"}},
        specs=["docs/specs/**"],
    )
    checks = examine(project, 1)
    failed, warned = told(checks, "failed"), told(checks, "warning")
    assert list(failed) == ["agents", "checks"]
    assert "`claude` could not be started" in failed["agents"]
    assert "`codex` has no valid login" in failed["agents"]
    assert checks[-1]["output"] == "the cause"
    assert "cannot be reached: @acme/nobody" in warned["owners"]
    assert "line 2" in warned["owners"].lower()
    assert "docs/specs/**" in warned["base"]
    assert "│ the cause" in project.relay("doctor", code=1).out


@pytest.mark.parametrize(
    ("settings", "result", "part", "words"),
    [
        ({"checks": {"setup": "exit 3"}}, "failed", "checks", "exited with 3"),
        ({"checks": {"build": "exit 4"}}, "failed", "checks", "exited with 4"),
        ({"checks": {"test": "no-such-tool"}}, "failed", "checks", "could not be run"),
        ({"checks": {"test": "echo Read-only file system; exit 1"}}, "failed", "checks", "`write` under [access]"),
        ({"checks": {"test": "true"}}, "warning", "checks", "proves nothing"),
        ({"checks": {"test": PYTEST}}, "warning", "checks", "test_old"),
        ({"checks": {"test": "sh test.sh; /bin/mkdir x; : >x/1 >x/2 >y"}}, "warning", "checks", "leave x/, y behind"),
        ({"checks": {"preview": ": {out}"}}, "warning", "checks", "no picture"),
        ({"agents": {"default": {"use": "command", "command": ["sh", "a.sh"]}}}, "failed", "agents", "Commit it"),
        ({"base": "gone"}, "failed", "base", "no branch gone"),
        ({"land": {"remote": "../gone"}}, "failed", "base", "Check the remote"),
        ({"sandbox": "required"}, "failed", "sandbox", "bubblewrap"),
        ({"paralel": 2}, "failed", "settings", "Did you mean parallel"),
    ],
)
def test_each_fault_is_named_once(project, settings, result, part, words):
    project.create({"test_a.py": "def test_old():\n    assert False\ndef test_good():\n    pass\n"}, **settings)
    checks = examine(project, 1 if result == "failed" else 0)
    assert words in told(checks, result)[part]
    assert list(told(checks, "failed")) == ([part] if result == "failed" else [])
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_an_old_git_and_no_repository(project, only_fakes, tmp_path):
    git = Path(shutil.which("git")).resolve()
    (tmp_path / "bin" / "git").unlink()
    only_fakes("git", f'case "$*" in *--version) echo git version 2.9.5;; *) exec {git} "$@";; esac')
    project.root.mkdir()
    failed = told(examine(project, 1), "failed")
    assert list(failed) == ["git", "repository"]
    assert "2.38 or later" in failed["git"]


def test_a_state_folder_that_cannot_be_made(project, tmp_path, monkeypatch):
    project.create()
    monkeypatch.setenv("RELAY_HOME", str(project.root / "README.md"))
    assert "RELAY_HOME" in told(examine(project, 1), "failed")["state"]


def test_the_tests_are_tried_although_nats_is_away(project):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        checks = examine(project.create(store=f"nats://127.0.0.1:{unanswered.getsockname()[1]}"), 1)
    assert list(told(checks, "failed")) == ["log"]
    assert "The tests pass" in told(checks, "passed")["checks"]


def test_slack_is_tried_once_it_is_set_up(project, monkeypatch):
    with Slack() as slack:
        for name, value in slack.env.items():
            monkeypatch.setenv(name, value)
        checks = examine(project.create(slack={"channel": "#no-such-channel"}), 1)
    assert "accepts SLACK_BOT_TOKEN" in told(checks, "passed")["slack"]
    assert list(told(checks, "failed")) == ["slack"]


@pytest.mark.parametrize(
    ("lint", "result", "words"),
    [
        ("true", "passed", "It works on the base: true"),
        ("echo README.md:1: too short; exit 1", "warning", "They hold no lane back"),
        ("no-such-linter README.md", "failed", "could not be run"),
    ],
)
def test_the_linter_is_tried_on_the_base(project, lint, result, words):
    project.create(checks={"lint": lint})
    assert words in told(examine(project, int(result == "failed")), result)["checks"]


def test_an_mcp_server_whose_script_or_program_is_missing_is_named(project):
    commands = {
        "there": ["sh", "tools/there.sh"],
        "folder": ["sh", "run", "./tools"],
        "script": ["sh", "-u", "tools/tracker.py"],
        "in-lane": ["{worktree}/serve"],
        "absolute": ["/nowhere/server"],
        "program": ["no-such-server"],
    }
    project.create({"tools/there.sh": ""}, mcp={name: {"command": words} for name, words in commands.items()})
    repos.write(project.root, {"tools/tracker.py": "# Never committed\n"})
    failed = told(examine(project, 1), "failed")["agents"]
    assert [name for name in commands if f"server {name}:" in failed or f"[mcp.{name}]" in failed] == [*commands][2:]
    assert "tools/tracker.py is not on the base" in failed
