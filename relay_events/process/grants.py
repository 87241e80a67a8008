"""Turns the settings into what the sandbox lets through."""

import os
from pathlib import Path

from relay_events.process.access import Grants
from relay_events.settings import Settings


def grants_of(settings: Settings, checkout: Path) -> Grants:
    """A path may start with `~` or hold variables. A relative one is in the person's checkout."""

    def paths(names: tuple[str, ...]) -> tuple[Path, ...]:
        return tuple(checkout / os.path.expandvars(os.path.expanduser(name)) for name in names)

    access, lines = settings.access, (value for _, value in settings.checks if isinstance(value, str))
    return Grants(paths(access.read), paths(access.write), access.hosts, tuple(lines))
