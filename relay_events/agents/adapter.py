"""Says what Relay needs from an adapter: how to start one run of a program, and what its output means."""

import json
import os
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Protocol
from urllib.parse import urlsplit

from relay_events.agents.conversations import Conversation
from relay_events.agents.faults import Fault
from relay_events.agents.logins import Login
from relay_events.agents.protocol import AgentRequest
from relay_events.agents.servers import McpServer
from relay_events.agents.skills import ProjectFiles
from relay_events.agents.steps import Step
from relay_events.aggregates.terms import Usage
from relay_events.sandbox.run import Finished
from relay_events.sandbox.sandbox import Access


@dataclass(frozen=True)
class AgentSpec:
    """Names an agent. `use` is a key of the registry, and `command` stands in for a known program's name."""

    use: str
    command: tuple[str, ...] | None = None
    model: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    servers: tuple[McpServer, ...] = ()


@dataclass(frozen=True)
class RunContext:
    """Where one run takes place. `folder` is for the adapter's own files, which the program can read."""

    access: Access
    sandboxed: bool
    folder: Path
    budget: Usage
    project: ProjectFiles
    servers: Mapping[str, Path]
    """The program that starts each MCP server."""
    few_hosts: bool = False
    """The network is limited, so optional traffic would only be refused."""
    resumed: Conversation | None = None
    follow_up: str | None = None
    """What to say in the `resumed` conversation, in place of the whole brief."""
    resumed_files: Mapping[str, Path] = field(default_factory=dict)
    """Relay's copies of its `session_files`, by their names below the home. The program cannot read them."""


@dataclass(frozen=True)
class Launch:
    argv: tuple[str, ...]
    stdin: str
    access: Access
    env: Mapping[str, str] = field(default_factory=dict)
    interactive: bool = False
    """Standard input stays open after `stdin`, for the adapter's `next_input`."""


class Adapter(Protocol):
    """Starts one run of one program, and reads its output.

    `read_line` keeps the attributes from `report` on up to date. A subclass gets the defaults below.
    """

    install: ClassVar[str]
    log_in: ClassVar[str]
    login_check: ClassVar[tuple[str, ...] | None] = None
    """Arguments with which the program, calling no model, exits 0 if it has a login."""
    relies_on: ClassVar[tuple[str, ...]] = ()
    """Other programs, without which some of its tools fail."""
    drives_a_model: ClassVar[bool] = True
    """Its report is a model's own words, and its steps show each use of a tool."""
    takes_schema: ClassVar[bool] = False
    """It gives the model the report's schema, so the brief need not repeat that."""
    spec: AgentSpec
    env: Mapping[str, str]
    program: tuple[str, ...]
    home: Path = Path()
    """The folder below which the program keeps its sessions."""
    report: str | bytes | Mapping[str, Any] = ""
    usage: Usage = Usage()
    """This run's alone, also in a conversation that goes on."""
    model: str | None
    fault: Fault | None = None
    is_done: bool = False
    """It has said all that it will, and may be ended."""
    is_progress: bool = False
    """What stands as the report was only a word on the way."""
    session: str | None = None
    """The program's name for its conversation. It is set once the model has answered, and so has the brief."""
    context_tokens: int = 0
    """The size of the largest request to the model."""
    heard: int = 0
    """How many of the messages given to `next_input` the model had when it wrote its report."""

    def __init__(self, spec: AgentSpec, env: Mapping[str, str]) -> None:
        self.spec, self.env, self.program, self.model = spec, env, tuple(spec.command or (spec.use,)), spec.model

    @abstractmethod
    def launch(self, request: AgentRequest, context: RunContext) -> Launch: ...

    @abstractmethod
    def read_line(self, line: bytes) -> None:
        """Take in one line of standard output."""

    @abstractmethod
    def steps(self, line: bytes) -> Iterator[Step]:
        """Put a line of output into words. It is also used on stored transcripts, without `read_line`."""

    def spend(self, tokens: float, usd: float) -> None:
        """Take in running totals for this run, which never fall."""
        self.usage = Usage(tokens=max(int(tokens), self.usage.tokens), usd=max(usd, self.usage.usd))

    def next_input(self, messages: Sequence[str]) -> bytes | None:
        """More for an interactive program's standard input, or None to close it. `messages` only ever grows."""
        return None

    def session_files(self) -> list[Path]:
        """The files below `home` from which the program can go on with this run's conversation."""
        return []

    def by_hand(self, session: str, files: Mapping[str, Path]) -> str | None:
        """A shell line with which a person goes on in a copy of a kept conversation, under their own permissions."""
        return None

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

    def key_names(self) -> set[str]:
        """Variables that hold its model key by its own settings, besides those with a well-known name."""
        return set()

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


def read_plain(file: Path, start: int = 0) -> bytes:
    """Read a file that a run could write. A pipe in its place must not hang Relay."""
    with suppress(OSError), os.fdopen(os.open(file, os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as opened:
        opened.seek(start)
        return opened.read(64 * 1024 * 1024) or b""
    return b""


def json_line(line: bytes) -> dict[str, Any]:
    """Parse the JSON object on a line; empty for anything else."""
    try:
        return mapping(json.loads(line))
    except (ValueError, RecursionError):
        return {}


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    return [mapping(each) for each in value] if isinstance(value, list) else []


def amount(value: object) -> float:
    """Read a figure that a program reported; nonsense counts as nothing."""
    return value if isinstance(value, int | float) and 0 < value < 1e15 else 0


def last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2]
