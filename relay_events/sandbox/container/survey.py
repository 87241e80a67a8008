"""Looks into an image with its own shell: for its accounts and programs, and for the limits that really hold."""

import math
import os
import subprocess
from dataclasses import dataclass, replace
from functools import cache

from relay_events.errors import Refused
from relay_events.sandbox.container.engine import Engine, complaint
from relay_events.setting_values import Limit

_MEMORY_GB, _CPUS = 8, 4
# Without root, podman copies the whole image as it first starts it.
_FIRST_START_SECONDS = 900
_SURVEY = """
cd /sys/fs/cgroup
for file in memory.max memory/memory.limit_in_bytes; do read value < $file && echo "memory $value"; done
read quota period < cpu.max || { read quota < cpu/cpu.cfs_quota_us; read period < cpu/cpu.cfs_period_us; }
echo "cpu $quota $period"
while read -r line; do echo "account $line"; done < /etc/passwd
exit 0
"""
_FIND = 'cd /; PATH=$2; case $1 in /*) test -e "$1" && echo "$1";; *) command -v "$1";; esac; exit 0'


@dataclass(frozen=True)
class Survey:
    """`memory_gb` and `cpus` are None where a run has no such limit."""

    memory_gb: float | None
    cpus: float | None
    accounts: tuple[str, ...] = ()

    def options(self) -> list[str]:
        size = int((self.memory_gb or 0) * 2**30)
        memory = [f"--memory={size}", f"--memory-swap={size}", f"--shm-size={size}"] if size else []
        return [*memory, *([f"--cpus={self.cpus:g}"] if self.cpus else [])]


@cache
def survey(engine: Engine, image: str, memory_limit: Limit, cpu_limit: Limit) -> Survey:
    """Ask for the limits, read them back, and refuse unless they hold. An engine may ignore one, or fail on it."""
    memory_gb = None if memory_limit == "off" else memory_limit or _MEMORY_GB
    cpus = None if cpu_limit == "off" else min(cpu_limit or _CPUS, len(os.sched_getaffinity(0)))
    for asked in (Survey(memory_gb, cpus), Survey(memory_gb, None), Survey(None, cpus), Survey(None, None)):
        if (done := _shell(engine, image, asked.options(), _SURVEY)).returncode == 0:
            break
    else:
        raise _no_shell(engine, done)
    lines = [line.partition(" ") for line in os.fsdecode(done.stdout).splitlines()]
    said = {name: [int(word) for word in rest.split() if word.isdecimal()] for name, _, rest in lines}
    sizes, share = said.get("memory", []), said.get("cpu", [])
    processors = share[0] / share[1] if len(share) == 2 else os.cpu_count() or math.inf
    found = {"memory_gb": (memory_gb, sizes[0] / 2**30 if sizes else math.inf), "cpus": (cpus, processors)}
    if loose := [key for key, (limit, real) in found.items() if limit and real > limit + 0.01]:
        cause = f"{engine.name} cannot hold runs to {' or '.join(f'container.{key}' for key in loose)} here."
        needs = "Without root it needs cgroups v2, with `memory` and `cpu` delegated to you."
        off = " and ".join(f'{key} = "off"' for key in loose)
        raise Refused("no_sandbox", f"{cause} {needs} To run with no such limit, set {off} under [container].")
    return replace(asked, accounts=tuple(rest for name, _, rest in lines if name == "account"))


@cache
def find_in_image(engine: Engine, image: str, name: str, path: str) -> str | None:
    """Where the image has a program of that name on that PATH, or anything at that whole path."""
    if (done := _shell(engine, image, [], _FIND, name, path)).returncode:
        raise _no_shell(engine, done)
    return os.fsdecode(done.stdout).strip() or None


def _shell(
    engine: Engine, image: str, options: list[str], script: str, *words: str
) -> subprocess.CompletedProcess[bytes]:
    shell = ("--network=none", "--entrypoint=/bin/sh", image, "-c", script, "sh", *words)
    return engine.attempt(*engine.run_words(), *options, *shell, seconds=_FIRST_START_SECONDS)


def _no_shell(engine: Engine, done: subprocess.CompletedProcess[bytes]) -> Refused:
    cause = f"{engine.name} cannot run /bin/sh in the project's image ({complaint(done)})."
    return Refused("no_sandbox", f"{cause} Mend {engine.name}'s set-up, or use an image that has a shell.")
