"""Looks for the evidence on which Relay may turn the Test key itself. Whether it then does is the gate's rule."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from functools import partial

from owners.patterns import matches
from relay_events.agents.registry import GUIDANCE_FILES
from relay_events.aggregates.records import Grounds
from relay_events.aggregates.terms import Claims
from relay_events.checks.claims.parsed_diff import ParsedDiff
from relay_events.checks.docs import is_documentation
from relay_events.checks.suite.changed_tests import ChangedTests
from relay_events.checks.suite.command import CommandLine
from relay_events.checks.suite.new_tests import NewTests
from relay_events.diff import FileChange
from relay_events.git.overlay import overlay
from relay_events.policy import gate
from relay_events.runner.testing.trial import Trial
from relay_events.runner.worktrees.shell import SetupFailed

MOST_NAMES = 50


def find_grounds(trial: Trial, changes: Sequence[FileChange]) -> Grounds | None:
    """Find them for a lane whose tests have passed. A lane that must meet the test agent anyway costs no run."""
    [lane], settings = trial.lanes, trial.settings()
    lines = sum(map(_changed_lines, changes))
    if not changes or gate.needs_test_agent(lane, lines, gate.GateSettings.of(settings)):
        return None
    paths = tuple(path for change in changes for path in change.paths)
    # Agents obey these, so they are more than docs.
    obeyed = (*settings.specs, *filter(None, [settings.checks.rubric]))
    if any(posixpath.basename(path) in GUIDANCE_FILES or matches(obeyed, path) for path in paths):
        return None
    if all(map(is_documentation, changes)):
        return Grounds(kind="docs", names=paths, lines=lines)
    return _new_tests(trial, changes, lines)


def _new_tests(trial: Trial, changes: Sequence[FileChange], lines: int) -> Grounds | None:
    repo, checks, [lane] = trial.repo, trial.settings().checks, trial.lanes
    line = checks.quick or checks.test
    diff = ParsedDiff(changes, Claims(), lane.contract, partial(repo.files_with, trial.commit))
    tests = NewTests(ChangedTests(diff), CommandLine(line, partial(repo.read, trial.base)))
    if not tests.candidates or (before := trial.on_base(line, 1)) is None:
        return None
    with_tests = overlay(repo, trial.base, trial.commit, dict.fromkeys(tests.files))
    try:
        control, own = (trial.benches.test(trial.job, each, line, lane.number) for each in (with_tests, trial.commit))
    except SetupFailed:
        return None
    names = [f"{case.path}::{case.name}" for case in tests.proven(before, control.suite, own.suite)]
    return (
        Grounds(kind="new_tests", names=tuple(names[:MOST_NAMES]), lines=lines, on_base=control.record)
        if names
        else None
    )


def _changed_lines(change: FileChange) -> int:
    """Count the lines added and removed. A file that cannot be read as text is no small change."""
    sides = (change.before or b"", change.after or b"")
    if any(b"\0" in side for side in sides):
        return gate.SMALL_LINES + 1
    before, after = (Counter(side.splitlines()) for side in sides)
    return (before - after).total() + (after - before).total()
