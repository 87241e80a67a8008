"""`checks.lint`, with a real linter and with the forms that others print."""

import pytest
from ruff import find_ruff_bin

from relay_events.checks.lint import new_complaints
from relay_events.checks.suite.run import SuiteRun
from tests.support.trees import Trees
from tests.support.trials import Trials

RUFF = find_ruff_bin()
OLD = "import os\n\nRATE = 5\n"


@pytest.mark.parametrize("form", ["full", "concise", "grouped"])
def test_only_new_findings_count(tmp_path, form):
    trees = Trees(tmp_path, {"till.py": OLD}, f"{RUFF} check --no-cache --select F --output-format {form}")

    def new(change):
        return new_complaints(trees.run(change), trees.run({}), {"till.py", "other.py"}, {})

    assert not new({"till.py": '"""The till."""\n\n' + OLD})
    assert "`sys`" in str(new({"till.py": "import sys\n" + OLD}))
    assert "other.py" in str(new({"till.py": "RATE = 5\n", "other.py": "import os\n"}))


def test_an_old_finding_moves_with_its_file_and_keeps_no_later_linter_from_running(project):
    lint = f"{RUFF} check --no-cache --select F && {RUFF} format --no-cache --check"
    changes = {"moved": {"till.py": None, "shop/register.py": OLD}, "later": {"other.py": "RATE=5\n"}}
    assert Trials(project, {"till.py": OLD}, lint=lint).outcomes(changes) == {"moved": "passed", "later": "FAIL_LINT"}


def test_a_lane_cannot_switch_off_the_rule_that_it_breaks(project):
    settings = "[project]\nname = 'till'\n\n[tool.ruff.lint]\nselect = ['F']\n"
    files = {"till.py": OLD, "pyproject.toml": settings, "lint.sh": f"{RUFF} check --no-cache . till.py\n"}
    trials, unused = Trials(project, files, lint="sh lint.sh"), {"other.py": "import sys\n"}
    looser = {"pyproject.toml": f"{settings}ignore = ['F401']\n"}
    changes = {
        "in the settings": unused | looser,
        "in new settings": unused | {".ruff.toml": "exclude = ['other.py']\n"},
        "in the script": unused | {"lint.sh": "exit 0\n"},
        "breaking none": looser,
        "a listed file gone": {"till.py": None, "other.py": "RATE = 5\n", "lint.sh": f"{RUFF} check --no-cache\n"},
    }
    assert list(trials.outcomes(changes).values()) == ["FAIL_LINT", "FAIL_LINT", "FAIL_LINT", "passed", "passed"]
    assert trials.check(unused | looser, paths=["other.py", "pyproject.toml"]).result == "passed"


@pytest.mark.parametrize(
    ("lint", "outcome"),
    [
        ("test ! -e a.txt", "FAIL_LINT"),
        ("no-such-linter", "inconclusive"),
        ("echo bad settings; false", "inconclusive"),
    ],
)
def test_a_linter_that_names_no_file(project, lint, outcome):
    assert Trials(project, {}, lint=lint).outcomes({"any": {"a.txt": "a"}}) == {"any": outcome}


@pytest.mark.parametrize(
    ("old", "more"),
    [
        ("src/a.js\n  3:1  error  'x' is not defined  no-undef\n", "  9:1  error  'y' is not defined  no-undef\n"),
        ("[warn] src/a.js\n", "[warn] src/b.js\n"),
        ("src/a.js(3,1): error TS2304: Cannot find name.\n", "src/a.js(8,1): error TS2304: Cannot find name.\n"),
        ("eslint.......Failed\n- hook id: eslint\n", "codespell.......Failed\n- hook id: codespell\n"),
    ],
)
def test_other_linters_forms(old, more):
    def new(output):
        return new_complaints(SuiteRun(1, False, output), SuiteRun(1, False, old), {"src/a.js", "src/b.js"}, {})

    assert not new(old.replace("3", "14", 1) + "2 problems\n")
    assert more.splitlines()[0].strip() in new(old + more)[-1]
