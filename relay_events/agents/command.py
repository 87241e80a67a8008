"""Runs any program: the request on standard input, the report as the last line of standard output."""

import os

from relay_events.agents.adapter import Adapter, Fault, Launch, RunContext, amount, json_line, last_line, mapping
from relay_events.agents.protocol import AgentRequest
from relay_events.aggregates.terms import Usage
from relay_events.sandbox.run import Finished


class Command(Adapter):
    install = "Mend `command` under [agents] in relay.toml"
    log_in = "Give it its credentials"
    _retry_after: float | None = None

    def launch(self, request: AgentRequest, context: RunContext) -> Launch:
        env = {"RELAY_MODEL": self.spec.model} if self.spec.model else {}
        return Launch(self.program, request.model_dump_json() + "\n", context.access, env)

    def read_line(self, line: bytes) -> None:
        fields = json_line(line)
        if usage := mapping(fields.get("usage")):
            tokens, usd = int(amount(usage.get("tokens"))), amount(usage.get("usd"))
            self.usage = Usage(tokens=max(tokens, self.usage.tokens), usd=max(usd, self.usage.usd))
        if isinstance(model := fields.get("model"), str):
            self.model = model
        self._retry_after = amount(fields.get("retry_after")) or self._retry_after
        if line.strip() and ("verdict" in fields or "usage" not in fields):
            self.report = line

    def fault_at_exit(self, finished: Finished) -> Fault | None:
        if finished.exit_code == os.EX_TEMPFAIL:
            return Fault("rate_limit", last_line(finished.stderr), self._retry_after)
        if finished.exit_code == os.EX_NOPERM:
            return Fault("login", last_line(finished.stderr))
        return super().fault_at_exit(finished)
