"""Lists the agent programs that Relay knows, with what the rest of Relay must know of each.

Every command reads this as it starts, so it names the adapters and imports none.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class AgentProgram(NamedTuple):
    """Describes one program. `home` is its folder below the person's, unless `home_variable` names another."""

    adapter: str
    provider: str
    guidance_file: str
    key_prefix: str
    home_variable: str
    home: str
    login_file: str
    private_files: tuple[str, ...] = ()
    """Other files in the person's home that no run may see."""

    def login(self, env: Mapping[str, str]) -> Path:
        return Path(env.get(self.home_variable) or Path(env.get("HOME") or Path.home(), self.home), self.login_file)


PROGRAMS = {
    "claude": AgentProgram(
        adapter="relay_events.agents.claude:Claude",
        provider="anthropic",
        guidance_file="CLAUDE.md",
        key_prefix="CLAUDE",
        home_variable="CLAUDE_CONFIG_DIR",
        home=".claude",
        login_file=".credentials.json",
        private_files=(".claude.json",),
    ),
    "codex": AgentProgram(
        adapter="relay_events.agents.codex:Codex",
        provider="openai",
        guidance_file="AGENTS.md",
        key_prefix="CODEX",
        home_variable="CODEX_HOME",
        home=".codex",
        login_file="auth.json",
    ),
}
ADAPTERS = {name: each.adapter for name, each in PROGRAMS.items()} | {"command": "relay_events.agents.command:Command"}
GUIDANCE_FILES = tuple(dict.fromkeys(each.guidance_file for each in PROGRAMS.values()))
USE_CHOICES = ", ".join(f'"{name}"' for name in PROGRAMS) + ' or "command"'
