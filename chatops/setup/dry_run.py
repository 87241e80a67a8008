"""Runs the project's commands on the base as a lane would: in a fresh worktree, in the sandbox."""

import re
import secrets
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from chatops.setup.findings import Diagnosis
from relay_events.agents.browser import server_command
from relay_events.bootstrap import Relay
from relay_events.checks.lint import complaints
from relay_events.checks.suite.command import CommandLine
from relay_events.checks.suite.verdicts import judge
from relay_events.log.commit import digest
from relay_events.projections.views import Task
from relay_events.runner.job import Job
from relay_events.runner.services import EvidenceKeeper
from relay_events.runner.testing.app import AppFailed, started
from relay_events.runner.worktrees.shell import SetupFailed, Shell, ShellResult
from relay_events.runner.worktrees.workspace import Workspace

TAIL_LINES = 15
MOST_NAMES = 5
_FRESH = "A worktree has only what is committed: see `setup` and `copy` under [checks]."
_READ_ONLY = (
    "It tried to write outside its worktree, which the sandbox forbids. "
    "If that is needed, add the folder to `write` under [access]."
)


class _Unrecorded(EvidenceKeeper):
    """Keeps no evidence, so it needs no store."""

    def keep_exactly(self, data: bytes) -> str:
        return digest(data)


def rehearse(relay: Relay, commit: str, starting: Callable[[str], None]) -> Iterator[Diagnosis]:
    shell = Shell(relay.repo, relay.masker, relay.settings, relay.machine, _Unrecorded(relay.app, relay.writer))
    workspace, job = (
        Workspace(relay.repo, relay.masker, relay.settings, relay.machine, shell, f"doctor-{secrets.token_hex(4)}"),
        Job(Task("project:this", "doctor", "")),
    )

    def run(line: str) -> ShellResult:
        starting(line)
        return shell.run_line(job, workspace.path, line, lane=0)

    try:
        workspace.scrub(commit)
        if setup := relay.settings().checks.setup:
            starting(setup)
        workspace.set_up(job, commit, 0)
        if setup:
            yield Diagnosis("passed", f"The set-up works: {setup}")
        yield from _commands(relay, commit, run)
        if app := relay.settings().checks.app:
            starting(app)
            yield _app(shell, job, workspace.path)
        if left := _litter(workspace, commit):
            mend = "It would land with any lane whose builder runs them. Commit a .gitignore that names it."
            yield Diagnosis("warning", f"These commands leave {_some(left)} behind. {mend}")
    except SetupFailed as failure:
        yield Diagnosis(
            "failed", f"{failure} Mend it: in the sandbox it can write only its worktree.", _tail(failure.ran)
        )
    finally:
        workspace.discard()


def _app(shell: Shell, job: Job, folder: Path) -> Diagnosis:
    checks = shell.settings().checks
    server_command(checks.browser, folder)
    try:
        with started(shell, job, folder, 0):
            return Diagnosis("passed", f"The product answers on $PORT, and reviewers have a browser: {checks.app}")
    except AppFailed as failure:
        return _broken(failure.ran, str(failure))


def _litter(workspace: Workspace, commit: str) -> list[str]:
    """A new folder stands for all that is in it."""
    folders = [f"{name.rstrip('/')}/" for name in workspace.tree.untracked()]
    paths = workspace.tree.differs(commit, workspace.installed)
    return sorted({next(filter(path.startswith, folders), path) for path in paths})


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMES]) + (" and more" if len(names) > MOST_NAMES else "")


def _commands(relay: Relay, commit: str, run: Callable[[str], ShellResult]) -> Iterator[Diagnosis]:
    checks = relay.settings().checks
    if checks.build:
        built = run(checks.build)
        yield _works(built) if built.passed else _broken(built, f"`{checks.build}` {built.ending}.")
    for line in filter(None, (checks.test, checks.quick)):
        yield _tests(run(line), CommandLine(line, partial(relay.repo.read, commit)))
    if checks.lint:
        yield _lint(run(checks.lint), relay.repo.files(commit))
    if checks.preview:
        drawn = run(checks.preview)
        unseen = (
            f"`{checks.preview}` {drawn.ending} and left no picture in {{out}}, so a Pick would show none. Mend it."
        )
        yield _works(drawn) if drawn.pictures else Diagnosis("warning", unseen, _tail(drawn))


def _tests(ran: ShellResult, command: CommandLine) -> Diagnosis:
    """As a lane that changed nothing would be judged."""
    verdict, line = judge(lambda _: ran.suite, lambda _: ran.suite, command, claimed_pass=True), ran.record.command
    if verdict.code == "FAIL_NO_TEST_EVIDENCE":
        return Diagnosis("warning", f"`{line}` shows no test that ran, so it proves nothing. Point it at your tests.")
    if verdict.result != "passed" and verdict.failing_on_base and not ran.suite.lack:
        return Diagnosis("failed", verdict.message, _tail(ran))
    if verdict.result != "passed":
        return _broken(ran, f"`{line}` {ran.ending} on the base, so it cannot judge a lane.")
    if old := verdict.failing_on_base:
        failing = f"Failing on the base, so they guard nothing until you mend them: {_some(old)}."
        return Diagnosis("warning", failing, _tail(ran))
    if "{junit_dir}" in line and ran.suite.report is None:
        return Diagnosis("warning", f"`{line}` passes, but leaves no JUnit XML in {{junit_dir}}. Check its options.")
    counted = f" ({ran.suite.counts.collected:,} collected)" if ran.suite.counts else ""
    return Diagnosis("passed", f"The tests pass on the base in {ran.record.seconds:.1f} s{counted}: {line}")


def _lint(ran: ShellResult, files: Collection[str]) -> Diagnosis:
    if ran.passed:
        return _works(ran)
    if not ran.could_not_run and (old := complaints(ran.suite, set(files))):
        found = f"The linter has findings on the base ({len(old):,}). They hold no lane back."
        return Diagnosis("warning", found, _tail(ran))
    return _broken(ran, f"`{ran.record.command}` {ran.ending} on the base, so it cannot judge a lane.")


def _works(ran: ShellResult) -> Diagnosis:
    return Diagnosis("passed", f"It works on the base: {ran.record.command}")


def _broken(ran: ShellResult, what: str) -> Diagnosis:
    confined = re.search("EROFS|read-only file system", ran.suite.output, re.IGNORECASE)
    mend = _READ_ONLY if confined else ran.kept_from or f"Mend the command or the base. {_FRESH}"
    return Diagnosis("failed", f"{what} {mend}", _tail(ran))


def _tail(ran: ShellResult) -> str | None:
    return "\n".join(line[:500] for line in ran.suite.output.rstrip().splitlines()[-TAIL_LINES:]) or None
