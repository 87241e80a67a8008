"""Finds what Claude Code needs from outside the sandbox."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from relay_events.agents.adapter import amount, host_of, mapping
from relay_events.agents.aws import AwsProfile
from relay_events.agents.logins import Login, read_json
from relay_events.agents.registry import PROGRAMS
from relay_events.sandbox import credentials
from relay_events.sandbox.layout import paths_in
from relay_events.sandbox.tool_settings import Copy
from relay_events.sandbox.toolchains import is_program

_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_AWS_KEYS = ("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_SCRIPTS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "hooks")
_AWS_FILES = ("WEB_IDENTITY_TOKEN", "CONTAINER_AUTHORIZATION_TOKEN")
# Not the rest of gcloud's folder, which holds the person's own tokens for every account.
_GCLOUD_FILES = ("application_default_credentials.json", "configurations", "active_config")


class OutsideNeeds:
    """Reads the person's settings for the login, cloud credentials, scripts and hosts."""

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

    def key_names(self) -> set[str]:
        return {*_KEYS, "ANTHROPIC_CUSTOM_HEADERS", *(_AWS_KEYS if self._uses("BEDROCK") else ())}

    def state(self) -> str:
        """`.claude.json` without the person's history, and their MCP servers with the keys of those."""
        return json.dumps({k: v for k, v in read_json(self._state).items() if k not in ("projects", "mcpServers")})

    def files(self) -> Iterator[Path]:
        named = ["NODE_EXTRA_CA_CERTS", "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"]
        if self._uses("BEDROCK"):
            named += ["AWS_CA_BUNDLE", *(f"AWS_{name}_FILE" for name in _AWS_FILES)]
            yield from AwsProfile(self._env, self.home).files()
        if self._uses("VERTEX"):
            named += ["GOOGLE_APPLICATION_CREDENTIALS"]
            gcloud = Path(self._env.get("CLOUDSDK_CONFIG") or self.home / ".config/gcloud")
            yield from (gcloud / name for name in _GCLOUD_FILES)
        yield from (self.home / value.removeprefix("~/") for name in named if (value := self._env.get(name)))

    def copies(self) -> tuple[Copy, ...]:
        return tuple(AwsProfile(self._env, self.home).copies()) if self._uses("BEDROCK") else ()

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
