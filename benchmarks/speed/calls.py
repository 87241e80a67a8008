"""Records every git, agent and test call of one lane, and makes a shell script of them."""

import json
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.speed.rig import Cost, Rig

# With the time fixed, the script makes the very commits that Relay made.
_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2025-01-01T00:00:00Z")
_RECORDER = """#!{python} -S
import json, os, subprocess, sys
words, given = [{program!r}, *sys.argv[1:]], sys.stdin.buffer.read()
env = {{name: value for name, value in os.environ.items() if name.startswith(("GIT_", "RELAY_LANE", "LC_"))}}
with open({calls!r}, "a") as calls:
    print(json.dumps({{"words": words, "cwd": os.getcwd(), "env": env, "input": given.hex()}}), file=calls)
sys.exit(subprocess.run(words, input=given).returncode)
"""


def recorded_script(rig: Rig, relay: Path) -> tuple[int, Callable[[], Cost]]:
    """The number of calls, and a function that runs them on a fresh copy of the repository."""
    site, notes = rig.new_site(rig.folder()), rig.folder()
    shutil.copytree(site.folder, notes / "before")
    for name in ("git", "sh"):
        program = shutil.which(name, path=site.env["PATH"])
        (notes / name).write_text(_RECORDER.format(python=sys.executable, program=program, calls=f"{notes}/calls"))
        (notes / name).chmod(0o755)
    replace(site, env=site.env | _DATES | {"PATH": f"{notes}:{site.env['PATH']}"}).run(relay, "run", "Add a product")
    landed = site.run("git", "rev-parse", "main").stdout
    calls = [json.loads(line) for line in (notes / "calls").read_text().splitlines()]
    folders = set[Path]()
    (notes / "script").write_text("\n".join(_line(call, notes / str(n), folders) for n, call in enumerate(calls)))

    def run() -> Cost:
        shutil.rmtree(site.folder)
        shutil.copytree(notes / "before", site.folder)
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        cost = site.cost("sh", notes / "script")
        if site.run("git", "rev-parse", "main").stdout != landed:
            sys.exit("The script did not land the commit that Relay landed.")
        return cost

    return len(calls), run


def _line(call: dict[str, Any], given: Path, folders: set[Path]) -> str:
    """Adds to `folders` those that Relay made itself."""
    words, env = call["words"], call["env"]
    given.write_bytes(bytes.fromhex(call["input"]))
    folders.add(Path(words[2] if words[1] == "-C" else call["cwd"]))
    if env.get("GIT_INDEX_FILE", "").endswith(".tmp"):
        # Relay gives git a copy of the index, and renames it afterwards.
        index = Path(env["GIT_INDEX_FILE"]).with_name("index")
        folders.add(index.parent)
        env = {**env, "GIT_INDEX_FILE": str(index)}
    settings = " ".join(f"{name}={shlex.quote(value)}" for name, value in env.items())
    return f"cd {shlex.quote(call['cwd'])}; {settings} {shlex.join(words)} < {shlex.quote(str(given))}"
