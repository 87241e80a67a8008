"""The released Relay, for benchmarks that take it as their yardstick."""

import subprocess
import sys
from pathlib import Path

RELEASED = "8efed00"
ROOT = Path(__file__).resolve().parents[1]


def released(folder: Path) -> Path:
    """Install the released commit, with the versions that it pinned."""
    source, program = folder / "source", folder / "venv/bin/relay"
    if not program.exists():
        source.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        subprocess.run(["tar", "-x"], cwd=source, input=archive, check=True)
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        subprocess.run([program.with_name("pip"), "install", "-qc", "constraints.txt", "."], cwd=source, check=True)
    return program
