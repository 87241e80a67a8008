"""The one place that wires Relay together. Each part is built on first use, so that a query starts fast."""

import hashlib
import os
from collections.abc import Callable
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from relay_events.activity import read_activities
from relay_events.clone import Clone
from relay_events.errors import Refused
from relay_events.log.journal import Journal
from relay_events.log.opening import open_journal
from relay_events.logged_settings import logged_settings
from relay_events.people_in_force import PeopleInForce
from relay_events.projections import catalogue
from relay_events.projections.database import Database
from relay_events.projections.follower import Follower
from relay_events.projections.shapes import Json
from relay_events.projections.views import Views
from relay_events.server import Projects
from relay_events.settings import Settings, Team
from relay_events.siblings import Siblings

if TYPE_CHECKING:
    from relay_events.application.unit_of_work import Application
    from relay_events.audit.explain import Explainer
    from relay_events.log.nats.connection import Links
    from relay_events.log.signing import SigningKey
    from relay_events.newcomers import Newcomers
    from relay_events.pushed import Pushed
    from relay_events.runner.services import Bases, Machine, ResultWriter
    from relay_events.runner.wiring import Wiring
    from relay_events.runner.workers.worker import Worker
    from relay_events.sandbox.sandbox import Sandbox
    from relay_events.secrets.masking import Masker


class Relay(Clone):
    """One project, as one process sees it."""

    has_clone = True

    def __init__(
        self, cwd: Path, clock: Callable[[], datetime] = lambda: datetime.now(UTC), links: "Links | None" = None
    ) -> None:
        """Projects that are given the same `links` share their connections to NATS."""
        super().__init__(cwd)
        self._links, self.clock = links, clock
        self._people = PeopleInForce(self.repo, lambda: self.views if "follower" in vars(self) else None)

    def settings(self) -> Settings:
        """The settings as they are now: the checkout's, never weaker than the base's, with the people who count."""
        return self._people(self.settings_in_files())

    def settings_in_files(self) -> Settings:
        """The same, with only the people that the project's own relay.toml lists."""
        bases: Bases | None = vars(self).get("bases")
        return self._settings(bases.kept if bases else None)

    @property
    def settings_problem(self) -> str | None:
        """Why an edit to the settings is not in force."""
        shared = self._people.shared(self.settings_in_files())
        return self._settings.problem or (shared.problem if shared else None)

    @cached_property
    def pushed(self) -> "Pushed":
        from relay_events.pushed import Pushed

        return Pushed(
            self.settings_in_files,
            lambda: self.settings_problem,
            lambda: self.bases.current,
            self._people,
            lambda: self._newcomers.answering(self.pushed.look) if self.journal.remote else nullcontext(),
        )

    def introduce(self, address: str) -> None:
        """Have the runner fetch at once, if its record lacks this person and a push may have listed them."""
        files = self.settings_in_files()
        if files.store != "local" and (files.team.people or files.directory.holders([address])):
            self._newcomers.introduce(address)

    @cached_property
    def _newcomers(self) -> "Newcomers":
        from relay_events.newcomers import Newcomers

        return Newcomers(self.journal.connection, self.follower, self.settings)

    @cached_property
    def siblings(self) -> Siblings:
        links: Links = {}  # Not this project's own, which a login that one of them refuses must not disturb.
        return Siblings(self, partial(Relay, clock=self.clock, links=links), partial(WithoutClone, links=links))

    @cached_property
    def projects(self) -> Projects:
        """The projects of this process, with this one. It is alone until it is added to others."""
        return Projects([self])

    @cached_property
    def journal(self) -> Journal:
        return open_journal(self.folder, self._settings.own().store, self.project, self._links)

    @cached_property
    def views(self) -> Views:
        """The projections as they stand. `follower.catch_up()` brings them up to date."""
        return Views(Database(self.journal.folder / catalogue.FILE_NAME), partial(read_activities, self.folder))

    @cached_property
    def follower(self) -> Follower:
        return Follower(self.journal, self.views.database)

    @cached_property
    def masker(self) -> "Masker":
        from relay_events.secrets.masking import Masker
        from relay_events.secrets.project import ProjectSecrets

        masker = Masker.from_environment(project=ProjectSecrets(self.repo, self.checkout, self.settings))
        masker.refresh()
        return masker

    @cached_property
    def app(self) -> "Application":
        from relay_events.application.unit_of_work import Application

        return Application(
            self.journal, self.masker, self.views, self.follower, self.settings, self.clock, self.siblings
        )

    @cached_property
    def sandbox(self) -> "Sandbox":
        return self.sandbox_for(self.settings)

    def sandbox_for(self, settings: Callable[[], Settings]) -> "Sandbox":
        from relay_events.git.base import Base
        from relay_events.sandbox.container.plan import plan_of
        from relay_events.sandbox.grants import grants_of, guard_log
        from relay_events.sandbox.sandbox import Sandbox

        store = settings().store

        def now() -> Settings:
            """An edit to `store` takes effect only at a restart, so it must not lift the guard before."""
            return settings().model_copy(update={"store": store, "project": self.project})

        def base_tip() -> str:
            branch = settings().base or self.bases.current.branch
            return Base(self.repo, branch, settings().land.remote).tip()

        credentials = [Path(os.environ["NATS_CREDS"]).expanduser()] if os.environ.get("NATS_CREDS") else []
        return Sandbox(
            settings().sandbox,
            [self.home, *credentials],
            self.folder / "caches",
            checkouts=[self.checkout, self.repo.main_root],
            grants=lambda: grants_of(now(), self.checkout),
            guard=lambda: guard_log(now(), self.repo, self.checkout),
            plan=lambda: plan_of(now(), self.repo, base_tip),
            neighbours=self._neighbours,
        )

    @cached_property
    def bases(self) -> "Bases":
        from relay_events.runner.services import Bases

        return Bases(self.app, self.repo, self.settings_in_files)

    @cached_property
    def writer(self) -> "ResultWriter":
        from relay_events.runner.services import ResultWriter

        return ResultWriter(self.app)

    @cached_property
    def key(self) -> "SigningKey":
        """It lies in Relay's home, which no run can see."""
        from relay_events.log.signing import SigningKey

        return SigningKey(self.home / "signing.key")

    @cached_property
    def machine(self) -> "Machine":
        from relay_events.runner.services import Machine

        return Machine(self.settings, self.checkout, self.folder, self.sandbox, self.key)

    @cached_property
    def runner(self) -> "Wiring":
        from relay_events.runner.wiring import Wiring

        return Wiring(self.app, self.repo, self.machine, self.writer, self.bases, self.pushed)

    def worker(self, name: str, parallel: int, *, only_pinned: bool) -> "Worker":
        """Build a worker, which has worktrees of its own and goes by the runner's settings."""
        from relay_events.application.unit_of_work import Application
        from relay_events.runner.services import Bases, Machine, ResultWriter
        from relay_events.runner.wiring import Wiring
        from relay_events.runner.workers.settings import RunnersSettings
        from relay_events.runner.workers.worker import Worker

        settings = RunnersSettings(self.app.snapshots, self.settings)
        app = Application(self.journal, self.masker, self.views, self.follower, settings, self.clock, self.siblings)
        folder = self.folder / f"worker-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        machine = Machine(settings, self.checkout, folder, self.sandbox_for(settings), self.key, name, parallel)
        writer, bases = ResultWriter(app, in_worker=True), Bases(app, self.repo)
        wiring = Wiring(app, self.repo, machine, writer, bases, self.pushed)
        return Worker(
            app,
            machine,
            writer,
            bases,
            wiring.benches,
            wiring.commit_sync,
            wiring.branches,
            wiring.pool,
            wiring.cleanup,
            wiring.tasks,
            self.sandbox_for,
            only_pinned,
        )

    @cached_property
    def explainer(self) -> "Explainer":
        from relay_events.audit.explain import Explainer

        return Explainer(self.repo, self.journal, self.views)

    def close(self) -> None:
        if "siblings" in self.__dict__:
            self.siblings.close()
        if "views" in self.__dict__:
            self.views.database.close()
        if "journal" in self.__dict__:
            self.journal.close()

    def _neighbours(self) -> list[Path]:
        """The folders of the server's other projects, but for any that holds this one or the home folder."""
        others = [each for each in self.projects if each is not self]
        folders = [path for each in others for path in (each.checkout, each.repo.main_root, each.repo.common_dir)]
        own = (self.checkout, self.repo.common_dir, Path.home().resolve())
        folders += map(Path, self.projects.unopened)
        return [folder for folder in dict.fromkeys(folders) if not any(path.is_relative_to(folder) for path in own)]


class WithoutClone(Relay):
    """A project of which this machine has only the log, on the NATS of the project `beside` it."""

    is_named, has_clone, settings_problem = True, False, None

    def __init__(self, beside: Relay, project: str, links: "Links") -> None:
        self.project, self.home, self.clock, self.in_lane = project, beside.home, beside.clock, beside.in_lane
        self._beside, self._store = beside, beside.settings().store
        self._people = PeopleInForce(beside.repo, lambda: self.views)
        self._logged: tuple[Json, Settings] | None = None
        self.folder = self.home / project
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.journal = open_journal(self.folder, self._store, project, links)

    def __getattr__(self, _: str) -> NoReturn:
        """All that it lacks comes from a repository."""
        raise Refused("no_clone", f"That needs the code of {self.project}. Run it in a clone of that project.")

    @property
    def folder_name(self) -> str:
        return self.project

    @cached_property
    def masker(self) -> "Masker":
        return self._beside.masker

    def settings_in_files(self) -> Settings:
        """Those that its runner last worked by."""
        if not (table := self.views.of_project("settings")):
            raise Refused("never_run", f"No Relay has run {self.project} yet, so its log has no settings.")
        if self._logged is None or self._logged[0] != table:
            self._logged = table, logged_settings(table).changed(store=self._store, team=Team())
        return self._logged[1]
