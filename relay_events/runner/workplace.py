"""What every action works with: the log, the repository, the evidence store and the sandbox."""

import os
import secrets
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import structlog

from owners.codeowners import CodeOwners, Dialect
from relay_events.aggregates.base import RELAY
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.project import Project
from relay_events.aggregates.review import Review
from relay_events.aggregates.run import Run
from relay_events.aggregates.talk import Talk
from relay_events.application.unit_of_work import Application, Unit
from relay_events.errors import RelayError
from relay_events.git.base import Base
from relay_events.git.program import GitError
from relay_events.git.repo import Repo
from relay_events.pictures import picture_format
from relay_events.projections.views import Task
from relay_events.runner.job import Job
from relay_events.sandbox.sandbox import Sandbox
from relay_events.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")

STORE_IS_AWAY = ("store_unreachable", "outcome_unknown", "store_full", "disk_full", "disk_error")
"""Faults of the log that pass, or that a person can mend while Relay waits."""
LARGEST_EVIDENCE = 20_000_000
log = structlog.get_logger()


class Workplace:
    def __init__(
        self, app: Application, repo: Repo, checkout: Path, folder: Path, sandbox: Sandbox, worker: str | None = None
    ) -> None:
        self.app, self.repo, self.checkout, self.folder, self.sandbox = app, repo, checkout, folder, sandbox
        self.snapshots, self.views, self.evidence = app.snapshots, app.views, app.journal.evidence
        self.epoch: int | None = None
        """Set while this process works for a runner. Every result is checked against it."""
        self.worker = worker
        """Set in a worker, whose results count for as long as their runs are open."""
        self.own_parallel: int | None = None
        """A worker's, which counts in place of the setting."""
        self.accounted_tip: str | None = None
        """The base's tip when the landed lanes were last held against it."""
        self.kept_base: str | None = None
        """The branch that lanes land on, where the settings name none."""
        self.seen_clean: dict[str, tuple[str, float]] = {}
        """Worktrees in which a run has just left nothing uncommitted, each with its commit and the time."""
        self.closing = threading.Event()
        self.tag = f"{folder}/"
        """Marks this project's processes, so that those of a killed Relay can be found."""
        self._waiting: dict[object, list[Any]] = {}
        self._flushing = threading.Lock()
        self._codeowners = lru_cache(maxsize=8)(self._load_codeowners)

    @property
    def settings(self) -> Settings:
        return self.app.settings()

    @property
    def parallel(self) -> int:
        """How many agents may run here at once."""
        return self.own_parallel or self.settings.parallel

    @property
    def benches(self) -> int:
        """How many of the project's commands may run here at once."""
        return self.settings.checks.parallel or min(max(1, (os.cpu_count() or 2) // 2), self.parallel)

    @property
    def base(self) -> Base:
        if not (branch := self.settings.base):
            branch = self.kept_base = self.kept_base or self._default_base()
        return self.base_named(branch)

    def base_named(self, branch: str) -> Base:
        return Base(self.repo, branch, self.settings.land.remote)

    def _default_base(self) -> str:
        """Lanes under way keep their base, whichever branch the person has checked out since."""
        project = self.snapshots.find(Project, "this")
        if project and project.base and any(lane.build.head for lane in self.snapshots.live(Lane)):
            return project.base
        return self.repo.default_base(self.settings.land.remote)

    def newest_tip(self) -> str:
        """Work can start from the last tip seen when the remote cannot be reached. Landing cannot."""
        try:
            return self.base.tip(fetch=True)
        except GitError:
            return self.base.tip()

    def codeowners(self, base_commit: str | None = None) -> CodeOwners:
        """Always the base's, never a lane's."""
        return self._codeowners(base_commit or self.base.tip(), self.settings.owners.dialect)

    def lane_of(self, task: Task) -> int | None:
        """The lane on whose code the task works."""
        match task.noun:
            case "lane":
                return int(task.key)
            case "decision":
                return next(iter(self.snapshots.get(Decision, task.key).concerns), None)
            case "review":
                return self.snapshots.get(Review, task.key).exchanges[int(task.detail) - 1].asked.lane
            case "talk":
                return self.snapshots.get(Talk, task.key).said.lane
        return None

    def due(self) -> list[Task]:
        return self.views.due(self.app.clock().timestamp())

    def ready_lanes(self) -> list[Lane]:
        """Those for the next train. One that has only just got its keys comes along, as the train assesses all."""
        ready = (task for task in self.due() if task.noun == "lane" and task.name in ("land", "gate"))
        return [self.snapshots.get(Lane, task.key) for task in ready]

    def stop_abandoned(self, jobs: Iterable[Job]) -> None:
        if opened := [job for job in jobs if job.run]:
            live = self.snapshots.live_keys(Run)
            for job in opened:
                if job.run not in live and self.snapshots.get(Run, job.run_id).abandoned:
                    job.stop.set()

    def record(self, command: Callable[Concatenate[Unit, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T | None:
        """Run a command as Relay. A result is costly, so this waits for a store that is away, and saves it once."""
        key = f"runner:{secrets.token_hex(12)}"

        def as_runner(unit: Unit) -> T:
            if self.epoch is not None:
                unit.project.check_epoch(self.epoch)
            return command(unit, *args, **kwargs)

        return self._patiently(partial(self.app.once, key, RELAY, as_runner))

    def check_leading(self) -> None:
        """Ask the log before an effect that it cannot refuse, such as a push."""
        self.record(lambda _: None)

    def together(self, command: Callable[["Workplace", list[T]], None], item: T) -> None:
        """Items that come in while the command is at work share its next call.

        Only for a task that is safe to do again: if that call fails, the others' tasks are simply still due.
        """
        waiting = self._waiting.setdefault(command, [])
        waiting.append(item)
        with self._flushing:
            if items := [waiting.pop(0) for _ in range(len(waiting))]:
                command(self, items)

    def keep(self, content: bytes | str) -> str:
        """Mask it, store it as evidence and return its hash."""
        data = content.encode(errors="replace") if isinstance(content, str) else content
        if picture_format(data) in (None, "svg"):
            data = self.app.masker.mask_bytes(data)
        if len(data) > LARGEST_EVIDENCE:
            data = data[:LARGEST_EVIDENCE] + f"\n[Relay cut this after {LARGEST_EVIDENCE:,} bytes]\n".encode()
        return self.keep_exactly(data)

    def keep_diff(self, patch: bytes | str) -> str:
        """Like `keep`, for code that reviewers will read: its ordinary words stay."""
        self.app.masker.learn_words(patch if isinstance(patch, str) else patch.decode(errors="replace"))
        return self.keep(patch)

    def keep_exactly(self, data: bytes) -> str:
        return self._patiently(partial(self.evidence.put, data))

    def text_of(self, evidence: str | None) -> str | None:
        data = self._patiently(partial(self.evidence.get, evidence)) if evidence else None
        return None if data is None else data.decode(errors="replace")

    def _patiently(self, attempt: Callable[[], T]) -> T:
        told = None
        while True:
            try:
                return attempt()
            except RelayError as error:
                if error.code not in STORE_IS_AWAY or not (self.epoch or self.worker) or self.closing.wait(1):
                    raise
                if told != error.code:
                    told = error.code
                    log.warning("A result waits for the log", cause=error.message)

    def _load_codeowners(self, commit: str, dialect: Dialect) -> CodeOwners:
        codeowners = CodeOwners.load(partial(self.repo.read, commit), dialect)
        for warning in codeowners.warnings:
            log.warning("A line of CODEOWNERS was skipped", cause=str(warning))
        return codeowners
