"""Parses source text without ever stalling: the parser cannot be interrupted, and some text takes it minutes."""

import subprocess
import sys

from ast_grep_py import SgNode, SgRoot

MAX_CHARACTERS = 500_000
MAX_LINE = 5_000
MAX_DEPTH = 150
ALWAYS_QUICK = 16_000
_TRIAL = """
import signal, sys
from ast_grep_py import SgRoot
signal.setitimer(signal.ITIMER_PROF, 2)
SgRoot(sys.stdin.buffer.read().decode(), sys.argv[1])
"""


def parse(text: str, grammar: str) -> SgNode | None:
    """None for text that is too large, too deeply nested, minified, or too costly for the parser."""
    if len(text) > MAX_CHARACTERS or max(map(len, text.split("\n"))) > MAX_LINE:
        return None
    if len(text) > ALWAYS_QUICK:
        # The trial is limited by CPU time, so a busy machine gives the same answer.
        # -P keeps the current folder, which may be a lane's, off the import path.
        command = [sys.executable, "-P", "-c", _TRIAL, grammar]
        if subprocess.run(command, input=text.encode(), capture_output=True, check=False).returncode:
            return None
    root = SgRoot(text, grammar).root()
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in node.named_children()]
    return None if level else root
