"""Asks an agent for one report. An agent's fault is an outcome, never an exception."""

import re
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from relay_events.agents.adapter import Adapter, AgentSpec, Failure, Fault, RunContext, last_line
from relay_events.agents.briefs import instructions
from relay_events.agents.logins import lent
from relay_events.agents.protocol import AgentRequest, InvalidReport, Report
from relay_events.agents.registry import ADAPTERS
from relay_events.agents.validation import validate
from relay_events.aggregates.terms import Usage
from relay_events.sandbox import environment, scratch
from relay_events.sandbox.run import find_program, run
from relay_events.sandbox.sandbox import Access, Sandbox

__all__ = ["AgentOutcome", "AgentSpec", "ask_agent", "probe"]

_MESSAGES: dict[Failure, str] = {
    "invalid": "{name} gave an invalid report twice{detail}.",
    "missing": "{name} could not be started{detail}. {install}.",
    "login": "{name} has no valid login{detail}. {log_in}.",
    "rate_limit": "{name} met a limit or an outage at its provider{detail}. The lane waits and tries again.",
    "timeout": "{name} did not finish in time. Raise limits.stage_minutes or split the task, then retry the lane.",
    "stopped": "{name} was stopped before it had finished.",
    "budget": "{name} used up the lane's budget. Raise limits.lane_usd or limits.lane_tokens, then retry the lane.",
    "crashed": "{name} failed{detail}.",
}


@dataclass(frozen=True)
class AgentOutcome:
    """Either a report or a failure. Usage and transcript cover both tries; nothing in them is masked yet."""

    report: Report | None
    failure: Failure | None = None
    message: str = ""
    retry_after: float | None = None
    usage: Usage = Usage()  # noqa: RUF009 (frozen)
    model: str | None = None
    transcript: bytes = b""
    killed: bool = False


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
) -> AgentOutcome:
    """Run an agent, and again after an invalid report or a kill, within one time and budget (0: no limit)."""
    access = Access(cwd, request.stage == "build", (*readable, *map(Path, request.pictures)), named=_named(spec))
    attempt = partial(_attempt, spec, access, sandbox, stop, tag, check)
    budget = budget or Usage()
    first, problem = attempt(request, timeout, budget)
    if problem is None and not first.killed:
        return first
    spent = first.usage
    if 0 < budget.tokens <= spent.tokens or 0 < budget.usd <= spent.usd:
        return replace(first, failure="budget", message=_message(_adapter(spec), Fault("budget")))
    left = Usage(tokens=max(budget.tokens - spent.tokens, 0), usd=max(budget.usd - spent.usd, 0))
    if first.killed and written:
        request = request.model_copy(update={"cut_short": tuple(written())})
    second, _ = attempt(request.model_copy(update={"problem": problem}), timeout - spent.seconds, left)
    why = f"Relay refused this report and asked again: {problem}" if problem else "It was killed, and started again"
    seam = f"\n[{why}]\n".encode(errors="replace")
    if first.killed and second.killed:
        second = replace(second, message=_message(_adapter(spec), Fault("crashed", "killed twice, perhaps for memory")))
    return replace(second, usage=spent + second.usage, transcript=first.transcript + seam + second.transcript)


def probe(spec: AgentSpec, sandbox: Sandbox, cwd: Path | None = None) -> str | None:
    """Say what is wrong with an agent's set-up, if anything. Calls no model, so a revoked key goes unnoticed."""
    adapter = _adapter(spec)
    if not find_program(adapter.program[0], cwd or Path.cwd(), adapter.env):
        return _message(adapter, Fault("missing", "not found, or not executable"))
    if adapter.login_check is None:
        return None
    with scratch.folder() as folder, ExitStack() as cleanup:
        access = Access(folder, writable=False, named=_named(spec))
        try:
            access = _confined(adapter, access, sandbox, folder, cleanup)
        except OSError as error:
            return _message(adapter, Fault("missing", str(error)))
        ask = partial(
            run, access=access, sandbox=sandbox, env=spec.env, timeout=30, stop=threading.Event(), tag="probe"
        )
        if (version := ask((*adapter.program, "--version"))).exit_code != 0:
            return _message(adapter, Fault("missing", last_line(version.output) or version.ended))
        if not adapter.has_key() and ask((*adapter.program, *adapter.login_check)).exit_code != 0:
            return _message(adapter, Fault("login"))
    return None


def _attempt(
    spec: AgentSpec,
    access: Access,
    sandbox: Sandbox,
    stop: threading.Event,
    tag: str,
    check: Callable[[Report], None] | None,
    request: AgentRequest,
    timeout: float,
    budget: Usage,
) -> tuple[AgentOutcome, str | None]:
    """Run one fresh session, and say what was wrong with its report."""
    adapter = _adapter(spec)

    def overspent() -> bool:
        return 0 < budget.tokens < adapter.usage.tokens or 0 < budget.usd < adapter.usage.usd

    def read_line(line: bytes) -> bool:
        adapter.read_line(line)
        return overspent() or adapter.fault is not None

    with scratch.folder() as folder, ExitStack() as cleanup:
        try:
            access = _confined(adapter, access, sandbox, folder, cleanup)
        except OSError as error:
            return AgentOutcome(None, "missing", _message(adapter, Fault("missing", str(error)))), None
        few_hosts = sandbox.active and sandbox.grants().hosts is not None
        context = RunContext(
            replace(access, readable=(*access.readable, folder)), sandbox.active, folder, budget, few_hosts
        )
        launch = adapter.launch(request.model_copy(update={"instructions": instructions(request)}), context)
        finished = run(
            launch.argv,
            access=launch.access,
            sandbox=sandbox,
            env={**launch.env, **spec.env, "RELAY_LANE": str(request.lane.number)},
            stdin=launch.stdin.encode(errors="replace"),
            timeout=timeout,
            stop=stop,
            tag=tag,
            on_line=read_line,
        )
        adapter.read_files()
    report, problem = None, None
    if overspent():
        fault: Fault | None = Fault("budget")
    elif finished.ended != "exited":
        fault = adapter.fault or Fault(finished.ended, last_line(finished.stderr))
    elif not (fault := adapter.fault_at_exit(finished)):
        try:
            checked = validate(adapter.report, request)
            if check:
                check(checked)
            report = checked
        except InvalidReport as error:
            fault, problem = Fault("invalid", error.message), error.message
    usage = adapter.usage + Usage(seconds=finished.seconds)
    outcome = AgentOutcome(
        report, usage=usage, model=adapter.model and _plain(adapter.model), transcript=finished.output
    )
    if fault:
        message = " ".join(filter(None, (_message(adapter, fault), finished.kept_from)))
        killed = finished.killed and fault.failure == "crashed"
        outcome = replace(outcome, failure=fault.failure, message=message, retry_after=fault.retry_after, killed=killed)
    return outcome, problem


def _confined(adapter: Adapter, access: Access, sandbox: Sandbox, folder: Path, cleanup: ExitStack) -> Access:
    """Give the program a home in `folder`, and lend it the person's login until the clean-up."""
    if not sandbox.active:
        return access
    (home := folder / "home").mkdir()
    access = adapter.confine(access, home)
    if login := adapter.login():
        # It sees nothing that a lane wrote, and is never stopped half way: the new token would be lost.
        empty = cleanup.enter_context(scratch.folder())
        alone = Access(empty, False, also_writable=(login.file.parent,), named=access.named, hosts=login.hosts)
        renew = partial(run, (*adapter.program, *login.renewal), access=alone, sandbox=sandbox, env=adapter.spec.env)
        renew = partial(renew, timeout=120, stop=threading.Event(), tag="login")
        cleanup.enter_context(lent(login, home / login.file.name, renew))
    return access


def _named(spec: AgentSpec) -> tuple[str, ...]:
    """The words of an agent's settings that may be paths, as in `--config=/path`."""
    words = (*(spec.command or ()), *spec.env.values())
    return (*words, *(word.partition("=")[2] for word in words))


def _adapter(spec: AgentSpec) -> Adapter:
    adapter: type[Adapter] = resolve_name(ADAPTERS[spec.use])
    return adapter(spec, {**environment.inherited(model_keys=True), **spec.env})


def _message(adapter: Adapter, fault: Fault) -> str:
    name = Path(adapter.program[0]).name if adapter.spec.use == "command" else adapter.spec.use
    detail = _plain(fault.detail).rstrip(".")
    return _MESSAGES[fault.failure].format(
        name=f"The agent `{name}`", detail=detail and f" ({detail})", install=adapter.install, log_in=adapter.log_in
    )


def _plain(text: str, limit: int = 400) -> str:
    """Make one printable line, cut between words so that a secret in it can still be masked."""
    line = " ".join(re.sub(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())
    return line if len(line) <= limit else line[:limit].rpartition(" ")[0] + " …"
