"""A scripted model on loopback, for the real Claude Code and Codex programs.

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
import shutil
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from relay_events.agents.agent import AgentSpec
from tests.support.tools import require

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 50
MODELS = {"claude": "claude-sonnet-4-5", "codex": "gpt-5.5"}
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
class Verdict:
    """A report. Unless it is `exact`, it gets the empty lists that a model must give."""

    report: dict
    exact: bool = False

    def __post_init__(self):
        if not self.exact:
            self.report = {"findings": [], "irreversible": [], **self.report}


@dataclass
class Prose:
    text: str
    phase: str | None = None


@dataclass
class Shell:
    command: str


@dataclass
class Write:
    """Make a new file with the program's own editing tool."""

    path: str
    text: str


@dataclass
class Call:
    """Have Claude Code call any tool by name, such as mcp__relay__ask."""

    tool: str
    arguments: dict


@dataclass
class Error:
    status: int
    headers: dict = field(default_factory=dict)
    error: dict = field(default_factory=lambda: {"type": "api_error", "message": "scripted refusal"})


class Hang:
    """Say nothing until the server closes."""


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

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def environment(self):
        """The whole environment for a Relay that starts real agents: nothing of the person's is in it."""
        folders = [str(Path(found).parent) for name in ("node", "git") if (found := shutil.which(name))]
        folders.append(str(require("bwrap").parent))
        return {"HOME": str(self.home), "PATH": os.pathsep.join([*folders, os.defpath]), "LANG": "C.UTF-8"}

    def spec(self, use):
        env = {"HOME": str(self.home)}
        if use == "claude":
            env |= {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_MAX_RETRIES": "1"}
            env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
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
        claude = "messages" in body
        turn = _claude_turn(body) if claude else _codex_turn(body)
        turn.authorization = self.headers.get("Authorization", "")
        self.server.turns.append(turn)
        match reply := self.server.script(turn):
            case Hang():
                self.server.closing.wait()
            case Error(status, headers, error):
                error = {"type": "error", "error": error}
                self._send(status, {"Content-Type": "application/json", **headers}, json.dumps(error))
            case _:
                events = _claude_events(reply, body["model"]) if claude else _codex_events(reply)
                stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
                self._send(200, {"Content-Type": "text/event-stream"}, stream)

    def _send(self, status, headers, text):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text.encode())}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        """Keeps the tests' output clean."""


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _claude_turn(body):
    contents = [message["content"] for message in body["messages"] if message["role"] == "user"]
    blocks = [block for each in contents for block in ([{"text": each}] if isinstance(each, str) else each)]
    history = [("tool", _text(b["content"])) if "tool_use_id" in b else ("user", b.get("text", "")) for b in blocks]
    return Turn("claude", history, body)


def _codex_turn(body):
    items = [item for item in body["input"] if "output" in item or item.get("role") == "user"]
    history = [("tool", _text(i["output"])) if "output" in i else ("user", _text(i["content"])) for i in items]
    return Turn("codex", history, body)


def _claude_events(reply, model):
    match reply:
        case Verdict(report):
            tool, given = "StructuredOutput", report
        case Shell(command):
            tool, given = "Bash", {"command": command}
        case Write(path, text):
            tool, given = "Write", {"file_path": path, "content": text}
        case Call(tool, given):
            pass
        case Prose(text):
            tool, given = None, text
    if tool:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": given}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model, "content": []}
    ending = {"stop_reason": "tool_use" if tool else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]


def _codex_events(reply):
    name = uuid.uuid4().hex
    match reply:
        case Shell(command):
            arguments = json.dumps({"cmd": command, "login": False})
            item = {"type": "function_call", "call_id": name, "name": "exec_command", "arguments": arguments}
        case Write(path, text):
            added = "".join(f"+{line}\n" for line in text.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"
            item = {"type": "custom_tool_call", "call_id": name, "name": "apply_patch", "input": patch}
        case _:
            text = reply.text if isinstance(reply, Prose) else json.dumps(reply.report)
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
            item["phase"] = getattr(reply, "phase", None)
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name, "usage": usage}},
    ]
