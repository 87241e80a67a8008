"""The projects of one process. A command in one repository has a collection of one."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from relay_events.errors import Refused
from relay_events.waking import Signal

if TYPE_CHECKING:
    from relay_events.bootstrap import Relay

_WORD = re.compile(r"[a-z0-9][a-z0-9._-]*")


class Projects:
    """Holds open projects, in the order in which they came. Any thread may read it while another changes it."""

    def __init__(self, relays: Iterable["Relay"] = ()) -> None:
        self._lock = threading.Lock()
        self._open: dict[str, Relay] = {}
        self._short: dict[str, str] = {}
        self._led: frozenset[str] = frozenset()
        self._problems: dict[str, str] = {}
        self._changed = Signal()
        self.serving = False
        """Whether these are all that a server was given, so that any other is no longer served beside them."""
        self.unopened: dict[str, str] = {}
        """Why each folder that should be served could not be opened, by its path. It has no `Relay` yet."""
        for relay in relays:
            self.add(relay)

    def __iter__(self) -> Iterator["Relay"]:
        return iter(self._open.values())

    def __len__(self) -> int:
        return len(self._open)

    def named(self, project: str) -> "Relay | None":
        """Look up a project's full name. Whatever is stored, or comes back in a button or a form, goes by this."""
        return self._open.get(project)

    def find(self, name: str) -> "Relay":
        """Look up what a person typed: a full name, or else the name of one project's folder."""
        if relay := self.named(name):
            return relay
        found = [relay for relay in self if name.casefold() in (relay.project.casefold(), _folder_name(relay))]
        if len(found) > 1:
            names = " or ".join(relay.project for relay in found)
            raise Refused("unclear_project", f"Several projects are called {name}. Say {names}.")
        if not found:
            raise Refused("unknown_project", f"There is no project {name} here. Check the name.")
        return found[0]

    def short_name(self, relay: "Relay") -> str:
        """The name to show, which `find` takes. It may change as projects come, so never store it."""
        return self._short.get(relay.project, relay.project)

    def add(self, relay: "Relay") -> None:
        with self._lock:
            if (other := self.named(relay.project)) and other is not relay:
                cause = f"{other.checkout} and {relay.checkout} are both the project {relay.project}."
                raise Refused("same_project", f"{cause} Serve one of them, or change `project` in its relay.toml.")
            self._keep({**self._open, relay.project: relay})
            relay.projects = self
        self._changed.tell()

    def remove(self, relay: "Relay") -> None:
        with self._lock:
            self._keep({name: each for name, each in self._open.items() if each is not relay})
            self._problems.pop(relay.project, None)
        self._changed.tell()

    def leads(self, relay: "Relay") -> bool:
        """Whether this process is the project's runner now."""
        return relay.project in self._led

    @contextmanager
    def leading(self, relay: "Relay") -> Iterator[None]:
        """Mark one term as the project's runner."""
        with self._lock:
            self._led |= {relay.project}
        try:
            self._changed.tell()
            yield
        finally:
            with self._lock:
                self._led -= {relay.project}
            self._changed.tell()

    def problem(self, relay: "Relay") -> str | None:
        """What keeps the project's lanes from moving. `relay.settings_problem` is another thing: they move on."""
        return self._problems.get(relay.project)

    def set_problem(self, relay: "Relay", problem: str | None) -> None:
        if problem != self.problem(relay):
            if problem:
                self._problems[relay.project] = problem
            else:
                self._problems.pop(relay.project, None)
            self._changed.tell()

    def watched(self, changed: Callable[[], object]) -> AbstractContextManager[None]:
        """Call `changed` when a project comes or goes, or its leader or problem changes. It must not block."""
        return self._changed.heard(changed)

    def _keep(self, relays: dict[str, "Relay"]) -> None:
        """Readers hold no lock, so the tables are replaced whole."""
        uses = Counter(word for name, relay in relays.items() for word in {name.casefold(), _folder_name(relay)})
        self._short = {
            name: relay.folder_name
            for name, relay in relays.items()
            if uses[_folder_name(relay)] == 1 and not relay.is_named and _WORD.fullmatch(_folder_name(relay))
        }
        self._open = relays


def _folder_name(relay: "Relay") -> str:
    return relay.folder_name.casefold()
