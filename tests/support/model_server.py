"""A scripted model on loopback, for the real Claude Code, Codex, OpenCode and Gemini CLI.

    def script(turn):
        if turn.stage == "build" and not turn.results:
            return Write("a.py", "A = 1\\n")
        return Verdict({"verdict": "pass", "summary": "Done."})

    with ModelServer(script, tmp_path / "home") as server:
        settings = server.settings("build", "claude") + server.settings("default", "codex")
        subprocess.run(["relay", "run"], env=server.environment())

The script sees one request and no state, so any number of runs can share a server.
"""

import json
import os
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from relay_events.agents.agent import AgentSpec
from tests.support.model_apis import APIS, Call, Error, Hang, Prose, Shell, Verdict, Write
from tests.support.tools import require, system_path

__all__ = ["MODELS", "Call", "Error", "Hang", "ModelServer", "Prose", "Shell", "Turn", "Verdict", "Write"]

MODELS = {
    "claude": "claude-sonnet-4-5",
    "codex": "gpt-5.5",
    "opencode": "anthropic/claude-sonnet-4-5",
    "gemini": "gemini-2.5-pro",
}
_CODEX_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
analytics = {{ enabled = false }}
features = {{ plugins = false, apps = false }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "CODEX_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""


@dataclass
class Turn:
    """One request to the model. `history` holds messages and tools' results, as ("user" or "tool", text)."""

    use: str
    history: list[tuple[str, str]]
    body: dict
    authorization: str = ""

    @property
    def brief(self):
        """All that the conversation has been told."""
        return "\n".join(text for who, text in self.history if who == "user")

    @property
    def latest(self):
        """The brief or follow-up that began this run."""
        return self.history[self._start][1]

    @property
    def resumed(self):
        return bool(re.search("^# Go on$", self.latest, re.MULTILINE))

    @property
    def results(self):
        """The output of this run's tool calls so far."""
        return [text for who, text in self.history[self._start :] if who == "tool"]

    @property
    def _start(self):
        begins = re.compile("^# (Your part in Relay|Go on)$", re.MULTILINE)
        return max(
            (n for n, (who, text) in enumerate(self.history) if who == "user" and begins.search(text)), default=0
        )

    @property
    def stage(self):
        name = re.findall(r"^# Your stage: (\w+)", self.brief, re.MULTILINE)[-1].lower()
        return "readback" if name in ("read", "reply") else name

    @property
    def lane(self):
        return int(re.search(r"^## The task \(lane (\d+)\)", self.brief, re.MULTILINE)[1])


class ModelServer(ThreadingHTTPServer):
    def __init__(self, script, home):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.home, self.turns, self.closing = script, Path(home), [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        (self.home / ".codex").mkdir(parents=True, exist_ok=True)
        (self.home / ".codex/config.toml").write_text(_CODEX_CONFIG.format(url=self.url))

    def server_activate(self):
        """Until it is entered it holds its port, and refuses every connection."""

    def __enter__(self):
        super().server_activate()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def environment(self):
        """The whole environment for a Relay that starts real agents: nothing of the person's is in it."""
        return {"HOME": str(self.home), "PATH": f"{require('bwrap').parent}:{system_path()}", "LANG": "C.UTF-8"}

    def spec(self, use):
        env = {"HOME": str(self.home)}
        if use == "claude":
            env |= {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_MAX_RETRIES": "1"}
            env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        elif use == "opencode":
            config = {"provider": {"anthropic": {"options": {"baseURL": f"{self.url}/opencode/v1"}}}}
            env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "ANTHROPIC_API_KEY": "dummy"}
            env |= {f"OPENCODE_DISABLE_{name}": "1" for name in ("MODELS_FETCH", "DEFAULT_PLUGINS")}
            # Without ripgrep on its PATH it would try to download one.
            path = os.pathsep.join((str(require("rg").resolve().parent), self.environment()["PATH"]))
            env |= {"npm_config_offline": "true", "PATH": path}
        elif use == "gemini":
            env |= {"GOOGLE_GEMINI_BASE_URL": f"{self.url}/gemini", "GEMINI_API_KEY": "dummy"}
        else:
            env |= {"CODEX_API_KEY": "dummy"}
        return AgentSpec(use, (str(require(use)),), MODELS[use], env)

    def settings(self, role, use):
        """The table for one role in relay.toml."""
        spec = self.spec(use)
        env = ", ".join(f"{name} = {json.dumps(value)}" for name, value in spec.env.items())
        command = json.dumps(spec.command)
        return f'[agents.{role}]\nuse = "{use}"\ncommand = {command}\nmodel = "{spec.model}"\nenv = {{ {env} }}\n'


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        named = self.path.split("/")[1]
        use = named if named in MODELS else "claude" if "messages" in body else "codex"
        history, events = APIS[use]
        turn = Turn(use, history(body), body)
        turn.authorization = self.headers.get("Authorization", "")
        self.server.turns.append(turn)
        match reply := self.server.script(turn):
            case Hang():
                self.server.closing.wait()
            case Error(status, headers, error):
                error = {"type": "error", "error": {"code": status, **error} if use == "gemini" else error}
                self._send(status, {"Content-Type": "application/json", **headers}, json.dumps(error))
            case _:
                named = ((f"event: {e['type']}\n" if "type" in e else "", e) for e in events(reply, turn))
                stream = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in named)
                self._send(200, {"Content-Type": "text/event-stream"}, stream)

    def _send(self, status, headers, text):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text.encode())}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        """Keeps the tests' output clean."""
