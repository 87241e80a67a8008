from dataclasses import replace

import pytest

from relay_events.checks.suite.command import CommandLine
from relay_events.checks.suite.results import Result
from relay_events.checks.suite.run import SuiteRun
from relay_events.checks.suite.verdicts import judge

TIMED_OUT = SuiteRun(None, True, "")
GREEN, RED = {"a": "passed", "b": "passed"}, {"a": "failed", "b": "passed"}


def run(*results, **tests):
    report = (*results, *(Result(*test) for test in tests.items()))
    return SuiteRun(int(any(each.outcome == "failed" for each in report)), False, "output", report)


def bare(exit_code, output="output"):
    return SuiteRun(exit_code, False, output)


def judged(lane, base=(), line="pytest", files=None, **options):
    """Each list holds all the runs that may be asked for."""
    command = CommandLine(line, lambda path: (files or {}).get(path, "").encode())
    return judge(lambda go: lane[go - 1], lambda go: base[go - 1], command, **options)


def steady(lane, base=None, **options):
    return judged([lane] * 2, [base] * 3, **options)


def test_a_pass_costs_no_other_run():
    verdict = judged([run(a="passed", b="skipped")], claimed_pass=True)
    assert (verdict.result, verdict.code, verdict.message) == ("passed", None, "The tests pass.")


@pytest.mark.parametrize(
    "lane", [TIMED_OUT, bare(127), bare(126), bare(1, "/usr/bin/python3: No module named pytest\n")]
)
def test_an_obstacle_is_inconclusive_unless_the_lane_caused_it(lane):
    for base in (None, lane):
        verdict = judged([lane], [base], claimed_pass=True)
        assert (verdict.result, verdict.code) == ("inconclusive", None)
    assert steady(lane, run(a="passed")).code == "FAIL_TESTS"


def test_a_missing_import_of_the_project_is_a_failure():
    assert steady(bare(1, "ModuleNotFoundError: No module named 'cart'")).code == "FAIL_TESTS"


@pytest.mark.parametrize(
    ("runs", "result"),
    [("FPP", "passed"), ("FPFPP", "passed"), ("FF", "failed"), ("FPFF", "failed"), ("FPFPF", "failed")],
)
@pytest.mark.parametrize(
    ("good", "bad", "name"), [(run(**GREEN), run(**RED), "a"), (bare(0), bare(1), "the test command")]
)
def test_a_failure_is_a_flake_once_green_runs_outnumber_it(runs, result, good, bad, name):
    verdict = judged([good if letter == "P" else bad for letter in runs], [good])
    assert (verdict.result, verdict.flaky) == (result, (name,) if result == "passed" else ())


def test_two_runs_that_each_fail_somewhere_are_no_pass():
    verdict = judged([run(**RED), run(a="passed", b="failed")], [run(**GREEN)])
    assert (verdict.code, verdict.failed) == ("FAIL_TESTS", ("a", "b"))


@pytest.mark.parametrize("second", [TIMED_OUT, run(a="skipped", b="passed"), run(b="passed"), run(), bare(0)])
def test_a_rerun_that_does_not_pass_the_test_clears_nothing(second):
    verdict = judged([run(**RED), second], [None])
    assert (verdict.result, verdict.failed) == ("failed", ("a",))


def test_a_runners_own_retry_is_told():
    assert judged([run(Result("a", "passed", retried=True))]).flaky == ("a",)
    assert judged([bare(0, "3 passed, 1 rerun in 0.1s")]).flaky == ("the test command",)


def test_old_failures_are_listed_apart():
    base = run(old="failed", a="passed", b="passed")
    verdict = judged([base], [base] * 3)
    assert (verdict.result, verdict.failed, verdict.failing_on_base) == ("passed", (), ("old",))
    verdict = steady(run(old="failed", **RED), base)
    assert (verdict.code, verdict.failed, verdict.failing_on_base) == ("FAIL_TESTS", ("a",), ("old",))


@pytest.mark.parametrize("flakes", [1, 2])
def test_a_test_that_passes_on_the_base_at_all_is_not_old(flakes):
    assert judged([run(**RED)] * 2, [*[run(**RED)] * flakes, run(**GREEN)]).failed == ("a",)
    assert judged([bare(1)] * 2, [*[bare(1)] * flakes, bare(0)]).code == "FAIL_TESTS"


@pytest.mark.parametrize(
    ("lane", "base"),
    [
        (run(a="failed"), None),
        (run(a="failed"), bare(1)),
        (replace(run(**RED), exit_code=0), run(**GREEN)),
        (bare(0, "1 failed, 2 passed in 0.1s"), bare(0, "3 passed in 0.1s")),
        (replace(run(**RED), exit_code=139), run(**RED)),
        (run(**RED), replace(run(**RED), exit_code=0)),
        (bare(1, "2 failed, 1 passed in 0.1s"), bare(1, "1 failed, 2 passed in 0.1s")),
    ],
)
def test_a_failure_that_is_not_the_bases_counts(lane, base):
    assert steady(lane, base).code == "FAIL_TESTS"


@pytest.mark.parametrize(
    ("lane", "cause"),
    [
        (bare(1), "does not say in which tests"),
        (replace(run(a="passed"), exit_code=1), "does not say in which tests"),
        (run(a="failed", b="failed", c="skipped"), "No test passes"),
        (run(), "collected no tests"),
        (run(a="skipped"), "skipped every test"),
        (bare(5, "no tests ran in 0.01s"), "collected no tests"),
    ],
)
def test_a_run_like_the_bases_that_shows_no_pass_proves_nothing(lane, cause):
    verdict = steady(lane, lane)
    assert (verdict.result, cause in verdict.message) == ("inconclusive", True)
    assert steady(lane, run(**GREEN)).code == "FAIL_TESTS"


@pytest.mark.parametrize("lane", [run(), run(a="skipped"), bare(0, " \n"), bare(0, "Ran 0 tests in 0.000s\n\nOK")])
def test_a_claim_needs_evidence(lane):
    assert judged([lane], claimed_pass=True).code == "FAIL_NO_TEST_EVIDENCE"


FILES = {
    "Makefile": "test: unit browser\nunit:\n\tpytest\nbrowser:\n\tnpm test\nall: lint\n\t@pytest\n\t@echo done\n",
    "package.json": '{"scripts": {"test": "mocha --bail", "spec": "jest", "both": "pytest && node smoke.js"}}',
    "jest.config.js": "module.exports = {\n  // bail: 1,\n}",
    ".rspec": "--fail-fast",
    "strict.sh": "set -eu\npip install pytest\npytest a\npytest b\n",
    "loose.sh": "pytest a || bad=1\npytest b || bad=1\nexit $bad\n",
    "loop.sh": 'for dir in */; do\n  pytest "$dir" || exit 1\ndone\n',
}


@pytest.mark.parametrize(
    ("line", "stops"),
    [
        *((line, True) for line in ("go test -failfast ./...", "python -m unittest -f", "npm test", "rspec")),
        *((line, True) for line in ("pytest && ./smoke", "npm run both", "make test", "sh strict.sh", "./loop.sh")),
        *((line, False) for line in ("ruff check && pytest", "pytest && coverage report", "pytest a; pytest b")),
        *((line, False) for line in ("npm run spec", "make all", "bash loose.sh", "cargo test --no-fail-fast")),
        ("./own-runner", True),
    ],
)
def test_a_run_that_may_stop_at_an_old_failure_proves_nothing(line, stops):
    old = run(a="passed", old="failed")
    assert steady(old, old, line=line, files=FILES).result == ("inconclusive" if stops else "passed")


def namesakes(*places):
    return run(*(Result("works", "failed" if place else "passed", place or "") for place in places), other="passed")


@pytest.mark.parametrize(
    ("lane", "failed"),
    [
        (namesakes("a.js:1", None), ()),
        (namesakes("a.js:7", None), ()),
        (namesakes(None, "a.js:1", None), ()),
        (namesakes(None, "b.js:1"), ("b.js::works",)),
        (namesakes(None, "a.js:9"), ("a.js::works",)),
        (namesakes("a.js:1", "b.js:1"), ("b.js::works",)),
    ],
)
def test_an_old_failure_excuses_no_other_test_of_its_name(lane, failed):
    assert steady(lane, namesakes("a.js:1", None)).failed == failed
