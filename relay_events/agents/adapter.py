"""Says what Relay needs from an adapter: how to start one run of a program, and what its output means."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol
from urllib.parse import urlsplit

from relay_events.agents.logins import Login
from relay_events.agents.protocol import AgentRequest
from relay_events.aggregates.terms import Usage
from relay_events.sandbox.run import Finished
from relay_events.sandbox.sandbox import Access

Failure = Literal["invalid", "missing", "login", "rate_limit", "timeout", "stopped", "budget", "crashed"]


@dataclass(frozen=True)
class AgentSpec:
    """Names an agent. `use` is a key of the registry, and `command` stands in for a known program's name."""

    use: str
    command: tuple[str, ...] | None = None
    model: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RunContext:
    """Where one run takes place. `folder` is for the adapter's own files, which the program can read."""

    access: Access
    sandboxed: bool
    folder: Path
    budget: Usage
    few_hosts: bool = False
    """The network is limited, so optional traffic would only be refused."""


@dataclass(frozen=True)
class Launch:
    argv: tuple[str, ...]
    stdin: str
    access: Access
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Fault:
    failure: Failure
    detail: str = ""
    retry_after: float | None = None


class Adapter(Protocol):
    """Starts one run of one program, and reads its output.

    `read_line` keeps `report`, `usage`, `model` and `fault` up to date. A subclass gets the defaults below.
    """

    install: ClassVar[str]
    log_in: ClassVar[str]
    login_check: ClassVar[tuple[str, ...] | None] = None
    """Arguments with which the program, calling no model, exits 0 if it has a login."""
    spec: AgentSpec
    env: Mapping[str, str]
    program: tuple[str, ...]
    report: str | bytes | Mapping[str, Any] = ""
    usage: Usage = Usage()
    model: str | None
    fault: Fault | None = None

    def __init__(self, spec: AgentSpec, env: Mapping[str, str]) -> None:
        self.spec, self.env, self.program, self.model = spec, env, tuple(spec.command or (spec.use,)), spec.model

    @abstractmethod
    def launch(self, request: AgentRequest, context: RunContext) -> Launch: ...

    @abstractmethod
    def read_line(self, line: bytes) -> None:
        """Take in one line of standard output."""

    def read_files(self) -> None:
        """Take in what the program left in files, however it ended."""

    def fault_at_exit(self, finished: Finished) -> Fault | None:
        """What went wrong with a run that ended by itself."""
        if self.fault or finished.exit_code == 0:
            return self.fault
        return Fault("crashed", f"exit code {finished.exit_code}; {last_line(finished.stderr) or 'no message'}")

    def confine(self, access: Access, home: Path) -> Access:
        """Add what the program needs. It keeps its own files in `home`, an empty folder."""
        return access

    def login(self) -> Login | None:
        """The person's login, if the program would use one."""
        return None

    def has_key(self) -> bool:
        """Whether it can reach a model without the login that `login_check` looks for."""
        return False


def with_own_home(access: Access, variable: str, own: Path, theirs: Path, settings: tuple[str, ...]) -> Access:
    """Add a throwaway home, named by `variable`, with links to the person's settings, which stay read-only."""
    kept = tuple(found for pattern in settings for found in theirs.glob(pattern))
    for path in kept:
        (own / path.name).symlink_to(path)
    return replace(access, readable=(*access.readable, *kept), also_writable=(own,), env={variable: str(own)})


def host_of(url: object) -> tuple[str, ...]:
    """The host and port of an address, as the sandbox lists them. Nothing for what is no address."""
    with suppress(ValueError):
        if (parts := urlsplit(str(url))).hostname:
            name = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            return (f"{name}:{parts.port or (80 if parts.scheme == 'http' else 443)}",)
    return ()


def json_line(line: bytes) -> dict[str, Any]:
    """Parse the JSON object on a line; empty for anything else."""
    try:
        return mapping(json.loads(line))
    except (ValueError, RecursionError):
        return {}


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def amount(value: object) -> float:
    """Read a figure that a program reported; nonsense counts as nothing."""
    return value if isinstance(value, int | float) and 0 < value < 1e15 else 0


def last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2]


_LOGIN = re.compile(
    r"not logged in|log ?in again|sign in again|/login|api.key|unauthori[sz]ed|missing environment"
    r"|session expired",
    re.I,
)
_WAIT = re.compile(
    r"rate.?limit|usage.limit|hit your .*limit|overloaded|high demand|at capacity|timed out|stream disconnected"
    r"|connection (error|failed|refused|reset)|unable to connect|error sending request|waiting for network"
    r"|capacity is unavailable|process is refreshing",
    re.I,
)
_DELAY = re.compile(r"(?:try again|retry) (?:in|after) (\d+(?:\.\d+)?) ?(ms|s|m|h)", re.I)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def provider_fault(message: str, status: int | None) -> Fault:
    """Classify a provider's error. A limit or an outage passes by itself; a refused login or request does not."""
    if status in (401, 403) or (status is None and _LOGIN.search(message) and "is refreshing" not in message):
        return Fault("login", message)
    if status in (408, 429) or (status or 0) >= 500 or (status is None and _WAIT.search(message)):
        delay = _DELAY.search(message)
        return Fault("rate_limit", message, float(delay[1]) * _SECONDS[delay[2].lower()] if delay else None)
    return Fault("crashed", message)
