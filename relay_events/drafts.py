"""What people have typed on a card and not sent. A draft is never an answer, so it stays off the log."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from relay_events.errors import Refused
from relay_events.log.disk import disk_error

Draft = dict[str, Any]


class Drafts:
    """One small file for each card and person, beside the log."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "drafts"

    def of(self, decision: str) -> list[Draft]:
        """Everyone's drafts on a card, by name. Each has `by`, `words`, `note` and `comments`."""
        drafts = filter(None, map(_read, self._card(decision).glob("*.json")))
        return sorted(drafts, key=lambda draft: draft["by"])

    def get(self, decision: str, person: str) -> Draft:
        return _read(self._path(decision, person)) or {"by": person, "words": "", "note": "", "comments": []}

    def save(
        self, decision: str, person: str, *, words: str = "", note: str = "", comments: Sequence[Draft] = ()
    ) -> None:
        """Replace the person's draft, whole or not at all. An empty one is removed."""
        path = self._path(decision, person)
        part = path.with_suffix(f".{os.urandom(8).hex()}.part")
        try:
            if not (words.strip() or note.strip() or comments):
                path.unlink(missing_ok=True)
                return
            path.parent.mkdir(parents=True, exist_ok=True)
            part.write_text(json.dumps({"by": person, "words": words, "note": note, "comments": list(comments)}))
            part.replace(path)
        except OSError as error:
            raise disk_error(self._folder, error) from error

    def _card(self, decision: str) -> Path:
        if not re.fullmatch("[DR][0-9]{1,18}", name := decision.strip().upper()):
            raise Refused("unknown_decision", f"{decision[:40]!r} is not the name of a card. Give one such as D1.")
        return self._folder / name

    def _path(self, decision: str, person: str) -> Path:
        return self._card(decision) / f"{hashlib.sha256(ascii(person).encode()).hexdigest()[:32]}.json"


def _read(path: Path) -> Draft | None:
    """A file that a power cut left unfinished counts as no draft."""
    try:
        draft: Draft = json.loads(path.read_text())
    except (FileNotFoundError, ValueError):
        return None
    except OSError as error:
        raise disk_error(path.parent, error) from error
    return draft
