"""Says what Relay asks of a program that confines runs, and which one serves each platform."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from relay_events.sandbox.bubblewrap import Bubblewrap
from relay_events.sandbox.caches import Placing
from relay_events.sandbox.network import Network
from relay_events.sandbox.seatbelt import Seatbelt
from relay_events.sandbox.view import View


class SandboxBackend(Protocol):
    """Turns a view into a command line. `program` is None where it is not installed."""

    name: str
    program: str | None
    error_prefix: bytes
    if_absent: str
    if_broken: str

    def placing(self, store: Path) -> Placing:
        """Say how it can put a run's own caches in the place of the person's."""

    def command(self, argv: Sequence[str], cwd: Path, view: View, network: Network, cleanup: ExitStack) -> list[str]:
        """Wrap `argv`, so that it reaches only what `view` and `network` allow."""


BACKENDS: dict[str, type[SandboxBackend]] = {"linux": Bubblewrap, "darwin": Seatbelt}
