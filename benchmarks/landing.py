"""Lands 32 ready branches behind a 2-second test suite: with Relay, with mergetrain, and one at a time.

    python -m venv /tmp/peer && /tmp/peer/bin/pip install mergetrain==3.7.1
    python -m benchmarks.landing --mergetrain /tmp/peer/bin/mergetrain

Each pushes to a bare remote of its own, and none uses a sandbox.
The clock runs from when all are ready until the program has exited. The base last moves somewhat before that.

The unattended mode is mergetrain's fastest. One of Relay's test runs is the base's, made while the lanes wait, and its
time includes putting worktrees and branches away, which the others leave. With all good, the targets are mergetrain's
time and a quarter of the serial test runs.
"""

import argparse
import compileall
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tests.support import repos
from tests.support.project import RELAY, TEST_SH, Project

Changes = Sequence[dict[str, str | None]]
Lander = Callable[[], object]
START = {"test.sh": TEST_SH, "shared.txt": "shared\n"}


class Result(NamedTuple):
    seconds: float
    base_moved: float
    test_runs: int
    landed: int


def changes(lanes: int, clash: bool) -> Changes:
    """With `clash`, one needs a file that a later one deletes."""
    each: list[dict[str, str | None]] = [{f"feature{n}.txt": f"feature {n}\n"} for n in range(lanes)]
    if clash:
        each[lanes // 3]["checks/shared.sh"] = "test -e shared.txt\n"
        each[lanes * 3 // 4]["shared.txt"] = None
    return each


def run(folder: Path, *command: str | Path) -> int:
    return subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode


def with_relay(folder: Path, each: Changes, suite: str) -> Lander:
    """An owner's review holds the lanes at the gate. A quick check at Test leaves no result to reuse."""
    os.environ["RELAY_HOME"] = str(folder / "state")
    checks = {"test": suite, "quick": "echo quick", "parallel": None}
    project = Project(folder).create(START, checks=checks, land={"remote": "origin"}, owners={"review": "always"})
    repos.add_remote(project.root, folder / "remote.git")
    for number, files in enumerate(each):
        project.script(f"Change {number}.", build=[{"write": files}])
    project.run(*(f"Change {number}." for number in range(len(each))), code=3)
    project.relay("review", "R1", "--approve")
    return partial(run, project.root, RELAY, "run")


def branches(folder: Path, each: Changes, start: dict[str, str]) -> Path:
    root = repos.make_repo(folder / "shop", start)
    repos.add_remote(root, folder / "remote.git")
    for number, files in enumerate(each):
        repos.git(root, "worktree", "add", "-q", "-b", f"change-{number}", folder / f"change-{number}")
        repos.commit(folder / f"change-{number}", files)
    return root


def with_mergetrain(program: Path, folder: Path, each: Changes, suite: str) -> Lander:
    """Its unattended mode, which is its fastest: one pass tests and pushes."""
    settings = f"version: 2\nproject:\n  name: shop\ngates:\n  - name: tests\n    run: {json.dumps(suite)}\n"
    root = branches(folder, each, {**START, ".mergetrain.yaml": settings, ".gitignore": ".mergetrain/\n"})
    for name in (f"change-{number}" for number in range(len(each))):
        if run(root, program, "enqueue", "--auto", "--task", name, "--branch", name, "--worktree", folder / name):
            raise SystemExit(f"mergetrain refused {name}")
    return partial(run, root, program, "daemon", "--once")


def one_at_a_time(folder: Path, each: Changes, suite: str) -> Lander:
    root = branches(folder, each, START)
    land = (
        f"git merge -q --no-edit change-$n && ({suite}) && git push -q origin main || git reset -q --hard origin/main"
    )
    return partial(run, root, "sh", "-c", f"for n in $(seq 0 {len(each) - 1}); do {land}; done")


def measure(prepare: Callable[[Path, Changes, str], Lander], each: Changes, seconds: float) -> Result:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        land = prepare(folder, each, f"echo run >> {folder}/runs; sleep {seconds}; sh test.sh")
        began = time.time()
        land()
        took, moved = time.time() - began, (folder / "remote.git/refs/heads/main").stat().st_mtime - began
        landed = repos.git(folder / "remote.git", "ls-tree", "--name-only", "main").count("feature")
        return Result(took, moved, len((folder / "runs").read_text().split()), landed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mergetrain", type=Path, required=True, help="the mergetrain program")
    parser.add_argument("--lanes", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=2, help="how long the test suite takes")
    options = parser.parse_args()
    os.environ.update(repos.NO_SETTINGS)
    for package in ("relay_events", "chatops", "owners"):  # As pip has done for mergetrain.
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    ways: dict[str, Callable[[Path, Changes, str], Lander]] = {
        "Relay": with_relay,
        "mergetrain": partial(with_mergetrain, options.mergetrain),
        "one at a time": one_at_a_time,
    }
    for clash in (False, True):
        results = {name: measure(way, changes(options.lanes, clash), options.seconds) for name, way in ways.items()}
        print("One clashing pair" if clash else "All good")
        for name, (took, moved, runs, landed) in results.items():
            print(f"  {name:<14}{took:6.2f} s (base moved at {moved:5.2f}) {runs:4} test runs {landed:4} landed")
        relay, peer, serial = results.values()
        time_share, run_share = relay.seconds / peer.seconds, relay.test_runs / serial.test_runs
        print(f"  Relay: {time_share:.2f} of mergetrain's time, {run_share:.2f} of serial runs")


if __name__ == "__main__":
    main()
