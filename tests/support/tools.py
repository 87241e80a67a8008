"""Outside programs that tests need. `scripts/test` puts them in .tools/bin."""

import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
# An agent program on PATH may hold a person's login, so only the pinned install is ever used.
PINNED_ONLY = {"claude", "codex", "opencode", "gemini"}


def system_path():
    """A PATH with the system's programs, node and git, and without the person's own toolchains."""
    folders = [str(Path(found).parent) for name in ("node", "git") if (found := shutil.which(name))]
    return os.pathsep.join(dict.fromkeys([*folders, *os.defpath.split(os.pathsep)]))


def require(name):
    """The program's path. Without it the test is skipped, or fails in CI."""
    pinned = TOOLS / "bin" / name
    if pinned.exists():
        return pinned
    if name not in PINNED_ONLY and (found := shutil.which(name)):
        return Path(found)
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"{name} is missing: run ./scripts/test, which fetches it")
