"""Sets an agent's program up for a run or a probe, and words its faults."""

import re
import threading
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from relay_events.agents.adapter import Adapter, AgentSpec
from relay_events.agents.faults import Failure, Fault
from relay_events.agents.logins import lent
from relay_events.agents.registry import ADAPTERS
from relay_events.sandbox import environment, scratch
from relay_events.sandbox.run import run
from relay_events.sandbox.sandbox import Access, Sandbox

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


def confined(adapter: Adapter, access: Access, sandbox: Sandbox, folder: Path, cleanup: ExitStack) -> Access:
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


def named_paths(spec: AgentSpec) -> tuple[str, ...]:
    """The words of an agent's settings that may be paths, as in `--config=/path`."""
    words = (*(spec.command or ()), *spec.env.values())
    return (*words, *(word.partition("=")[2] for word in words))


def adapter_for(spec: AgentSpec) -> Adapter:
    adapter: type[Adapter] = resolve_name(ADAPTERS[spec.use])
    return adapter(spec, {**environment.inherited(model_keys=True), **spec.env})


def explain(adapter: Adapter, fault: Fault) -> str:
    """Say what went wrong, and what to do about it."""
    name = Path(adapter.program[0]).name if adapter.spec.use == "command" else adapter.spec.use
    detail = plain(fault.detail).rstrip(".")
    return _MESSAGES[fault.failure].format(
        name=f"The agent `{name}`", detail=detail and f" ({detail})", install=adapter.install, log_in=adapter.log_in
    )


def plain(text: str, limit: int = 400) -> str:
    """Make one printable line, cut between words so that a secret in it can still be masked."""
    line = " ".join(re.sub(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())
    return line if len(line) <= limit else line[:limit].rpartition(" ")[0] + " …"
