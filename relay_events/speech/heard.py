"""Words that were heard and wait for their speaker to accept them. Until then they stay off the log."""

import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from relay_events.aggregates.base import Actor
from relay_events.application.unit_of_work import Unit
from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.log.disk import disk_errors

T = TypeVar("T")
KEPT_SECONDS = 86_400
_GONE = "Those words are no longer kept: they were accepted or discarded, or are over a day old. Say it again."
_UNKNOWN = "No words have that code. Check it, or say it again: words go once they are accepted or a day old."


class Heard(BaseModel):
    """`about` is the card that the words are for, or empty for a new lane."""

    code: str
    speaker: str
    about: str
    words: str


class HeardWords:
    """One small file for each, beside the log. Its code is shown only together with the words."""

    def __init__(self, relay: Relay) -> None:
        self._relay, self._folder = relay, relay.journal.folder / "heard"

    def keep(self, speaker: str, about: str, words: str, code: str | None = None) -> Heard:
        words = self._relay.masker.mask(words)
        heard = Heard(code=code or secrets.token_hex(4), speaker=speaker, about=about, words=words)
        with disk_errors(self._folder):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self._forget_old()
            (self._folder / heard.code).write_text(heard.model_dump_json(), "utf-8")
        return heard

    def get(self, code: str, speaker: str, *, typed: bool = False) -> Heard:
        """A code that a person `typed` may be wrong. One from a button is not."""
        self._forget_old()
        try:
            heard = Heard.model_validate_json((self._folder / _checked(code)).read_bytes())
        except (FileNotFoundError, ValidationError):
            raise Refused("not_heard", _UNKNOWN if typed else _GONE) from None
        if heard.speaker != speaker:
            raise Refused("not_allowed", "Only the person who spoke can accept those words. Say your own.")
        return heard

    def forget(self, heard: Heard) -> None:
        (self._folder / heard.code).unlink(missing_ok=True)

    def accept(self, heard: Heard, actor: Actor, command: Callable[[Unit], T]) -> T:
        """Run what the words ask for, once. If it is refused, they are kept."""
        done = self._relay.app.once(f"heard:{heard.code}", actor.speaking(), lambda unit: [command(unit)])
        self.forget(heard)
        if done is None:
            raise Refused("not_heard", _GONE)
        return done[0]

    def _forget_old(self) -> None:
        for path in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()


def _checked(code: str) -> str:
    if not re.fullmatch("[0-9a-f]{8,32}", code):
        raise Refused("usage", f"{code[:40]!r} is not a code that Relay printed with the words that it heard.")
    return code
