"""Runs one tiny lane with the project's real agents, in a scratch repository with a log of its own."""

import os
import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from chatops import hosting, story
from chatops.setup.findings import Diagnosis
from relay_events.aggregates.base import Actor
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.run import RunFinished, RunStarted
from relay_events.application.lanes import commands as lanes
from relay_events.bootstrap import Relay
from relay_events.git.program import Git
from relay_events.sandbox import scratch
from relay_events.settings_file import FILE_NAME
from relay_events.text import toml_value

MOST_USD, MOST_TOKENS, STAGE_MINUTES = 2, 300_000, 5
COST = (
    "One tiny lane now runs with your real agents, in a scratch repository. It costs a little: "
    f"three to six short runs, stopped at ${MOST_USD} or {MOST_TOKENS:,} tokens. Ctrl-C ends it."
)
PROMPT = 'Fix the typo in README.md: "Helo" must read "Hello". Change nothing else.'
_FILES = {"README.md": "# Greeter\n\nHelo, world.\n", "test.sh": 'test -s README.md && echo "The README is there."\n'}
_CONFIG = {"user.name": "doctor", "user.email": "doctor@example.com", "commit.gpgsign": "false"}
_POLL_SECONDS = 0.1


def try_a_lane(project: Relay, base: str, starting: Callable[[str], None]) -> Iterator[Diagnosis]:
    """Run the lane. Agents' scripts come from the project's `base`, and `starting` hears of each run."""
    with _scratch_project(project, base) as relay:
        began = time.monotonic()
        relay.app.do(Actor(kind="person", name="doctor", via="cli"), lanes.add, PROMPT)
        _work(relay, starting)
        yield _diagnosis(relay, time.monotonic() - began)


@contextmanager
def _scratch_project(project: Relay, base: str) -> Iterator[Relay]:
    settings, files = _settings(project), {**_scripts(project, base), **_FILES}
    with ExitStack() as cleanup:
        root = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="relay-doctor-")))
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode(errors="surrogateescape"))
            (root / name).chmod(0o755 if text.startswith("#!") else 0o644)
        git = Git(root)
        git("init", "--quiet", "--template=", "--initial-branch=main")
        for key, value in _CONFIG.items():
            git("config", key, value)
        git("add", "--all", "--force")
        git("commit", "--quiet", "--no-verify", "--message=Greet the world")
        # It stays out of git, since an agent's `env` may hold a key.
        (root / FILE_NAME).write_text(
            "".join(f"{key} = {toml_value(value)}\n" for key, value in settings.items()), "utf-8"
        )
        if store := os.environ.pop("RELAY_STORE", None):
            cleanup.callback(os.environ.update, RELAY_STORE=store)
        relay = Relay(root)
        cleanup.callback(scratch.remove, relay.folder)
        yield cleanup.enter_context(closing(relay))


def _settings(project: Relay) -> dict[str, Any]:
    """Keep the project's agents and sandbox. A role with an agent of its own is made to run too."""
    own, grants = project.settings(), project.sandbox.grants()
    agents, limits = own.agents, own.limits
    tested = agents.for_role("test") not in (
        agents.for_role("plan"),
        agents.for_role("build"),
        agents.for_role("review"),
    )
    return {
        "project": f"doctor-{secrets.token_hex(4)}",
        "base": "main",
        "sandbox": own.sandbox,
        "container": own.container.model_dump() | {"image": next(iter(project.sandbox.stamp()), None)},
        "checks": {
            "test": "sh test.sh",
            "test_agent": "always" if tested else "auto",
            "risky": ["README.md"] if agents.second else [],
        },
        "agents": agents.model_dump(mode="json", exclude_unset=True),
        "access": {"read": [*map(str, grants.read)], "write": [*map(str, grants.write)], "hosts": grants.hosts},
        "limits": {
            "rounds": 1,
            "stage_minutes": min(limits.stage_minutes, STAGE_MINUTES),
            "lane_usd": min(limits.lane_usd or MOST_USD, MOST_USD),
            "lane_tokens": min(limits.lane_tokens or MOST_TOKENS, MOST_TOKENS),
        },
    }


def _scripts(project: Relay, base: str) -> dict[str, str]:
    """Read the files of the project that an agent's command names."""
    words = (word for _, agent in project.settings().agents if agent for word in agent.command or ())
    named = set(map(os.path.normpath, words)).intersection(project.repo.files(base))
    return {path: (project.repo.read(base, path) or b"").decode(errors="surrogateescape") for path in named}


def _work(relay: Relay, starting: Callable[[str], None]) -> None:
    """Work until nothing can move. A provider's limit ends it too, where a real lane would wait."""
    stop, seen = threading.Event(), 0
    with hosting.stopping_on_signals() as interrupted, ThreadPoolExecutor(1) as thread:
        work = thread.submit(relay.runner.leader.work, stop, until_idle=True)
        try:
            while not (wait([work], _POLL_SECONDS).done or interrupted.is_set()):
                for entry in relay.views.events(after=seen, types=[RunStarted]):
                    seen = entry["position"]
                    starting(f"the scratch lane's {entry['data']['task']}")
                if relay.views.lane(1)["waits_for"] == "provider":
                    break
        finally:
            stop.set()
        work.result()
    if interrupted.is_set():
        raise KeyboardInterrupt


def _diagnosis(relay: Relay, seconds: float) -> Diagnosis:
    row, spent = relay.views.lane(1), relay.app.snapshots.get(Lane, 1).effort.spent
    runs = [entry["data"] for entry in relay.views.events(types=[RunFinished]) if entry["data"]["agent"]]
    if blocked := story.blockage(relay, row):
        cause = " ".join((f"The scratch lane was blocked. {blocked.cause}", *blocked.findings))
        return Diagnosis("failed", cause, "\n".join(blocked.output.lines) if blocked.output else None)
    if cards := relay.views.live_cards():
        return Diagnosis(
            "warning", f"An agent answered, but with a question, so no more was tried: {cards[0]['title']}"
        )
    if row["state"] != "landed":
        return Diagnosis("failed", f"The scratch lane did not land. {runs[-1]['message'] if runs else row['reason']}")
    if b"Hello, world" not in (relay.repo.read("main", "README.md") or b""):
        return Diagnosis("failed", "The scratch lane landed without its typo fixed. Check the agents and their models.")
    agents = dict.fromkeys(f"{run['agent']} ({run['model']})" if run["model"] else run["agent"] for run in runs)
    cost = [f"{spent.tokens:,} tokens" * bool(spent.tokens), f"${spent.usd:.2f}" * bool(spent.usd)] if spent else []
    took = ", ".join(filter(None, (f"{len(runs)} runs", f"{seconds:.0f} s", *cost)))
    where = "in the sandbox" if relay.sandbox.active else "with no sandbox"
    return Diagnosis("passed", f"A lane landed through {' and '.join(agents)}, {where}: {took}.")
