"""Runs one of the project's shell lines in a worktree, and keeps what it printed as evidence."""

import math
import shlex
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from relay_events.aggregates.records import CommandRun
from relay_events.checks.suite.junit import BadReport, read_reports
from relay_events.checks.suite.results import Result
from relay_events.checks.suite.run import SuiteRun
from relay_events.git.repo import Repo
from relay_events.git.worktree import WorktreeGone
from relay_events.pictures import MOST_PICTURES, read_picture
from relay_events.runner.job import Job
from relay_events.runner.room import shortage
from relay_events.runner.services import CurrentSettings, EvidenceKeeper, Machine
from relay_events.runner.worktrees.redirect.command import Redirect
from relay_events.sandbox import scratch
from relay_events.sandbox.run import shell
from relay_events.sandbox.sandbox import Access
from relay_events.secrets.masking import Masker

_SECOND_TRY = b"[This command was killed, and Relay started it again]\n"


@dataclass(frozen=True)
class Serving:
    """Has a line serve on `port` for as long as it is needed, which is until `over` is set."""

    port: int
    over: threading.Event


@dataclass(frozen=True)
class ShellResult:
    record: CommandRun
    suite: SuiteRun
    pictures: tuple[str, ...] = ()
    bad_report: str | None = None
    kept_from: str | None = None

    @property
    def passed(self) -> bool:
        return self.record.exit_code == 0

    @property
    def could_not_run(self) -> bool:
        return self.record.exit_code in (None, 126, 127)

    @property
    def ending(self) -> str:
        """How it ended, to finish a sentence."""
        if self.suite.timed_out or self.suite.out_of_memory:
            return str(self.suite.obstacle)
        code = self.record.exit_code
        return f"could not be run (exit {code})" if self.could_not_run else f"exited with {code}"


class PreparationFailed(Exception):
    """A command that had to come first has failed."""

    what: str

    def __init__(self, ran: ShellResult) -> None:
        super().__init__(f"The {self.what} command `{ran.record.command}` {ran.ending}.")
        self.ran = ran


class SetupFailed(PreparationFailed):
    what = "set-up"


class BuildFailed(PreparationFailed):
    what = "build"


@dataclass
class Shell:
    """Runs the project's shell lines in the sandbox."""

    repo: Repo
    masker: Masker
    settings: CurrentSettings
    machine: Machine
    evidence: EvidenceKeeper

    def run_line(
        self,
        job: Job,
        folder: Path,
        line: str,
        lane: int,
        *,
        online: bool = False,
        env: Mapping[str, str] | None = None,
        again: bool = False,
        serving: Serving | None = None,
    ) -> ShellResult:
        """Run a line. `{junit_dir}` and `{out}` are an empty folder; `online` keeps the network in any case."""
        checks, limits = self.settings().checks, self.settings().limits
        redirect = Redirect(self.repo, self.machine, self.settings(), folder)
        own_env, own_line = {**redirect.environment(), **(env or {})}, redirect.line(line)
        readable = (self.repo.common_dir, *redirect.readable)
        with scratch.folder() as out:
            finished = shell(
                own_line.replace("{junit_dir}", shlex.quote(str(out))).replace("{out}", shlex.quote(str(out))),
                access=Access(
                    folder,
                    True,
                    readable,
                    (out, redirect.stand_ins),
                    network=online or checks.network,
                    serves=serving.port if serving else None,
                ),
                sandbox=self.machine.sandbox,
                env=own_env,
                timeout=math.inf if serving else 60 * (checks.minutes or limits.stage_minutes),
                stop=serving.over if serving else job.stop,
                tag=self.machine.tag,
                lane=lane,
            )
            job.check_stop()
            if not folder.is_dir():
                raise WorktreeGone(folder)
            if finished.exit_code and (short := shortage(folder, finished.output)):
                raise short
            if finished.killed and not again:
                return self.run_line(job, folder, line, lane, online=online, env=env, again=True, serving=serving)
            tests, bad_report = _reports(out, folder) if "{junit_dir}" in line else (None, None)
            pictures = [read_picture(out, path) for path in sorted(out.rglob("*"))] if "{out}" in line else []
        output = self.masker.mask_bytes((_SECOND_TRY if again else b"") + finished.output)
        seconds, ended, text = round(finished.seconds, 3), finished.ended, output.decode(errors="replace")
        return ShellResult(
            CommandRun(
                command=line, exit_code=finished.exit_code, output=self.evidence.keep_exactly(output), seconds=seconds
            ),
            SuiteRun(finished.exit_code, ended == "timeout", text, tests, folder, ended == "out_of_memory"),
            tuple(self.evidence.keep(picture) for picture in [*filter(None, pictures)][:MOST_PICTURES]),
            bad_report,
            finished.kept_from and self.masker.mask(finished.kept_from),
        )


def _reports(folder: Path, root: Path) -> tuple[tuple[Result, ...] | None, str | None]:
    """Read JUnit reports. A bad one is set aside: the output and the exit code decide, and the check says why."""
    try:
        return read_reports(folder, root), None
    except BadReport as error:
        return None, error.message
