"""Runs any program that speaks the Agent Client Protocol. Its report is the JSON object that ends its last message."""

import base64
import json
import mimetypes
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from relay_events.agents.acp_steps import Json, Narrator, fault_of, last_object
from relay_events.agents.adapter import (
    Adapter,
    AgentSpec,
    Launch,
    RunContext,
    amount,
    json_line,
    last_line,
    mapping,
    mappings,
)
from relay_events.agents.faults import Fault, provider_fault
from relay_events.agents.protocol import AgentRequest
from relay_events.agents.steps import Step
from relay_events.aggregates.terms import Usage
from relay_events.sandbox.run import Finished

_NO_SUCH_METHOD = -32601
_WRITING = ("edit", "delete", "move", "switch_mode")


class Acp(Adapter):
    """Is the client. Each answer of the program's leads to the next call, so nothing here waits."""

    install = "Mend `command` under [agents] in relay.toml"
    log_in = "Log in with the program itself, and let the sandbox show it its files with access.read"
    loads_skills: ClassVar[bool] = False
    """A preset installs them. Any other program is offered them in the brief."""
    earlier = Usage()

    def __init__(self, spec: AgentSpec, env: Mapping[str, str]) -> None:
        super().__init__(spec, env)
        self._unsent: list[Json] = []
        self._then: list[Callable[[Json], None]] = []
        self._abilities: Json = {}
        self._id = self._message = ""
        self._prompted = False
        self._narrator = Narrator()

    def launch(self, request: AgentRequest, context: RunContext) -> Launch:
        self._request, self._context = request, context
        self.earlier = context.resumed.spent if context.resumed else Usage()
        self._call("initialize", {"protocolVersion": 1, "clientCapabilities": {}}, self._open)
        return Launch(self.program, "", context.access, interactive=True)

    def choose_model(self, opened: Json) -> None:
        """Ask for the model that the settings name, and go on to the prompt."""
        choices = mappings(opened.get("configOptions"))
        option = next((each.get("id") for each in choices if each.get("category") == "model"), None)
        if not self.spec.model:
            self.prompt({})
        elif option:
            choice = {"sessionId": self._id, "configId": option, "value": self.spec.model}
            self._call("session/set_config_option", choice, self.prompt)
        else:
            self._call("session/set_model", {"sessionId": self._id, "modelId": self.spec.model}, self.prompt)

    def prompt(self, _: Json) -> None:
        skills = "" if self.loads_skills else self._context.project.listing()
        brief = (self._context.follow_up or self._request.instructions) + skills
        blocks: list[Json] = [{"type": "text", "text": brief}]
        sees = mapping(self._abilities.get("promptCapabilities")).get("image")
        for picture in self._request.pictures if sees else ():
            if (kind := mimetypes.guess_type(picture)[0]) and kind != "image/svg+xml":
                data = base64.b64encode(Path(picture).read_bytes()).decode()
                blocks.append({"type": "image", "mimeType": kind, "data": data})
        self._prompted = True
        self._call("session/prompt", {"sessionId": self._id, "prompt": blocks}, self._end)

    def read_usage(self, update: Json) -> None:
        """Take in the size of the last request, and what the whole session has cost."""
        self.context_tokens = max(self.context_tokens, int(amount(update.get("used"))))
        if (cost := mapping(update.get("cost"))).get("currency") == "USD":
            self.spend(0, amount(cost.get("amount")) - self.earlier.usd)

    def next_input(self, messages: Sequence[str]) -> bytes | None:
        lines, self._unsent = [json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in self._unsent], []
        return "".join(lines).encode()

    def read_line(self, line: bytes) -> None:
        match json_line(line):
            case {"method": "session/update", "params": {"update": dict(update)}} if self._prompted:
                self._read_update(update)
            case {"method": "session/request_permission", "id": number, "params": dict(asked)}:
                self._unsent.append({"id": number, "result": {"outcome": self._permit(asked)}})
            case {"method": _, "id": number}:
                self._unsent.append({"id": number, "error": {"code": _NO_SUCH_METHOD, "message": "Method not found"}})
            case {"id": int(), "error": dict(error)}:
                self.fault = fault_of(error)
            case {"id": int(number), "result": result} if number == len(self._then) > 0:
                self._then[-1](mapping(result))

    def steps(self, line: bytes) -> Iterator[Step]:
        return self._narrator.steps(line)

    def fault_at_exit(self, finished: Finished) -> Fault | None:
        cause = f"exit code {finished.exit_code}; {last_line(finished.stderr) or 'it ended before its turn did'}"
        return self.fault or provider_fault(cause, None)

    def _call(self, method: str, params: Json, then: Callable[[Json], None]) -> None:
        self._then.append(then)
        self._unsent.append({"id": len(self._then), "method": method, "params": params})

    def _open(self, hello: Json) -> None:
        self._abilities, context = mapping(hello.get("agentCapabilities")), self._context
        servers = [{"name": name, "command": str(at), "args": [], "env": []} for name, at in context.servers.items()]
        place = {"cwd": str(context.access.cwd), "mcpServers": servers}
        if context.resumed:
            self._id = context.resumed.session
            self._call("session/load", {"sessionId": self._id, **place}, self._opened)
        else:
            self._call("session/new", place, self._opened)

    def _opened(self, opened: Json) -> None:
        self._id = self._id or str(opened.get("sessionId"))
        current = mapping(opened.get("models")).get("currentModelId")
        self.model = self.model or (current if isinstance(current, str) else None)
        self.choose_model(opened)

    def _read_update(self, update: Json) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                self._message += text
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self._message = ""
            case {"sessionUpdate": "usage_update"}:
                self.read_usage(update)
                return
            case _:
                return
        self.session = self._id if self._abilities.get("loadSession") else None

    def _permit(self, asked: Json) -> Json:
        """Allow what the stage may do. Not every program asks, so the sandbox is the guard."""
        kind, context = mapping(asked.get("toolCall")).get("kind"), self._context
        allowed = context.access.writable or not (kind in _WRITING or (kind == "execute" and not context.sandboxed))
        for option in mappings(asked.get("options")):
            if option.get("kind") == ("allow_once" if allowed else "reject_once"):
                return {"outcome": "selected", "optionId": option.get("optionId")}
        return {"outcome": "cancelled"}

    def _end(self, response: Json) -> None:
        self.is_done, self.report = True, last_object(self._message)
        usage = mapping(response.get("usage"))
        self.spend(sum(amount(usage.get(name)) for name in ("inputTokens", "cachedWriteTokens", "outputTokens")), 0)
        if (reason := response.get("stopReason")) != "end_turn":
            self.fault = Fault("crashed", f"its turn ended with {reason}")
