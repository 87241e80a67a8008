"""Runs one of the project's shell lines in a worktree, and keeps what it printed as evidence."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from relay_events.aggregates.records import CommandRun
from relay_events.checks.suite.junit import BadReport, read_reports
from relay_events.checks.suite.results import Result
from relay_events.checks.suite.run import SuiteRun
from relay_events.git.worktree import WorktreeGone
from relay_events.pictures import MOST_PICTURES, read_picture
from relay_events.runner.job import Job
from relay_events.runner.workplace import Workplace
from relay_events.runner.worktrees.redirect.command import Redirect
from relay_events.sandbox import scratch
from relay_events.sandbox.run import shell
from relay_events.sandbox.sandbox import Access

_SECOND_TRY = b"[This command was killed, and Relay started it again]\n"


@dataclass(frozen=True)
class Ran:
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
        if self.suite.timed_out:
            return "timed out"
        return (
            f"could not be run (exit {self.record.exit_code})"
            if self.could_not_run
            else f"exited with {self.record.exit_code}"
        )


def run_line(
    place: Workplace,
    job: Job,
    folder: Path,
    line: str,
    lane: int,
    *,
    online: bool = False,
    env: Mapping[str, str] | None = None,
    again: bool = False,
) -> Ran:
    """`{junit_dir}` and `{out}` stand for an empty folder. `online` keeps the network even for offline checks."""
    checks, limits = place.settings.checks, place.settings.limits
    redirect = Redirect(place, folder)
    own_env, own_line = {**redirect.environment(), **(env or {})}, redirect.line(line)
    readable = (place.repo.common_dir, *redirect.readable)
    with scratch.folder() as out:
        finished = shell(
            own_line.replace("{junit_dir}", shlex.quote(str(out))).replace("{out}", shlex.quote(str(out))),
            access=Access(folder, True, readable, (out, redirect.stand_ins), network=online or checks.network),
            sandbox=place.sandbox,
            env=own_env,
            timeout=60 * (checks.minutes or limits.stage_minutes),
            stop=job.stop,
            tag=place.tag,
            lane=lane,
        )
        job.check_stop()
        if not folder.is_dir():
            raise WorktreeGone(folder)
        if finished.killed and not again:
            return run_line(place, job, folder, line, lane, online=online, env=env, again=True)
        tests, bad_report = _reports(out, folder) if "{junit_dir}" in line else (None, None)
        pictures = [read_picture(out, path) for path in sorted(out.rglob("*"))] if "{out}" in line else []
    output = place.app.masker.mask_bytes((_SECOND_TRY if again else b"") + finished.output)
    seconds = round(finished.seconds, 3)
    return Ran(
        CommandRun(command=line, exit_code=finished.exit_code, output=place.keep_exactly(output), seconds=seconds),
        SuiteRun(finished.exit_code, finished.ended == "timeout", output.decode(errors="replace"), tests, folder),
        tuple(place.keep(picture) for picture in [*filter(None, pictures)][:MOST_PICTURES]),
        bad_report,
        finished.kept_from and place.app.masker.mask(finished.kept_from),
    )


def _reports(folder: Path, root: Path) -> tuple[tuple[Result, ...] | None, str | None]:
    """A report that cannot be read is set aside: the output and the exit code decide, and the check says why."""
    try:
        return read_reports(folder, root), None
    except BadReport as error:
        return None, error.message
