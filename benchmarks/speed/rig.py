"""What the rows share: projects to measure in, and ways to run and time the installed `relay` there."""

import json
import os
import pty
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

from benchmarks.history import PROJECT, generate
from relay_events.git import disk
from relay_events.log.journal import Journal
from relay_events.log.nats.server import private_server
from relay_events.log.opening import open_journal

T = TypeVar("T")

RELAY = Path(sys.executable).with_name("relay")
AGENT = Path(__file__).with_name("agent.sh")
SMALL = 1_000
SETTINGS = f"""\
project = "{PROJECT}"
base = "main"
sandbox = "off"
checks.test = "sh -c true"
agents.default = {{ use = "command", command = ["sh", {json.dumps(str(AGENT))}] }}
"""
# A child's peak memory starts at its parent's, so a small process has to stand in between.
_METER = """
import os, sys, time
began = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print("\\n", 1000 * (time.perf_counter() - began), megabytes, used.ru_utime + used.ru_stime, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    milliseconds: float
    megabytes: float
    processor_seconds: float


@dataclass(frozen=True)
class Site:
    """A project: its checkout and its state."""

    folder: Path
    env: dict[str, str]

    @property
    def root(self) -> Path:
        return self.folder / "shop"

    def configure(self, *lines: str) -> None:
        (self.root / "relay.toml").write_text(SETTINGS + "\n".join(lines))

    def run(self, *command: str | Path, code: int = 0) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(command, cwd=self.root, env=self.env, input="", capture_output=True, text=True)
        if done.returncode != code:
            sys.exit(f"{str(command)[-300:]} exited {done.returncode}. {done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done

    def json(self, *arguments: str) -> Any:
        return json.loads(self.run(RELAY, *arguments, "--json").stdout)

    def link(self) -> str:
        """A sign-in link, which Relay prints only to a terminal."""
        screen, terminal = pty.openpty()
        with os.fdopen(screen) as shown, os.fdopen(terminal, "w") as out:
            subprocess.run([RELAY, "link"], cwd=self.root, env=self.env, stdout=out, check=True)
            return shown.readline().strip()

    def cost(self, *command: str | Path) -> Cost:
        return Cost(*map(float, self.run(sys.executable, "-Sc", _METER, *command).stderr.split()[-3:]))

    def journal(self, store: str = "local") -> AbstractContextManager[Journal]:
        return closing(open_journal(self.folder / "state" / PROJECT, store, PROJECT))

    @contextmanager
    def running(self, ready: str, *arguments: str, **env: str) -> Iterator[tuple[int, str]]:
        """A service's process id and what it has said, once that includes `ready`."""
        path = self.folder / f"{uuid4().hex}.out"
        with (
            path.open("w") as out,
            subprocess.Popen([RELAY, *arguments], cwd=self.root, env=self.env | env, stdout=out, stderr=out) as process,
        ):
            try:
                until(lambda: ready in path.read_text() or process.poll() is not None, pause=0.005)
                if process.poll() is not None:
                    sys.exit(f"`relay {arguments[0]}` did not start. {path.read_text()}")
                yield process.pid, path.read_text()
            finally:
                process.terminate()
                path.unlink()

    def serving(self) -> AbstractContextManager[tuple[int, str]]:
        return self.running("runs the project", "serve", "--port", "0")


@dataclass(frozen=True)
class Rig:
    scratch: Path
    kept: Path
    events: int
    waiting: int
    rounds: int
    nats_server: Path | None

    def folder(self) -> Path:
        return self.scratch / uuid4().hex

    def nats(self) -> AbstractContextManager[str]:
        return private_server(self.folder(), self.nats_server)

    def site(self, folder: Path) -> Site:
        """Nothing of the person's own is in its environment, and byte code is cached as it is in an installation."""
        env = {
            "PATH": f"{Path(shutil.which('git') or '').parent}:{os.defpath}",
            "HOME": str(folder),
            "RELAY_HOME": str(folder / "state"),
            "PYTHONPYCACHEPREFIX": str(self.kept / "bytecode"),
        }
        return Site(folder, env)

    def new_site(self, folder: Path, *settings: str) -> Site:
        site = self.site(folder)
        site.root.mkdir(parents=True)
        site.configure(*settings)
        site.run(
            "sh", "-ec", "git init -qb main; git config user.name Author; git config user.email author@example.com"
        )
        site.run("sh", "-ec", "git add .; git commit -qm Start")
        return site

    def once(self, name: str, make: Callable[[Path], object]) -> Site:
        """A project that is slow to make, and so is kept. Its settings name the agent of the checkout that made it."""
        folder = self.kept / name
        if disk.read(folder / "made") != bytes(AGENT):
            print(f"  (making {folder})", flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            (folder / "made").write_bytes(bytes(AGENT))
        return self.site(folder)

    def history(self, events: int) -> Site:
        """Whole lanes that have landed, and one that waits for an answer."""

        def make(folder: Path) -> None:
            generate(folder, events)
            site = self.site(folder)
            # Git's own upkeep would have done this to a repository of that age.
            site.run("git", "gc", "-q")
            site.configure("undo_seconds = 3600")
            site.run(RELAY, "run", "Ask", code=3)

        return self.once(f"events-{events}", make)


def until(condition: Callable[[], T | None], pause: float = 0.05, seconds: float = 600) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            sys.exit(f"Nothing happened in {seconds} s.")
        time.sleep(pause)
    return result
