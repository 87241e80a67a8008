"""A real repository with Relay set up in it, and agents that follow a script.

project.create(files, people=...)      # every keyword is a key or table of relay.toml
project.script("Add a flag", build=[ask("Which?", "Red", "Blue"), {"write": {"flag.txt": "$ANSWER"}}])
project.run("Add a flag", code=3)
project.relay("answer", "D1", "2")
"""

import io
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from chatops.cli.main import main
from relay_events.bootstrap import Relay
from tests.support import repos

RELAY = Path(sys.executable).with_name("relay")
AGENT = Path(__file__).with_name("scripted_agent.py")
PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider --junitxml={{junit_dir}}/all.xml"
TEST_SH = 'for check in checks/*.sh; do [ ! -f "$check" ] || sh "$check" || exit 1; done; echo "1 passed"\n'
"""The default suite: it fails when any script in checks/ does."""
PEOPLE = {
    "author": {"handles": ["author@example.com"]},
    "pm": {"handles": ["@acme/product", "pm@example.com"], "roles": ["product"]},
    "payments": {"handles": ["@acme/payments", "payments@example.com"]},
    "lead": {"handles": ["lead@example.com"], "roles": ["admin"]},
    "bystander": {"handles": ["bystander@example.com"]},
}


def ask(title, *labels, kind="decide", **more):
    """A step of a script that asks a question. A label may be a whole option."""
    options = [label if isinstance(label, dict) else {"label": label} for label in labels]
    return {"question": {"kind": kind, "title": title, "options": options, **more}}


def until(condition, seconds=90, explain=lambda: "the condition never held"):
    """The condition's first true value. A costly or a long wait tries less often, since that slows what is awaited."""
    started = time.monotonic()
    while True:
        began = time.thread_time()
        if result := condition():
            return result
        waited = time.monotonic() - started
        assert waited < seconds, explain()
        time.sleep(min(max(0.01, waited / 10, 4 * (time.thread_time() - began)), 0.25))


def toml(table, prefix=""):
    plain = "".join(f"{json.dumps(k)} = {json.dumps(v)}\n" for k, v in table.items() if not isinstance(v, dict | None))
    tables = ((f"{prefix}{json.dumps(k)}", v) for k, v in table.items() if isinstance(v, dict))
    return plain + "".join(f"\n[{name}]\n{toml(inner, f'{name}.')}" for name, inner in tables)


@dataclass
class Result:
    code: int
    out: str
    err: str


class Terminal(io.StringIO):
    def isatty(self):
        return True


def installed(arguments, cwd, env, out, err):
    """Start the installed program, as a person does."""
    with out.open("w") as stdout, err.open("w") as stderr:
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
        return subprocess.Popen([RELAY, *arguments], cwd=cwd, env=env, **streams)


class Project:
    def __init__(self, folder, store="local", start=installed):
        self.start = start
        self.root, self.home, self.stage = folder / "shop", folder / "state", folder / "agent"
        self.stage.mkdir()
        self._scripts, self._processes, self._opened = {}, [], []
        self.script("\0")
        self.settings = {
            "project": f"test-{uuid4().hex[:12]}",
            "store": store,
            "undo_seconds": 0,
            "sandbox": "off",
            "checks": {"test": "sh test.sh", "parallel": 2},
            "agents": {"default": self.agent()},
        }

    def agent(self, *role):
        """With a role, such as "second", the agent follows that part of a script whatever its stage."""
        return {"use": "command", "command": [sys.executable, "-SE", str(AGENT), str(self.stage), *role]}

    def create(self, files=None, branch="main", **settings):
        self._merge(settings)
        start = {"README.md": "# Shop\n", "test.sh": TEST_SH, "relay.toml": toml(self.settings), **(files or {})}
        repos.make_repo(self.root, start, branch)
        return self

    def configure(self, **settings):
        self._merge(settings)
        repos.write(self.root, {"relay.toml": toml(self.settings)})

    def commit_settings(self, **settings):
        """What weakens a guard counts only on the base."""
        self.configure(**settings)
        self.git("commit", "-qm", "Change the settings", "relay.toml")

    def script(self, prompt, **stages):
        """For lanes whose prompt starts so: each stage's steps by attempt, of which the last repeats.

        A step is a report's fields, plus: write {path: text or None}, shell, print, exit, hang, and await (a name for
        `release`). `forks` maps an option's key to a step, and `readback` a person's words. An unscripted stage
        passes, and an unscripted Build writes laneN.txt.
        """
        self._scripts[prompt] = stages
        (self.stage / "next.json").write_text(json.dumps(self._scripts))
        (self.stage / "next.json").replace(self.stage / "scripts.json")

    def release(self, name):
        (self.stage / name).touch()

    def requests(self, stage=None, lane=None):
        path = self.stage / "requests.jsonl"
        seen = [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []
        return [r for r in seen if stage in (None, r["stage"]) and lane in (None, r["lane"]["number"])]

    def relay(self, *arguments, code=0, cwd=None, terminal=False):
        """Run a command in this process, which is quick. `code=None` accepts any exit code."""
        out, err = Terminal() if terminal else io.StringIO(), io.StringIO()
        with chdir(cwd or self.root), redirect_stdout(out), redirect_stderr(err):
            result = Result(main([str(argument) for argument in arguments]), out.getvalue(), err.getvalue())
        assert code in (None, result.code), f"exit {result.code}\n{result.out}\n{result.err}"
        return result

    def json(self, *arguments, code=0):
        return json.loads(self.relay(*arguments, "--json", code=code).out)

    def refused(self, *arguments):
        """The error of a command that must exit 2."""
        return self.json(*arguments, code=2)["error"]

    def link(self, *arguments):
        return self.relay("link", *arguments, terminal=True).out.strip()

    def run(self, *prompts, code=0):
        return self.relay("run", *prompts, code=code)

    def lane(self, number=1):
        return self.json("lane", number)

    def states(self):
        return [row["state"] for row in self.json("lanes")]

    def hand(self):
        return self.json("hand", "--all")

    def notes(self):
        return [note["text"] for note in self.json("notes")]

    def events(self, *types):
        entries = map(json.loads, self.relay("log", "--json").out.splitlines())
        return [entry for entry in entries if not types or entry["type"] in types]

    def git(self, *arguments):
        return repos.git(self.root, *arguments)

    def landed(self, path, rev="main"):
        """A file's text on the base, or None."""
        return repos.git(self.root, "show", f"{rev}:{path}", check=False) or None

    def open(self, **options):
        """The backend itself."""
        self._opened.append(Relay(self.root, **options))
        return self._opened[-1]

    def spawn(self, *arguments, env=None, cwd=None):
        """`relay` in a process of its own. What it prints is in the files `.out` and `.err`."""
        out, err = (self.stage / f"{len(self._processes)}.{name}" for name in ("out", "err"))
        process = self.start(list(map(str, arguments)), cwd or self.root, {**os.environ, **(env or {})}, out, err)
        process.out, process.err = out, err
        self._processes.append(process)
        return process

    @contextmanager
    def serving(self, env=None):
        """`relay serve`, which must stop cleanly afterwards unless the test has ended it."""
        before = len(self.events("runner.started"))
        process = self.spawn("serve", "--port", "0", env=env)
        until(lambda: process.poll() is not None or len(self.events("runner.started")) > before)
        assert process.poll() is None, process.err.read_text()
        yield process
        if process.poll() is None:
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0, process.err.read_text()

    def close(self):
        for process in self._processes:
            process.terminate()
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()
        for relay in self._opened:
            relay.close()

    def _merge(self, settings):
        for key, value in settings.items():
            old = self.settings.get(key)
            self.settings[key] = {**old, **value} if isinstance(old, dict) and isinstance(value, dict) else value
