"""Runs Relay's Plan stage on one task, in a repository of its own, and collects what it asked."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.asking.tasks import Task, git

RELAY = Path(sys.executable).with_name("relay")
RESULT, RUNS = "questions.json", "runs"


@dataclass(frozen=True)
class Planner:
    """The agent that plans. In its `command`, `{task}` stands for the task's `alias`."""

    use: str
    command: str | None
    model: str | None
    sandbox: str
    minutes: float

    def settings(self, task: Task) -> str:
        """Every other agent only waits, so that nothing is spent between the end of Plan and the runner's."""
        command = self.command and self.command.replace("{task}", alias(task))
        values = {
            "project": alias(task),
            "sandbox": self.sandbox,
            "auto_build": False,
            "checks.test": "true",
            "limits.stage_minutes": self.minutes,
            "agents.plan.use": self.use,
            "agents.plan.command": command,
            "agents.plan.model": self.model,
            "agents.default.use": "command",
            "agents.default.command": "sleep 600",
        }
        given = ((key, value) for key, value in values.items() if value is not None)
        return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in given)


def alias(task: Task) -> str:
    """What the task is called wherever its agent can see it. Its name would say whether it has gaps."""
    return f"task-{hashlib.sha256(task.name.encode()).hexdigest()[:6]}"


def plan(task: Task, planner: Planner, out: Path) -> str:
    """Write the task's result, unless it has one, and say how it went. A Plan that failed leaves none."""
    folder, kept = out / RUNS / alias(task), out / task.name / RESULT
    if kept.exists():
        return "was planned before"
    kept.parent.mkdir(parents=True, exist_ok=True)
    if folder.exists():
        shutil.rmtree(folder)
    root = _repository(task, planner, folder / "repository")
    where: dict[str, Any] = {"cwd": root, "env": {**os.environ, "RELAY_HOME": str(folder / "state")}, "text": True}
    subprocess.run([RELAY, "add", "-"], input=task.prompt, stdout=subprocess.DEVNULL, check=True, **where)
    _run_until_planned(where, folder / "runner.log")
    lane = _lane(where)
    log = map(json.loads, subprocess.check_output([RELAY, "log", "--json"], **where).splitlines())
    questions = [entry["data"]["question"] for entry in log if entry["type"] == "decision.raised"]
    if not questions and lane["phase"] == "plan" and lane["column"] != "done":
        return f"FAILED: {lane['reason'] or f'see {folder}/runner.log'}"
    result = {"task": task.name, "base": task.base, "prompt": task.prompt, "questions": questions, "lane": lane}
    kept.write_text(json.dumps(result, indent=1))
    return f"asked {len(questions)}"


def _repository(task: Task, planner: Planner, root: Path) -> Path:
    """The base's files as a first commit. The source's own history holds the solution."""
    root.mkdir(parents=True)
    index = str(root.with_name("index"))
    git(task.source, f"--work-tree={root}", "read-tree", "--reset", "-u", task.base, GIT_INDEX_FILE=index)
    Path(index).unlink()
    (root / "relay.toml").write_text(planner.settings(task), "utf-8")
    git(root, "init", "-q", "-b", "main")
    git(root, "config", "user.name", "Author")
    git(root, "config", "user.email", "author@example.com")
    git(root, "add", "--all", "--force")
    git(root, "commit", "-qm", "Start")
    return root


def _run_until_planned(where: dict[str, Any], log: Path) -> None:
    """The runner writes a line for each event, and ends by itself when the lane waits."""
    streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([RELAY, "run"], **streams, **where) as runner, log.open("w", buffering=1) as kept:
        assert runner.stdout
        for line in runner.stdout:
            kept.write(line)
            lane = _lane(where)
            if lane["phase"] != "plan" or lane["decision"]:
                runner.terminate()
                kept.write(runner.stdout.read())


def _lane(where: dict[str, Any]) -> Any:
    return json.loads(subprocess.check_output([RELAY, "lane", "1", "--json"], **where))
