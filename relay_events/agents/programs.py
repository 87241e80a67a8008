"""Sets an agent's program up for a run or a probe, and words its faults."""

import filecmp
import os
import re
import threading
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from relay_events.agents.adapter import Adapter, AgentSpec
from relay_events.agents.faults import Failure, Fault
from relay_events.agents.logins import lent
from relay_events.agents.registry import ADAPTERS, PROGRAMS
from relay_events.agents.servers import McpServer, write_launcher
from relay_events.agents.skills import ProjectFiles
from relay_events.agents.trimming import without_colours
from relay_events.sandbox import environment, scratch
from relay_events.sandbox.beside import serve_beside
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
    own = adapter.confine(access, home)
    access = replace(own, also_writable=(*own.also_writable, *access.also_writable), hosts=(*own.hosts, *access.hosts))
    if login := adapter.login():
        # It sees nothing that a lane wrote, and is never stopped half way: the new token would be lost.
        empty = cleanup.enter_context(scratch.folder())
        alone = Access(empty, False, also_writable=(login.file.parent,), named=access.named, hosts=login.hosts)
        renew = partial(run, (*adapter.program, *login.renewal), access=alone, sandbox=sandbox, env=adapter.spec.env)
        renew = partial(renew, timeout=120, stop=threading.Event(), tag="login")
        cleanup.enter_context(lent(login, home / login.file.name, renew))
    return access


def without_lanes_code(spec: AgentSpec, access: Access, sandbox: Sandbox, project: ProjectFiles) -> Access | Fault:
    """Hide what the program would load from the worktree. Where that cannot be done, it must be as on the base."""
    names, root = PROGRAMS[spec.use].always_loads if spec.use in PROGRAMS else (), access.cwd.resolve()
    for name in names:
        path, real = root / name, Path(os.path.realpath(root / name))
        # A link that leads out of the worktree may lead somewhere else in the sandbox.
        if sandbox.active and root not in real.parents:
            return Fault("crashed", f"{name} is a link out of the worktree, to what the agent would run")
        if not sandbox.active and path.exists() and not _is_same(path, project.root / name):
            return Fault("crashed", f"the lane has changed {name}, which only the sandbox can keep from being run")
    return replace(access, hidden=tuple(root / name for name in names))


def launchers(
    adapter: Adapter, folder: Path, project: ProjectFiles, access: Access, sandbox: Sandbox, cleanup: ExitStack
) -> dict[str, Path]:
    """A server gets the person's variables less any model key, and none of the agent's own."""
    persons, keys = environment.inherited(model_keys=False), adapter.key_names()
    dropped = {*environment.model_keys_in(adapter.env), *keys, *adapter.spec.env}
    restored = {name: persons[name] for name in adapter.spec.env if name in persons and name not in keys}
    write, scripts = partial(write_launcher, start_in=project.root, worktree=access.cwd), dict[str, Path]()
    for server in adapter.spec.servers:
        script = write(replace(server, env={**restored, **server.env}), folder, unset=dropped)
        if sandbox.has_image and (server.of_the_machine or sandbox.image_lacks(server.command[0])):
            (own := folder / f"beside-{len(scripts)}").mkdir()
            bridge = serve_beside(script, own / "socket", access, sandbox, cleanup)
            script = write(McpServer(server.name, bridge), own, unset=())
        scripts[server.name] = script
    return scripts


def named_paths(spec: AgentSpec) -> tuple[str, ...]:
    """The words of an agent's settings that may be paths, as in `--config=/path`."""
    servers = (word for server in spec.servers for word in (*server.command, *server.env.values()))
    words = (*(spec.command or ()), *spec.env.values(), *servers)
    return (*words, *(word.partition("=")[2] for word in words))


def adapter_for(spec: AgentSpec) -> Adapter:
    adapter: type[Adapter] = resolve_name(ADAPTERS[spec.use])
    return adapter(spec, {**environment.inherited(model_keys=True), **spec.env})


def explain(adapter: Adapter, fault: Fault) -> str:
    """Say what went wrong, and what to do about it."""
    name = Path(adapter.program[0]).name if adapter.spec.use not in PROGRAMS else adapter.spec.use
    detail = plain(fault.detail).rstrip(".")
    return _MESSAGES[fault.failure].format(
        name=f"The agent `{name}`", detail=detail and f" ({detail})", install=adapter.install, log_in=adapter.log_in
    )


def plain(text: str, limit: int = 400) -> str:
    """Make one printable line, cut between words so that a secret in it can still be masked."""
    line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", without_colours(text)).split())
    return line if len(line) <= limit else line[:limit].rpartition(" ")[0] + " …"


def _is_same(ours: Path, base: Path) -> bool:
    """Whether each file at or below `ours` is on the base too."""
    if ours.is_dir():
        return base.is_dir() and all(_is_same(entry, base / entry.name) for entry in ours.iterdir())
    return ours.is_file() and base.is_file() and filecmp.cmp(ours, base, shallow=False)
