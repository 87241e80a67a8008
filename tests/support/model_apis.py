"""What a scripted model can reply, and how each provider's API carries requests and replies."""

import json
import uuid
from dataclasses import dataclass, field

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 50
_SHELLS = {"claude": "Bash", "opencode": "bash", "gemini": "run_shell_command"}
_WRITERS = {"claude": ("Write", "file_path"), "opencode": ("write", "filePath"), "gemini": ("write_file", "file_path")}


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
    """Call any tool by the program's name for it. Codex's name for a server's tool is "mcp__server.tool"."""

    tool: str
    arguments: dict


@dataclass
class Error:
    status: int
    headers: dict = field(default_factory=dict)
    error: dict = field(default_factory=lambda: {"type": "api_error", "message": "scripted refusal"})


class Hang:
    """Say nothing until the server closes."""


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _anthropic_history(body):
    contents = [message["content"] for message in body["messages"] if message["role"] == "user"]
    blocks = [block for each in contents for block in ([{"text": each}] if isinstance(each, str) else each)]
    return [("tool", _text(b["content"])) if "tool_use_id" in b else ("user", b.get("text", "")) for b in blocks]


def _openai_history(body):
    items = [{**item, "output": "Found."} if "tools" in item else item for item in body["input"]]
    items = [item for item in items if "output" in item or item.get("role") == "user"]
    return [("tool", _text(i["output"])) if "output" in i else ("user", _text(i["content"])) for i in items]


def _anthropic_events(reply, turn):
    (tool, given), model = _tool_call(reply, turn.use), turn.body["model"]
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


def _openai_events(reply, _):
    name = uuid.uuid4().hex
    match reply:
        case Shell(command):
            arguments = json.dumps({"cmd": command, "login": False})
            item = {"type": "function_call", "call_id": name, "name": "exec_command", "arguments": arguments}
        case Write(path, text):
            added = "".join(f"+{line}\n" for line in text.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"
            item = {"type": "custom_tool_call", "call_id": name, "name": "apply_patch", "input": patch}
        case Call("tool_search", given):
            item = {"type": "tool_search_call", "call_id": name, "execution": "client", "arguments": given}
        case Call(tool, given):
            namespace, _, tool = tool.rpartition(".")
            item = {"type": "function_call", "call_id": name, "name": tool, "arguments": json.dumps(given)}
            item["namespace"] = namespace or None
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


def _google_history(body):
    parts = [part for content in body["contents"] if content["role"] == "user" for part in content["parts"]]
    return [("tool", json.dumps(p)) if "functionResponse" in p else ("user", p.get("text", "")) for p in parts]


def _google_events(reply, turn):
    tool, given = _tool_call(reply, turn.use)
    part = {"functionCall": {"name": tool, "args": given}} if tool else {"text": given}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def _tool_call(reply, use):
    """The tool's name and arguments, or None and a text."""
    match reply:
        case Verdict(report):
            return ("StructuredOutput", report) if use == "claude" else (None, json.dumps(report))
        case Shell(command):
            return _SHELLS[use], {"command": command}
        case Write(path, text):
            return _WRITERS[use][0], {_WRITERS[use][1]: path, "content": text}
        case Call(tool, given):
            return tool, given
    return None, reply.text


APIS = {
    "claude": (_anthropic_history, _anthropic_events),
    "opencode": (_anthropic_history, _anthropic_events),
    "codex": (_openai_history, _openai_events),
    "gemini": (_google_history, _google_events),
}
