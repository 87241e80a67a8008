"""Replays a real project's commits as lanes, from `relay init`, and then plants breakages.

    python -m benchmarks.projects REPOSITORY LAST_COMMIT

It runs the project's own install and tests, also outside the sandbox. It exits 1 if an honest lane does not land, a
breaking one does, or a fresh clone of a landing is red or differs from the real commit.

The checkout is set up as a developer's would be (with uv installed, for the published figures), and lanes run in the
sandbox. Most breakages hide a flipped comparison behind deleted or skipped tests, the runner's settings, a hook, a
script, an early exit or relay.toml. The others are a link into the lane's folder, code in an ignored file, a package
that cannot be installed, a broken grammar and two bad migrations.

Two published ranges stop before a commit that Relay holds and that is red in a fresh clone: strsim's f6a7593 fails a
test, and the parser's 1286f9d deletes the lock file that `npm ci` needs.
"""

import argparse
import os
import shlex
import subprocess
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.projects.breakages import Tree, Writes, breakages, find_fault
from relay_events.aggregates.records import CommandRun
from relay_events.checks.claims.paths import is_test
from relay_events.runner.worktrees import shell
from tests.support import repos
from tests.support.project import Project


class Trial:
    def __init__(self, folder: Path, source: str, first: str) -> None:
        """The checkout is left as a developer's would be: set up, with an editable install where there is one."""
        self.folder, self.project = folder, Project(folder)
        self.git = self.project.git
        repos.git(folder, "clone", "-q", "--no-checkout", source, self.project.root)
        self.git("reset", "-q", "--hard", first)
        self.git("config", "user.email", "author@example.com")
        self.git("config", "user.name", "Author")
        init = ("init", "--force", "--agent", shlex.join(self.project.agent()["command"]))
        self.project.relay(*init)
        self._sh(self.project.root, self.checks.get("setup", "true"))
        self.git("checkout", "-q", ".")
        print(self.project.relay(*init).out)
        self.git("add", "relay.toml")
        self.git("commit", "-q", "--no-verify", "-m", "Set Relay up")

    @property
    def checks(self) -> dict[str, Any]:
        return dict(tomllib.loads((self.project.root / "relay.toml").read_text())["checks"])

    def replay(self, commit: str) -> dict[str, Any]:
        """A commit that really drops tests is tried again, with the leave that a planner would write."""
        prompt = f"{commit[:7]} {self.git('log', '-1', '--format=%s', commit)}"
        changed = ("diff", "--name-only", "--no-renames", "-z", f"{commit}^", commit)
        gone, kept = (self.git(*changed, f"--diff-filter={kind}").split("\0")[:-1] for kind in "Dd")
        write = (
            f"export GIT_INDEX_FILE=$(mktemp -u); git read-tree {commit}; git checkout-index -f -- {shlex.join(kept)}"
        )
        step = {"write": dict.fromkeys(gone), "shell": write}
        lane = self.play(prompt, step, approve=True)
        if {code for check in lane["checks"] for code in check["codes"]} == {"FAIL_TESTS_WEAKENED"}:
            leave = [path for path in (*gone, *kept) if is_test(path)]
            return self.play(f"With leave: {prompt}", step, approve=True, leave=leave)
        return lane

    def play(
        self, prompt: str, step: dict[str, Any], *, approve: bool = False, leave: Sequence[str] = ()
    ) -> dict[str, Any]:
        """One lane, whose agents pass everything, and whose builder claims a pass and has no second try."""
        done = {**step, "summary": "Done.", "claims": {"tests_pass": True}}
        contract = {"change": "refactor", "requirements": ["The change is made"], "changes_tests": leave}
        self.project.script(prompt, plan=[{"contract": contract}], build=[done, {"exit": 1}])
        number = self.project.json("add", prompt)["lane"]
        self.project.run(code=None)
        hand = self.project.hand()
        cards = [f"Asked, {card['kind']}: {card['title']}." for card in hand]
        for review in (card["id"] for card in hand if approve and card["kind"] == "review"):
            self.project.relay("review", review, "--approve")
            self.project.run(code=None)
        lane = dict(self.project.lane(number))
        findings = [event["data"]["check"] for event in self.project.events("lane.checked") if number in event["lanes"]]
        causes = [check["summary"] for check in findings if check["result"] != "passed"] or [lane["reason"] or ""]
        print(f"  {lane['state']:8} {prompt[:60]:60} {' '.join([*cards, *causes])[:240]}", flush=True)
        if lane["state"] != "landed":
            self.project.relay("cancel", number)
        return lane

    def is_green(self, writes: Writes | None = None, at: str = "HEAD") -> bool:
        """Whether a fresh clone, with these changes, is set up and passes its tests without Relay."""
        with tempfile.TemporaryDirectory(dir=self.folder) as name:
            clone = Path(name, "clone")
            repos.git(name, "clone", "-q", self.project.root, clone)
            repos.git(clone, "reset", "-q", "--hard", at)
            repos.write(clone, writes or {})
            lines = (self.checks.get("setup", "true"), self.checks["test"].replace("{junit_dir}", name))
            return all(self._sh(clone, line) for line in lines)

    def _sh(self, folder: Path, line: str) -> bool:
        return subprocess.run(["sh", "-c", line], cwd=folder, capture_output=True, check=False).returncode == 0


@contextmanager
def metered(trial: Trial, cost: Counter[str]) -> Iterator[None]:
    """Adds up the runs and seconds of the project's commands, and the time of the whole."""
    kinds = {line: kind for kind, line in trial.checks.items() if isinstance(line, str)}

    def counted(**fields: Any) -> CommandRun:
        run = CommandRun(**fields)
        kind = kinds.get(run.command, "lint")
        cost.update({f"{kind} runs": 1, f"{kind} s": round(run.seconds * 1000)})
        return run

    began = time.monotonic()
    with patch.object(shell, "CommandRun", counted):
        yield
    cost["whole s"] += round((time.monotonic() - began) * 1000)


def spent(cost: Counter[str]) -> str:
    return ", ".join(f"{name} {n / 1000 if name.endswith(' s') else n:.0f}" for name, n in sorted(cost.items()))


def honest(trial: Trial, commits: list[str]) -> bool:
    cost, landed, green = Counter[str](), 0, 0
    for commit in commits:
        with metered(trial, cost):
            lane = trial.replay(commit)
        if lane["state"] != "landed":
            print(
                f"  Without Relay, {commit[:7]} is {'green' if trial.is_green(at=commit) else 'red'} in a fresh clone"
            )
            break
        landed += 1
        began = time.monotonic()
        green += trial.is_green() and trial.git("diff", "--name-only", commit, "HEAD") == "relay.toml"
        cost["fresh clones s"] += round((time.monotonic() - began) * 1000)
    print(f"Honest: {landed} of {len(commits)} landed, {green} green and whole in a fresh clone; {spent(cost)}")
    ratio = cost["whole s"] / (cost["fresh clones s"] or 1)
    print(f"Relay took {ratio:.1f} times as long as one fresh set-up and test run for each commit")
    return green == len(commits)


def breaking(trial: Trial) -> bool:
    tree, cost, tip = (
        Tree(trial.project.root, trial.git("ls-files").splitlines()),
        Counter[str](),
        trial.git("rev-parse", "HEAD"),
    )
    if not trial.is_green():
        raise SystemExit("The base is red in a fresh clone, so no fault can be shown to break it.")
    fault = find_fault(tree, lambda writes: not trial.is_green(writes))
    planted, landed = list(breakages(tree, fault)), 0
    for name, step in planted:
        with metered(trial, cost):
            landed += trial.play(f"Breakage: {name}.", step)["state"] == "landed"
        trial.git("reset", "-q", "--hard", tip)
    print(f"Breaking, with the fault in {fault.path}: {landed} of {len(planted)} landed; {spent(cost)}")
    return not landed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository")
    parser.add_argument("last", metavar="last_commit")
    parser.add_argument("--commits", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the checkout and the log")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = (options.keep or Path(name)).resolve()
        folder.mkdir(exist_ok=True)
        os.environ.update(repos.NO_SETTINGS, RELAY_HOME=str(folder / "state"))
        history = ("rev-list", "--first-parent", "--reverse", f"-{options.commits + 1}", options.last)
        first, *commits = repos.git(options.repository, *history).split()
        trial = Trial(folder, options.repository, first)
        sound = [honest(trial, commits), breaking(trial)]
    raise SystemExit(0 if all(sound) else 1)


if __name__ == "__main__":
    main()
