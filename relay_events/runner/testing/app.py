"""Starts the project with `checks.app`, for a reviewer to use."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Check
from relay_events.aggregates.terms import Finding
from relay_events.runner.changes.steps import span
from relay_events.runner.job import Job
from relay_events.runner.services import CurrentSettings
from relay_events.runner.worktrees.pool import WorktreePool
from relay_events.runner.worktrees.shell import Serving, SetupFailed, Shell, ShellResult
from relay_events.sandbox import scratch

START_MINUTES = 3
_POLL_SECONDS = 0.1


class AppFailed(Exception):
    """The project did not come up. `ran` is the command that stood in its way."""

    def __init__(self, cause: str, ran: ShellResult) -> None:
        super().__init__(cause)
        self.ran = ran


@dataclass
class AppRunner:
    """Runs the project in a worktree of its own: it may write there, and it keeps no bench from the tests."""

    settings: CurrentSettings
    pool: WorktreePool
    shell: Shell

    @contextmanager
    def running(self, job: Job, commit: str, lane: int) -> Iterator[str]:
        """Yield the address at which that commit answers."""
        checks = self.settings().checks
        with self.pool.borrow(commit) as workspace:
            try:
                workspace.set_up(job, commit, lane)
            except SetupFailed as failure:
                raise AppFailed(str(failure), failure.ran) from None
            if checks.build and not (built := self.shell.run_line(job, workspace.path, checks.build, lane)).passed:
                raise AppFailed(f"The build command `{checks.build}` {built.ending}.", built)
            with started(self.shell, job, workspace.path, lane) as url:
                yield url

    def judge(self, job: Job, lane: Lane, failure: AppFailed) -> Check:
        """Judge a lane whose project did not come up. That is its fault only if the base's does."""
        record, step = failure.ran.record, len(lane.build.steps)
        check = Check(
            stage="review", by="relay", result="failed", summary="", commands=(record,), run=job.run, step=step
        )
        try:
            with self.running(job, span(lane)[0], lane.number):
                finding = Finding(code="FAIL_APP", message=f"{failure} On the base it starts.", evidence=record.output)
                return check.model_copy(update={"summary": finding.message, "findings": (finding,)})
        except AppFailed:
            mend = failure.ran.kept_from or "Mend it, or `app` under [checks]."
            summary = f"{failure} The base does not start either. {mend}"
            return check.model_copy(update={"result": "inconclusive", "summary": summary})


@contextmanager
def started(shell: Shell, job: Job, folder: Path, lane: int) -> Iterator[str]:
    """Run `checks.app` in a worktree that is ready for it, and yield its address once it answers."""
    checks = shell.settings().checks
    line, seconds = str(checks.app), 60 * (checks.minutes or START_MINUTES)
    with scratch.port() as port, ThreadPoolExecutor(1) as thread:
        serving, deadline = Serving(port, threading.Event()), time.monotonic() + seconds
        run = thread.submit(shell.run_line, job, folder, line, lane, serving=serving)
        try:
            while not _answers(port):
                job.check_stop()
                if wait([run], _POLL_SECONDS).done:
                    raise AppFailed(f"`{line}` {run.result().ending} before it answered on $PORT.", run.result())
                if time.monotonic() > deadline:
                    serving.over.set()
                    raise AppFailed(f"`{line}` did not answer on $PORT in {seconds:g} seconds.", run.result())
            yield f"http://localhost:{port}/"
        finally:
            serving.over.set()


def _answers(port: int) -> bool:
    """Whether anything answers HTTP there. An error page will do: it is the reviewer's to find."""
    with closing(HTTPConnection("localhost", port, timeout=5)) as connection:
        try:
            connection.request("GET", "/")
            return bool(connection.getresponse().status)
        except (OSError, HTTPException):
            return False
