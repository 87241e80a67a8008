"""Defines the small services that tasks share. A task names those that it uses, and `wiring.py` hands them over."""

import os
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import structlog

from owners.codeowners import CodeOwners, Dialect
from relay_events.activity import ActivityWriter
from relay_events.aggregates.base import RELAY
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.project import Project
from relay_events.application.unit_of_work import Application, Unit
from relay_events.errors import RelayError
from relay_events.git.base import Base
from relay_events.git.program import GitError
from relay_events.git.repo import Repo
from relay_events.log.signing import SigningKey
from relay_events.pictures import picture_format
from relay_events.projections.views import Task
from relay_events.sandbox.sandbox import Sandbox
from relay_events.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")
CurrentSettings = Callable[[], Settings]
"""Returns the settings in force, which a person may edit while Relay runs."""

STORE_IS_AWAY = ("store_unreachable", "outcome_unknown", "store_full", "disk_full", "disk_error")
"""Faults of the log that pass, or that a person can mend while Relay waits."""
LARGEST_EVIDENCE = 20_000_000
log = structlog.get_logger()


@dataclass
class Machine:
    """Says where this process runs programs, and how many at once. Only a worker has the last two fields."""

    settings: CurrentSettings
    checkout: Path
    folder: Path
    sandbox: Sandbox
    key: SigningKey
    worker: str | None = None
    own_parallel: int | None = None

    def __post_init__(self) -> None:
        self.activity = ActivityWriter(self.folder)

    @property
    def tag(self) -> str:
        """Marks this project's processes, so that those of a killed Relay can be found."""
        return f"{self.folder}/"

    @property
    def conversations(self) -> Path:
        """Holds a folder for each lane whose agents have run here."""
        return self.folder / "conversations"

    @property
    def parallel(self) -> int:
        """How many agents may run here at once."""
        return self.own_parallel or self.settings().parallel

    @property
    def benches(self) -> int:
        """How many of the project's commands may run here at once."""
        return self.settings().checks.parallel or min(max(1, (os.cpu_count() or 2) // 2), self.parallel)


class ResultWriter:
    """Writes tasks' results to the log. A worker's count for as long as their runs are open."""

    def __init__(self, app: Application, *, in_worker: bool = False) -> None:
        self._app, self._in_worker = app, in_worker
        self.epoch: int | None = None
        """Set while this process is the runner. Every result is checked against it."""
        self.closing = threading.Event()
        self.waiting: set[int] = set()
        """The threads that wait for the store to come back."""

    def record(self, command: Callable[Concatenate[Unit, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T | None:
        """Run a command as Relay. A result is costly, so this waits for a store that is away, and saves it once."""
        key = f"runner:{secrets.token_hex(12)}"

        def as_runner(unit: Unit) -> T:
            if self.epoch is not None:
                unit.project.check_epoch(self.epoch)
            return command(unit, *args, **kwargs)

        return self.retry(partial(self._app.once, key, RELAY, as_runner))

    def check_leading(self) -> None:
        """Ask the log before an effect that it cannot refuse, such as a push."""
        self.record(lambda _: None)

    def retry(self, attempt: Callable[[], T]) -> T:
        """Call `attempt` until the store is back. Only a runner or a worker waits, and only until it closes."""
        told = None
        try:
            while True:
                try:
                    return attempt()
                except RelayError as error:
                    if error.code not in STORE_IS_AWAY or not (self.epoch or self._in_worker) or self.closing.wait(1):
                        raise
                    self.waiting.add(threading.get_ident())
                    if told != error.code:
                        told = error.code
                        log.warning("A result waits for the log", cause=error.message)
        finally:
            self.waiting.discard(threading.get_ident())


class EvidenceKeeper:
    """Masks and stores evidence, and reads it back."""

    def __init__(self, app: Application, writer: ResultWriter) -> None:
        self.store, self._masker, self._retry = app.journal.evidence, app.masker, writer.retry

    def keep(self, content: bytes | str) -> str:
        """Mask it, store it as evidence and return its hash."""
        data = content.encode(errors="replace") if isinstance(content, str) else content
        if picture_format(data) in (None, "svg"):
            data = self._masker.mask_bytes(data)
        if len(data) > LARGEST_EVIDENCE:
            data = data[:LARGEST_EVIDENCE] + f"\n[Relay cut this after {LARGEST_EVIDENCE:,} bytes]\n".encode()
        return self.keep_exactly(data)

    def keep_diff(self, patch: bytes | str) -> str:
        """Like `keep`, for code that reviewers will read: its ordinary words stay."""
        self._masker.learn_words(patch if isinstance(patch, str) else patch.decode(errors="replace"))
        return self.keep(patch)

    def masked_diff(self, patch: str) -> str:
        """Mask it as `keep_diff` does, and store nothing."""
        self._masker.learn_words(patch)
        return self._masker.mask_bytes(patch.encode(errors="replace")).decode(errors="replace")

    def keep_exactly(self, data: bytes) -> str:
        return self._retry(partial(self.store.put, data))

    def text_of(self, evidence: str | None) -> str | None:
        data = self._retry(partial(self.store.get, evidence)) if evidence else None
        return None if data is None else data.decode(errors="replace")


class Bases:
    """Finds the branch that lanes land on, its tip and its CODEOWNERS."""

    def __init__(self, app: Application, repo: Repo, settings: CurrentSettings | None = None) -> None:
        self._settings, self._snapshots, self._repo = settings or app.settings, app.snapshots, repo
        self.kept: str | None = None
        """The branch that lanes land on, where the settings name none."""
        self._codeowners = lru_cache(maxsize=8)(self._load_codeowners)

    @property
    def current(self) -> Base:
        if not (branch := self._settings().base):
            branch = self.kept = self.kept or self._default()
        return self.named(branch)

    def named(self, branch: str) -> Base:
        return Base(self._repo, branch, self._settings().land.remote)

    def newest_tip(self) -> str:
        """Fetch the tip, or else return the last one seen. Work can start from that; landing cannot."""
        try:
            return self.current.tip(fetch=True)
        except GitError:
            return self.current.tip()

    def codeowners(self, base_commit: str | None = None) -> CodeOwners:
        """Read the base's CODEOWNERS, never a lane's."""
        return self._codeowners(base_commit or self.current.tip(), self._settings().owners.dialect)

    def _default(self) -> str:
        """Choose the base. Lanes under way keep theirs, whichever branch the person has checked out since."""
        project = self._snapshots.find(Project, "this")
        if project and project.base and any(lane.build.head for lane in self._snapshots.live(Lane)):
            return project.base
        return self._repo.default_base(self._settings().land.remote)

    def _load_codeowners(self, commit: str, dialect: Dialect) -> CodeOwners:
        codeowners = CodeOwners.load(partial(self._repo.read, commit), dialect)
        for warning in codeowners.warnings:
            log.warning("A line of CODEOWNERS was skipped", cause=str(warning))
        return codeowners


class DueTasks:
    """Reads what is due from the projections."""

    def __init__(self, app: Application) -> None:
        self._snapshots, self._views, self._clock = app.snapshots, app.views, app.clock

    def now(self) -> list[Task]:
        return self._views.due(self._clock().timestamp())

    def ready_lanes(self) -> list[Lane]:
        """List the next train's lanes. One that has only just got its keys comes along, as the train assesses all."""
        ready = (task for task in self.now() if task.noun == "lane" and task.name in ("land", "gate"))
        return [self._snapshots.get(Lane, task.key) for task in ready]
