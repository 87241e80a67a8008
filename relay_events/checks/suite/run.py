"""One run of a test command, and what can be read from it without comparing it to another."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from relay_events.checks.suite.listing import listing
from relay_events.checks.suite.results import Outcome, Result
from relay_events.checks.suite.tally import Tally, tally

_TOOL_MISSING = re.compile(
    r"^\S*python[\d.]*: No module named \S+$|^.{0,200}: (?:command )?not found(?:: \S+)?$|Missing script: |"
    r"error: no such command: |Failed to spawn: |could not determine executable to run|Could not open input file: |"
    r"No rule to make target .(?:test|check)|JAVA_HOME .{0,60}not (?:set|defined)",
    re.MULTILINE,
)
_NO_TESTS = re.compile(r"No tests found, exiting|No test files found|No tests executed!")


class Failure(NamedTuple):
    """A test that failed. `order` is its place among the `namesakes` tests of its name."""

    name: str
    place: str
    order: int
    namesakes: int

    @property
    def file(self) -> str:
        return self.place.rpartition(":")[0]

    @property
    def label(self) -> str:
        return f"{self.file}::{self.name}" if self.namesakes > 1 and self.file else self.name

    def is_same(self, other: "Failure") -> bool:
        """Whether a failure of the same name in another run is that of the same test."""
        if self.file != other.file and (self.file and other.file and self.file not in self.name):
            return self.namesakes == other.namesakes == 1 and "::" in self.name
        if self.namesakes == other.namesakes:
            return self.order == other.order or (bool(self.place) and self.place == other.place)
        return bool(self.file) and self.file == other.file


@dataclass(frozen=True)
class SuiteRun:
    """One run of the tests. `exit_code` is None if the command never gave one; `report` is None without JUnit XML."""

    exit_code: int | None
    timed_out: bool
    output: str
    report: tuple[Result, ...] | None = None
    root: Path | None = None
    out_of_memory: bool = False

    @cached_property
    def results(self) -> tuple[Result, ...]:
        return listing(self.output, self.root) if self.report is None else self.report

    @cached_property
    def printed(self) -> Tally | None:
        """What the runner's own closing lines say."""
        return tally(self.output)

    @cached_property
    def counts(self) -> Tally | None:
        """None for a command that says nothing of single tests."""
        if self.report is None and (self.printed or not self.results):
            return self.printed
        return Tally(*(self.named(outcome).total() for outcome in ("passed", "failed", "skipped")))

    def named(self, outcome: Outcome) -> Counter[str]:
        return Counter(result.name for result in self.results if result.outcome == outcome)

    @cached_property
    def failures(self) -> list[Failure]:
        namesakes: dict[str, list[Result]] = defaultdict(list)
        for result in self.results:
            namesakes[result.name].append(result)
        return [
            Failure(name, result.place, order, len(results))
            for name, results in namesakes.items()
            for order, result in enumerate(results)
            if result.outcome == "failed"
        ]

    @property
    def is_cut(self) -> bool:
        """Some of what it printed is missing, and there is no report to go by instead."""
        return self.report is None and "[... Relay cut " in self.output

    @property
    def names_passes(self) -> bool:
        return self.counts is not None and not self.is_cut and self.named("passed").total() >= self.counts.passed

    @property
    def names_failures(self) -> bool:
        """It failed, and says in which tests."""
        return bool(self.failures) and self.counts is not None and len(self.failures) >= self.counts.failed

    @property
    def is_clean(self) -> bool:
        """Nothing failed, whatever the exit code was made to say. That need not mean that anything ran."""
        if self.failures or (self.counts and self.counts.failed):
            return False
        found_none = self.exit_code == 5 or (self.exit_code == 1 and bool(_NO_TESTS.search(self.output)))
        return self.exit_code == 0 or (found_none and self.counts is not None and not self.counts.passed)

    @property
    def lack(self) -> str | None:
        """Why no test can have passed in it, if so."""
        if self.counts is None or self.counts.passed:
            return None
        if self.counts.failed:
            return "passed no test"
        return "skipped every test" if self.counts.skipped else "collected no tests"

    @cached_property
    def obstacle(self) -> str | None:
        """Why the run says nothing about the tests, if so."""
        if self.timed_out:
            return "timed out"
        if self.out_of_memory:
            return "ran out of memory"
        if self.exit_code is None:
            return "gave no exit code"
        if self.exit_code == 0 or self.failures:
            return None
        if self.counts is None and (missing := _TOOL_MISSING.search(self.output)):
            return f"lacks a tool ({missing[0].strip(': ')})"
        return f"lacks a tool, or may not run it (exit {self.exit_code})" if self.exit_code in (126, 127) else None
