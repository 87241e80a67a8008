"""The shape of `relay.toml`."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from owners.directory import Directory, Person
from relay_events.agents.registry import ADAPTERS, BY_COMMAND, USE_CHOICES
from relay_events.forges.registry import FORGES
from relay_events.setting_values import (
    AnyCase,
    AsInAShell,
    Gigabytes,
    Host,
    Image,
    Line,
    Minutes,
    OneOrMany,
    PathName,
    Paths,
    Processors,
    Repository,
    Seconds,
    ShellLine,
    Store,
    Title,
    Words,
    one_of,
)

PROJECT_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"
SANDBOXES = ("off", "auto", "required", "container")
"""From the weakest to the strictest."""
Role = Literal["plan", "build", "test", "review", "second"]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, defer_build=True)


class Checks(Section):
    test: ShellLine
    quick: ShellLine | None = None
    setup: ShellLine | None = None
    build: ShellLine | None = None
    lint: ShellLine | None = None
    heavy: ShellLine | None = None
    preview: ShellLine | None = None
    app: ShellLine | None = None
    browser: Line | None = None
    facts: ShellLine | None = None
    rubric: Line | None = None
    copied: Words = Field((), alias="copy")
    irreversible: Words = ()
    risky: Words = ()
    parallel: Annotated[int, Field(ge=1)] | None = None
    minutes: Minutes | None = None
    network: bool = True
    test_agent: Annotated[Literal["auto", "always"], AnyCase] = "auto"


class EditedChecks(Checks):
    """Those in force where the checkout's file is not the base's."""

    on_base: Checks


class Agent(Section):
    use: Annotated[str, one_of(*ADAPTERS), AnyCase] | None = None
    command: Annotated[tuple[str, ...], AsInAShell] | None = None
    model: Line | None = None
    env: dict[str, str] = {}

    def over(self, default: "Agent | None") -> "Agent":
        """This agent, with the default's values where it is the same program and says nothing itself."""
        if default is None or self.use not in (None, default.use):
            return self
        own = self.model_dump(exclude_unset=True)
        return default.model_copy(update={**own, "env": {**default.env, **self.env}})


class Agents(Section):
    default: Agent | None = None
    plan: Agent | None = None
    build: Agent | None = None
    test: Agent | None = None
    review: Agent | None = None
    second: Agent | None = None

    def for_role(self, role: Role) -> Agent:
        """The role's own agent, else the default, else the first one that is named."""
        fallback = self.default or self.build or self.plan or self.review or self.test
        own: Agent | None = getattr(self, role)
        agent = own.over(self.default) if own else fallback
        if agent is None:
            raise ValueError(f"no agent is named. Add [agents.default] with use = {USE_CHOICES}")
        return agent

    @model_validator(mode="after")
    def _complete(self) -> Self:
        roles: tuple[Role, ...] = ("plan", "build", "test", "review", "second")
        for role in roles:
            agent, name = self.for_role(role), role if getattr(self, role) else "default"
            if agent.use is None:
                raise ValueError(f"[agents.{name}] needs use = {USE_CHOICES}")
            if agent.use in BY_COMMAND and not agent.command:
                raise ValueError(f'[agents.{name}] needs a command, such as command = ["python", "agent.py"]')
        return self


class McpTable(Section):
    """An MCP server for the agents of some roles."""

    command: Annotated[tuple[Line, ...], AsInAShell, Field(min_length=1)]
    roles: Annotated[tuple[Annotated[Role, AnyCase], ...], OneOrMany] = get_args(Role)
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], str] = {}


class AccessTable(Section):
    """What the sandbox lets through, besides what it does by itself."""

    read: Paths = ()
    write: Paths = ()
    hosts: Annotated[tuple[Host, ...] | None, OneOrMany] = None


class ContainerTable(Section):
    """What `sandbox = "container"` runs in. Without an `image`, the base's devcontainer.json names it."""

    image: Image | None = None
    engine: Annotated[Literal["podman", "docker"], AnyCase] | None = None
    memory_gb: Gigabytes = None
    cpus: Processors = None


class Ask(Section):
    decide: bool = True
    correct: bool = True
    pick: bool = True
    investigate: bool = True
    confirm: bool = True

    @model_validator(mode="after")
    def _confirm_stays_on(self) -> Self:
        if not self.confirm:
            raise ValueError("confirm cannot be switched off: what cannot be undone always needs a person")
        return self


class Limits(Section):
    rounds: Annotated[int, Field(ge=0)] = 5
    stage_minutes: Minutes = 60
    lane_usd: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    lane_tokens: Annotated[int, Field(gt=0)] | None = None


class Land(Section):
    remote: Line | None = None
    via: Annotated[Literal["push", "pull-request"], AnyCase] = "push"
    auto_merge: bool = False
    signoff: bool = False
    forge: Annotated[str, one_of("auto", *FORGES), AnyCase] = "auto"
    api_url: Line | None = None
    repository: Line | None = None
    poll_seconds: Annotated[float, Field(gt=0, le=86_400)] = 30
    ignore_checks: Words = ()
    title: Title = "{subject}"

    @model_validator(mode="after")
    def _pull_requests_need_a_remote(self) -> Self:
        if self.via == "pull-request" and self.remote is None:
            raise ValueError('pull requests need a remote. Add remote = "origin"')
        return self


class Tickets(Section):
    label: Annotated[str, Field(pattern=r"^[^,]+$")] | None = None


class Owners(Section):
    review: Annotated[Literal["others", "always", "never"], AnyCase] = "others"
    remind_hours: Annotated[float, Field(ge=0, le=100_000)] = 4
    dialect: Annotated[Literal["auto", "github", "gitlab"], AnyCase] = "auto"


class Member(Section):
    handles: Words = ()
    slack: Line | None = None
    roles: Annotated[tuple[Annotated[Literal["product", "admin", "viewer"], AnyCase], ...], OneOrMany] = ()
    watches: Words = ()


def directory_of(people: Mapping[str, Member]) -> Directory:
    return Directory([Person(name, m.handles, m.slack, m.roles, m.watches) for name, m in people.items()])


class PeopleList(Section):
    """The file that lists people for several projects."""

    people: dict[str, Member] = {}


class Team(Section):
    people: Repository | None = None
    only: Words | None = None


class Slack(Section):
    channel: Line | None = None
    undo_seconds: Seconds = 10
    read_seconds: Seconds = 5
    digest_minutes: Annotated[float, Field(ge=0, le=100_000)] = 30


class Web(Section):
    url: Annotated[str, Field(pattern=r"^https?://[^/\s]+")] | None = None
    host: Line = "127.0.0.1"


class Speech(Section):
    model: PathName = "openai/whisper-small"
    language: Annotated[Annotated[str, Field(pattern=r"^[a-z]{2,3}$")] | None, AnyCase] = None


class Workers(Section):
    enabled: bool = False
    pin_to_author: bool = False
    silence_seconds: Annotated[float, Field(ge=1, le=86_400)] = 30


class Settings(Section):
    project: Annotated[str, Field(pattern=PROJECT_NAME)] | None = None
    store: Store = "local"
    base: Line | None = None
    parallel: Annotated[int, Field(ge=1)] = 8
    undo_seconds: Seconds = 3
    auto_plan: bool = True
    auto_build: bool = True
    sandbox: Annotated[Literal["auto", "required", "container", "off"], AnyCase] = "auto"
    strict: bool = False
    specs: Words = ()
    checks: Checks
    agents: Agents
    mcp: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$")], McpTable] = {}
    access: AccessTable = Field(default_factory=AccessTable)
    container: ContainerTable = Field(default_factory=ContainerTable)
    ask: Ask = Field(default_factory=Ask)
    limits: Limits = Field(default_factory=Limits)
    land: Land = Field(default_factory=Land)
    tickets: Tickets = Field(default_factory=Tickets)
    owners: Owners = Field(default_factory=Owners)
    people: dict[str, Member] = {}
    team: Team = Field(default_factory=Team)
    slack: Slack = Field(default_factory=Slack)
    web: Web = Field(default_factory=Web)
    speech: Speech = Field(default_factory=Speech)
    workers: Workers = Field(default_factory=Workers)

    @model_validator(mode="after")
    def _one_browser(self) -> Self:
        if self.checks.app and "browser" in self.mcp:
            raise ValueError(
                "[mcp.browser] has the name of the server that Relay gives the reviewer for checks.app. Rename it"
            )
        return self

    @cached_property
    def directory(self) -> Directory:
        return directory_of(self.people)

    def changed(self, **values: Any) -> "Settings":
        """Replace some keys. A plain copy would keep the cached digest and directory of the original."""
        return Settings.model_construct(**{**{name: getattr(self, name) for name in Settings.model_fields}, **values})

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude={"store"}).encode()).hexdigest()

    def for_the_log(self) -> dict[str, Any]:
        """Without the places where a person might have typed a secret."""
        private = {"store": True, "agents": {role: {"env"} for role in Agents.model_fields}}
        private["mcp"] = {name: {"env"} for name in self.mcp}
        return self.model_dump(mode="json", by_alias=True, exclude=private)  # type: ignore[arg-type]
