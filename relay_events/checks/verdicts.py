"""What a run of the project's tests shows: passed, failed or inconclusive, and whose fault it is."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from relay_events.aggregates.terms import Result
from relay_events.checks.junit import FURTHER_FAILURE
from relay_events.checks.tally import Tally, tally

WHOLE_COMMAND = ("the test command",)
_TOOL_MISSING = re.compile(
    r"^\S*python[\d.]*: No module named \S+$|^.{0,200}: (?:command )?not found(?:: \S+)?$|Missing script: |"
    r"error: no such command: |Failed to spawn: |could not determine executable to run|Could not open input file: |"
    r"No rule to make target .(?:test|check)|JAVA_HOME .{0,60}not (?:set|defined)",
    re.MULTILINE,
)
_NO_TESTS = re.compile(r"No tests found, exiting|No test files found|No tests executed!")
_NOT_COLLECTED = re.compile(r"Interrupted: \d+ errors? during collection")
_STOPPED_EARLY = re.compile(
    r"Interrupted|stopping after \d+ fail|INTERNALERROR|Bail out!|\[(?:build|setup) failed\]|^panic: |"
    r"COMPILATION ERROR|could not compile|Test suite failed to run|errors? occurred outside of examples",
    re.MULTILINE,
)


@dataclass(frozen=True)
class SuiteRun:
    """`exit_code` is None if the command never gave one; `tests` is None without a report."""

    exit_code: int | None
    timed_out: bool
    output: str
    tests: Mapping[str, str] | None


@dataclass(frozen=True)
class Verdict:
    result: Result
    codes: tuple[str, ...] = ()
    message: str = ""
    failed: tuple[str, ...] = ()
    failing_on_base: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    collected: int | None = None


Base = Callable[[], SuiteRun | None]


def judge(run: SuiteRun, rerun: Callable[[], SuiteRun], base: Base, claimed_pass: bool) -> Verdict:
    """`rerun` and `base` are costly: each is called at most once, and only if the verdict depends on it."""
    base = cache(base)
    if cause := _obstacle(run):
        before = base()
        if before is None or _obstacle(before) or not (_is_clean(before) or before.tests):
            return Verdict("inconclusive", message=f"The test command {cause}.")
    elif _is_clean(run):
        return _evidence(Verdict("passed"), run, base, claimed_pass)

    again = rerun()
    if cause and _obstacle(again):
        return Verdict("failed", ("FAIL_TESTS",), f"The test command {cause}, though it runs to its end on the base.")
    says_nothing = _obstacle(again) or ((counted := _count(again)) and counted.collected == counted.skipped)
    last = run if says_nothing and not cause else again
    verdict = _blame(run, last, base)
    if verdict.result == "passed":
        return _evidence(verdict, last, base, claimed_pass)
    counted = _count(last)
    return replace(verdict, codes=("FAIL_TESTS",), collected=counted.collected if counted else None)


def _blame(first: SuiteRun, last: SuiteRun, base: Base) -> Verdict:
    """Sorts the failures of two runs into flaky, old and new."""
    failures = _with("failed", first) | _with("failed", last)
    passes = _with("passed", first) | _with("passed", last)
    passes |= {test for test in failures if test.rpartition(FURTHER_FAILURE)[0] in passes}
    if _is_clean(last) and _with("passed", last) - set(first.tests or ()):
        # A failure to load a file has an id that no passing run reports: the file's tests appear in its place.
        passes |= failures - _with("skipped", last)
    flaky = tuple(sorted(failures & passes))
    if _is_clean(last) and not failures:
        flaky = WHOLE_COMMAND
    lasting = failures - passes
    if not _is_clean(last) and not _with("failed", last):
        message = f"The test command exited with {last.exit_code}, and no report shows that the failure is old."
        return Verdict("failed", message=message, failed=tuple(sorted(lasting)))
    if not lasting:
        return Verdict("passed", flaky=flaky)

    before = base()
    old = lasting & _with("failed", before) if before else set()
    new = tuple(sorted(lasting - old))
    verdict = Verdict("failed", failed=new, failing_on_base=tuple(sorted(old)), flaky=flaky)
    if new or before is None:
        return replace(verdict, message=f"These tests fail, and are not known to fail on the base: {_some(new)}.")
    if hidden := _hidden(last, before):
        return replace(verdict, message=f"The run stopped short of tests that pass on the base: {_some(hidden)}.")
    if last.exit_code != before.exit_code and not 0 <= (last.exit_code or 0) < 128:
        return replace(verdict, message=f"The test command crashed with {last.exit_code}, unlike on the base.")
    return replace(verdict, result="passed")


def _hidden(run: SuiteRun, before: SuiteRun) -> list[str]:
    """Tests that a failure kept from running. A run that went on past its failures has only lost removed tests."""
    tests = run.tests or {}
    missing = sorted(_with("passed", before) - tests.keys())
    ends_on_failure = list(tests.values())[-1:] == ["failed"] and len(tests) < len(before.tests or {})
    if ends_on_failure or _STOPPED_EARLY.search(run.output):
        return missing
    groups = tuple(test + joint for test in _with("failed", run) for joint in (".", "::"))
    return [test for test in missing if test.startswith(groups)]


def _evidence(verdict: Verdict, run: SuiteRun, base: Base, claimed_pass: bool) -> Verdict:
    """Nothing new failed; but did anything run?"""
    counted = _count(run)
    verdict = replace(verdict, collected=counted.collected if counted else None)
    lack = _lack(run, counted)
    if lack and claimed_pass:
        message = f"The builder says that the tests pass, but Relay's own run {lack}."
        return replace(verdict, result="failed", codes=("FAIL_NO_TEST_EVIDENCE",), message=message)
    if verdict.collected == 0 and (before := base()) and _has_run_tests(before):
        message = "The run collected no tests, though the base has some."
        return replace(verdict, result="failed", codes=("FAIL_TESTS",), message=message)
    sentences = [f"The run {lack}." if lack else "No new failures." if verdict.failing_on_base else "The tests pass."]
    if verdict.failing_on_base:
        sentences.append(f"Failing on the base too: {_some(verdict.failing_on_base)}.")
    if verdict.flaky:
        sentences.append(f"Flaky: {_some(verdict.flaky)}.")
    return replace(verdict, message=" ".join(sentences))


def _lack(run: SuiteRun, counted: Tally | None) -> str | None:
    if counted is None:
        return None if run.output.strip() else "gave no report and no output"
    if counted.collected == 0:
        return "collected no tests"
    return "skipped every test" if counted.skipped >= counted.collected else None


def _obstacle(run: SuiteRun) -> str | None:
    """Why the run says nothing about the tests, if so."""
    if run.timed_out:
        return "timed out"
    if run.exit_code is None:
        return "gave no exit code"
    if run.exit_code == 0 or _with("failed", run):
        return None
    missing = _TOOL_MISSING.search(run.output) if _count(run) is None else None
    if missing:
        return f"lacks a tool ({missing[0].strip(': ')})"
    return f"lacks a tool, or may not run it (exit {run.exit_code})" if run.exit_code in (126, 127) else None


def _is_clean(run: SuiteRun) -> bool:
    if _with("failed", run):
        return False
    if run.exit_code == 0:
        return True
    counted = _count(run)
    found_none = run.exit_code == 5 or (run.exit_code == 1 and bool(_NO_TESTS.search(run.output)))
    return found_none and counted is not None and counted.collected == counted.skipped


def _has_run_tests(run: SuiteRun) -> bool:
    counted = _count(run)
    return counted.collected > counted.skipped if counted else run.exit_code == 0 and bool(run.output.strip())


def _count(run: SuiteRun) -> Tally | None:
    if run.tests is None:
        return tally(run.output)
    if not _with("passed", run) and _NOT_COLLECTED.search(run.output):
        return Tally(0, 0)  # the report lists files that did not load, not tests
    return Tally(len(run.tests), len(_with("skipped", run)))


def _with(result: str, run: SuiteRun) -> set[str]:
    return {test for test, outcome in (run.tests or {}).items() if outcome == result}


def _some(tests: Sequence[str], limit: int = 10) -> str:
    return ", ".join(tests[:limit]) + (f" and {len(tests) - limit} more" if len(tests) > limit else "")
