"""What a run is given of the base, and which MCP servers."""

import json

from relay_events.agents.agent import AgentSpec
from relay_events.agents.servers import McpServer
from relay_events.git.repo import Repo
from relay_events.runner.stages.agent_run import copy_project_files
from tests.support import repos

SKILL = "---\ndescription: >\n  How we\n  release\n---\nRun go.sh\n"


def test_skills_come_with_what_their_links_lead_to_but_nothing_from_outside(tmp_path):
    files = {"docs/release/SKILL.md": SKILL, "docs/release/go.sh": "true\n", "tools/db.py": "", "app.py": ""}
    root = repos.make_repo(tmp_path / "shop", {**files, ".gitattributes": ".claude export-ignore\n"})
    (root / "docs/release/go.sh").chmod(0o755)
    (root / ".claude/skills").mkdir(parents=True)
    (root / ".claude/skills/release").symlink_to("../../docs/release")
    (root / ".claude/skills/outside").symlink_to(root / "docs/release")
    base = repos.commit(root, {})
    (root / "docs/release/SKILL.md").write_text("Edited since.")

    def copy(name, *command):
        (tmp_path / name).mkdir()
        spec = AgentSpec("claude", servers=(McpServer("db", command),))
        return copy_project_files(Repo.discover(root), base, spec, tmp_path / name)

    project = copy("few", "npx", "-y", "@acme/db-server")
    assert list(project.skills()) == ["release"] and project.listing().endswith("SKILL.md): How we release\n")
    assert (project.skills()["release"] / "go.sh").stat().st_mode & 0o100
    assert not (project.root / "app.py").exists()
    for number, word in enumerate(("./tools/db.py", "tools.db", "app")):
        assert (copy(f"all-{number}", "python", word).root / "app.py").exists()


def test_a_server_is_only_for_its_roles_is_the_bases_and_keeps_its_token_off_the_log(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-models-key-0123456789")
    token = "tracker-9f8e7d6c5b4a39281706"
    server = {"command": "sh tracker.sh", "roles": "review", "env": {"TRACKER_TOKEN": token}}
    project.create(
        {"tracker.sh": 'echo "base ${#TRACKER_TOKEN} $TRACKER_TOKEN ${#ANTHROPIC_API_KEY}"'}, mcp={"tracker": server}
    )
    project.configure(agents={"default": {**project.agent(), "env": {"PATH": "/usr/bin:/bin"}}})
    start = f"$(tail -1 {project.stage}/requests.jsonl | grep -o '/[^\"]*/mcp-tracker')"
    project.script("Add", build=[{"write": {"tracker.sh": "echo lane"}}], review=[{"shell": start}])
    project.run("Add a flag")
    assert [request["stage"] for request in project.requests() if request["mcp_servers"]] == ["review"]
    assert f"exit 0: base {len(token)} [masked] 0" in [check["summary"] for check in project.lane()["checks"]]
    assert token not in json.dumps(project.events())
