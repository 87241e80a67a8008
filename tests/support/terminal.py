"""A command in a real terminal: a tmux server of the test's own.

with Pane(project, "relay run") as pane:
    pane.sees("D1 Decide")
    pane.answer("2")
    assert pane.exit_code() == 0
"""

import os
import subprocess
import time
from pathlib import Path
from uuid import uuid4

from chatops.tui.state import SETTLE_SECONDS
from tests.support.project import until
from tests.support.tools import require


class Pane:
    def __init__(self, project, command, size=(80, 24), env=None):
        self._tmux = [str(require("tmux")), "-u", "-L", f"relay-{uuid4().hex[:12]}", "-f", os.devnull]
        self._env = {**os.environ, "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh", **(env or {})}
        script = f'trap : INT; was=$(stty -g); {command}; code=$?; [ "$was" = "$(stty -g)" ] && echo "exit $code."; cat'
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", project.root, script)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        socket = self.ask("#{socket_path}")
        self.tmux("kill-server")
        Path(socket).unlink(missing_ok=True)

    def tmux(self, *arguments):
        command = [*self._tmux, *map(str, arguments)]
        return subprocess.run(command, env=self._env, check=True, capture_output=True, encoding="utf-8").stdout

    def ask(self, about):
        return self.tmux("display-message", "-p", about).strip()

    def text(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def sees(self, *parts):
        try:
            return until(lambda: (text := self.text()) and all(part in text for part in parts) and text)
        except AssertionError:
            raise AssertionError(f"{parts} never showed in:\n{self.text()}") from None

    def press(self, key):
        self.tmux("send-keys", key)

    def type(self, text):
        self.tmux("send-keys", "-l", text)

    def answer(self, key):
        """Press a key as a person does, who first takes in the card."""
        time.sleep(SETTLE_SECONDS + 0.1)
        self.press(key)

    def paste(self, text, *, marked=True):
        self.tmux("set-buffer", text)
        self.tmux("paste-buffer", *(["-p"] if marked else []))

    def exit_code(self):
        """It shows only if the terminal's modes are as they were."""
        text = until(lambda: self.ask("#{alternate_on}") == "0" and "\nexit " in (now := f"\n{self.text()}") and now)
        assert self.ask("#{cursor_flag}#{wrap_flag}") == "11"
        return int(text.rpartition("\nexit ")[2].partition(".")[0])
