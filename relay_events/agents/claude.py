"""Runs Claude Code, headless."""

import json
import shlex
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from relay_events.agents.adapter import (
    Adapter,
    AgentSpec,
    Launch,
    RunContext,
    amount,
    json_line,
    mapping,
    mappings,
    read_plain,
    with_own_home,
)
from relay_events.agents.claude_needs import OutsideNeeds
from relay_events.agents.faults import Failure, Fault, provider_fault
from relay_events.agents.logins import Login
from relay_events.agents.protocol import AgentRequest
from relay_events.agents.registry import PROGRAMS
from relay_events.agents.schema import report_schema
from relay_events.agents.steps import Step, did, text_of
from relay_events.sandbox.run import Finished
from relay_events.sandbox.sandbox import Access

# Without `--setting-sources user`, a hook that a lane left in the worktree would run.
_ALWAYS = (
    *("-p", "--output-format", "stream-json", "--verbose", "--input-format", "stream-json", "--replay-user-messages"),
    *("--setting-sources", "user", "--strict-mcp-config"),
)
_READING = ("Read", "Grep", "Glob")
_SETTINGS = ("settings.json", "CLAUDE.md", "rules", "hooks", "plugins", "local", "*.sh")
# Tokens read from the provider's cache are left out: each request would count the whole conversation again.
_TOKENS = ("input_tokens", "cache_creation_input_tokens", "output_tokens")
_TOTALS = ("inputTokens", "cacheCreationInputTokens", "outputTokens")
_SPENDING = b'{"type":"cost-state"'
_REPORT_TOOL = "StructuredOutput"
_ERRORS: dict[str, Failure] = {
    **dict.fromkeys(("authentication_failed", "oauth_org_not_allowed"), "login"),
    **dict.fromkeys(("rate_limit", "billing_error", "overloaded", "server_error"), "rate_limit"),
}
_ACTIONS = {
    "Read": ("read", "file_path"),
    "Edit": ("edit", "file_path"),
    "Write": ("edit", "file_path"),
    "Grep": ("search", "pattern"),
    "Glob": ("search", "pattern"),
    "Bash": ("execute", "command"),
    "Skill": ("skill", "skill"),
    "Agent": ("subagent", "description"),
}


class Claude(Adapter):
    relies_on = ("bash",)
    install = "Install it with `npm install -g @anthropic-ai/claude-code`, or give its path as `command` in relay.toml"
    log_in = "Run `claude auth login`, or set ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`"
    takes_schema = True
    login_check = ("auth", "status")

    def __init__(self, spec: AgentSpec, env: Mapping[str, str]) -> None:
        super().__init__(spec, env)
        self.home, self._id = PROGRAMS["claude"].login(env).parent, str(uuid.uuid4())
        self._tokens: dict[str, int] = {}
        self._retry_after: float | None = None
        self._error: Failure | None = None
        self._sent: list[str] = []
        self._echoed = 0
        self._report_call: str | None = None
        self._gave_up = self._idle = False

    def confine(self, access: Access, home: Path) -> Access:
        needs, self.home = OutsideNeeds(self.env), home
        (home / ".claude.json").write_text(needs.state())
        readable, named = (*access.readable, *needs.files()), (*access.named, *needs.scripts())
        access = replace(access, readable=readable, named=named, hosts=needs.hosts(), copies=needs.copies())
        return with_own_home(access, "CLAUDE_CONFIG_DIR", home, needs.file.parent, _SETTINGS)

    def login(self) -> Login | None:
        return OutsideNeeds(self.env).login()

    def key_names(self) -> set[str]:
        return OutsideNeeds(self.env).key_names()

    def launch(self, request: AgentRequest, context: RunContext) -> Launch:
        argv = [*self.program, *_ALWAYS, *self._equip(context)]
        argv += ["--json-schema", json.dumps(report_schema(request.stage))]
        if context.resumed:
            # Under a new id, since several runs may go on from one conversation at once.
            argv += ["--resume", str(_without_spending(context)), "--fork-session"]
        argv += ["--session-id", self._id]
        if self.spec.model:
            argv += ["--model", self.spec.model]
        if context.budget.usd:
            argv += ["--max-budget-usd", f"{max(context.budget.usd, 1e-6):.6f}"]
        if request.pictures:
            argv += ["--allowedTools", *(f"Read(/{picture})" for picture in request.pictures)]
        # A few retries ride out a blip without losing the session; a longer wait is Relay's, and frees the slot.
        env = {"CLAUDE_CODE_MAX_RETRIES": "3", "DISABLE_AUTOUPDATER": "1"}
        env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"  # Or a report could come before a subagent's findings.
        if context.few_hosts:
            env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        brief = _user_line(context.follow_up or request.instructions)
        return Launch(tuple(argv), brief, context.access, env, interactive=True)

    def next_input(self, messages: Sequence[str]) -> bytes | None:
        """Pass messages on. One that comes too late for the model's turn gets a turn of its own."""
        if new := messages[len(self._sent) :]:
            self._sent, self._idle = list(messages), False
            return "".join(map(_user_line, new)).encode(errors="replace")
        return None if self._idle else b""

    def read_line(self, line: bytes) -> None:
        match json_line(line):
            case {"type": "system", "subtype": "init", "model": str(model)} as start:
                self.model = model
                for server in mappings(start.get("mcp_servers")):
                    if server.get("status") == "failed":
                        self.fault = Fault("crashed", f"the MCP server `{server.get('name')}` did not start")
            case {"type": "system", "subtype": "api_retry"} as retry:
                self._read_retry(retry)
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": moment}}:
                self._retry_after = amount(amount(moment) - time.time()) or None
            case {"type": "user", "isReplay": True, "message": {"content": content}}:
                while self._echoed < len(self._sent) and self._sent[self._echoed].strip() in text_of(content):
                    self._echoed += 1
            case {"type": "assistant", "error": str(error)}:
                self._error = _ERRORS.get(error)
            case {"type": "assistant", "message": {"id": str(name), "usage": dict(usage)} as message} as event:
                self._tokens[name] = _count(usage, _TOKENS)
                self.spend(sum(self._tokens.values()), 0)
                if not event.get("parent_tool_use_id"):
                    self._read_answer(message, usage)
            case {"type": "result"} as result:
                self._read_result(result)

    def steps(self, line: bytes) -> Iterator[Step]:
        match json_line(line):
            case {"type": "user", "isReplay": True, "message": {"content": content}}:
                yield Step("told", text_of(content))
            case {"type": "assistant" | "user" as who, "message": {"content": list(blocks)}}:
                for block in map(mapping, blocks):
                    if block.get("name") == _REPORT_TOOL:
                        self._report_call = str(block.get("id"))
                    elif block.get("is_error") or block.get("tool_use_id", "") != self._report_call:
                        yield from _block_steps(block, own=who == "assistant")
            case {"type": "system", "subtype": "api_retry", "error": error}:
                yield Step("error", f"The provider failed ({error}). It tries again.")
            case {"type": _}:
                pass
            case _:
                yield Step("error", line.decode(errors="replace"))

    def session_files(self) -> list[Path]:
        return list(self.home.glob(f"projects/*/{self._id}.jsonl"))[:1]

    def by_hand(self, session: str, files: Mapping[str, Path]) -> str | None:
        resume = ("--resume", *map(str, files.values()), "--fork-session")
        return shlex.join((*self.program, *resume, "--permission-mode", "default"))

    def read_files(self) -> None:
        """Read what was spent from the session, where it may stand even if Relay ended the run."""
        session = b"".join(map(read_plain, self.session_files()))
        if not any(name.encode(errors="replace") in session for name in self._tokens):
            self.session = None  # It was killed before it had saved this run's brief.
        for line in session.split(b"\n"):
            if line.startswith(_SPENDING):
                state = json_line(line)
                self.spend(_total(state), amount(state.get("totalCostUSD")))

    def fault_at_exit(self, finished: Finished) -> Fault | None:
        return None if self._gave_up else super().fault_at_exit(finished)

    def _equip(self, context: RunContext) -> list[str]:
        """Choose the tools, and hand over the project's skills and subagents and the role's servers."""
        writable = context.access.writable
        # With no sandbox to hold it, a reader's shell could write: the person's own settings may allow any command.
        shell = ["Bash"] if writable or context.sandboxed else []
        # Without a sandbox the home is the person's, so they come as a plugin, and their names begin with "project:".
        kit = self.home if context.sandboxed else context.folder / "project"
        context.project.install(kit, ".claude/agents", ".claude/commands")
        folders = {"skills": "Skill", "commands": "Skill", "agents": "Agent"}
        own = sorted({tool for folder, tool in folders.items() if (kit / folder).exists()})
        tools = [*_READING, *(["Edit", "Write"] if writable else []), *shell, *own]
        argv = ["--tools", ",".join(tools), "--permission-mode", "acceptEdits" if writable else "dontAsk"]
        if allowed := [*shell, *own, *([f"Read(/{kit}/skills/**)"] if own else [])]:
            argv += ["--allowedTools", *allowed]
        if own:
            argv += ["--settings", '{"disableSkillShellExecution":true}']
            argv += [] if context.sandboxed else ["--plugin-dir", str(kit)]
        if servers := {name: {"command": str(path), "alwaysLoad": True} for name, path in context.servers.items()}:
            argv += ["--mcp-config", json.dumps({"mcpServers": servers})]
            argv += ["--allowedTools", *(f"mcp__{name}" for name in servers)]
        return argv

    def _read_answer(self, message: dict[str, Any], usage: dict[str, Any]) -> None:
        self.session = self._id
        self.context_tokens = max(self.context_tokens, _count(usage, (*_TOKENS, "cache_read_input_tokens")))
        if any(block.get("name") == _REPORT_TOOL for block in mappings(message.get("content"))):
            self.heard = self._echoed

    def _read_retry(self, retry: dict[str, Any]) -> None:
        if (delay := amount(retry.get("retry_delay_ms")) / 1000) > 10:
            self.fault = Fault("rate_limit", str(retry.get("error")), delay)

    def _read_result(self, result: dict[str, Any]) -> None:
        self._idle = True
        self.spend(_total(result), amount(result.get("total_cost_usd")))
        if result.get("subtype") == "error_max_budget_usd":
            self.fault = Fault("budget")
        elif result.get("subtype") == "error_max_structured_output_retries":
            self._gave_up, self.report = True, ""
        elif result.get("is_error"):
            words = str(result.get("result") or result.get("errors") or result.get("subtype"))
            fault = provider_fault(words, int(amount(result.get("api_error_status"))) or None, self._error)
            self.fault = replace(fault, retry_after=self._retry_after or fault.retry_after)
        else:
            self.report = mapping(result.get("structured_output")) or str(result.get("result"))


def _without_spending(context: RunContext) -> Path:
    """Copy the earlier session, less the totals that the program would go on counting from."""
    lines = (line for file in context.resumed_files.values() for line in file.read_bytes().splitlines(keepends=True))
    copy = context.folder / f"{uuid.uuid4()}.jsonl"
    copy.write_bytes(b"".join(line for line in lines if not line.startswith(_SPENDING)))
    return copy


def _block_steps(block: dict[str, Any], *, own: bool) -> Iterator[Step]:
    match block:
        case {"type": "text", "text": str(text)} if own:
            yield Step("said", text)
        case {"type": "tool_use", "name": str(name), "input": dict(given)}:
            action, key = _ACTIONS.get(name, ("tool", ""))
            yield did(action, given.get(key) if key else name.removeprefix("mcp__").replace("__", ": "))
        case {"type": "tool_result"}:
            yield Step("error" if block.get("is_error") else "output", text_of(block.get("content")))


def _user_line(text: str) -> str:
    return json.dumps({"type": "user", "message": {"role": "user", "content": text}}, ensure_ascii=False) + "\n"


def _total(totals: dict[str, Any]) -> int:
    """Count the tokens of every model, so also those of subagents."""
    return sum(_count(mapping(usage), _TOTALS) for usage in mapping(totals.get("modelUsage")).values())


def _count(usage: dict[str, Any], names: Sequence[str]) -> int:
    return int(sum(amount(usage.get(name)) for name in names))
