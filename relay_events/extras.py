"""Tells a person how to get one of Relay's optional parts."""

import shlex
import sys


def not_installed(extra: str) -> str:
    """Name Relay's own Python and package: a bare `pip` or `.` would mean those of the person's project."""
    command = shlex.join([sys.executable, "-m", "pip", "install", f"relay-events[{extra}]"])
    return f"Relay's extra `{extra}` is not installed (run `{command}`)"
