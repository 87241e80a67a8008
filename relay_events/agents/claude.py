"""Claude Code, headless."""

import json
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from relay_events.agents.adapter import (
    Adapter,
    AgentSpec,
    Fault,
    Launch,
    Setting,
    amount,
    event,
    mapping,
    provider_fault,
    with_own_home,
)
from relay_events.agents.claude_needs import Needs
from relay_events.agents.logins import Login
from relay_events.agents.protocol import Request
from relay_events.agents.schema import report_schema
from relay_events.aggregates.terms import Usage
from relay_events.sandbox.run import Finished
from relay_events.sandbox.sandbox import Access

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
        needs = Needs(self.env)
        (home / ".claude.json").write_text(needs.state())
        readable, named = (*access.readable, *needs.files()), (*access.named, *needs.scripts())
        access = replace(access, readable=readable, named=named, hosts=needs.hosts())
        return with_own_home(access, "CLAUDE_CONFIG_DIR", home, needs.file.parent, _SETTINGS)

    def login(self) -> Login | None:
        return Needs(self.env).login()

    def launch(self, request: Request, setting: Setting) -> Launch:
        tools = _BUILD if setting.access.writable else _READ if setting.sandboxed else _READ_UNCONFINED
        argv = [*self.program, *_ALWAYS, *tools, "--json-schema", json.dumps(report_schema(request.stage))]
        if self.spec.model:
            argv += ["--model", self.spec.model]
        if setting.budget.usd:
            argv += ["--max-budget-usd", f"{max(setting.budget.usd, 1e-6):.6f}"]
        if request.pictures:
            argv += ["--allowedTools", *(f"Read(/{picture})" for picture in request.pictures)]
        # A few retries ride out a blip without losing the session; a longer wait is Relay's, and frees the slot.
        env = {"CLAUDE_CODE_MAX_RETRIES": "3", "DISABLE_AUTOUPDATER": "1"}
        if setting.few_hosts:
            env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        return Launch(tuple(argv), request.instructions, setting.access, env)

    def hear(self, line: bytes) -> None:
        match event(line):
            case {"type": "system", "subtype": "init", "model": str(model)}:
                self.model = model
            case {"type": "system", "subtype": "api_retry"} as retry:
                self._hear_retry(retry)
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": moment}}:
                self._retry_after = amount(amount(moment) - time.time()) or None
            case {"type": "assistant", "message": {"id": str(message), "usage": dict(usage)}}:
                self._tokens[message] = _count(usage)
                self.usage = Usage(tokens=sum(self._tokens.values()))
            case {"type": "result"} as result:
                self._hear_result(result)

    def conclude(self, finished: Finished) -> Fault | None:
        return None if self._gave_up else super().conclude(finished)

    def _hear_retry(self, retry: dict[str, Any]) -> None:
        if (delay := amount(retry.get("retry_delay_ms")) / 1000) > 10:
            self.fault = Fault("rate_limit", str(retry.get("error")), delay)

    def _hear_result(self, result: dict[str, Any]) -> None:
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
