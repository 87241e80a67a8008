"""Keeps an agent's conversation between runs. It is a cache: without it the agent starts from the whole brief."""

import hashlib
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from relay_events.aggregates.terms import Usage, Value

MOST_TOKENS = 120_000
"""Past this a program soon sums its conversation up, the brief included, and a fresh start costs less."""
LARGEST_FILE = 50_000_000


class Conversation(Value):
    """What Relay knows of a program's own session.

    `known` names the parts of the last brief, `tokens` is the largest request so far, and `run` the last in it.
    """

    agent: str
    session: str
    known: tuple[str, ...] = ()
    tokens: int = 0
    spent: Usage = Usage()
    run: str | None = None
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class ConversationFolder:
    """Holds one conversation, with the program's files for it."""

    path: Path

    def load(self, agent: str, most_tokens: float = MOST_TOKENS) -> Conversation | None:
        """Return the conversation, if this agent can go on with it."""
        with suppress(OSError, ValidationError):
            found = Conversation.model_validate_json((self.path / "conversation.json").read_bytes())
            whole = all(file.is_file() for file in self.files(found).values())
            return found if whole and found.agent == agent and found.tokens <= most_tokens else None
        return None

    def files(self, conversation: Conversation) -> dict[str, Path]:
        """Find the program's files, by their names below its home."""
        return {name: self.path / "files" / name for name in conversation.files}

    def save(self, conversation: Conversation, home: Path, files: Iterable[Path]) -> None:
        """Copy the files out of `home`. The run could write there, so a link or a pipe is passed over."""
        plain = [file for file in files if _is_plain(file, home)]
        self.forget()
        if any(file.stat().st_size > LARGEST_FILE for file in plain):
            return
        self.path.mkdir(mode=0o700, parents=True)
        names = tuple(file.relative_to(home).as_posix() for file in plain)
        for name in names:
            (copy := self.path / "files" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(home / name, copy)
        (self.path / "conversation.json").write_text(conversation.model_copy(update={"files": names}).model_dump_json())

    def begin_as(self, other: "ConversationFolder") -> None:
        """Start from a copy of another's conversation, unless there is one here. Only files can be copied."""
        if (other.path / "files").exists() and not self.path.exists():
            shutil.copytree(other.path, self.path)

    def forget(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


def agent_digest(use: str, command: tuple[str, ...] | None, model: str | None) -> str:
    """Name an agent by the settings that must stay the same for it to go on."""
    return hashlib.sha256(repr((use, command, model)).encode(errors="replace")).hexdigest()[:16]


def _is_plain(file: Path, home: Path) -> bool:
    return file.is_file() and file.resolve() == home.resolve() / file.relative_to(home)
