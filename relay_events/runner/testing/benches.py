"""Runs the project's commands on benches: a few clean worktrees that hold a commit and nothing that an agent left."""

import hashlib
import json
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from relay_events.aggregates.records import CommandRun
from relay_events.checks.suite.results import Result
from relay_events.checks.suite.run import SuiteRun
from relay_events.git.repo import Repo
from relay_events.log.journal import Journal
from relay_events.runner.job import Job
from relay_events.runner.services import Bases, CurrentSettings, EvidenceKeeper, Machine
from relay_events.runner.worktrees.shell import BuildFailed, Shell, ShellResult
from relay_events.runner.worktrees.workspace import Workspace

FAILURES_LAST_SECONDS = 900
PASSES_LAST_SECONDS = 14 * 86_400


@dataclass
class Benches:
    """Runs commands on clean worktrees. Test runs are costly: they have their own limit, and are reused by tree."""

    repo: Repo
    journal: Journal
    settings: CurrentSettings
    machine: Machine
    evidence: EvidenceKeeper
    bases: Bases
    new_workspace: Callable[[str], Workspace]
    shell: Shell

    def __post_init__(self) -> None:
        self._busy: set[int] = set()
        self._running: set[str] = set()
        self._queue: deque[object] = deque()
        self._turn = threading.Condition()
        self._results = self.journal.folder / "results"
        # A failure may be the machine's fault, so it is remembered only briefly, and not past a retry.
        self._failures: dict[str, tuple[float, ShellResult]] = {}

    @property
    def size(self) -> int:
        return self.machine.benches

    @contextmanager
    def at(self, job: Job, commit: str, lane: int) -> Iterator[Callable[..., ShellResult]]:
        """Yield a function that runs shell lines on that commit."""
        with self._slot(job) as slot:
            yield self._prepare(slot, job, commit, lane)

    def test(
        self, job: Job, commit: str, line: str, lane: int, *, go: int | str = 1, build: str | None = None
    ) -> ShellResult:
        """Run a test command, after `build` if given, unless this `go` at this tree has been run before."""
        checks = self.settings().checks
        recipe = [self.repo.tree(commit), line, go, build, checks.setup, checks.copied, checks.network]
        key = hashlib.sha256(json.dumps([*recipe, *self.machine.sandbox.stamp()]).encode()).hexdigest()
        with self._alone(job, key):
            if known := self._recall(key):
                return known
            with self.at(job, commit, lane) as run:
                if build and not (built := run(build)).passed:
                    raise BuildFailed(built)
                ran = run(line)
            self._remember(key, ran)
        return ran

    def forget_failures(self) -> None:
        self._failures.clear()

    def prune(self) -> None:
        for path in self._results.glob("*"):
            if time.time() - path.stat().st_mtime > PASSES_LAST_SECONDS:
                path.unlink(missing_ok=True)

    def clear_away(self) -> None:
        """Detach the benches and remove the surplus. Files stay, so that the next run writes only what differs."""
        for folder in (self.machine.folder / "worktrees").glob("bench-*"):
            bench = self.new_workspace(folder.name)
            if folder.name in (f"bench-{slot + 1}" for slot in range(self.size)):
                bench.tree.link.remove()
            else:
                bench.discard()

    def _prepare(self, slot: int, job: Job, commit: str, lane: int) -> Callable[..., ShellResult]:
        bench = self.new_workspace(f"bench-{slot}")
        bench.scrub(commit)
        tree = self.repo.tree
        self.machine.sandbox.reserve_caches(bench.path, tree(commit), lambda: tree(self.bases.current.tip()))
        bench.set_up(job, commit, lane)
        return partial(self.shell.run_line, job, bench.path, lane=lane)

    @contextmanager
    def _alone(self, job: Job, key: str) -> Iterator[None]:
        """Have lanes that want the same run, such as the base's, wait for one result and hold no bench meanwhile."""
        with self._turn:
            while key in self._running:
                job.check_stop()
                self._turn.wait(0.2)
            self._running.add(key)
        try:
            yield
        finally:
            with self._turn:
                self._running.discard(key)
                self._turn.notify_all()

    @contextmanager
    def _slot(self, job: Job) -> Iterator[int]:
        """Take a bench. First come, first served, so that a train is not starved by lanes at Test."""
        ticket = object()
        with self._turn:
            self._queue.append(ticket)
            try:
                while self._queue[0] is not ticket or len(self._busy) >= self.size:
                    job.check_stop()
                    self._turn.wait(0.2)
            finally:
                self._queue.remove(ticket)
                self._turn.notify_all()
            slot = min(set(range(1, len(self._busy) + 2)) - self._busy)
            self._busy.add(slot)
        try:
            yield slot
        finally:
            with self._turn:
                self._busy.discard(slot)
                self._turn.notify_all()

    def _remember(self, key: str, ran: ShellResult) -> None:
        if ran.passed and ran.suite.is_clean:
            with suppress(OSError):
                self._results.mkdir(exist_ok=True)
                (self._results / key).write_text(
                    json.dumps([ran.record.model_dump(), ran.suite.report, str(ran.suite.root)])
                )
        elif not ran.could_not_run:
            now = time.monotonic()
            kept = {name: known for name, known in self._failures.copy().items() if known[0] > now}
            self._failures = {**kept, key: (now + FAILURES_LAST_SECONDS, ran)}

    def _recall(self, key: str) -> ShellResult | None:
        until, failure = self._failures.get(key, (0, None))
        if failure and until > time.monotonic():
            return replace(failure, record=failure.record.model_copy(update={"reused": True}))
        try:
            record, report, root = json.loads((self._results / key).read_bytes())
        except (OSError, ValueError):
            return None
        output = self.evidence.text_of(record["output"])
        if output is None:
            return None
        results = None if report is None else tuple(Result(*each) for each in report)
        return ShellResult(CommandRun(**{**record, "reused": True}), SuiteRun(0, False, output, results, Path(root)))
