"""Lists the agent programs that Relay knows, with what the rest of Relay must know of each.

Every command reads this as it starts, so it names the adapters and imports none.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class AgentProgram(NamedTuple):
    """Describes one program. `home` is its folder below the person's, unless `home_variable` names another."""

    adapter: str
    provider: str | None
    guidance_file: str
    key_prefix: str
    home_variable: str
    home: str
    login_file: str
    private_files: tuple[str, ...] = ()
    """Other files in the person's home that no run may see."""
    project_folder: str = ""
    """Where a repository keeps the program's skills and subagents."""
    always_loads: tuple[str, ...] = ()
    """What it reads and runs from its working folder, whatever it is told. The sandbox hides these from it."""
    listens: bool = False
    """It takes a new requirement while it runs."""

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
        project_folder=".claude",
        listens=True,
    ),
    "codex": AgentProgram(
        adapter="relay_events.agents.codex:Codex",
        provider="openai",
        guidance_file="AGENTS.md",
        key_prefix="CODEX",
        home_variable="CODEX_HOME",
        home=".codex",
        login_file="auth.json",
        project_folder=".codex",
    ),
    "opencode": AgentProgram(
        adapter="relay_events.agents.opencode:OpenCode",
        provider=None,
        guidance_file="AGENTS.md",
        key_prefix="OPENCODE",
        home_variable="XDG_DATA_HOME",
        home=".local/share",
        login_file="opencode/auth.json",
        project_folder=".opencode",
        always_loads=(".opencode", "opencode.json", "opencode.jsonc"),
    ),
    "gemini": AgentProgram(
        adapter="relay_events.agents.gemini:Gemini",
        provider="google",
        guidance_file="GEMINI.md",
        key_prefix="GEMINI",
        home_variable="GEMINI_CLI_HOME",
        home="",
        login_file=".gemini/oauth_creds.json",
        project_folder=".gemini",
        always_loads=(".gemini", ".agents/skills", "GEMINI.md"),
    ),
}
BY_COMMAND = {"acp": "relay_events.agents.acp:Acp", "command": "relay_events.agents.command:Command"}
"""Adapters for any program that speaks a protocol."""
ADAPTERS = {name: each.adapter for name, each in PROGRAMS.items()} | BY_COMMAND
GUIDANCE_FILES = tuple(dict.fromkeys(each.guidance_file for each in PROGRAMS.values()))
SKILL_FOLDERS = (".agents/skills", *(f"{each.project_folder}/skills" for each in PROGRAMS.values()))
PROJECT_FILES = (".agents", *(name for each in PROGRAMS.values() for name in (each.project_folder, *each.always_loads)))
USE_CHOICES = " or ".join(", ".join(f'"{name}"' for name in ADAPTERS).rsplit(", ", 1))
