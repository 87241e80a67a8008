"""Says what Relay asks of a program that confines runs, and which one serves each platform."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from relay_events.sandbox.access import Access
from relay_events.sandbox.bubblewrap import Bubblewrap
from relay_events.sandbox.caches import Placing
from relay_events.sandbox.network import Network
from relay_events.sandbox.seatbelt import Seatbelt
from relay_events.sandbox.view import View
from relay_events.sandbox.wrapped import Wrapped


class SandboxBackend(Protocol):
    """Turns a view into a command line. `program` is None where it is not installed."""

    name: str
    if_absent: str
    if_broken: str

    @property
    def program(self) -> str | None: ...

    def placing(self, store: Path) -> Placing:
        """Say how it can put a run's own caches in the place of the person's."""

    def wrap(
        self,
        argv: Sequence[str],
        access: Access,
        env: Mapping[str, str],
        view: View,
        network: Network,
        cleanup: ExitStack,
    ) -> Wrapped:
        """Wrap `argv`, so that it reaches only what `view` and `network` allow."""


BACKENDS: dict[str, type[SandboxBackend]] = {"linux": Bubblewrap, "darwin": Seatbelt}
