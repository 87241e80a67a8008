"""Finds the new tests that show a change at work: they fail without it, and pass with it."""

import re
from functools import cached_property

from relay_events.checks.claims import paths
from relay_events.checks.claims.cases import Case, cases
from relay_events.checks.claims.functions import functions
from relay_events.checks.claims.parsed_diff import FileEdit
from relay_events.checks.claims.run_names import is_file_of, is_run_of
from relay_events.checks.claims.source import WORD, Source
from relay_events.checks.claims.weakened_tests import asserts
from relay_events.checks.suite.changed_tests import ChangedTests
from relay_events.checks.suite.command import CommandLine
from relay_events.checks.suite.harness import restored
from relay_events.checks.suite.run import SuiteRun

_IMPORT = re.compile(r"^\s*(?:import|from|use|require\w*) |= require\(")


class NewTests:
    """The tests that a diff adds. `command` reads the base."""

    def __init__(self, fates: ChangedTests, command: CommandLine) -> None:
        self._fates, self._command = fates, command
        self._edits = [edit for edit in fates.work.edits if paths.is_test(edit.after.path)]
        self._code = [edit for edit in fates.work.edits if edit not in self._edits]

    @property
    def files(self) -> list[str]:
        return [edit.after.path for edit in self._edits]

    @cached_property
    def candidates(self) -> list[Case]:
        """List the new tests that assert something. There are none where old tests, or how they run, changed too."""
        fates = self._fates
        as_before = all(
            heir and (heir.statements, heir.data, heir.skipped) == (case.statements, case.data, case.skipped)
            for case, heir in fates.pairs
        )
        if not (self._code and as_before and all(map(_only_adds_tests, self._edits))):
            return []
        if any(restored(fates.work.edits, self._command, fates.removals)):
            return []
        old = {heir for _, heir in fates.pairs}
        new = [case for edit in self._edits for case in cases(edit.after) if case not in old]
        return [] if any(case.skipped for case in new) else [case for case in new if asserts(case)]

    def proven(self, base: SuiteRun, control: SuiteRun, lane: SuiteRun) -> list[Case]:
        """Pick those that fail in `control`, which is the base with the lane's test files, and pass on the lane."""
        failed = set() if control.obstacle else control.named("failed").keys() - base.named("failed").keys()
        failing = [case for case in self.candidates if any(self._is_failure_of(name, case) for name in failed)]
        if lane.names_passes:
            passed = lane.named("passed") - base.named("passed")
            return [case for case in failing if any(is_run_of(name, case) for name in passed)]
        # The runner only counts its passes, so every new test must be among them.
        now, then = lane.counts, base.counts
        counted = now and then and now.passed >= then.passed + self._fates.added and now.skipped <= then.skipped
        return failing if counted else []

    def _is_failure_of(self, name: str, case: Case) -> bool:
        """A file that does not load fails every test in it. That shows something only of one that uses the new code."""
        uses_new_code = not self._new_words.isdisjoint(WORD.findall(" ".join(case.statements)))
        return uses_new_code if is_file_of(name, case.path) else is_run_of(name, case)

    @cached_property
    def _new_words(self) -> set[str]:
        """The names of the functions and classes that the change adds."""
        return {name for edit in self._code for name in _defined(edit.after) - _defined(edit.before)}


def _defined(source: Source) -> set[str]:
    return {name for function in functions(source) for name in (function.name, function.owner) if name}


def _only_adds_tests(edit: FileEdit) -> bool:
    """Whether it is a file of tests that lost no line but of its imports. A changed helper may loosen any old test."""
    kept = set(edit.after.text.splitlines())
    lost = (line for line in edit.before.text.splitlines() if line.strip() and line not in kept)
    is_empty = edit.change.before is None and not edit.after.text.strip()
    return is_empty or (bool(cases(edit.after)) and all(map(_IMPORT.search, lost)))
