"""Makes the sample repository."""

import json
import os
import secrets
import shlex
import sys
from pathlib import Path
from string import Template

from chatops.demo.agents.files import SAMPLE, files_in
from relay_events.errors import Refused
from relay_events.git.program import Git
from relay_events.sandbox.sandbox import Sandbox
from relay_events.settings_file import FILE_NAME, parse_settings

UNDO_SECONDS = 2
WEB_UNDO_SECONDS = 10
"""On a page, the Undo button must be noticed, found and reached."""
NO_GIT_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0"}
ADMIN, _EMAIL = "lead", "lead@example.com"
_CONFIG = {
    "user.name": ADMIN,
    "user.email": _EMAIL,
    "commit.gpgsign": "false",
    "core.autocrlf": "false",
    "core.excludesFile": os.devnull,
    "core.attributesFile": os.devnull,
}
_DEV = '#!/bin/sh\ntool=$1\nshift\nexec {python} -ESB -m "tools.$tool" "$@"\n'
_UNCONFINED = """
# This machine has no sandbox, and the demo's scripts need none. Remove this line before you name a real agent.
sandbox = "off"
"""


def create_shop(folder: Path, store: str = "local", *, undo_seconds: int = UNDO_SECONDS) -> Path:
    """The shop with one commit, in a new or empty folder. Whoever works in it is `lead`, an admin."""
    folder, settings = folder.expanduser().resolve(), _settings(store, undo_seconds)
    parse_settings(settings.encode())
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refused("not_empty", f"{folder} is not an empty folder, and the demo overwrites nothing. Name a new one.")
    own = {FILE_NAME: settings, ".gitignore": "__pycache__/\n", "dev": _DEV.format(python=shlex.quote(sys.executable))}
    for name, text in (files_in(SAMPLE / "start") | own).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")

    git, env = Git(folder), dict(NO_GIT_SETTINGS)
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": ADMIN, f"GIT_{role}_EMAIL": _EMAIL}
    git("init", "--quiet", "--template=", "--initial-branch=main", env=env)
    for key, value in _CONFIG.items():
        git("config", key, value, env=env)
    git("add", "--all", env=env)
    git("commit", "--quiet", "--message=Open the shop", env=env)
    return folder


def _settings(store: str, undo_seconds: int) -> str:
    here = Path(__file__).resolve().parent
    values = {
        "project": f"demo-{secrets.token_hex(4)}",
        "store": store,
        "undo_seconds": undo_seconds,
        "python": sys.executable,
        "packages": str(here.parent.parent),
    }
    template = Template((here / "relay.toml.in").read_text(encoding="utf-8"))
    quoted = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
    return template.substitute(quoted, sandbox=_UNCONFINED if Sandbox("auto").why_not else "")
