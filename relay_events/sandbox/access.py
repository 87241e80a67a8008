"""Defines what a run asks of the sandbox, and what the settings add for every run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from relay_events.sandbox.tool_settings import Copy


@dataclass(frozen=True)
class Access:
    """What one run may touch. `readable` and `also_writable` show a path even below a hidden one."""

    cwd: Path
    writable: bool
    readable: tuple[Path, ...] = ()
    also_writable: tuple[Path, ...] = ()
    network: bool = True
    named: tuple[str, ...] = ()
    """Words of an agent's settings. Those that are paths are shown, with what a program among them needs."""
    hosts: tuple[str, ...] = ()
    """Reachable besides those that the settings list."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Variables that hold in the sandbox, whatever else sets them."""
    serves: int | None = None
    """The run's `PORT`, which the machine's loopback reaches even if the run has no network."""
    hidden: tuple[Path, ...] = ()
    """Parts of `cwd` that the run does not see."""
    copies: tuple[Copy, ...] = ()
    """What it finds in place of files that hold more logins than it needs."""
    on_machine: bool = False
    """It needs this machine's system and toolchains, even where runs get those of an image."""


@dataclass(frozen=True)
class Grants:
    """The `[access]` table, and the project's commands, whose programs are shown. No `hosts` means any host."""

    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    hosts: tuple[str, ...] | None = None
    commands: tuple[str, ...] = ()
    log_ports: tuple[int, ...] = ()
    """No list of hosts opens these, under whatever name."""
    log_secret: str | None = field(default=None, repr=False)
    """The log's password or token. No variable that holds it reaches a run, under whatever name."""
