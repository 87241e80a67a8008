"""Asks an agent for one report. An agent's fault is an outcome, never an exception."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from relay_events.agents.adapter import AgentSpec, host_of, last_line
from relay_events.agents.attempt import AgentOutcome, Attempts, Contact
from relay_events.agents.conversations import ConversationFolder
from relay_events.agents.faults import Fault
from relay_events.agents.programs import adapter_for, confined, explain, named_paths
from relay_events.agents.protocol import AgentRequest, Report
from relay_events.agents.servers import McpServer
from relay_events.agents.skills import ProjectFiles
from relay_events.agents.steps import Step
from relay_events.aggregates.terms import Usage
from relay_events.sandbox import scratch
from relay_events.sandbox.run import run
from relay_events.sandbox.sandbox import Access, Sandbox

__all__ = ["AgentOutcome", "AgentSpec", "Contact", "ask_agent", "probe"]


def ask_agent(
    spec: AgentSpec,
    request: AgentRequest,
    *,
    cwd: Path,
    sandbox: Sandbox,
    readable: tuple[Path, ...] = (),
    timeout: float,
    stop: threading.Event,
    tag: str,
    budget: Usage | None = None,
    check: Callable[[Report], None] | None = None,
    written: Callable[[], list[str]] | None = None,
    conversation: ConversationFolder | None = None,
    contact: Contact | None = None,
    project: ProjectFiles | None = None,
) -> AgentOutcome:
    """Run an agent, and again after an invalid report or a kill, within one time and budget (0: no limit).

    It goes on in the `conversation` that is kept there, and starts afresh if the program cannot.
    """
    access = Access(cwd, request.stage == "build", (*readable, *map(Path, request.pictures)))
    if app := request.app:
        spec = replace(spec, servers=(*spec.servers, McpServer("browser", app.browser, of_the_machine=True)))
        access = replace(access, also_writable=(Path(app.screenshots),), hosts=host_of(app.url))
    access = replace(access, named=named_paths(spec))
    limit, contact = budget or Usage(), contact or Contact()

    def again(before: AgentOutcome, request: AgentRequest, why: str) -> AgentOutcome:
        spent = before.usage
        if 0 < limit.tokens <= spent.tokens or 0 < limit.usd <= spent.usd:
            return replace(before, failure="budget", message=explain(adapter_for(spec), Fault("budget")), killed=False)
        contact.on_step(Step("relay", why))
        left = Usage(tokens=max(limit.tokens - spent.tokens, 0), usd=max(limit.usd - spent.usd, 0))
        after = attempts.make(request, timeout - spent.seconds, left)
        transcript = before.transcript + f"\n[{why}]\n".encode(errors="replace") + after.transcript
        return replace(after, usage=spent + after.usage, transcript=transcript, resumed=before.resumed)

    def afresh_if_lost(outcome: AgentOutcome, request: AgentRequest) -> AgentOutcome:
        if outcome.failure != "crashed" or outcome.answered or outcome.killed or not attempts.resumed:
            return outcome
        attempts.conversation.forget()
        why = "Relay started afresh, since the agent could not go on with its conversation"
        return again(replace(outcome, resumed=False), request, why)

    with ExitStack() as own:
        kept = conversation or ConversationFolder(own.enter_context(scratch.folder()) / "conversation")
        project = project or ProjectFiles(own.enter_context(scratch.folder()))
        attempts = Attempts(spec, access, sandbox, stop, tag, check, kept, contact, project)
        first = afresh_if_lost(attempts.make(request, timeout, limit), request)
        if first.failure != "invalid" and not first.killed:
            return first
        if first.killed and written:
            request = request.model_copy(update={"cut_short": tuple(written())})
        request = request.model_copy(update={"problem": first.problem})
        refused = f"Relay refused this report and asked again: {first.problem}"
        why = "Relay started the agent again, since it was killed" if first.killed else refused
        attempts.is_last = True
        second = afresh_if_lost(again(first, request, why), request)
    if first.killed and second.killed and not second.out_of_memory:
        return replace(second, message=explain(adapter_for(spec), Fault("crashed", "killed twice, perhaps for memory")))
    return second


def probe(spec: AgentSpec, sandbox: Sandbox, cwd: Path | None = None) -> str | None:
    """Say what is wrong with an agent's set-up, if anything. Calls no model, so a revoked key goes unnoticed."""
    adapter = adapter_for(spec)
    if not sandbox.finds(adapter.program[0], cwd or Path.cwd(), adapter.env):
        return explain(adapter, Fault("missing", "not found, or not executable"))
    for server in (server for server in spec.servers if "/" not in server.command[0]):
        if not sandbox.finds(server.command[0], Path(), {**adapter.env, **server.env}):
            return f"The MCP server `{server.name}` needs {server.command[0]}, which is not on PATH. Install it."
    if adapter.login_check is None:
        return None
    with scratch.folder() as folder, ExitStack() as cleanup:
        access = Access(folder, writable=False, named=named_paths(spec))
        try:
            access = confined(adapter, access, sandbox, folder, cleanup)
        except OSError as error:
            return explain(adapter, Fault("missing", str(error)))
        ask = partial(
            run, access=access, sandbox=sandbox, env=spec.env, timeout=30, stop=threading.Event(), tag="probe"
        )
        if (version := ask((*adapter.program, "--version"))).exit_code != 0:
            return explain(adapter, Fault("missing", last_line(version.output) or version.ended))
        if not adapter.has_key() and ask((*adapter.program, *adapter.login_check)).exit_code != 0:
            return explain(adapter, Fault("login"))
    return None
