"""A failure that the base has too is told from a new one, in what real runners print."""

import sys
from dataclasses import replace

import pytest

from relay_events.checks.suite.verdicts import judge
from tests.support.tools import require
from tests.support.trees import REPORT, PytestTrees, Trees

pytest_plugins = ["pytester"]

TESTS = """import unittest, till
class T(unittest.TestCase):
    def test_old(self): self.fail()
    def test_tax(self):
        'A fifth.'
        self.assertEqual(till.tax(10), 2)
    def test_z(self): pass
"""
TILL = {"till.py": "def tax(amount):\n    return amount // 5\n", "test_till.py": TESTS}
WRONG_TAX = {"till.py": "def tax(amount):\n    return amount // 2\n"}


def outcomes(trees, broken):
    return trees.verdict({"a.txt": "a"}).result, trees.verdict(broken).code


@pytest.mark.parametrize("option", ["-q", "-v"])
def test_pytest_without_a_report(pytester, option):
    assert outcomes(PytestTrees(pytester, TILL, option), WRONG_TAX) == ("passed", "FAIL_TESTS")


@pytest.mark.parametrize("option", ["", "-v"])
def test_unittest(tmp_path, option):
    trees = Trees(tmp_path, TILL, f"{sys.executable} -m unittest {option}")
    assert outcomes(trees, WRONG_TAX) == ("passed", "FAIL_TESTS")


def test_node_with_names_that_repeat(tmp_path):
    test = "require('node:test')('works', () => {{\n  require('assert').ok(require('./{}.js'))\n}})\n".format
    files = {"a.test.js": test("a"), "b.test.js": test("b"), "a.js": "module.exports = 0", "b.js": "module.exports = 1"}
    swapped, forms = {"a.js": files["b.js"], "b.js": files["a.js"]}, {"tap": "tap", "spec": "spec", "junit": "all.xml"}
    reporters = " ".join(f"--test-reporter={form} --test-reporter-destination={to}" for form, to in forms.items())
    trees = Trees(tmp_path, files, f"{require('node')} --test {reporters} *.test.js")

    def read(change, form):
        run = trees.run(change)
        return run if form == "junit" else replace(run, report=None, output=(run.root / form).read_text())

    def verdict(change, form):
        return judge(lambda _: read(change, form), lambda _: read({}, form), trees.command)

    found = {form: (verdict({"a.txt": "a"}, form).result, verdict(swapped, form).code) for form in forms}
    assert found == dict.fromkeys(forms, ("passed", "FAIL_TESTS"))


def test_pytest_that_stops_at_an_old_failure_says_how_to_go_on(pytester):
    files = TILL | {"pytest.ini": "[pytest]\naddopts = -x\n", "test_first.py": "def test_first():\n    assert 1\n"}
    verdict = PytestTrees(pytester, files, "-q", REPORT).verdict(WRONG_TAX)
    assert (verdict.result, "go on past failures" in verdict.message) == ("inconclusive", True)
