"""Tells a person how to get one of Relay's optional parts."""

import shlex
import sys
from importlib.util import find_spec


def not_installed(extra: str) -> str:
    return f"Relay's extra `{extra}` is not installed (run `{install_command(extra)}`)"


def install_command(extra: str) -> str:
    """Name Relay's own Python and package: a bare `pip` or `.` would mean those of the person's project.

    What uv installs has no pip. `uv tool install` would move Relay to its branch's tip, and drop the other extras.
    """
    pip, uv = [sys.executable, "-m", "pip", "install"], ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*(pip if find_spec("pip") else uv), f"relay-events[{extra}]"])
