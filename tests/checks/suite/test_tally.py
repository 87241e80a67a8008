import subprocess
import sys

import pytest

from relay_events.checks.suite.tally import tally
from tests.support.tools import require


def sizes(output):
    counted = tally(output)
    return counted and (counted.collected, counted.skipped)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("\x1b[32m=== 3 passed, 1 skipped, 2 warnings in 0.12s ===\x1b[0m", (4, 1)),
        ("4 deselected in 0.01s", (0, 0)),
        ("Test Suites: 1 passed, 1 total\nTests:       2 skipped, 1 passed, 3 total", (3, 2)),
        ("No tests found, exiting with code 0", (0, 0)),
        (" Test Files  1 passed (1)\n      Tests  2 passed | 1 skipped (3)", (3, 1)),
        ("  0 passing (1ms)\n  2 pending", (2, 2)),
        ("?   \tshop\t[no test files]\nok  \tshop/a\t0.002s [no tests to run]", (0, 0)),
        ("?   \tshop\t[no test files]\nok  \tshop/a\t(cached)", None),
        ("=== RUN   TestA\n--- SKIP: TestA (0.00s)\nPASS\nok  \tshop\t0.002s", (1, 1)),
        (
            "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 1, Time elapsed: 0.1 s -- in A\n"
            "[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 1",
            (2, 1),
        ),
        ("[INFO] No tests to run.", (0, 0)),
        ("3 examples, 0 failures, 3 pending", (3, 3)),
        ("2 runs, 5 assertions, 0 failures, 0 errors, 1 skips", (2, 1)),
        ("OK (1 test, 2 assertions)", (1, 0)),
        ("Tests: 2, Assertions: 0, Skipped: 2.", (2, 2)),
        ("No tests executed!", (0, 0)),
        ("all good", None),
        ("12 files in 0.3s", None),
    ],
)
def test_closing_lines(output, expected):
    assert sizes(output) == expected


@pytest.mark.parametrize(
    "output",
    [
        "1 failed, 3 passed, 1 error in 0.1s",
        "Ran 5 tests in 0.1s\n\nFAILED (failures=1, errors=1)",
        "Tests:       2 failed, 3 passed, 5 total",
        "  3 passing (1ms)\n  2 failing",
        "# tests 5\n# fail 1\n# cancelled 1",
        "test result: FAILED. 3 passed; 2 failed; 0 ignored; 0 measured; 0 filtered out",
        "[ERROR] Tests run: 5, Failures: 1, Errors: 1, Skipped: 0",
        "5 examples, 2 failures",
        "5 runs, 5 assertions, 1 failures, 1 errors, 0 skips",
        "Tests: 5, Assertions: 5, Errors: 1, Failures: 1.",
    ],
)
def test_failures_are_counted_apart(output):
    assert tally(output)[:2] == (3, 2)


def output_of(command, folder):
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def test_unittest(tmp_path):
    (tmp_path / "test_a.py").write_text(
        "import unittest\nclass A(unittest.TestCase):\n def test_a(s): pass\n def test_b(s): s.skipTest('')"
    )
    assert sizes(output_of([sys.executable, "-m", "unittest"], tmp_path)) == (2, 1)


@pytest.mark.parametrize("reporter", ["tap", "spec"])
def test_node(tmp_path, reporter):
    command = [require("node"), "--test", f"--test-reporter={reporter}"]
    assert sizes(output_of(command, tmp_path)) == (0, 0)
    (tmp_path / "a.test.js").write_text("const t = require('node:test'); t('a', () => {}); t.skip('b', () => {})")
    assert sizes(output_of(command, tmp_path)) == (2, 1)


def test_cargo(tmp_path):
    (tmp_path / "Cargo.toml").write_text('[package]\nname = "a"\nversion = "0.1.0"\n[lib]\npath = "a.rs"')
    (tmp_path / "a.rs").write_text("#[test] fn a() {}\n#[test] #[ignore] fn b() {}")
    assert sizes(output_of([require("cargo"), "test", "--offline"], tmp_path)) == (2, 1)
