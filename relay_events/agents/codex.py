"""Runs Codex, headless."""

import base64
import json
import re
import shlex
import tomllib
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from relay_events.agents.adapter import (
    Adapter,
    AgentSpec,
    Launch,
    RunContext,
    amount,
    host_of,
    json_line,
    mapping,
    read_plain,
    with_own_home,
)
from relay_events.agents.codex_steps import steps_in
from relay_events.agents.faults import Fault, provider_fault
from relay_events.agents.logins import Login, read_json
from relay_events.agents.protocol import AgentRequest
from relay_events.agents.registry import PROGRAMS
from relay_events.agents.schema import report_schema
from relay_events.agents.steps import Step
from relay_events.aggregates.terms import Usage
from relay_events.sandbox.environment import model_keys_in
from relay_events.sandbox.sandbox import Access
from relay_events.text import toml_value

_OVERRIDES = (
    'approval_policy="never"',
    "sandbox_workspace_write.network_access=true",  # Or tests could not open a loopback socket.
    "project_doc_max_bytes=0",  # The worktree's AGENTS.md is the builder's to edit; the brief holds the base's.
    "features.apps=false",  # Connectors act with the person's accounts.
    "features.plugins=false",
    "features.unbounded_connection_retries=false",
)
_SETTINGS = ("*.toml", "AGENTS.md", "rules", "packages")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_SET_FOR_A_RUN = ("PORT", "RELAY_LANE", *_PROXIES, *map(str.lower, _PROXIES))
_STATUS = re.compile(r"status:? (\d{3})\b")


class Codex(Adapter):
    install = "Install it with `npm install -g @openai/codex`, or give its path as `command` in relay.toml"
    log_in = "Run `codex login`, or set CODEX_API_KEY"
    takes_schema = True
    login_check = ("login", "status")

    def __init__(self, spec: AgentSpec, env: Mapping[str, str]) -> None:
        super().__init__(spec, env)
        self._login = PROGRAMS["codex"].login(env)
        self.home = self._login.parent
        self._thread: str | None = None
        self._session: Path | None = None
        self._read_to = self._earlier_tokens = 0

    def confine(self, access: Access, home: Path) -> Access:
        self.home = home
        url = self._provider().get("base_url") or self._config().get("openai_base_url")
        account = host_of(self._config().get("chatgpt_base_url") or "https://chatgpt.com")
        subscribed = self.login() and _expiry(read_json(self._login))
        access = replace(access, hosts=(*host_of(url or "https://api.openai.com"), *(account if subscribed else ())))
        return with_own_home(access, "CODEX_HOME", home, self._login.parent, _SETTINGS)

    def login(self) -> Login | None:
        if self.env.get("CODEX_API_KEY"):
            return None
        hosts = host_of(self.env.get("CODEX_REFRESH_TOKEN_URL_OVERRIDE") or "https://auth.openai.com")
        return Login(self._login, ("debug", "models"), hosts, _lendable, _expiry)

    def has_key(self) -> bool:
        provider = self._provider()
        variable = provider.get("env_key") if provider else "CODEX_API_KEY"
        return not variable or bool(self.env.get(variable))

    def key_names(self) -> set[str]:
        return {str(self._provider().get("env_key", "CODEX_API_KEY"))}

    def launch(self, request: AgentRequest, context: RunContext) -> Launch:
        schema = context.folder / "report.json"
        schema.write_text(json.dumps(report_schema(request.stage, strict=True)))
        # Codex's own sandbox cannot always start inside Relay's, which already holds it.
        own = "workspace-write" if context.access.writable else "read-only"
        argv = [*self.program, "exec", "--json", "--skip-git-repo-check", "--output-schema", str(schema)]
        argv += ["-s", "danger-full-access" if context.sandboxed else own]
        # A trusted worktree's .codex folder could name programs to run.
        worktree = toml_value(str(context.access.cwd.resolve()))
        servers = self._servers(context)
        distrust = (f'projects={{{worktree}={{trust_level="untrusted"}}}}', f"mcp_servers={{{','.join(servers)}}}")
        quiet = ["analytics.enabled=false"] if context.few_hosts else []
        for override in (*_OVERRIDES, *distrust, *quiet, *_skills_and_subagents(context)):
            argv += ["-c", override]
        if self.spec.model:
            argv += ["--model", self.spec.model]
        if context.resumed:
            argv += ["resume", self._restore(context.resumed.session, context.resumed_files)]
        argv += [f"--image={picture}" for picture in request.pictures]
        brief = (context.follow_up or request.instructions) + context.project.listing()
        return Launch((*argv, "--", "-"), brief, context.access)

    def read_line(self, line: bytes) -> None:
        match json_line(line):
            case {"type": "thread.started", "thread_id": str(thread)} if re.fullmatch(r"[\w-]+", thread):
                if self._thread not in (None, thread):
                    self.fault = Fault("crashed", "it did not find its conversation")
                self._thread = thread
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                self.report = text.strip().removeprefix("```json").strip("`")
            case {"type": "turn.completed", "usage": dict(usage)}:
                self._count(usage)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                status = _STATUS.search(message)
                self.fault = provider_fault(message, int(status[1]) if status else None)
        if mapping(json_line(line).get("item")).get("type") not in (None, "error"):
            self.session = self._thread
        self.read_files()

    def steps(self, line: bytes) -> Iterator[Step]:
        return steps_in(line)

    def session_files(self) -> list[Path]:
        return [self._session] if self._session else []

    def by_hand(self, session: str, files: Mapping[str, Path]) -> str | None:
        [(name, file)], thread = files.items(), str(uuid.uuid4())
        copy = self.home / name.replace(session, thread)
        making, copying = ("mkdir", "-p", str(copy.parent)), ("sed", f"s/{session}/{thread}/g", str(file))
        # The conversation ran with no approvals and no sandbox of Codex's own, and would go on so.
        guarded = ("-C", ".", "-s", "workspace-write", "-a", "on-request")
        resume = shlex.join((*self.program, "--no-daemon", "resume", thread, *guarded))
        return f"{shlex.join(making)} && {shlex.join(copying)} > {shlex.quote(str(copy))} && {resume}"

    def read_files(self) -> None:
        """Read running totals and the model's name from the session file. Codex prints its usage only at the end."""
        if self._thread and not self._session:
            self._session = next(self.home.glob(f"sessions/*/*/*/*{self._thread}.jsonl"), None)
        if not self._session:
            return
        whole, newline, _ = read_plain(self._session, self._read_to).rpartition(b"\n")
        self._read_to += len(whole + newline)
        for line in whole.split(b"\n"):
            match json_line(line):
                case {"type": "turn_context", "payload": {"model": str(model)}}:
                    self.model = model
                case {"payload": {"type": "token_count", "info": {"total_token_usage": dict(usage)} as info}}:
                    self._count(usage)
                    last = int(amount(mapping(info.get("last_token_usage")).get("input_tokens")))
                    self.context_tokens = max(self.context_tokens, last)
                case {"type": "response_item", "payload": {"type": "message", "role": "assistant"} as message}:
                    self.is_progress = message.get("phase") == "commentary"

    def _servers(self, context: RunContext) -> Iterator[str]:
        """Switch the person's servers off and the role's on. A server gets only the variables that are named."""
        theirs = mapping(self._config().get("mcp_servers"))
        yield from (f"{toml_value(name)}={{enabled=false}}" for name in theirs)
        passed = toml_value(sorted({*self.env, *_SET_FOR_A_RUN} - {*model_keys_in(self.env), *self.key_names()}))
        for name, launcher in context.servers.items():
            # Tables of one name would be merged.
            own = f"{name}-relay" if name in theirs else name
            trusted = 'required=true,startup_timeout_sec=60,default_tools_approval_mode="approve"'
            yield f"{toml_value(own)}={{command={toml_value(str(launcher))},env_vars={passed},{trusted}}}"

    def _restore(self, thread: str, files: Mapping[str, Path]) -> str:
        """Put the earlier session in place under a new id, since several runs may go on from it at once."""
        self._thread = str(uuid.uuid4())
        for name, file in files.items():
            (copy := self.home / name.replace(thread, self._thread)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes().replace(thread.encode(), self._thread.encode()))
        self.read_files()
        self._earlier_tokens, self.usage = self.usage.tokens, Usage()
        return self._thread

    def _count(self, totals: dict[str, Any]) -> None:
        fresh = amount(totals.get("input_tokens")) - amount(totals.get("cached_input_tokens"))
        self.spend(fresh + amount(totals.get("output_tokens")) - self._earlier_tokens, 0)

    def _provider(self) -> dict[str, Any]:
        config = self._config()
        return mapping(mapping(config.get("model_providers")).get(str(config.get("model_provider"))))

    def _config(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self._login.with_name("config.toml").read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return {}


def _skills_and_subagents(context: RunContext) -> Iterator[str]:
    """Switch off the worktree's skills, which load even from an untrusted folder, and name the base's subagents."""
    folders = (context.access.cwd / name for name in (".agents/skills", ".codex/skills"))
    files = (file for folder in folders for depth in range(7) for file in folder.glob("*/" * depth + "SKILL.md"))
    if off := ",".join(f"{{path={toml_value(str(file))},enabled=false}}" for file in files):
        yield f"skills.config=[{off}]"
    for number, file in enumerate(sorted(context.project.root.glob(".codex/agents/*.toml"))):
        with suppress(ValueError):
            # Its tables and lists could name hooks and servers.
            role = {k: v for k, v in tomllib.loads(file.read_text(encoding="utf-8")).items() if isinstance(v, str)}
            name, about = role.pop("name", file.stem), role.pop("description", "")
            copy = context.folder / f"subagent-{number}.toml"
            copy.write_text("".join(f"{toml_value(k)}={toml_value(v)}\n" for k, v in role.items()), encoding="utf-8")
            yield f"agents.{name}={{description={toml_value(about)},config_file={toml_value(str(copy))}}}"


def _lendable(stored: dict[str, Any]) -> dict[str, Any]:
    tokens = mapping(stored.get("tokens"))
    return {**stored, "tokens": {**tokens, "refresh_token": ""}} if tokens else stored


def _expiry(stored: dict[str, Any]) -> float:
    """Read when the access token ends. It is a JWT, whose middle part says so."""
    with suppress(IndexError, ValueError):
        claims = str(mapping(stored.get("tokens")).get("access_token")).split(".")[1]
        return amount(json_line(base64.urlsafe_b64decode(f"{claims}==")).get("exp"))
    return 0
