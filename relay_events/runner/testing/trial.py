"""Tries a commit with the project's commands, and turns what they show into a check with its raw evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Check, CommandRun, Stage
from relay_events.aggregates.terms import Claims, Finding, Result
from relay_events.checks.claims.parsed_diff import ParsedDiff
from relay_events.checks.lint import complaints, new_complaints
from relay_events.checks.suite.changed_tests import ChangedTests
from relay_events.checks.suite.command import CommandLine
from relay_events.checks.suite.harness import restored_for_lint
from relay_events.checks.suite.run import SuiteRun
from relay_events.checks.suite.silencing import Files, Silencing
from relay_events.checks.suite.verdicts import Verdict, judge, some
from relay_events.git.overlay import overlay
from relay_events.git.repo import Repo
from relay_events.policy.exemptions import combined_contract, may_change
from relay_events.runner.job import Job
from relay_events.runner.services import CurrentSettings
from relay_events.runner.testing.benches import Benches
from relay_events.runner.worktrees.shell import PreparationFailed, SetupFailed, ShellResult

MOST_NAMES = 50


@dataclass(frozen=True)
class Trial:
    """Tries a commit, which adds the changes of `lanes` to the base. `build` runs before each test command."""

    repo: Repo
    settings: CurrentSettings
    benches: Benches
    job: Job
    stage: Stage
    commit: str
    base: str
    lanes: Sequence[Lane]
    build: str | None = None

    def tests_and_lint(self, line: str, *, claimed_pass: bool = False, rerun: bool = True) -> Check:
        check, lint = self.tests(line, claimed_pass=claimed_pass, rerun=rerun), self.settings().checks.lint
        return join_checks(check, self.lint(lint)) if check.result == "passed" and lint else check

    def tests(self, line: str, *, claimed_pass: bool = False, rerun: bool = True) -> Check:
        """Run and judge tests. Without `rerun` a failure is believed at once, for a search that is checked later."""
        tried: list[ShellResult] = []
        on_base = cache(partial(self.on_base, line))

        def verdict_on(commit: str, *, claimed_pass: bool = False) -> Verdict:
            def run(go: int) -> SuiteRun:
                tried.append(self._run(commit, line, go))
                return tried[-1].suite

            command = CommandLine(line, partial(self.repo.read, commit))
            return judge(run, on_base, command, claimed_pass=claimed_pass, rerun=rerun)

        base_sets_up = False
        try:
            try:
                verdict = verdict_on(self.commit, claimed_pass=claimed_pass)
            except SetupFailed:
                # A registry may fail for a moment. Twice, around a set-up of the base that works, is the lane's doing.
                if not (base_sets_up := self._sets_up(self.base)):
                    raise
                verdict = verdict_on(self.commit, claimed_pass=claimed_pass)
        except PreparationFailed as failure:
            return unrunnable(self.stage, failure, base_sets_up=base_sets_up)
        verdict = self._waived(verdict)
        own, finding = list(tried), None
        if verdict.code:
            finding = Finding(code=verdict.code, message=verdict.message, tests=verdict.failed)
        elif verdict.result == "passed" and (before := on_base(1)):
            finding = self._silencing(line, verdict.run, before, verdict_on)
        if finding and self._is_overruled(finding):
            finding = None
        shown = tried if finding else own
        notes = dict.fromkeys(note for ran in own for note in (ran.bad_report, ran.kept_from))
        summary = (finding.message if finding else verdict.message, *notes)
        return Check(
            stage=self.stage,
            by="relay",
            result="failed" if finding else verdict.result,
            summary=" ".join(filter(None, summary)),
            findings=(finding.model_copy(update={"evidence": _decisive_run(shown).output}),) if finding else (),
            commands=tuple(ran.record for ran in shown),
            flaky=verdict.flaky[:MOST_NAMES],
            failing_on_base=verdict.failing_on_base[:MOST_NAMES],
        )

    def lint(self, line: str) -> Check:
        """Run the linter. Findings that the base has too are not held against the lane."""
        try:
            ran = self._run(self.commit, line, 1)
        except PreparationFailed as failure:
            return unrunnable(self.stage, failure)
        result: Result
        result, summary = ("passed", "The linter passes.") if ran.passed else self._lint_failure(line, ran)
        if result == "passed" and (loosened := self._lint_loosened(line)):
            result, (summary, ran) = "failed", loosened
        finding = Finding(code="FAIL_LINT", message=summary, evidence=ran.record.output)
        if result == "failed" and self._is_overruled(finding):
            result, summary = "passed", f"A person overruled this: {summary}"
        findings = (finding,) if result == "failed" else ()
        return Check(
            stage=self.stage, by="relay", result=result, summary=summary, findings=findings, commands=(ran.record,)
        )

    def on_base(self, line: str, go: int | str) -> SuiteRun | None:
        """Run a line on the base. None if the base cannot be set up or built."""
        try:
            return self._run(self.base, line, go).suite
        except PreparationFailed:
            return None

    def _sets_up(self, commit: str) -> bool:
        try:
            with self.benches.at(self.job, commit, self.lanes[-1].number):
                return True
        except SetupFailed:
            return False

    def _lint_failure(self, line: str, ran: ShellResult) -> tuple[Result, str]:
        before = self.on_base(line, 1)
        if before is None or before.exit_code == 0:
            found = [text for _, text in complaints(ran.suite, self._files())]
            return "failed", f"The linter `{line}` {ran.ending}. {some(found, 5)}".strip()
        run, before = self._every_linter(line, self.commit, before)
        if run.obstacle or not (found := [text for _, text in complaints(run, self._files())]):
            cause = run.obstacle or "fails on the base too, and names no file"
            return "inconclusive", f"The linter `{line}` {cause}. Mend the base, or `lint` under [checks]."
        if new := self._new_complaints(run, before, self._files()):
            return "failed", f"The linter `{line}` has findings that the base lacks: {some(new, 5)}"
        return "passed", f"The linter has no new findings, and {len(found):,} that the base has too."

    def _lint_loosened(self, line: str) -> tuple[str, ShellResult] | None:
        """Find what the base's way of linting finds in a lane that changed that way without leave."""
        repo = self.repo
        edits = ParsedDiff(repo.changes(self.base, self.commit), Claims(), None, lambda _: ()).edits
        changed = restored_for_lint(edits, CommandLine(line, partial(repo.read, self.base)))
        files = {path: content for path, content in changed if not may_change(self.lanes, path)}
        if not files or (before := self.on_base(line, 1)) is None:
            return None
        control = overlay(repo, self.commit, self.base, files)
        try:
            if (ran := self._run(control, line, 1)).passed:
                return None
            run, before = self._every_linter(line, control, before)
        except PreparationFailed:
            return None
        # A newer linter may refuse the old settings, and an old script may list a file that has gone.
        gone = self._files() - set(repo.files(self.commit))
        found = self._new_complaints(run, before, self._files() - set(files))
        if not (new := [text for text in found if not any(path in text for path in gone)]):
            return None
        cause = f"The change to how the linter is run, in {some(sorted(files))}, hides new findings: {some(new, 5)}"
        return f"{cause}. Undo that and mend them, or dispute this with the reason why it must be so.", ran

    def _every_linter(self, line: str, commit: str, before: SuiteRun) -> tuple[SuiteRun, SuiteRun]:
        """Run every linter on the commit and on the base. An old finding must not stop those after it."""
        every = line.replace("&&", ";") if before.exit_code else line
        return self._run(commit, every, 1).suite, self.on_base(every, 1) or before

    def _new_complaints(self, run: SuiteRun, before: SuiteRun, files: set[str]) -> list[str]:
        changes = self.repo.changes(self.base, self.commit)
        return new_complaints(
            run, before, files, {each.renamed_from: each.path for each in changes if each.renamed_from}
        )

    def _files(self) -> set[str]:
        return {*self.repo.files(self.base), *self.repo.files(self.commit)}

    def _silencing(
        self, line: str, run: SuiteRun, before: SuiteRun, verdict_on: Callable[[str], Verdict]
    ) -> Finding | None:
        repo = self.repo

        def control(files: Files) -> Verdict:
            try:
                return verdict_on(overlay(repo, self.commit, self.base, files))
            except PreparationFailed as failure:
                return Verdict("failed", failure.ran.suite, str(failure))

        changes, search = repo.changes(self.base, self.commit), partial(repo.files_with, self.commit)
        fates = ChangedTests(ParsedDiff(changes, Claims(), combined_contract(self.lanes), search))
        again = partial(self.on_base, line, f"for {repo.tree(self.commit)}")
        return Silencing(run, before, fates, CommandLine(line, partial(repo.read, self.base)), again, control).finding()

    def _waived(self, verdict: Verdict) -> Verdict:
        """Apply a person's ruling that lanes need no test that passes. Nobody can rule a failure away."""
        ruled = all(any(each.code == "FAIL_NO_TEST_EVIDENCE" for each in lane.proof.waivers) for lane in self.lanes)
        if not (ruled and verdict.run.is_clean and verdict.result != "passed" and verdict.code != "FAIL_TESTS"):
            return verdict
        return replace(
            verdict, result="passed", code=None, message="No test passed, and a person ruled that none need."
        )

    def _is_overruled(self, finding: Finding) -> bool:
        waivers = (waiver for lane in self.lanes for waiver in lane.proof.waivers)
        return finding.code != "FAIL_NO_TEST_EVIDENCE" and any(waiver.covers(finding) for waiver in waivers)

    def _run(self, commit: str, line: str, go: int | str) -> ShellResult:
        return self.benches.test(self.job, commit, line, self.lanes[-1].number, go=go, build=self.build)


def join_checks(first: Check, second: Check, label: str = "") -> Check:
    """Make one check from two, of which the first has passed."""
    lists = {name: (*getattr(first, name), *getattr(second, name)) for name in ("commands", "flaky", "failing_on_base")}
    return second.model_copy(update={**lists, "summary": f"{first.summary} {label}{second.summary}"})


def unrunnable(stage: Stage, failure: PreparationFailed, *, base_sets_up: bool = False) -> Check:
    """Judge a failed build or set-up. A build is the lane's fault; a set-up only where the base's works."""
    record, summary = failure.ran.record, " ".join(filter(None, (str(failure), failure.ran.kept_from)))
    check = Check(stage=stage, by="relay", result="inconclusive", summary=summary, commands=(record,))
    if (isinstance(failure, SetupFailed) and not base_sets_up) or failure.ran.could_not_run:
        return check
    finding = Finding(code="FAIL_BUILD", message=str(failure), evidence=record.output)
    return check.model_copy(update={"result": "failed", "findings": (finding,)})


def _decisive_run(tried: Sequence[ShellResult]) -> CommandRun:
    """Return the last run that failed, else the first."""
    return next((ran for ran in reversed(tried) if not ran.suite.is_clean), tried[0]).record
