"""A worktree below a hidden state folder, as a lane has it, and a person's home with nothing in it."""

import os
import shlex
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest

from relay_events.agents.agent import ask_agent
from relay_events.agents.protocol import AgentRequest
from relay_events.sandbox.container.lending import own_python
from relay_events.sandbox.run import shell
from relay_events.sandbox.sandbox import Access, Sandbox
from tests.support.containers import plan
from tests.support.tools import require, system_path


@dataclass
class Place:
    home: Path
    repository: Path
    state: Path
    worktree: Path
    sandbox: Sandbox

    @property
    def python(self):
        """Starts Python in a shell line. The tests' image has none, so there it is the one that Relay brings."""
        return shlex.join(own_python().argv) if self.sandbox.has_image else sys.executable

    def shell(self, line, *, writable=True, network=True, **options):
        access = Access(self.worktree, writable, readable=(self.repository / ".git",), network=network)
        defaults = {"timeout": 60, "stop": threading.Event(), "tag": "test", "lane": 7}
        return shell(line, access=access, sandbox=self.sandbox, **defaults | options)

    def ask(self, spec, stage="build", fields=None, **options):
        request = AgentRequest(stage=stage, lane={"number": 7, "prompt": "Add a total."}, **fields or {})
        defaults = {"timeout": 60, "stop": threading.Event(), "tag": "test", "readable": (self.repository / ".git",)}
        return ask_agent(spec, request, cwd=self.worktree, sandbox=self.sandbox, **defaults | options)


def make_place(request, folder, monkeypatch, mode):
    """Also clears the environment, so that no program started here can find the person's credentials."""
    home, repository, state = folder / "home", folder / "shop", folder / "state"
    path = [str(require("bwrap").parent)] if mode == "required" else []
    first = [str(request.getfixturevalue("podman").bin)] if mode == "container" else []
    for name in set(os.environ) - {"PATH", "CI", "TMPDIR", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", os.pathsep.join([*first, system_path(), *path]))
    monkeypatch.setenv("HOME", str(home))
    if mode == "required" and (why_not := Sandbox("auto").why_not):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why_not)
    home.mkdir()
    git = ["git", "-C", repository, "-c", "user.name=author", "-c", "user.email=author@example.com"]
    subprocess.run(["git", "init", "-q", repository], check=True)
    subprocess.run([*git, "-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    subprocess.run([*git, "worktree", "add", "-q", state / "lanes/7"], check=True)
    return Place(
        home,
        repository,
        state,
        state / "lanes/7",
        Sandbox(mode, [state], cache_store=state / "caches", checkouts=[repository], plan=plan()),
    )


@pytest.fixture(params=["required", "off"], ids=["sandboxed", "bare"])
def place(request, tmp_path, monkeypatch):
    return make_place(request, tmp_path, monkeypatch, request.param)


@pytest.fixture
def sandboxed(request, tmp_path, monkeypatch):
    return make_place(request, tmp_path, monkeypatch, "required")


@pytest.fixture
def bare(request, tmp_path, monkeypatch):
    return make_place(request, tmp_path, monkeypatch, "off")


def plant(path, text="planted"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
