"""The projects of one process. A command in one repository has a collection of one."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from relay_events.errors import Refused, RelayError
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
        self._halts: dict[str, RelayError | None] = {}
        self._troubles: dict[str, RelayError | None] = {}
        self._changed = Signal()
        self.serving = False
        """Whether these are all that a server was given, so that any other is no longer served beside them."""
        self.unopened: dict[str, RelayError] = {}
        """Why each folder that should be served could not be opened, by its path. It has no `Relay` yet."""
        self.may_grow = False
        """Whether it was given several folders, or one into which more projects may come."""
        self.host: str | None = None
        self.url: str | None = None
        """What the server was told in place of each project's `[web]`."""
        for relay in relays:
            self.add(relay)

    def __iter__(self) -> Iterator["Relay"]:
        return iter(self._open.values())

    def __len__(self) -> int:
        return len(self._open)

    @property
    def several(self) -> bool:
        """Whether an address or a log line has to name its project."""
        return self.may_grow or len(self) > 1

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

    def add(self, relay: "Relay", instead_of: "Relay | None" = None) -> None:
        with self._lock:
            if (other := self.named(relay.project)) and other not in (relay, instead_of):
                cause = f"{other.checkout} and {relay.checkout} are both the project {relay.project}."
                raise Refused("same_project", f"{cause} Serve one of them, or change `project` in its relay.toml.")
            relay.projects = self
            self._keep({**self._without(instead_of), relay.project: relay})
        self._changed.tell()

    def remove(self, relay: "Relay") -> None:
        with self._lock:
            self._keep(self._without(relay))
            self._halts[relay.project] = self._troubles[relay.project] = None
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

    def halt(self, relay: "Relay") -> RelayError | None:
        """Why this process can neither run the project nor stand by for it."""
        return self._halts.get(relay.project)

    def trouble(self, relay: "Relay") -> RelayError | None:
        """That, or what its runner waits for: the log or the base. With a `settings_problem`, lanes move on."""
        return self.halt(relay) or self._troubles.get(relay.project)

    def problem(self, relay: "Relay") -> str | None:
        """The trouble in words."""
        return trouble.message if (trouble := self.trouble(relay)) else None

    def set_halt(self, relay: "Relay", error: RelayError | None) -> None:
        self._note(self._halts, relay, error)

    def set_trouble(self, relay: "Relay", error: RelayError | None) -> None:
        self._note(self._troubles, relay, error)

    def set_unopened(self, folder: Path, error: RelayError | None) -> None:
        with self._lock:
            others = {path: each for path, each in self.unopened.items() if path != str(folder)}
            before, self.unopened = self.unopened, others | ({str(folder): error} if error else {})
        if before.keys() != self.unopened.keys():
            self._changed.tell()

    def watched(self, changed: Callable[[], object]) -> AbstractContextManager[None]:
        """Call `changed` when a project comes or goes, or its leader or problem changes. It must not block."""
        return self._changed.heard(changed)

    def _note(self, errors: dict[str, RelayError | None], relay: "Relay", error: RelayError | None) -> None:
        before, errors[relay.project] = errors.get(relay.project), error
        if (before and before.code) != (error and error.code):
            self._changed.tell()

    def _without(self, relay: "Relay | None") -> dict[str, "Relay"]:
        return {name: each for name, each in self._open.items() if each is not relay}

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
