"""Finds the other projects that one project can reach: in this process, in this machine's clones, or on its NATS."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from relay_events.errors import Refused, RelayError
from relay_events.log.disk import replace_file
from relay_events.names import unknown_project
from relay_events.state_folder import clones_of

if TYPE_CHECKING:
    from relay_events.bootstrap import Relay

_SERVED_FROM = "served-from"


class Siblings:
    """Opens each on first use. Which there are stands on the project's own log, so one alone looks nowhere else."""

    def __init__(
        self, own: "Relay", open_clone: Callable[[Path], "Relay"], open_log: Callable[["Relay", str], "Relay"]
    ) -> None:
        self.own, self._open_clone, self._open_log = own, open_clone, open_log
        self._opened: dict[str, Relay] = {}
        self._lock = threading.Lock()

    def known(self) -> dict[str, str]:
        """The short name of each that is served beside it, or that it shares a wait with, by its full name."""
        return {**self.own.views.siblings(), **(self.served() or {})}

    def served(self) -> dict[str, str] | None:
        """Those that this process serves beside it, and None if it is no server. While one is broken, none is lost."""
        projects = self.own.projects
        if not (projects.serving or len(projects) > 1):
            return None
        served = {each.project: projects.short_name(each) for each in projects if each is not self.own}
        return {**self.own.views.of_project("served"), **served} if projects.unopened else served

    @contextmanager
    def watched(self, changed: Callable[[], None]) -> Iterator[None]:
        """Call `changed` when projects come or go. This machine's commands learn which clone is the served one."""
        with suppress(OSError):
            if self.served() is not None:
                replace_file(self.own.home / self.own.project / _SERVED_FROM, bytes(self.own.checkout))
        with self.own.projects.watched(changed):
            yield

    def short_name(self, project: str) -> str:
        if name := self.known().get(project):
            return name
        relay = self.named(project)
        return relay.projects.short_name(relay)

    def find(self, name: str) -> "Relay":
        """Look up what a person typed. It may be the project itself, or any with a log on the same store."""
        own, word = self.own, name.casefold()
        known = {**self.known(), own.project: own.projects.short_name(own)}
        found = [each for each in known if each == name]
        found = found or [each for each, short in known.items() if word in (each.casefold(), short.casefold())]
        if not (found or own.journal.remote):
            found = list(clones_of(own.home, name))
        if found[1:]:
            raise Refused("unclear_project", f"Several projects are called {name}. Say {' or '.join(found)}.")
        if found:
            return self.named(found[0])
        try:
            return self.named(name)
        except RelayError as error:
            if error.code == "store_refused":
                own.journal.sync()  # If the login works here, it only lacks a project of that name.
            elif not isinstance(error, Refused):
                raise
            raise unknown_project(name) from None

    def named(self, project: str) -> "Relay":
        """Open a project by its full name. It must have a log, which may be behind until it has caught up."""
        if found := self.own.projects.named(project) or self._opened.get(project):
            return found
        relay = self._open(project)
        try:
            if not (relay.journal.head().seq or relay.journal.sync().seq):
                raise Refused("unknown_project", f"{project} has no log yet.")
        except RelayError:
            relay.close()
            raise
        with self._lock:
            kept = self._opened.setdefault(project, relay)
        if kept is not relay:
            relay.close()
        return kept

    def close(self) -> None:
        for relay in self._opened.values():
            relay.close()

    def _open(self, project: str) -> "Relay":
        own, checkouts = self.own, list[Path]()
        with suppress(OSError):
            checkouts.append(Path((own.home / project / _SERVED_FROM).read_text(errors="surrogateescape")))
        checkouts += filter(None, [clones_of(own.home, project).get(project)])
        for checkout in filter(Path.is_dir, checkouts):
            if (relay := self._open_clone(checkout)).project == project:
                return relay
        if own.journal.remote:
            return self._open_log(own, project)
        raise Refused("unknown_project", f"This machine has no clone of {project} any more.")
