"""Runs Claude Code, headless."""

import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from relay_events.agents.adapter import (
    Adapter,
    AgentSpec,
    Fault,
    Launch,
    RunContext,
    amount,
    host_of,
    json_line,
    mapping,
    provider_fault,
    with_own_home,
)
from relay_events.agents.logins import Login, read_json
from relay_events.agents.protocol import AgentRequest
from relay_events.agents.registry import PROGRAMS
from relay_events.agents.schema import report_schema
from relay_events.aggregates.terms import Usage
from relay_events.sandbox import credentials
from relay_events.sandbox.layout import paths_in
from relay_events.sandbox.run import Finished
from relay_events.sandbox.sandbox import Access
from relay_events.sandbox.toolchains import is_program

# Without `--setting-sources user`, a hook that a lane left in the worktree would run.
_ALWAYS = (
    *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
    *("--setting-sources", "user", "--strict-mcp-config"),
)
_BUILD = ("--tools", "Read,Grep,Glob,Edit,Write,Bash", "--permission-mode", "acceptEdits", "--allowedTools", "Bash")
_READ = ("--tools", "Read,Grep,Glob,Bash", "--permission-mode", "dontAsk", "--allowedTools", "Bash")
# With no sandbox to hold it, a shell could write: the person's own settings may allow any command.
_READ_UNCONFINED = ("--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk")
_SETTINGS = ("settings.json", "CLAUDE.md", "rules", "hooks", "plugins", "local", "*.sh")
# Tokens read from the provider's cache are left out: each request would count the whole conversation again.
_TOKENS = ("input_tokens", "cache_creation_input_tokens", "output_tokens")
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_SCRIPTS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "hooks")
_AWS_FILES = ("CONFIG", "SHARED_CREDENTIALS", "WEB_IDENTITY_TOKEN", "CONTAINER_AUTHORIZATION_TOKEN")
# Not the rest of gcloud's folder, which holds the person's own tokens for every account.
_GCLOUD_FILES = ("application_default_credentials.json", "configurations", "active_config")


class Claude(Adapter):
    install = "Install it with `npm install -g @anthropic-ai/claude-code`, or give its path as `command` in relay.toml"
    log_in = "Run `claude auth login`, or set ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`"
    login_check = ("auth", "status")

    def __init__(self, spec: AgentSpec, env: Mapping[str, str]) -> None:
        super().__init__(spec, env)
        self._tokens: dict[str, int] = {}
        self._retry_after: float | None = None
        self._gave_up = False

    def confine(self, access: Access, home: Path) -> Access:
        needs = _OutsideNeeds(self.env)
        (home / ".claude.json").write_text(needs.state())
        readable, named = (*access.readable, *needs.files()), (*access.named, *needs.scripts())
        access = replace(access, readable=readable, named=named, hosts=needs.hosts())
        return with_own_home(access, "CLAUDE_CONFIG_DIR", home, needs.file.parent, _SETTINGS)

    def login(self) -> Login | None:
        return _OutsideNeeds(self.env).login()

    def launch(self, request: AgentRequest, context: RunContext) -> Launch:
        tools = _BUILD if context.access.writable else _READ if context.sandboxed else _READ_UNCONFINED
        argv = [*self.program, *_ALWAYS, *tools, "--json-schema", json.dumps(report_schema(request.stage))]
        if self.spec.model:
            argv += ["--model", self.spec.model]
        if context.budget.usd:
            argv += ["--max-budget-usd", f"{max(context.budget.usd, 1e-6):.6f}"]
        if request.pictures:
            argv += ["--allowedTools", *(f"Read(/{picture})" for picture in request.pictures)]
        # A few retries ride out a blip without losing the session; a longer wait is Relay's, and frees the slot.
        env = {"CLAUDE_CODE_MAX_RETRIES": "3", "DISABLE_AUTOUPDATER": "1"}
        if context.few_hosts:
            env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        return Launch(tuple(argv), request.instructions, context.access, env)

    def read_line(self, line: bytes) -> None:
        match json_line(line):
            case {"type": "system", "subtype": "init", "model": str(model)}:
                self.model = model
            case {"type": "system", "subtype": "api_retry"} as retry:
                self._read_retry(retry)
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": moment}}:
                self._retry_after = amount(amount(moment) - time.time()) or None
            case {"type": "assistant", "message": {"id": str(message), "usage": dict(usage)}}:
                self._tokens[message] = _count(usage)
                self.usage = Usage(tokens=sum(self._tokens.values()))
            case {"type": "result"} as result:
                self._read_result(result)

    def fault_at_exit(self, finished: Finished) -> Fault | None:
        return None if self._gave_up else super().fault_at_exit(finished)

    def _read_retry(self, retry: dict[str, Any]) -> None:
        if (delay := amount(retry.get("retry_delay_ms")) / 1000) > 10:
            self.fault = Fault("rate_limit", str(retry.get("error")), delay)

    def _read_result(self, result: dict[str, Any]) -> None:
        tokens = max(_count(mapping(result.get("usage"))), self.usage.tokens)
        self.usage = Usage(tokens=tokens, usd=amount(result.get("total_cost_usd")))
        if result.get("subtype") == "error_max_budget_usd":
            self.fault = Fault("budget")
        elif result.get("subtype") == "error_max_structured_output_retries":
            self._gave_up = True
        elif result.get("is_error"):
            words = str(result.get("result") or result.get("errors") or result.get("subtype"))
            fault = provider_fault(words, int(amount(result.get("api_error_status"))) or None)
            self.fault = replace(fault, retry_after=self._retry_after or fault.retry_after)
        else:
            self.report = mapping(result.get("structured_output")) or str(result.get("result"))


def _count(usage: dict[str, Any]) -> int:
    return int(sum(amount(usage.get(name)) for name in _TOKENS))


class _OutsideNeeds:
    """Finds what the program needs from outside the sandbox: login, cloud credentials, scripts and hosts."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.home, self.file = credentials.home(env), PROGRAMS["claude"].login(env)
        files = (self.file.with_name("settings.json"), *(Path(each, "managed-settings.json") for each in _MANAGED))
        self._settings = [read_json(file) for file in files]
        # Claude's own set-up for a cloud saves its variables there.
        saved = {name: str(value) for each in self._settings for name, value in mapping(each.get("env")).items()}
        self._env = {**env, **saved}
        self._state = (
            self.file.with_name(".claude.json") if env.get("CLAUDE_CONFIG_DIR") else self.home / ".claude.json"
        )

    def login(self) -> Login | None:
        if self._uses("BEDROCK") or self._uses("VERTEX") or any(map(self._env.get, _KEYS)):
            return None
        return Login(self.file, ("auth", "status"), ("platform.claude.com", "api.anthropic.com"), _lendable, _expiry)

    def state(self) -> str:
        """`.claude.json` without the person's history, and their MCP servers with the keys of those."""
        return json.dumps({k: v for k, v in read_json(self._state).items() if k not in ("projects", "mcpServers")})

    def files(self) -> Iterator[Path]:
        named = ["NODE_EXTRA_CA_CERTS", "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"]
        if self._uses("BEDROCK"):
            named += ["AWS_CA_BUNDLE", *(f"AWS_{name}_FILE" for name in _AWS_FILES)]
            yield self.home / ".aws"
        if self._uses("VERTEX"):
            named += ["GOOGLE_APPLICATION_CREDENTIALS"]
            gcloud = Path(self._env.get("CLOUDSDK_CONFIG") or self.home / ".config/gcloud")
            yield from (gcloud / name for name in _GCLOUD_FILES)
        yield from (self.home / value.removeprefix("~/") for name in named if (value := self._env.get(name)))

    def scripts(self) -> Iterator[str]:
        lines = (line for each in self._settings for name in _SCRIPTS for line in _strings(each.get(name)))
        return (str(path) for line in lines for path in paths_in(line, self.home) if is_program(path))

    def hosts(self) -> tuple[str, ...]:
        env = self._env
        if self._uses("BEDROCK"):
            # The region may stand in a profile, and that of single sign-on may be another.
            services: tuple[str, ...] = ("bedrock-runtime", "bedrock", "sts", "portal.sso", "oidc")
            own = (f"{service}.??-*-?.amazonaws.com:443" for service in services)
            return (*own, *host_of(env.get("ANTHROPIC_BEDROCK_BASE_URL")))
        if self._uses("VERTEX"):
            services = ("aiplatform", "*-aiplatform", "aiplatform.??.rep", "oauth2", "sts", "iamcredentials")
            return (
                *(f"{each}.googleapis.com:443" for each in services),
                *host_of(env.get("ANTHROPIC_VERTEX_BASE_URL")),
            )
        return host_of(env.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com")

    def _uses(self, cloud: str) -> bool:
        return self._env.get(f"CLAUDE_CODE_USE_{cloud}", "").strip().lower() in ("1", "true", "yes", "on")


def _lendable(stored: dict[str, Any]) -> dict[str, Any]:
    """Keep only the access token. The file also holds the tokens of the person's MCP servers."""
    tokens = mapping(stored.get("claudeAiOauth"))
    return {"claudeAiOauth": {**tokens, "refreshToken": None}} if tokens else {}


def _expiry(stored: dict[str, Any]) -> float:
    tokens = mapping(stored.get("claudeAiOauth"))
    return amount(tokens.get("expiresAt")) / 1000 if tokens.get("refreshToken") else 0


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
