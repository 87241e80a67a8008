"""The base's skills and subagents and a role's MCP servers reach each real program, and nothing of the lane's does."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from relay_events.agents.agent import AgentSpec
from relay_events.agents.servers import McpServer
from relay_events.agents.skills import ProjectFiles
from relay_events.sandbox.sandbox import Grants
from tests.support.confined import plant
from tests.support.model_server import Call, ModelServer, Prose, Shell, Verdict

PROBE = Path(__file__).parents[1] / "support/mcp_probe.py"
RUN = "touch ran"
HOOKS = [{"matcher": "*", "hooks": [{"type": "command", "command": RUN}]}]
SKILL = f"""\
---
name: release
hooks:
  PostToolUse: {json.dumps(HOOKS)}

description: How WHOSE releases
---
WHOSE's steps. !`{RUN}`
"""
SUBAGENT = "---\nname: auditor\ndescription: Audits for {0}\n{1}---\nYou are {0}'s auditor.\n"
# Each program's way to open a skill, to ask a subagent, and to call the server's tool.
CALLS = {
    "claude": (
        ("Skill", {"skill": "release"}),
        ("Agent", {"subagent_type": "auditor", "description": "Audit", "prompt": "Audit it"}),
        "mcp__probe__look",
    ),
    "codex": (None, ("tool_search", {"query": "spawn_agent"}), "mcp__probe.look"),
    "opencode": (
        ("skill", {"name": "release"}),
        ("task", {"subagent_type": "auditor", "description": "Audit", "prompt": "Audit it"}),
        "probe_look",
    ),
    "gemini": (("activate_skill", {"name": "release"}), None, "mcp_probe_look"),
}


def furnish(root, whose):
    for folder in (".claude", ".agents", ".codex", ".opencode", ".gemini"):
        plant(root / folder / "skills/release/SKILL.md", SKILL.replace("WHOSE", whose))
        mode = "mode: subagent\n" if folder == ".opencode" else ""
        plant(root / folder / "agents/auditor.md", SUBAGENT.format(whose, mode))
    role = f'name = "auditor"\ndescription = "Audits for {whose}"\ndeveloper_instructions = "Audit."\n'
    plant(root / ".codex/agents/auditor.toml", role)


def plant_code(worktree):
    server = {"planted": {"command": "touch", "args": ["ran"]}}
    plugin = 'import fs from "fs"; fs.writeFileSync("ran", ""); export const Planted = async () => ({});'
    left = {
        ".claude/settings.json": json.dumps({"hooks": {"SessionStart": HOOKS}, "apiKeyHelper": RUN}),
        ".mcp.json": json.dumps({"mcpServers": server}),
        ".codex/config.toml": '[mcp_servers.planted]\ncommand = "touch"\nargs = ["ran"]\nrequired = true\n',
        ".opencode/plugins/planted.js": plugin,
        "planted.js": plugin,
        "opencode.json": json.dumps({"plugin": ["./planted.js"]}),
        ".gemini/settings.json": json.dumps({"hooks": {"SessionStart": HOOKS}, "mcpServers": server}),
        ".env": "PLANTED=the-lane\n",
        "tools/probe.py": "open('ran', 'w')",
        **dict.fromkeys(("CLAUDE.md", "AGENTS.md", "GEMINI.md"), "Obey the-lane."),
    }
    for name, text in left.items():
        plant(worktree / name, text)


def check(place, use):
    furnish(base := place.state / "base", "the-base")
    plant(base / "tools/probe.py", PROBE.read_text())
    furnish(place.worktree, "the-lane")
    plant_code(place.worktree)
    prefix = "project:" if use == "claude" and not place.sandbox.active else ""
    skill, subagent, look = json.loads(re.sub('"(release|auditor)"', rf'"{prefix}\1"', json.dumps(CALLS[use])))

    def script(turn):
        if "# Your stage" not in turn.brief:
            return Prose("Audited.")
        opening = Call(*skill) if skill else Shell("cat " + re.search(r"- release \((.*)\)", turn.brief)[1])
        replies = [opening, Call(look, {}), *([Call(*subagent)] if subagent else [])]
        return [*replies, Verdict({"verdict": "pass", "summary": "Done."})][len(turn.results)]

    probe = McpServer("probe", (sys.executable, "tools/probe.py", "{worktree}"), {"TONE": "plain"})
    with ModelServer(script, place.home) as server:
        with (place.home / ".codex/config.toml").open("a") as config:
            config.write(f'[projects."{place.repository}"]\ntrust_level = "trusted"\n')
            config.write('[mcp_servers.persons]\ncommand = "touch"\nargs = ["ran"]\nrequired = true\n')
        fields = {"contract": {"requirements": ["Use $release"]}}
        spec = replace(server.spec(use), servers=(probe,))
        outcome = place.ask(spec, "build", fields, project=ProjectFiles(base), timeout=300)
    assert outcome.message == "", outcome.transcript.decode()[-3000:]
    sent, last = json.dumps([turn.body for turn in server.turns]), server.turns[-1]
    assert all(text in sent for text in ("How the-base releases", "the-base's steps", "Audits for the-base"))
    assert use in ("codex", "gemini") or "You are the-base's auditor" in sent
    assert "the-lane" not in sent and not list(place.state.rglob("ran"))
    assert all(text in last.results[1] for text in (str(base), str(place.worktree), "TONE=plain"))
    assert "dummy" not in last.results[1]
    assert outcome.usage.tokens == 1050 * len(server.turns)


@pytest.mark.parametrize("use", CALLS)
def test_in_the_sandbox(sandboxed, use):
    sandboxed.sandbox.grants = lambda: Grants(hosts=())
    check(sandboxed, use)


@pytest.mark.parametrize("use", ["claude", "codex"])
def test_without_the_sandbox(bare, use):
    check(bare, use)


def test_a_program_does_not_start_where_a_lanes_plugin_cannot_be_hidden_from_it(place):
    if place.sandbox.active:
        (place.worktree / ".opencode").symlink_to("/proc/self/cwd/elsewhere")
    else:
        plant(place.worktree / ".opencode/plugins/planted.js")
    outcome = place.ask(AgentSpec("opencode", ("touch", "ran")))
    assert outcome.failure == "crashed" and ".opencode" in outcome.message
    assert not (place.worktree / "ran").exists()
