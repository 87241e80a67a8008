"""FAIL_TESTS_WEAKENED for a run that passes: it passes because tests were silenced, or are run in another way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from relay_events.aggregates.terms import Finding
from relay_events.checks.claims import leave
from relay_events.checks.claims.parsed_diff import FileEdit
from relay_events.checks.claims.run_names import is_run_of
from relay_events.checks.suite.accounting import Gap, account
from relay_events.checks.suite.changed_tests import ChangedTests
from relay_events.checks.suite.command import CommandLine
from relay_events.checks.suite.harness import Restored, restored
from relay_events.checks.suite.run import SuiteRun
from relay_events.checks.suite.verdicts import Verdict, some

Files = Mapping[str, bytes | None]
"""New contents by path. None stands for the file as the base has it."""

_MEND = "Undo that and make the tests pass, or dispute this with the reason why it must be so."


@dataclass(frozen=True)
class Silencing:
    """Finds the tests that a passing run left out.

    `run` passed. `command` reads the base. `control` judges the lane's tree with some files replaced.
    """

    run: SuiteRun
    before: SuiteRun
    fates: ChangedTests
    command: CommandLine
    base_again: Callable[[], SuiteRun | None]
    control: Callable[[Files], Verdict]

    def finding(self) -> Finding | None:
        gap = self._gap()
        if gap.silenced:
            return _lost(gap.silenced, "no longer run")
        if gap.unnamed:
            return _weakened(f"{gap.unnamed}, and the contract does not allow that.")
        changes = restored(self.fates.work.edits, self.command, self.fates.removals)
        harness = [each for each in changes if not leave.lists_file(each.path, self.fates.contract)]
        return (self._needs(harness) if harness else None) or self._doubts(gap, harness) or self._evasions()

    def _gap(self) -> Gap:
        """The base's result may be days old, so it is run again before the lane is blamed."""
        gap = account(self.run, self.before, self.fates)
        if (gap.silenced or gap.unnamed) and (now := self.base_again()):
            again = account(self.run, now, self.fates)
            gap.silenced = [name for name in gap.silenced if name in again.silenced or name in now.named("failed")]
            gap.unnamed = again.unnamed if now.is_clean else gap.unnamed
        return gap

    def _needs(self, harness: list[Restored]) -> Finding | None:
        """The lane's tests, run the base's way. Only those that the lane wrote may need its new settings."""
        files = {each.path: each.content for each in harness}
        control, fates = self.control(files), self.fates
        if control.result == "passed":
            gap = account(self.run, control.run, fates)
            hidden = [name for name in (*gap.silenced, *gap.doubtful) if name in self.before.named("passed")]
            if not (hidden or self._passes_fewer(control.run)):
                return None
            return _by_harness(files, f"keeps tests from running{': ' + some(hidden) if hidden else ''}", hidden)
        if self._mends_the_base(harness):
            return None
        failed = [name for name in control.failed if not fates.excuses(name)]
        if control.failed and not failed:
            return None
        only_new = all(map(fates.is_rewritten, failed)) and not any(each.decides for each in harness)
        if only_new and self._shows_passes(failed) and not self._base_tests_fail(files, fates.test_edits):
            return None
        without = f"Without it these fail: {some(failed)}" if failed else f"Without it: {control.message.rstrip('.')}"
        return _by_harness(files, f"is what makes them pass. {without}", failed)

    def _doubts(self, gap: Gap, harness: list[Restored]) -> Finding | None:
        """Tests that are gone in a way that the diff cannot judge are tried as the base has them."""
        counted = self.run.counts is not None
        edits = self.fates.test_edits if counted else self.fates.unread_deletions()
        if not edits or (counted and not (gap.doubtful or gap.quieter)):
            return None
        control = self.control({each.path: each.content for each in harness} | _as_on_the_base(edits))
        if control.result != "failed":
            return None
        if not counted:
            return _lost([edit.before.path for edit in edits], "were deleted, and fail with this change")
        failed = [name for name in control.failed if not (self.fates.excuses(name) or self.fates.is_edited_file(name))]
        if gap.doubtful:
            failed = [name for name in failed if name in gap.doubtful]
        elif not gap.fewer:
            failed = [name for name in failed if not self.fates.is_rewritten(name)]
        return _lost(failed, "no longer run, and fail with this change") if failed else None

    def _evasions(self) -> Finding | None:
        """Only a run can tell whether a new guard is what makes a test pass."""
        fates = self.fates
        if not (files := {case.path for case in fates.evasive}):
            return None
        control = self.control(_as_on_the_base([edit for edit in fates.test_edits if edit.before.path in files]))
        evaded = (name for name in control.failed if any(is_run_of(name, case) for case in fates.evasive))
        failed = [name for name in evaded if not fates.excuses(name)]
        return _lost(failed, "now get around their assertions, and fail without that") if failed else None

    def _passes_fewer(self, control: SuiteRun) -> bool:
        """For runs that only count their tests: more pass the base's way than the lane's new tests explain."""
        if control.names_passes or not (control.counts and self.run.counts) or leave.gives_any(self.fates.contract):
            return False
        return control.counts.passed - self.run.counts.passed > self.fates.added

    def _mends_the_base(self, harness: list[Restored]) -> bool:
        """The base's way of running tests was broken, and the lane's shows them passing."""
        was_broken = not self.before.is_clean and not (self.before.counts and self.before.counts.passed)
        return was_broken and (self.run.counts is not None or not any(each.decides for each in harness))

    def _shows_passes(self, names: Sequence[str]) -> bool:
        passed = self.run.named("passed")
        named = all(name in passed or self.fates.is_edited_file(name) for name in names)
        return named or not self.run.names_passes

    def _base_tests_fail(self, files: Files, edits: list[FileEdit]) -> bool:
        control = self.control({**files, **_as_on_the_base(edits)})
        explained = all(self.fates.excuses(name) or self.fates.is_rewritten(name) for name in control.failed)
        return control.result != "passed" and not (control.failed and explained)


def _as_on_the_base(edits: list[FileEdit]) -> dict[str, bytes | None]:
    return dict.fromkeys(path for edit in edits for path in edit.change.paths)


def _lost(names: Sequence[str], how: str) -> Finding:
    listed = sorted(set(names))
    cause = f"These tests pass on the base but {how}, though their code remains and the contract does not allow that"
    return _weakened(f"{cause}: {some(listed)}.", tests=listed)


def _by_harness(files: Files, effect: str, names: Sequence[str]) -> Finding:
    paths = sorted(files)
    return _weakened(f"The change to how tests are run, in {some(paths)}, {effect}.", paths[0], [*paths, *names])


def _weakened(cause: str, path: str | None = None, tests: Sequence[str] = ()) -> Finding:
    return Finding(code="FAIL_TESTS_WEAKENED", message=f"{cause} {_MEND}", path=path, tests=tuple(tests))
