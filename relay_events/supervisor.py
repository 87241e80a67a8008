"""Runs each of a server's projects in a thread of its own, and starts one that has stopped again."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from relay_events.allowance import Allowance
from relay_events.bootstrap import Relay
from relay_events.errors import Refused, RelayError
from relay_events.git.refs import stamp_of
from relay_events.runner.services import STORE_IS_AWAY
from relay_events.served_folders import ServedFolders
from relay_events.server import Projects
from relay_events.settings_file import FILE_NAME
from relay_events.stopping import Stopped, heeding
from relay_events.waking import rounds

if TYPE_CHECKING:
    from relay_events.log.nats.connection import Links

LOOK_SECONDS = 1.0
LONGEST_PAUSE = 30.0
log = structlog.get_logger()


@dataclass(eq=False)
class _Member:
    folder: Path
    relay: Relay | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    thread: threading.Thread | None = None
    said: str | None = None


class Supervisor:
    """A server of one repository ends with that project's fault, as it has nothing else to do.

    `admit` refuses a project that may not be served, `check` one that cannot run now. `beside` is held while one runs.
    """

    def __init__(
        self,
        folders: ServedFolders,
        parallel: int | None,
        admit: Callable[[Relay], None],
        check: Callable[[Relay], None],
        beside: Callable[[Relay], AbstractContextManager[object]],
    ) -> None:
        self._folders, self._admit, self._check, self._beside = folders, admit, check, beside
        self.projects = Projects()
        self.projects.serving = True
        self._allowance = Allowance(parallel, lambda: len(self.projects))
        self._links: Links = {}
        self._members: dict[Path, _Member] = {}
        self._fault: BaseException | None = None

    def open(self) -> None:
        """Open all before any runs, so that each knows of the others from the start."""
        for folder in self._wanted():
            member = self._members[folder] = _Member(folder)
            try:
                self._take_in(member, self._opened(folder))
                if member.relay and not self.projects.several:
                    self._check(member.relay)
            except Exception as error:
                is_twin = isinstance(error, Refused) and error.code == "same_project" and folder in self._folders.named
                if is_twin or not self.projects.several:
                    raise
                self._report(member, error)
        if not self._members:
            log.warning(f"There is no repository with a {FILE_NAME} to serve yet")

    def run(self, stop: threading.Event) -> None:
        """Work until told to stop."""
        try:
            while not stop.is_set():
                self._muster(stop)
                stop.wait(LOOK_SECONDS)
        finally:
            for member in self._members.values():
                member.stop.set()
            rounds.hurry()
            for thread in filter(None, (member.thread for member in self._members.values())):
                thread.join()
        if self._fault:
            raise self._fault

    def close(self) -> None:
        for member in self._members.values():
            self._let_go(member)

    def _wanted(self) -> list[Path]:
        """A server that has had several projects goes on naming each, so that its addresses stay."""
        folders = self._folders.now()
        self.projects.may_grow |= self._folders.several
        return folders

    def _muster(self, stop: threading.Event) -> None:
        """Start what has come, stop what has gone, and note what holds each project up."""
        wanted = self._wanted()
        for folder, member in list(self._members.items()):
            if folder not in wanted:
                member.stop.set()
            if member.stop.is_set() and not (member.thread and member.thread.is_alive()):
                self._let_go(self._members.pop(folder))
                log.info("A project is no longer served", folder=str(folder))
        for relay in self.projects:
            self.projects.set_trouble(relay, relay.journal.fault or relay.pushed.lost)
        for folder in wanted:
            member = self._members[folder] = self._members.get(folder) or _Member(folder)
            if member.thread is None:
                member.thread = threading.Thread(target=self._keep_running, args=(member, stop), name="relay-project")
                member.thread.start()

    def _keep_running(self, member: _Member, stop: threading.Event) -> None:
        pause, is_fresh = LOOK_SECONDS, member.relay is not None
        while not member.stop.is_set():
            began, stamp = time.monotonic(), stamp_of(member.folder, FILE_NAME)
            try:
                with suppress(Stopped), heeding(member.stop):
                    self._run(member, reopen=not is_fresh)
                return
            except Exception as error:
                if not self.projects.several:
                    self._fault = error
                    stop.set()
                    return
                code = self._report(member, error)
            pause = LOOK_SECONDS if time.monotonic() - began > 2 * LONGEST_PAUSE else min(2 * pause, LONGEST_PAUSE)
            until = time.monotonic() + pause
            while time.monotonic() < until and stamp == stamp_of(member.folder, FILE_NAME):
                if member.stop.wait(LOOK_SECONDS):
                    return
            # Whatever else was wrong may be remembered somewhere, so only a store that was away is simply asked again.
            is_fresh = (
                code in STORE_IS_AWAY and member.relay is not None and stamp == stamp_of(member.folder, FILE_NAME)
            )

    def _run(self, member: _Member, *, reopen: bool) -> None:
        if reopen or member.relay is None:
            self._reopen(member)
        relay = member.relay
        assert relay is not None
        structlog.contextvars.bind_contextvars(project=self.projects.short_name(relay))
        if self.projects.several:
            self._check_whole(relay)
        if member.said:
            log.info("The project is back")
        member.said = None
        self.projects.set_halt(relay, None)
        with self._beside(relay):
            leading = partial(self.projects.leading, relay)
            relay.runner.leader.work(member.stop, until_idle=False, while_leading=leading, allowance=self._allowance)

    def _reopen(self, member: _Member) -> None:
        """Pages go on showing the old one, until a new one can run or is another project."""
        fresh, old = self._opened(member.folder), member.relay
        try:
            if old and (old.project, old.journal.folder) == (fresh.project, fresh.journal.folder):
                self._check_whole(fresh)
        except BaseException:
            fresh.close()
            raise
        self._take_in(member, fresh)

    def _check_whole(self, relay: Relay) -> None:
        self._check(relay)
        relay.follower.catch_up()
        relay.journal.check_signed_head()

    def _opened(self, folder: Path) -> Relay:
        relay = Relay(folder, links=self._links)
        try:
            self._admit(relay)
            # Built here, once, before several threads ask for them.
            _ = relay.app, relay.runner
        except BaseException:
            relay.close()
            raise
        return relay

    def _take_in(self, member: _Member, relay: Relay) -> None:
        try:
            self.projects.add(relay, instead_of=member.relay)
        except Refused:
            relay.close()
            raise
        old, member.relay = member.relay, relay
        self.projects.set_unopened(member.folder, None)
        if old:
            old.close()

    def _let_go(self, member: _Member) -> None:
        self.projects.set_unopened(member.folder, None)
        if relay := member.relay:
            member.relay = None
            self.projects.remove(relay)
            relay.close()

    def _report(self, member: _Member, error: Exception) -> str:
        """Say, once, why a project does not run, and return the code."""
        known = isinstance(error, RelayError | OSError)
        fault = error if isinstance(error, RelayError) else RelayError("internal", f"Relay met a fault: {error!r}.")
        if member.relay:
            self.projects.set_halt(member.relay, fault)
        else:
            self.projects.set_unopened(member.folder, fault)
        if member.said != fault.code:
            member.said = fault.code
            name = self.projects.short_name(member.relay) if member.relay else member.folder.name
            said = "The project cannot run, and Relay keeps trying"
            log.error(said, project=name, cause=fault.message, code=fault.code, exc_info=None if known else error)
        return fault.code
