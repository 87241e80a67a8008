"""What a server, a standby and a worker cost while nothing happens. Run: python -m benchmarks.idle [NATS_SERVER]"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from relay_events.log.server import private_server

RELAY = Path(sys.executable).with_name("relay")
SECONDS = 60
SETTINGS = """project = "idle"
store = "{store}"
base = "main"
checks.test = "true"
agents.default = {{ use = "command", command = ["false"] }}
land.remote = "."
workers.enabled = true
"""
ROLES = {
    "server": (("serve", "--port", "0"), "runs the project"),
    "standby": (("serve", "--port", "0"), "follows it"),
    "worker": (("worker",), "Ready for runs"),
}


@contextmanager
def running(folder: Path, role: str) -> Iterator[psutil.Process]:
    arguments, ready = ROLES[role]
    env = {"PATH": os.defpath, "HOME": str(folder), "RELAY_HOME": str(folder / role)}
    with subprocess.Popen(
        [RELAY, *arguments], cwd=folder / "shop", env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            said = ""
            while process.stderr and ready not in said:
                if not (line := process.stderr.readline()):
                    sys.exit(f"The {role} did not start. {said}")
                said += line
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


def used(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:4])


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        store = stack.enter_context(private_server(folder / "nats", Path(sys.argv[1]) if sys.argv[1:] else None))
        subprocess.run(["git", "init", "-q", "-b", "main", folder / "shop"], check=True)
        commit = "git -c user.name=Idle -c user.email=idle@example.com commit -q --allow-empty -m Start"
        subprocess.run(commit.split(), cwd=folder / "shop", check=True)
        (folder / "shop" / "relay.toml").write_text(SETTINGS.format(store=store))
        processes = {role: stack.enter_context(running(folder, role)) for role in ROLES}
        time.sleep(3)
        before = {role: used(process) for role, process in processes.items()}
        time.sleep(SECONDS)
        for role, process in processes.items():
            print(f"{role:8} {(used(process) - before[role]) / SECONDS:.2%} of a core")


if __name__ == "__main__":
    main()
