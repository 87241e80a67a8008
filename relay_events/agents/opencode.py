"""Runs OpenCode over ACP, with settings and sessions in a folder of the run's own."""

import json
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from relay_events.agents.acp import Acp
from relay_events.agents.acp_steps import Json
from relay_events.agents.adapter import Launch, RunContext, amount, host_of, json_line, mapping
from relay_events.agents.faults import provider_fault
from relay_events.agents.logins import read_json
from relay_events.agents.protocol import AgentRequest
from relay_events.agents.registry import PROGRAMS
from relay_events.sandbox import credentials
from relay_events.sandbox.sandbox import Access

_OFF = ("AUTOUPDATE", "LSP_DOWNLOAD", "PROJECT_CONFIG", "EXTERNAL_SKILLS")
_SETTINGS = ("opencode.json", "opencode.jsonc", "config.json", "AGENTS.md")
_SPENT = """SELECT total(json_extract(data, '$.tokens.input')) + total(json_extract(data, '$.tokens.cache.write'))
    + total(json_extract(data, '$.tokens.output')) + total(json_extract(data, '$.tokens.reasoning')),
    total(json_extract(data, '$.cost')) FROM message"""
_LAST_STATUS = "SELECT (SELECT json_extract(data, '$.error.data.statusCode') FROM message ORDER BY rowid DESC LIMIT 1)"
_PROVIDERS = {
    "anthropic": "api.anthropic.com",
    "openai": "api.openai.com",
    "google": "generativelanguage.googleapis.com",
    "openrouter": "openrouter.ai",
    "opencode": "opencode.ai",
}


class OpenCode(Acp):
    relies_on = ("rg",)
    install = "Install it with `npm install -g opencode-ai`, or give its path as `command` in relay.toml"
    log_in = "Run `opencode auth login`, or set your provider's key"
    loads_skills = True

    def confine(self, access: Access, home: Path) -> Access:
        self.home, config = home, self._config()
        provider = str(self.spec.model or config.get("model")).partition("/")[0]
        url = mapping(mapping(mapping(config.get("provider")).get(provider)).get("options")).get("baseURL")
        hosts = host_of(url or f"https://{_PROVIDERS.get(provider, '')}")
        return replace(access, also_writable=(home,), hosts=hosts)

    def launch(self, request: AgentRequest, context: RunContext) -> Launch:
        launch, self.home = super().launch(request, context), context.folder / "home"
        for folder in (settings := self.home / "config/opencode", data := self.home / "data/opencode"):
            folder.mkdir(parents=True)
        for name in (name for name in _SETTINGS if (self._theirs() / name).is_file()):
            (settings / name).write_bytes((self._theirs() / name).read_bytes())
        context.project.install(settings, ".opencode/agents", ".opencode/agent")
        for name, file in context.resumed_files.items():
            (self.home / name).write_bytes(file.read_bytes())
        login = PROGRAMS["opencode"].login(self.env)
        if context.sandboxed:
            (data / login.name).write_text(json.dumps(_lendable(read_json(login))))
        else:
            (data / login.name).symlink_to(login)
        (overrides := context.folder / "opencode.json").write_text(json.dumps(self._overrides(context)))
        env = {f"OPENCODE_DISABLE_{name}": "1" for name in (*_OFF, *(["MODELS_FETCH"] if context.few_hosts else []))}
        env |= {"OPENCODE_CONFIG": str(overrides), "OPENCODE_TEST_HOME": str(self.home)}
        env |= {"OPENCODE_PERMISSION": json.dumps(_permissions(context))}
        homes = {f"XDG_{name.upper()}_HOME": str(self.home / name) for name in ("config", "data", "state")}
        access = replace(context.access, env={**context.access.env, **homes})
        return replace(launch, argv=(*self.program, "acp", "--pure"), env=env | homes, access=access)

    def read_files(self) -> None:
        """Read from its database what it does not tell: all requests' tokens, and the status of one that failed."""
        for file in self.home.glob("data/opencode/*.db"):
            # The run could write there, so the file must be a plain one, and the query must end.
            if file.is_symlink() or not file.is_file():
                continue
            with suppress(sqlite3.Error), closing(sqlite3.connect(file, timeout=1)) as database:
                database.set_progress_handler(lambda: 1, 50_000_000)
                tokens, usd = database.execute(_SPENT).fetchone()
                self.spend(amount(tokens) - self.earlier.tokens, amount(usd) - self.earlier.usd)
                status = int(amount(database.execute(_LAST_STATUS).fetchone()[0]))
                if self.fault and status:
                    self.fault = provider_fault(self.fault.detail, status)

    def session_files(self) -> list[Path]:
        return [file for ending in ("db", "db-wal") for file in self.home.glob(f"data/opencode/*.{ending}")]

    def _overrides(self, context: RunContext) -> Json:
        """Language servers and formatters would come from the worktree, and a title costs a request."""
        off = dict.fromkeys(("lsp", "formatter", "snapshot"), False)
        servers = {name: {"enabled": False} for name in mapping(self._config().get("mcp"))}
        model = {"model": self.spec.model} if self.spec.model else {}
        return {**off, **model, "share": "disabled", "agent": {"title": {"disable": True}}, "mcp": servers}

    def _theirs(self) -> Path:
        return Path(self.env.get("XDG_CONFIG_HOME") or credentials.home(self.env) / ".config", "opencode")

    def _config(self) -> Json:
        inline = json_line(self.env.get("OPENCODE_CONFIG_CONTENT", "").encode(errors="replace"))
        return {k: v for name in _SETTINGS for k, v in read_json(self._theirs() / name).items()} | inline


def _permissions(context: RunContext) -> Json:
    """A tool that is denied here is never offered. One that is refused later would end the turn."""
    denied = ["question", "webfetch", "websearch"]
    denied += [] if context.access.writable else ["edit"] if context.sandboxed else ["edit", "bash"]
    return {"*": "allow", **dict.fromkeys(denied, "deny")}


def _lendable(stored: Json) -> Json:
    """Leave out the refresh token of a login that expires. It may work only once, and is the person's to use."""
    return {name: {**each, "refresh": ""} if mapping(each).get("expires") else each for name, each in stored.items()}
