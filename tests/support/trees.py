"""Runs real tests on trees written as {path: text}, and hands the runs to the rules, without git or a bench."""

import subprocess
import tempfile
from contextlib import chdir
from functools import cache
from pathlib import Path

from relay_events.aggregates.terms import Claims, Contract
from relay_events.checks.claims.parsed_diff import ParsedDiff
from relay_events.checks.suite.changed_tests import ChangedTests
from relay_events.checks.suite.command import CommandLine
from relay_events.checks.suite.junit import read_reports
from relay_events.checks.suite.new_tests import NewTests
from relay_events.checks.suite.run import SuiteRun
from relay_events.checks.suite.silencing import Silencing
from relay_events.checks.suite.verdicts import judge
from tests.support import repos
from tests.support.diffs import changes_and_search, encoded

REPORT = "--junitxml=all.xml"
# They would blame the inner tests for the garbage and the threads of the outer ones.
_APART = ("-p", "no:unraisableexception", "-p", "no:threadexception", "-p", "no:cacheprovider")


class Trees:
    """One base, and changes to it, in which None deletes a file. Each tree is run once, in a folder of its own."""

    def __init__(self, folder, base, line):
        self.folder, self.base, self.line = folder, encoded(base), line
        self.command = CommandLine(line, self.base.get)
        self._run_once = cache(self._run_apart)

    def run(self, change):
        return self._run_once(frozenset(encoded(self.base | change).items()))

    def verdict(self, change):
        command = CommandLine(self.line, encoded(self.base | change).get)
        return judge(lambda _: self.run(change), lambda _: self.run({}), command)

    def silenced(self, change, **contract):
        """What is found against a change whose tests pass, or None."""

        def control(files):
            return self.verdict(change | {path: text or self.base.get(path) for path, text in files.items()})

        before, fates = self.run({}), self._fates(change, **contract)
        return Silencing(self._passing(change), before, fates, self.command, lambda: before, control).finding()

    def proven(self, change):
        """The names of the new tests that show the change at work."""
        tests = NewTests(self._fates(change), self.command)
        control = self.run({path: change[path] for path in tests.files})
        return [case.name for case in tests.proven(self.run({}), control, self._passing(change))]

    def _passing(self, change):
        verdict = self.verdict(change)
        assert verdict.result == "passed", verdict.run.output
        return verdict.run

    def _fates(self, change, **contract):
        changes, search = changes_and_search(self.base, change)
        return ChangedTests(ParsedDiff(changes, Claims(), Contract(**contract), search))

    def _run_apart(self, files):
        repos.write(root := Path(tempfile.mkdtemp(dir=self.folder)), dict(files))
        exit_code, output = self._start(root)
        return SuiteRun(exit_code, False, output, read_reports(root, root), root)

    def _start(self, root):
        done = subprocess.run(self.line, shell=True, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return done.returncode, done.stdout.decode()


class PytestTrees(Trees):
    """Runs pytest inside this process, since loading it is nine tenths of a run."""

    def __init__(self, pytester, base, *options):
        super().__init__(pytester.path, base, " ".join(["pytest", *options]))
        self._pytester, self._options = pytester, options

    def _start(self, root):
        with chdir(root):
            done = self._pytester.runpytest_inprocess(*self._options, *_APART, "-o", "pythonpath=.")
        return int(done.ret), "\n".join(done.outlines + done.errlines)
