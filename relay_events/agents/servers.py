"""Starts a role's MCP servers through small scripts, so that under any agent they run alike and get no model key."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

WORKTREE = "{worktree}"
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)


@dataclass(frozen=True)
class McpServer:
    """A server on standard input and output. `{worktree}` in a word or a value stands for the lane's folder."""

    name: str
    command: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    of_the_machine: bool = False
    """It needs this machine's programs, whatever an image has."""


def write_launcher(server: McpServer, folder: Path, start_in: Path, worktree: Path, unset: Iterable[str]) -> Path:
    """Write the script. It starts the server outside the worktree, so that no relative name finds a lane's code."""

    def word(text: str) -> str:
        return shlex.quote(text.replace(WORKTREE, str(worktree)))

    lines = ["#!/bin/sh", f"cd {word(str(start_in))} || exit"]
    lines += [f"unset {name}" for name in sorted(unset) if _VARIABLE.fullmatch(name)]
    lines += [f"export {name}={word(value)}" for name, value in server.env.items() if _VARIABLE.fullmatch(name)]
    lines += [" ".join(("exec", *map(word, server.command))), ""]
    (script := folder / f"mcp-{server.name}").write_text("\n".join(lines), encoding="utf-8")
    script.chmod(0o700)
    return script
