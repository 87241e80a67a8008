import os
import subprocess
import sys
from dataclasses import replace

import pytest

from relay_events.checks.junit import read_reports
from relay_events.checks.verdicts import SuiteRun, judge

TIMED_OUT = SuiteRun(None, True, "", None)


def run(**tests):
    return SuiteRun(int("failed" in tests.values()), False, "output", tests)


def bare(exit_code, output="output"):
    return SuiteRun(exit_code, False, output, None)


def never():
    pytest.fail("a costly run that was not needed")


def steady(lane, base=None, claimed_pass=False):
    return judge(lane, lambda: lane, lambda: base, claimed_pass)


def test_a_pass_costs_no_other_run():
    verdict = judge(run(a="passed", b="skipped"), never, never, True)
    assert (verdict.result, verdict.codes, verdict.collected) == ("passed", (), 2)


@pytest.mark.parametrize(
    "lane", [TIMED_OUT, bare(127), bare(126), bare(1, "/usr/bin/python3: No module named pytest\n")]
)
def test_an_obstacle_is_inconclusive_unless_the_lane_caused_it(lane):
    for base in (None, lane):
        verdict = judge(lane, never, lambda base=base: base, True)
        assert (verdict.result, verdict.codes) == ("inconclusive", ())
    assert steady(lane, run(a="passed")).codes == ("FAIL_TESTS",)


def test_a_missing_import_of_the_project_is_a_failure():
    assert steady(bare(1, "ModuleNotFoundError: No module named 'cart'")).codes == ("FAIL_TESTS",)


@pytest.mark.parametrize(
    ("first", "second", "flaky"),
    [(run(a="failed", b="passed"), run(a="passed", b="passed"), ("a",)), (bare(1), bare(0), ("the test command",))],
)
def test_a_failure_that_then_passes_is_flaky(first, second, flaky):
    verdict = judge(first, lambda: second, never, True)
    assert (verdict.result, verdict.flaky) == ("passed", flaky)


@pytest.mark.parametrize("second", [TIMED_OUT, run(a="skipped", b="passed"), run(b="passed"), run()])
def test_a_rerun_that_does_not_pass_the_test_clears_nothing(second):
    verdict = judge(run(a="failed", b="passed"), lambda: second, lambda: None, False)
    assert (verdict.result, verdict.failed) == ("failed", ("a",))


def test_a_rerun_that_collects_nothing_clears_nothing():
    assert judge(bare(1), lambda: bare(5, "no tests ran in 0.01s"), lambda: None, False).result == "failed"


def test_old_failures_are_listed_apart():
    base = run(old="failed", a="passed", removed="passed")
    verdict = steady(run(old="failed", a="passed"), base)
    assert (verdict.result, verdict.failed, verdict.failing_on_base) == ("passed", (), ("old",))
    verdict = steady(run(old="failed", a="failed"), base)
    assert (verdict.codes, verdict.failed, verdict.failing_on_base) == (("FAIL_TESTS",), ("a",), ("old",))


@pytest.mark.parametrize(
    ("lane", "base"),
    [
        (bare(1), bare(1)),
        (run(a="failed"), None),
        (run(a="failed"), bare(1)),
        (replace(run(a="passed"), exit_code=1), replace(run(a="passed"), exit_code=1)),
        (replace(run(a="failed"), exit_code=0), run(a="passed")),
        (replace(run(a="failed"), exit_code=139), run(a="failed")),
        (run(old="failed"), run(old="failed", hidden="passed")),
    ],
)
def test_a_failure_that_cannot_be_shown_to_be_old_counts(lane, base):
    assert steady(lane, base).codes == ("FAIL_TESTS",)


@pytest.mark.parametrize("lane", [run(), run(a="skipped"), bare(0, " \n"), bare(0, "Ran 0 tests in 0.000s\n\nOK")])
def test_a_claim_needs_evidence(lane):
    assert judge(lane, never, never, True).codes == ("FAIL_NO_TEST_EVIDENCE",)
    assert steady(lane).result == "passed"


def pytest_run(folder, *options, report=True, **files):
    folder.mkdir()
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    command = [sys.executable, "-m", "pytest", "-q", *options, *(["--junitxml=out/all.xml"] if report else [])]
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, env=env)
    return SuiteRun(done.returncode, False, done.stdout, read_reports(folder / "out"))


@pytest.mark.parametrize("report", [True, False])
def test_pytest_with_no_tests(tmp_path, report):
    lane = pytest_run(tmp_path / "lane", report=report)
    verdict = steady(lane, lane)
    assert (verdict.result, verdict.collected) == ("passed", 0)
    assert steady(lane, lane, claimed_pass=True).codes == ("FAIL_NO_TEST_EVIDENCE",)
    assert steady(lane, run(a="passed")).codes == ("FAIL_TESTS",)


def test_pytest_with_an_old_failure(tmp_path):
    files = {"test_a": "def test_old(): assert 0", "test_b": "def test_b(): pass"}
    base = pytest_run(tmp_path / "base", **files)
    assert steady(pytest_run(tmp_path / "lane", **files), base).failing_on_base == ("test_a::test_old",)
    assert "test_b::test_b" in steady(pytest_run(tmp_path / "early", "-x", **files), base).message
    assert steady(pytest_run(tmp_path / "broken", test_c="import absent", **files), base).failed == ("test_c",)


def test_an_old_failure_does_not_excuse_a_new_one_of_the_same_name(tmp_path):
    def node(*failing):
        cases = (f'<testcase name="works" classname="test">{"<failure/>" * fails}</testcase>' for fails in failing)
        (tmp_path / "node.xml").write_text(f"<testsuites>{''.join(cases)}</testsuites>")
        return run(**read_reports(tmp_path))

    assert steady(node(True, True), base=node(True, False)).failed == ("works (failure 2)",)
    assert steady(node(True, True), base=node(True, True)).result == "passed"
    assert judge(node(True, True), lambda: node(False, False), never, False).result == "passed"
