"""What a brief leaves out of output and diffs, and what it must keep."""

import subprocess
import sys

import pytest

from relay_events.agents.briefs import instructions
from relay_events.agents.protocol import AgentRequest
from relay_events.agents.trimming import without_colours, without_lock_files, without_passes
from tests.support import repos

PYTHON = "import unittest\nclass T(unittest.TestCase):\n" + "".join(
    f"    def test_old_{n}(self): 1\n" for n in range(60)
)
PYTHON += "    def test_fresh(self): 1\n    def test_broken(self): self.assertEqual(41, 42)\n"
SCRIPT = "const test = require('node:test');\n" + "".join(f"test('test_old_{n}', () => {{}});\n" for n in range(60))
SCRIPT += "test('test_fresh', () => {});\ntest('test_broken', () => require('node:assert').equal(41, 42));\n"


def brief(**fields):
    return instructions(AgentRequest(stage="test", lane={"number": 1, "prompt": "Add a total."}, **fields))


@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, "-m", "pytest", "-v", "--color=yes", "-p", "no:cacheprovider"],
        [sys.executable, "-m", "unittest", "-v"],
        ["node", "--test", "--test-reporter=spec", "a.test.js"],
        ["node", "--test", "--test-reporter=tap", "a.test.js"],
    ],
    ids=["pytest", "unittest", "node", "tap"],
)
def test_of_a_real_run_the_failure_and_the_lanes_own_test_stay(command, tmp_path, monkeypatch):
    repos.write(tmp_path, {"test_a.py": PYTHON, "a.test.js": SCRIPT})
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    output = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    text = brief(feedback=[{"message": "Tests fail.", "output": output}], diff="+def test_fresh():\n")
    quoted = text.partition("## Finding 1")[2]
    assert "test_old_30" in output and "test_old_30" not in quoted and "\x1b" not in text
    assert all(part in quoted for part in ("test_fresh", "test_broken", "41", "42", "lines of passing tests"))


def test_a_redrawn_line_keeps_its_last_state():
    assert (
        without_colours("1%\r50%\r\x1b[2K\x1b[32mdone\x1b[0m\r\n\x1b]8;;file:///a\x1b\\a.py\x1b]8;;\x07")
        == "done\na.py"
    )


@pytest.mark.parametrize("line", ["a.py::test_x SKIPPED", "a.py ..F. [ 50%]", "ok 3 - x # SKIP", "not ok 3 - x", "✖ x"])
def test_what_did_not_pass_is_never_left_out(line):
    assert without_passes(f"{line}\n" * 5, "") == f"{line}\n" * 5


def test_of_a_long_run_that_passed_the_end_is_enough():
    output = "".join(f"warning {n}\n" for n in range(500)) + "500 passed\n"
    text = brief(checks=[{"command": "make test", "result": "passed", "output": output}])
    assert "500 passed" in text and "warning 400" not in text and "left out 461 earlier lines" in text


@pytest.mark.parametrize("name", ["package-lock.json", "web/pnpm-lock.yaml", "uv.lock", "Cargo.lock", "go.sum"])
def test_a_lock_file_is_summed_up_with_the_hosts_that_it_names(name):
    lock = f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n-old\n"
    lock += '+"resolved": "https://packages.example/a.tgz"\n' * 5000 + '+"resolved": "https://u:p@odd.example/b"\n'
    code = "diff --git a/z/lock.py b/z/lock.py\n" + "+locked = True\n" * 200
    text = brief(diff=lock + code)
    assert code in text and "a.tgz" not in text
    assert "5001 lines added, 1 removed. The added lines name odd.example, packages.example." in text


def test_a_short_change_to_a_lock_file_stays():
    diff = "diff --git a/uv.lock b/uv.lock\n-version = 1\n+version = 2\n"
    assert without_lock_files(diff) == diff
