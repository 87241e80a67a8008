"""Runs any program: the request on standard input, the report as the last line of standard output."""

import json
import os
from collections.abc import Iterator

from relay_events.agents.adapter import Adapter, Launch, RunContext, amount, json_line, last_line, mapping
from relay_events.agents.faults import Fault
from relay_events.agents.protocol import AgentRequest
from relay_events.agents.steps import Step
from relay_events.sandbox.run import Finished

_NOT_A_REPORT = {"usage", "activity", "session"}


class Command(Adapter):
    install = "Mend `command` under [agents] in relay.toml"
    log_in = "Give it its credentials"
    drives_a_model = False
    _retry_after: float | None = None

    def launch(self, request: AgentRequest, context: RunContext) -> Launch:
        env = {"RELAY_MODEL": self.spec.model} if self.spec.model else {}
        resume = context.resumed and {"session": context.resumed.session, "instructions": context.follow_up}
        servers = [{"name": name, "command": [str(launcher)]} for name, launcher in context.servers.items()]
        fields = {**request.model_dump(mode="json"), "resume": resume, "mcp_servers": servers}
        line = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))  # A shell script may match it as text.
        return Launch(self.program, f"{line}\n", context.access, env)

    def read_line(self, line: bytes) -> None:
        fields = json_line(line)
        if usage := mapping(fields.get("usage")):
            self.spend(amount(usage.get("tokens")), amount(usage.get("usd")))
        if isinstance(model := fields.get("model"), str):
            self.model = model
        if isinstance(session := fields.get("session"), str):
            self.session = session[:1000].encode(errors="replace").decode()
        self._retry_after = amount(fields.get("retry_after")) or self._retry_after
        if line.strip() and ("verdict" in fields or _NOT_A_REPORT.isdisjoint(fields)):
            self.report = line

    def steps(self, line: bytes) -> Iterator[Step]:
        fields = json_line(line)
        if isinstance(activity := fields.get("activity"), str):
            yield Step("did", activity)
        elif "verdict" not in fields and _NOT_A_REPORT.isdisjoint(fields):
            yield Step("said", line.decode(errors="replace"))

    def fault_at_exit(self, finished: Finished) -> Fault | None:
        if finished.exit_code == os.EX_TEMPFAIL:
            return Fault("rate_limit", last_line(finished.stderr), self._retry_after)
        if finished.exit_code == os.EX_NOPERM:
            return Fault("login", last_line(finished.stderr))
        return super().fault_at_exit(finished)
