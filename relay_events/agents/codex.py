"""Codex, headless."""

import json
import re
import tomllib
from dataclasses import replace

from relay_events.agents.adapter import Adapter, Launch, Setting, amount, event, provider_fault, with_own_home
from relay_events.agents.protocol import Request
from relay_events.agents.schema import report_schema
from relay_events.aggregates.terms import Usage
from relay_events.process import credentials
from relay_events.process.sandbox import Access

_SETTINGS = ("*.toml", "AGENTS.md", "rules", "packages")
_STATUS = re.compile(r"status:? (\d{3})\b")


class Codex(Adapter):
    install = "Install it with `npm install -g @openai/codex`, or give its path as `command` in relay.toml"
    log_in = "Run `codex login`, or set CODEX_API_KEY"
    login_check = ("login", "status")

    def confine(self, access: Access) -> Access:
        access = replace(access, hidden=(credentials.claude_login(self.env),))
        return with_own_home(access, credentials.codex_login(self.env), _SETTINGS)

    def has_key(self) -> bool:
        try:
            config = tomllib.loads(credentials.codex_login(self.env).with_name("config.toml").read_text())
            variable = config["model_providers"][config["model_provider"]].get("env_key")
        except (OSError, ValueError, KeyError, TypeError):
            variable = "CODEX_API_KEY"
        return not variable or bool(self.env.get(variable))

    def launch(self, request: Request, setting: Setting) -> Launch:
        schema = setting.folder / "report.json"
        schema.write_text(json.dumps(report_schema(request.stage, strict=True)))
        # Codex's own sandbox cannot always start inside Relay's, which already holds it.
        own = "workspace-write" if setting.access.writable else "read-only"
        argv = [*self.program, "exec", "--json", "--ephemeral", "--skip-git-repo-check", "--output-schema", str(schema)]
        argv += ["-s", "danger-full-access" if setting.sandboxed else own]
        argv += ["-c", "sandbox_workspace_write.network_access=true", "-c", 'approval_policy="never"']
        if self.spec.model:
            argv += ["--model", self.spec.model]
        argv += [f"--image={picture}" for picture in request.pictures]
        return Launch((*argv, "--", "-"), request.instructions, setting.access)

    def hear(self, line: bytes) -> None:
        match event(line):
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                self.report = text.strip().removeprefix("```json").strip("`")
            case {"type": "turn.completed", "usage": dict(usage)}:
                fresh = amount(amount(usage.get("input_tokens")) - amount(usage.get("cached_input_tokens")))
                self.usage = Usage(tokens=int(fresh + amount(usage.get("output_tokens"))))
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                status = _STATUS.search(message)
                self.fault = provider_fault(message, int(status[1]) if status else None)
