"""Takes one prompt through one Relay, with the real Claude Code, and counts what Relay starts and sends."""

import json
import shlex
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.cost.model import Model
from benchmarks.cost.prompts import SHOP, Prompt
from relay_events.agents.trimming import without_colours
from tests.support import repos
from tests.support.model_server import ModelServer, Turn
from tests.support.project import toml

# It stands between Relay and the program, so both Relays are measured alike, and by neither's own word.
_METER = 'run=$(mktemp "$0/run-XXXXXX"); printf "%s\\0" "$@" > "$run.args"; tee "$run" | "$@"'
_MOST_ANSWERS, _MOST_SECONDS = 5, 900


class _Server(ModelServer):
    def handle_error(self, *arguments: Any) -> None:
        """Say nothing of a run that Relay stopped in the middle of a reply."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*arguments)


def cost_of(prompt: Prompt, relay: Path, folder: Path) -> Counter[str]:
    """Count runs, cold starts and characters. The lane is `right` if the final files land, and no others."""
    root, meter = folder / "shop", folder / "meter"
    meter.mkdir(parents=True)

    def run(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [relay, *arguments], cwd=root, env=env, input="", capture_output=True, text=True, timeout=_MOST_SECONDS
        )

    with _Server(Model(prompt, lambda text: run("tell", "1", text)), folder / "home") as server:
        env = {**server.environment(), "RELAY_HOME": str(folder / "state")}
        spec = server.spec("claude")
        spec = replace(spec, command=("sh", "-c", _METER, str(meter), *spec.command))
        agent = {"use": "claude", "command": spec.command, "model": spec.model, "env": spec.env}
        checks = {"test": f"{shlex.quote(sys.executable)} -m pytest --junitxml={{junit_dir}}/all.xml"}
        settings = {"sandbox": "off", "undo_seconds": 0, "specs": ["docs/specs/"], "checks": checks}
        repos.make_repo(root, {**SHOP, "relay.toml": toml({**settings, "agents": {"default": agent}})})
        done = run("run", prompt.text)
        for _ in range(_MOST_ANSWERS):
            if done.returncode == 3:
                for card in json.loads(run("hand", "--all", "--json").stdout):
                    run("answer", card["id"], "1")
                done = run("run")
    changed = [] if done.returncode else repos.git(root, "diff", "--name-only", "@~").split()
    landed = {path: (root / path).read_text() for path in changed}
    right = landed == prompt.versions[-1].files and not (done := run("audit", "verify")).returncode
    if not right:
        print(f"{relay} did not land the right files, or fails its audit:\n{done.stdout}{done.stderr}", flush=True)
    caught = right and prompt.fault is not None and '"lane.sent_back"' in run("log", "--json").stdout
    counts = Counter(right=right, caught=caught, to_model=sum(map(_size, server.turns)))
    return sum(map(_sent, meter.glob("*.args")), counts)


def _sent(arguments: Path) -> Counter[str]:
    words, given = arguments.read_text().split("\0"), arguments.with_suffix("").read_text()
    if "--input-format" in words:
        given = "".join(_text(json.loads(line)["message"]["content"]) for line in given.splitlines())
    options = dict(pairwise(words))
    given += options.get("--append-system-prompt", "")
    return Counter(
        runs=1,
        cold="--resume" not in words,
        characters=len(given),
        plain=len(without_colours(given)),
        with_schema=len(given) + len(options["--json-schema"]),
    )


def _text(content: str | list[dict[str, str]]) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _size(turn: Turn) -> int:
    """The whole request, with the program's own prompt and tools, and the conversation so far."""
    return len(json.dumps(turn.body, ensure_ascii=False))
