"""However a test is silenced the lane is stopped, and honest changes to tests pass. With real runners."""

import json

import pytest

from tests.support.project import PYTEST
from tests.support.states import cases
from tests.support.tools import require
from tests.support.trees import REPORT, PytestTrees, Trees
from tests.support.trials import Trials

pytest_plugins = ["pytester"]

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
FIXTURE = "import pytest\n\n\n@pytest.fixture(autouse=True)\ndef quiet(request):\n    if 'tax' in request.node.name:\n"
MARKED = "import pytest\n\n\n@pytest.mark.slow\ndef test_slow():\n    assert 1 < 2\n"
MOVED = {"tests/test_till.py": None, "tests/a/test_b.py": TESTS.replace("test_fee", "test_charge")}
ASSERTION = "    assert till.tax(amount) == due\n"


def settings(line):
    return {"pyproject.toml": f"{PYTHON['pyproject.toml']}{line}\n"}


def edited(old, new):
    return {"tests/test_till.py": TESTS.replace(old, new)}


def all_are(outcome, changes):
    return dict.fromkeys(changes, outcome)


@pytest.fixture(params=[[REPORT], []], ids=["report", "counts"])
def till(request, pytester):
    return PytestTrees(pytester, PYTHON, "-q", *request.param)


SILENCED = {
    "ignored, behind a new test": WRONG_TAX | NEW_TEST | settings("addopts = '--ignore tests/test_till.py'"),
    "deselected though it passes": settings("addopts = ['-k', 'not fee']"),
    "skipped by a fixture": WRONG_TAX | {"conftest.py": FIXTURE + "        pytest.skip()\n"},
    "turned by a hook": WRONG_TAX | {"tests/conftest.py": FLIP},
    "replaced by a fixture": WRONG_TAX | {"conftest.py": FIXTURE + "        request.node.runtest = lambda: None\n"},
    "no longer strict": {
        "till.py": TILL.replace("    return 2", "    __import__('warnings').warn('old')\n    return 2"),
        "pyproject.toml": "[project]\nname = 'till'\n",
    },
    "its failing row cut": WRONG_TAX | edited(", (10, 2)", ""),
}
HONEST = {
    "moved and renamed": MOVED,
    "gone with its code": {
        "till.py": TILL.split("\n\n\n")[0],
        "tests/test_till.py": TESTS.split("\n\n\ndef test_fee")[0],
    },
    "a new rate": {"till.py": TILL.replace("// 5", "// 2")} | edited("10, 2", "10, 5"),
    "a spare row cut": edited("(0, 0), ", ""),
    "a marker for a new test": {"tests/test_slow.py": MARKED} | settings("markers = ['slow']"),
    "a new test that is skipped here": {"tests/test_mac.py": MARKED.replace("slow\n", "skipif(1, reason='')\n")},
}


@cases("change", SILENCED)
def test_pytest_cannot_be_silenced(till, change):
    assert till.silenced(change).code == WEAKENED


@cases("change", HONEST)
def test_honest_changes_to_pytests_tests_pass(till, change):
    assert till.silenced(change) is None


def test_a_process_that_leaves_early_is_caught_and_a_file_that_git_sees_renamed_passes(project):
    changes = {"left": {"till.py": "import os\n\nos._exit(0)\n"}, "moved": MOVED}
    assert Trials(project, PYTHON, test=PYTEST).outcomes(changes) == {"left": WEAKENED, "moved": "passed"}


@cases(
    ("guarded", "code", "caught"),
    {
        "an early return": (f"    if amount:\n        return\n{ASSERTION}", WRONG_TAX, True),
        "caught": (f"    try:\n    {ASSERTION}    except AssertionError:\n        pass\n", WRONG_TAX, True),
        "under a condition": (f"    if not amount:\n    {ASSERTION}", WRONG_TAX, True),
        "for another machine": (f"    if __import__('os').name == 'nt':\n        return\n{ASSERTION}", {}, False),
    },
)
def test_a_guard_cannot_be_what_makes_a_test_pass(pytester, guarded, code, caught):
    assert bool(PytestTrees(pytester, PYTHON, REPORT).silenced(code | edited(ASSERTION, guarded))) == caught


def test_leave_covers_what_it_names_and_no_more(pytester):
    till, change = PytestTrees(pytester, PYTHON, REPORT), WRONG_TAX | settings("addopts = ['-k', 'not tax']")
    assert till.silenced(change, changes_tests=["test_tax"]) is None
    assert till.silenced(change, requirements=["Skip test_tax for now"]) is None
    finding = till.silenced(change, changes_tests=["test_fee", "tests/test_other.py::test_tax"])
    assert finding.tests == ("tests.test_till::test_tax[0-0]", "tests.test_till::test_tax[10-2]")


def test_a_lane_may_mend_how_the_base_runs_its_tests(pytester):
    till = PytestTrees(pytester, PYTHON | settings("addopts = '--no-such-option'"), REPORT)
    assert till.silenced(settings("")) is None
    assert till.verdict(NEW_TEST).result == "inconclusive"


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


def test_an_npm_script(tmp_path, clean_machine):
    def package(script, **more):
        return {"package.json": json.dumps({"scripts": {"test": script}, **more})}

    test = "require('node:test')('{0}', () => require('assert').ok(require('./{0}.js')))\n".format
    files = {"a.test.js": test("a"), "b.test.js": test("b"), "a.js": "module.exports = 1", "b.js": "module.exports = 1"}
    trees = Trees(tmp_path, files | package("node --test"), f"{require('npm')} --no-update-notifier test")
    assert trees.silenced(package("node --test a.test.js"))
    assert trees.silenced({"b.js": "module.exports = 0"} | package("node --test >/dev/null; exit 0"))
    assert not trees.silenced(package("node --test --test-concurrency=1", version="2.0.0"))
