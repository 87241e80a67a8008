"""Shows a run while it lasts: its lane's activity, and its steps in a file. Both are masked first."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from relay_events.activity import LONGEST
from relay_events.agents.programs import plain
from relay_events.agents.steps import Step
from relay_events.agents.transcripts import live_file
from relay_events.runner.services import Machine
from relay_events.secrets.masking import Masker

_LARGEST_FILE = 4_000_000
_LONGEST_STEP = 20_000
_KEY_EDGE = re.compile(r"-----(BEGIN|END) [A-Z ]*PRIVATE KEY")


@dataclass
class LiveSteps:
    """Takes a run's steps. A read-back is no run until it is over, and is not shown."""

    machine: Machine
    masker: Masker
    run: str | None
    lane: int

    def __post_init__(self) -> None:
        self._file = live_file(self.machine.folder, self.run or "")
        self._held: list[str] = []
        self._size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.run:
            self.machine.activity.set(self.run, self.lane, None)
            self._file.unlink(missing_ok=True)

    def __call__(self, step: Step) -> None:
        if not self.run or (step.kind != "did" and self._size > _LARGEST_FILE):
            return
        # A private key that comes line by line can be masked only as a whole.
        edges = _KEY_EDGE.findall(step.text)
        is_open = edges[-1] == "BEGIN" if edges else bool(self._held)
        if step.kind == "said" and is_open:
            self._held.append(step.text)
            return
        held, self._held = self._held if step.kind == "said" else [], []
        text = self.masker.mask_output("\n".join((*held, step.text)))
        if step.kind == "did":
            self.machine.activity.set(self.run, self.lane, plain(text, LONGEST))
        line = json.dumps([step.kind, text[:_LONGEST_STEP]]) + "\n"
        self._size += len(line)
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            with self._file.open("a") as file:
                file.write(line)
