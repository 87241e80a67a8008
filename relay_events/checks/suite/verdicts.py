"""What runs of the project's tests show. They pass only on positive evidence; "old" and "flaky" must be shown too."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from relay_events.aggregates.terms import Result
from relay_events.checks.suite.command import CommandLine
from relay_events.checks.suite.run import Failure, SuiteRun
from relay_events.checks.suite.stopping import stopped_early

WHOLE_COMMAND = "the test command"
MOST_RUNS = 5
BASE_RUNS = 3
"""A failure is old when the base has it this many times in a row."""

BaseRuns = Callable[[int], SuiteRun | None]
"""The base's first, second or third run. None if the base cannot be set up or built."""


@dataclass(frozen=True)
class Verdict:
    """What the runs show. `run` is the one that the verdict rests on."""

    result: Result
    run: SuiteRun
    message: str = ""
    code: str | None = None
    failed: tuple[str, ...] = ()
    failing_on_base: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()


def judge(
    runs: Callable[[int], SuiteRun],
    base: BaseRuns,
    command: CommandLine,
    *,
    claimed_pass: bool = False,
    rerun: bool = True,
) -> Verdict:
    """After a failure, good runs must come to outnumber bad ones. Without `rerun` a failure is believed at once."""
    first = _weigh(runs(1), base, command)
    if first.result != "failed" or not rerun:
        return _with_evidence(first, base, claimed_pass) if first.result == "passed" else first
    good, bad = list[Verdict](), [first]
    while len(good) <= len(bad) < len(good) + 2 and len(good) + len(bad) < MOST_RUNS:
        verdict = _weigh(runs(len(good) + len(bad) + 1), base, command)
        (good if verdict.result == "passed" and _clears(verdict.run, first) else bad).append(verdict)
    failed = tuple(sorted({name for each in bad for name in each.failed}))
    if len(good) > len(bad):
        return _with_evidence(replace(good[-1], flaky=failed or (WHOLE_COMMAND,)), base, claimed_pass)
    last = next(each for each in reversed(bad) if each.result == "failed")
    message = _new_failures(failed) if failed else last.message
    often = f" {len(bad)} of {len(good) + len(bad)} runs failed, which is too often to be a flake." if good else ""
    return replace(last, failed=failed, message=message + often)


def some(tests: Sequence[str], limit: int = 10) -> str:
    return ", ".join(tests[:limit]) + (f" and {len(tests) - limit} more" if len(tests) > limit else "")


def _weigh(run: SuiteRun, base: BaseRuns, command: CommandLine) -> Verdict:
    """One run against the base. It passes if it has no failure of its own and none can be hidden."""
    if run.obstacle:
        before = base(1)
        if before is None or before.obstacle or not (before.is_clean or before.results):
            return _unknown(run, f"The test command {run.obstacle}. Mend that, or `test` or `minutes` under [checks].")
        return _failed(run, f"The test command {run.obstacle}, though it runs to its end on the base.")
    if run.is_clean:
        return Verdict("passed", run)
    if not run.names_failures:
        return _unnamed_failure(run, base)
    old = _old(run.failures, base)
    failing_on_base = _labels(old)
    if new := _labels(set(run.failures) - set(old)):
        return replace(_failed(run, _new_failures(new)), failed=new, failing_on_base=failing_on_base)
    before = base(1)
    if before and run.exit_code != before.exit_code and not (before.exit_code and 0 <= (run.exit_code or 0) < 126):
        return _failed(run, f"The test command exited with {run.exit_code}, unlike on the base.")
    if run.lack:
        cause = f"No test passes, on the base either: {some(failing_on_base)}."
        mend = "Mend the base, or give the tests what they lack with `setup` or `copy` under [checks]."
    elif sign := stopped_early(run, command):
        cause = f"The run stops at a failure that the base has too ({some(failing_on_base, 3)}): {sign}."
        mend = "Mend that test on the base, or let the test command go on past failures."
    else:
        return Verdict("passed", run, failing_on_base=failing_on_base)
    return replace(_unknown(run, f"{cause} That proves nothing. {mend}"), failing_on_base=failing_on_base)


def _unnamed_failure(run: SuiteRun, base: BaseRuns) -> Verdict:
    """If the base fails in the same blind way, sending the lane back would only use up its rounds."""
    befores = map(base, range(1, BASE_RUNS + 1))
    if all(each and not (each.is_clean or each.names_failures) and _no_worse(run, each) for each in befores):
        cause = "The test command fails on the base too, and does not say in which tests, so it proves nothing."
        return _unknown(run, f"{cause} Mend the base, or have the command write JUnit XML into {{junit_dir}}.")
    how = f"exited with {run.exit_code}" if run.exit_code else "reports failures, though it exited with 0"
    failed = _failed(run, f"The test command {how}, and nothing shows that the failure is old.")
    return replace(failed, failed=_labels(set(run.failures) - set(_old(run.failures, base))))


def _no_worse(run: SuiteRun, before: SuiteRun) -> bool:
    counted, counted_before = run.counts, before.counts
    if counted and counted_before:
        return counted.failed <= counted_before.failed
    return counted_before is None and run.exit_code == before.exit_code


def _old(failures: list[Failure], base: BaseRuns) -> list[Failure]:
    """Those that the base has in every run. Each of its failures excuses one at most."""
    for go in range(1, BASE_RUNS + 1):
        if not failures or (before := base(go)) is None:
            return []
        unused = defaultdict(list)
        for failure in before.failures:
            unused[failure.name].append(failure)
        failures = [failure for failure in failures if _use_up(unused[failure.name], failure)]
    return failures


def _use_up(namesakes: list[Failure], failure: Failure) -> bool:
    if same := next(filter(failure.is_same, namesakes), None):
        namesakes.remove(same)
    return same is not None


def _clears(run: SuiteRun, failed: Verdict) -> bool:
    """Whether a good run really tried what had failed. A file that did not load gives way to its tests."""
    before = failed.run
    if run.lack or (before.counts and not run.counts):
        return False
    gain = run.counts.passed - before.counts.passed if run.counts and before.counts else 0
    passed, skipped = run.named("passed"), run.named("skipped") - before.named("skipped")
    names = [failure.name for failure in before.failures if failure.label in failed.failed]
    return all(
        name not in skipped and (name in passed or gain > 0 or any(each.startswith(name) for each in passed))
        for name in names
    )


def _with_evidence(verdict: Verdict, base: BaseRuns, claimed_pass: bool) -> Verdict:
    """Nothing new failed; but did anything pass?"""
    run = verdict.run
    silent = run.counts is None and not run.output.strip()
    if claimed_pass and (lack := "gave no report and no output" if silent else run.lack):
        message = f"The builder says that the tests pass, but Relay's own run {lack}."
        return Verdict("failed", run, message, "FAIL_NO_TEST_EVIDENCE")
    if run.lack and (before := base(1)) and not before.lack and (before.counts or before.is_clean):
        return _failed(run, f"The run {run.lack}, though tests pass on the base.")
    if run.lack:
        mend = "Add a test to the base, or point `test` under [checks] at a command that shows the project works."
        return _unknown(run, f"The run {run.lack}, so it proves nothing. {mend}")
    marked = [result.name for result in run.results if result.retried and result.outcome == "passed"]
    retried = marked or ([WHOLE_COMMAND] if run.printed and run.printed.retried else [])
    flaky = tuple(sorted({*verdict.flaky, *retried}))
    sentences = ["The tests pass."]
    if verdict.failing_on_base:
        sentences = ["No new failures.", f"Failing on the base too: {some(verdict.failing_on_base)}."]
    if flaky:
        sentences.append(f"Flaky: {some(flaky)}.")
    return replace(verdict, flaky=flaky, message=" ".join(sentences))


def _labels(failures: Iterable[Failure]) -> tuple[str, ...]:
    return tuple(sorted({failure.label for failure in failures}))


def _new_failures(names: Sequence[str]) -> str:
    return f"These tests fail, and are not known to fail on the base: {some(names)}."


def _failed(run: SuiteRun, message: str) -> Verdict:
    return Verdict("failed", run, message, "FAIL_TESTS")


def _unknown(run: SuiteRun, message: str) -> Verdict:
    return Verdict("inconclusive", run, message)
