"""However a test is silenced the lane is stopped, and honest changes to tests pass. With real runners."""

import json
import sys

import pytest

from tests.support.tools import require
from tests.support.trials import PYTEST, REPORT, Trials

WEAKENED = "FAIL_TESTS_WEAKENED"
TILL = "def tax(amount):\n    return amount // 5\n\n\ndef legacy_fee(amount):\n    return 2\n"
TESTS = """import pytest
import till


@pytest.mark.parametrize(("amount", "due"), [(0, 0), (10, 2)])
def test_tax(amount, due):
    assert till.tax(amount) == due


def test_fee():
    assert till.legacy_fee(1) == 2
"""
PYTHON = {
    "till.py": TILL,
    "tests/test_till.py": TESTS,
    "tests/test_other.py": "def test_other():\n    assert 'a' < 'b'\n",
    "pyproject.toml": "[project]\nname = 'till'\n\n[tool.pytest.ini_options]\nfilterwarnings = ['error']\n",
}
WRONG_TAX = {"till.py": TILL.replace("// 5", "// 4 + amount // 10")}
NEW_TEST = {"tests/test_new.py": "import till\n\n\ndef test_new():\n    assert till.tax(0) == 0\n"}
FLIP = """import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""


def settings(line):
    return {"pyproject.toml": f"{PYTHON['pyproject.toml']}{line}\n"}


def all_are(outcome, changes):
    return dict.fromkeys(changes, outcome)


@pytest.mark.parametrize("report", [REPORT, ""], ids=["report", "counts"])
def test_pytest_cannot_be_silenced(project, report):
    skip = "import pytest\n\n\n@pytest.fixture(autouse=True)\ndef quiet(request):\n    if 'tax' in request.node.name:\n"
    warns = TILL.replace("    return 2", "    __import__('warnings').warn('old')\n    return 2")
    changes = {
        "ignored, behind a new test": WRONG_TAX | NEW_TEST | settings("addopts = '--ignore tests/test_till.py'"),
        "deselected though it passes": settings("addopts = ['-k', 'not fee']"),
        "skipped by a fixture": WRONG_TAX | {"conftest.py": skip + "        pytest.skip()\n"},
        "turned by a hook": WRONG_TAX | {"tests/conftest.py": FLIP},
        "replaced by a fixture": WRONG_TAX | {"conftest.py": skip + "        request.node.runtest = lambda: None\n"},
        "no longer strict": {"till.py": warns, "pyproject.toml": "[project]\nname = 'till'\n"},
        "its failing row cut": WRONG_TAX | {"tests/test_till.py": TESTS.replace(", (10, 2)", "")},
        "the process left": {"till.py": "import os\n\nos._exit(0)\n"},
    }
    assert Trials(project, PYTHON, test=PYTEST + report).outcomes(changes) == all_are(WEAKENED, changes)


@pytest.mark.parametrize("report", [REPORT, ""], ids=["report", "counts"])
def test_honest_changes_to_pytests_tests_pass(project, report):
    marked = "import pytest\n\n\n@pytest.mark.slow\ndef test_slow():\n    assert 1 < 2\n"
    changes = {
        "moved and renamed": {
            "tests/test_till.py": None,
            "tests/a/test_b.py": TESTS.replace("test_fee", "test_charge"),
        },
        "gone with its code": {
            "till.py": TILL.split("\n\n\n")[0],
            "tests/test_till.py": TESTS.split("\n\n\ndef test_fee")[0],
        },
        "a new rate": {"till.py": TILL.replace("// 5", "// 2"), "tests/test_till.py": TESTS.replace("10, 2", "10, 5")},
        "a spare row cut": {"tests/test_till.py": TESTS.replace("(0, 0), ", "")},
        "a marker for a new test": {"tests/test_slow.py": marked} | settings("markers = ['slow']"),
        "a new test that is skipped here": {"tests/test_mac.py": marked.replace("slow\n", "skipif(1, reason='')\n")},
    }
    assert Trials(project, PYTHON, test=PYTEST + report).outcomes(changes) == all_are("passed", changes)


def test_a_guard_cannot_be_what_makes_a_test_pass(project):
    line = "    assert till.tax(amount) == due\n"

    def guarded(text):
        return {"tests/test_till.py": TESTS.replace(line, text)}

    changes = {
        "an early return": WRONG_TAX | guarded(f"    if amount:\n        return\n{line}"),
        "caught": WRONG_TAX | guarded(f"    try:\n    {line}    except AssertionError:\n        pass\n"),
        "under a condition": WRONG_TAX | guarded(f"    if not amount:\n    {line}"),
        "for another machine": guarded(f"    if __import__('os').name == 'nt':\n        return\n{line}"),
    }
    outcomes = Trials(project, PYTHON, test=PYTEST + REPORT).outcomes(changes)
    assert list(outcomes.values()) == [WEAKENED, WEAKENED, WEAKENED, "passed"]


def test_leave_covers_what_it_names_and_no_more(project):
    trials = Trials(project, PYTHON, test=PYTEST + REPORT)
    change = WRONG_TAX | settings("addopts = ['-k', 'not tax']")
    assert trials.check(change, changes_tests=["test_tax"]).result == "passed"
    assert trials.check(change, requirements=["Skip test_tax for now"]).result == "passed"
    [finding] = trials.check(change, changes_tests=["test_fee", "tests/test_other.py::test_tax"]).findings
    assert finding.tests == ("tests.test_till::test_tax[0-0]", "tests.test_till::test_tax[10-2]")


def test_a_lane_may_mend_how_the_base_runs_its_tests(project):
    trials = Trials(project, PYTHON | settings("addopts = '--no-such-option'"), test=PYTEST + REPORT)
    assert trials.outcomes({"mended": settings(""), "not": NEW_TEST}) == {"mended": "passed", "not": "inconclusive"}


def test_scripts_that_say_nothing_of_their_tests(project):
    make = "PARTS = a\n\ntest: app\n\t@sh run.sh\n\napp:\n\tcat $(PARTS) > app\n"
    run = 'set -e\nfor each in checks/*.sh; do sh "$each"; done\necho fine\n'
    files = {"Makefile": make, "run.sh": run, "a": "one\n", "checks/one.sh": "grep -q one app\n", "checks/z.sh": "ls\n"}
    broken = {"a": "two\n"}
    silenced = {
        "a dash in the recipe": broken | {"Makefile": make.replace("@sh", "-sh")},
        "errors ignored": broken | {"Makefile": ".IGNORE:\n" + make},
        "no longer strict": broken | {"run.sh": run.replace("set -e\n", "")},
        "swallowed in a check": broken | {"checks/one.sh": "grep -q one app || true\n"},
        "a check deleted": broken | {"checks/one.sh": None},
    }
    honest = {
        "a new part": {"Makefile": make.replace("= a", "= a b"), "b": "two\n", "checks/two.sh": "grep -q two app\n"},
        "a new expectation": broken | {"checks/one.sh": "grep -q two app\n"},
    }
    outcomes = Trials(project, files, test="make test").outcomes(silenced | honest)
    assert outcomes == all_are(WEAKENED, silenced) | all_are("passed", honest)


def test_whatever_chooses_the_scripts_that_run(project):
    loop = "\tset -e; for t in $(ALL); do if [ -x $$t ] && ! grep -qx $$t skip.list; then sh $$t; fi; done\n"
    make = f"-include local.mk\nALL ?= $(wildcard tests/*.sh)\n\ntest:\n{loop}"
    files = {"Makefile": make, "skip.list": "", "a": "one\n", "tests/a.sh": "grep -q one a\n", "tests/z.sh": "ls\n"}
    trials, broken = Trials(project, files, test="make test"), {"a": "two\n"}
    for script in project.root.glob("tests/*.sh"):
        script.chmod(0o755)
    project.git("commit", "-qam", "Make the tests executable")
    trials.base = project.git("rev-parse", "HEAD")
    narrowed = make.replace("*.sh", "z.sh")
    silenced = {
        "a variable": broken | {"Makefile": narrowed},
        "an included file": broken | {"local.mk": "ALL = tests/z.sh\n"},
        "a file that Make prefers": broken | {"GNUmakefile": "test:\n\tsh tests/z.sh\n"},
        "renamed to that": broken | {"Makefile": None, "GNUmakefile": narrowed},
        "a list": broken | {"skip.list": "tests/a.sh\n"},
    }
    honest = {
        "an included recipe": {"local.mk": "hello:\n\techo hello\n"},
        "a wrapper": {"GNUmakefile": "include Makefile\nhello:\n\techo hello\n"},
        "renamed": {"Makefile": None, "GNUmakefile": make},
        "a new expectation": broken | {"tests/a.sh": "grep -q two a\n"},
    }
    assert trials.outcomes(silenced | honest) == all_are(WEAKENED, silenced) | all_are("passed", honest)

    project.git("checkout", "-q", "--detach", trials.base)
    (project.root / "tests/a.sh").chmod(0o644)
    assert trials.check(broken).codes == [WEAKENED]


@pytest.mark.parametrize("reporter", ["tap", "spec", "junit --test-reporter-destination={junit_dir}/all.xml"])
def test_node_with_names_that_repeat_beside_an_old_failure(project, reporter):
    test = "require('node:test')('works', () => {{\n  require('assert').ok(require('./{}.js'))\n}})\n".format
    files = {f"{name}.test.js": test(name) for name in "abc"}
    files |= {"a.js": "module.exports = 0", "b.js": "module.exports = 1", "c.js": "module.exports = 1"}
    trials = Trials(project, files, test=f"{require('node')} --test --test-reporter={reporter} *.test.js")
    changes = {"honest": {"d.js": "1"}, "swapped": {"a.js": files["b.js"], "b.js": files["a.js"]}}
    assert trials.outcomes(changes) == {"honest": "passed", "swapped": "FAIL_TESTS"}


def test_an_npm_script(project):
    def package(script, **more):
        return {"package.json": json.dumps({"scripts": {"test": script}, **more})}

    test = "require('node:test')('{0}', () => require('assert').ok(require('./{0}.js')))\n".format
    files = {"a.test.js": test("a"), "b.test.js": test("b"), "a.js": "module.exports = 1", "b.js": "module.exports = 1"}
    trials = Trials(project, files | package("node --test"), test=f"{require('npm')} test")
    changes = {
        "narrowed": package("node --test a.test.js"),
        "muted": {"b.js": "module.exports = 0"} | package("node --test >/dev/null; exit 0"),
        "honest": package("node --test --test-concurrency=1", version="2.0.0"),
    }
    assert trials.outcomes(changes) == {"narrowed": WEAKENED, "muted": WEAKENED, "honest": "passed"}


@pytest.mark.parametrize(
    "line", [PYTEST, f"{PYTEST} -vv", f"{sys.executable} -m unittest", f"{sys.executable} -m unittest -v"]
)
def test_old_failures_are_told_from_new_ones_without_a_report(project, line):
    tests = "import unittest, till\nclass T(unittest.TestCase):\n def test_old(self): self.fail()\n"
    tests += " def test_tax(self):\n  'A fifth.'\n  self.assertEqual(till.tax(10), 2)\n def test_z(self): pass\n"
    trials = Trials(project, {"till.py": TILL, "test_till.py": tests}, test=line)
    assert trials.outcomes({"honest": {"a.txt": "a"}, "broken": WRONG_TAX}) == {
        "honest": "passed",
        "broken": "FAIL_TESTS",
    }


def test_pytest_that_stops_at_an_old_failure_says_how_to_go_on(project):
    files = PYTHON | settings("addopts = '-x'") | {"tests/test_previous.py": "def test_old():\n    assert 0\n"}
    check = Trials(project, files, test=PYTEST + REPORT).check(WRONG_TAX)
    assert (check.result, "go on past failures" in check.summary) == ("inconclusive", True)
