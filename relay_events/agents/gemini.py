"""Runs Gemini CLI over ACP, with settings and sessions in a folder of the run's own."""

import json
from dataclasses import replace
from pathlib import Path

from relay_events.agents.acp import Acp
from relay_events.agents.acp_steps import Json
from relay_events.agents.adapter import Launch, RunContext, amount, host_of, mapping
from relay_events.agents.logins import read_json
from relay_events.agents.protocol import AgentRequest
from relay_events.agents.registry import PROGRAMS
from relay_events.sandbox.sandbox import Access

_KEPT = ("security", "model", "modelConfigs")
_UNASKED = ("ask_user", "enter_plan_mode", "exit_plan_mode", "web_fetch", "google_web_search")


class Gemini(Acp):
    relies_on = ("bash",)
    install = "Install it with `npm install -g @google/gemini-cli`, or give its path as `command` in relay.toml"
    log_in = "Set GEMINI_API_KEY. A Google login works only without the sandbox"
    loads_skills = True

    def confine(self, access: Access, home: Path) -> Access:
        url = self.env.get("GOOGLE_GEMINI_BASE_URL") or "https://generativelanguage.googleapis.com"
        return replace(access, also_writable=(home,), hosts=host_of(url))

    def launch(self, request: AgentRequest, context: RunContext) -> Launch:
        launch, self.home = super().launch(request, context), context.folder / "home"
        login, own = PROGRAMS["gemini"].login(self.env), self.home / ".gemini"
        own.mkdir(parents=True)
        (own / "settings.json").write_text(json.dumps(self._settings(login.parent, context)))
        for name in () if context.sandboxed else (login.name, "google_accounts.json", ".env"):
            (own / name).symlink_to(login.with_name(name))
        context.project.install(own, ".gemini/agents")
        for name, file in context.resumed_files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_bytes(file.read_bytes())
        # An untrusted folder gets no MCP servers. What trust would load from it is hidden.
        env = {"GEMINI_CLI_HOME": str(self.home), "GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "1"}
        model = ("--model", self.spec.model) if self.spec.model else ()
        access = replace(context.access, env={**context.access.env, **env})
        return replace(launch, argv=(*self.program, "--acp", *model), env=env, access=access)

    def choose_model(self, opened: Json) -> None:
        self.prompt({})

    def read_usage(self, update: Json) -> None:
        """Count each request as it ends, since the total comes only with the report."""
        super().read_usage(update)
        self.spend(self.usage.tokens + amount(update.get("used")), 0)

    def session_files(self) -> list[Path]:
        return [*self.home.glob(".gemini/projects.json"), *self.home.glob(".gemini/tmp/*/chats/*.json*")]

    def _settings(self, theirs: Path, context: RunContext) -> Json:
        """Take the person's choice of login and model, and nothing from the worktree."""
        kept = {name: value for name, value in read_json(theirs / "settings.json").items() if name in _KEPT}
        if self.env.get("GEMINI_API_KEY"):
            kept["security"] = {**mapping(kept.get("security")), "auth": {"selectedType": "gemini-api-key"}}
        writing = ["write_file", "replace", *([] if context.sandboxed else ["run_shell_command"])]
        return kept | {
            "tools": {"exclude": [*_UNASKED, *([] if context.access.writable else writing)]},
            "advanced": {"ignoreLocalEnv": True},
            "hooksConfig": {"enabled": False},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "maxAttempts": 3},
        }
