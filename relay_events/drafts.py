"""What people have typed or ticked and not sent. A draft is never an answer, so it stays off the log."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from relay_events.errors import Refused
from relay_events.log.disk import disk_error, disk_errors

Fields = dict[str, str]
"""A draft: `words`, `note`, a key for each comment, and one for each other field of a form."""
Json = dict[str, Any]

SCOPE = "[DR][0-9]{1,18}|lane-[0-9]{1,18}|new-lane"
"""What a draft belongs to: a card, a lane, or the form for a new lane."""
CHOICE = "choice "
"""The keys of ticks and menus begin with this. All other values are typed text."""
RULE = f"{CHOICE}rule"
_APART = "\x1f"


class Drafts:
    """One small file for each scope and person, beside the log. Edits are merged field by field."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "drafts"

    def of(self, card: str) -> list[Json]:
        """Everyone's drafts on a card, by name. Each has `by`, `words`, `note` and `comments`."""
        stored = filter(None, map(_read, self._scope(card.strip().upper()).glob("*.json")))
        drafts = [{key: each[key] for key in ("by", "words", "note", "comments")} for each in stored]
        return sorted((d for d in drafts if d["words"] or d["note"] or d["comments"]), key=lambda d: d["by"])

    def by(self, person: str) -> dict[str, Fields]:
        """All of a person's drafts, by scope."""
        paths = sorted(self._folder.glob(f"*/{_file_name(person)}"))
        return {path.parent.name: fields for path in paths if (fields := _fields(_read(path)))}

    def get(self, scope: str, person: str) -> Fields:
        return _fields(_read(self._scope(scope) / _file_name(person)))

    def write(self, scope: str, person: str, key: str, value: str, bases: Sequence[str] = ()) -> None:
        """Set one field. `bases` are the texts that the writer has seen in it: any other text is kept, above theirs."""
        with self._editing(scope, person) as fields:
            fields[key] = value if key.startswith(CHOICE) else _merged(fields.get(key, ""), value, bases)

    def remove(self, scope: str, person: str, sent: Mapping[str, str]) -> None:
        """Take out what has been sent. A field that has changed since then stays."""
        with self._editing(scope, person) as fields:
            for key, value in sent.items():
                if fields.get(key) == value:
                    del fields[key]

    @contextmanager
    def _editing(self, scope: str, person: str) -> Iterator[Fields]:
        path = self._scope(scope) / _file_name(person)
        with disk_errors(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / "lock"):
                yield (fields := _fields(_read(path)))
                if any(fields.values()):
                    path.parent.mkdir(exist_ok=True)
                    path.with_suffix(".part").write_text(json.dumps(_stored(person, fields)))
                    path.with_suffix(".part").replace(path)
                else:
                    path.unlink(missing_ok=True)
                    with suppress(OSError):  # It holds other people's drafts.
                        path.parent.rmdir()

    def _scope(self, name: str) -> Path:
        if not re.fullmatch(SCOPE, name):
            raise Refused("unknown_decision", f"{name[:40]!r} is not the name of a card. Give one such as D1.")
        return self._folder / name


def comment_key(comment: Json) -> str:
    return _APART.join(("comment", comment["on"], comment["where"], comment["quote"] or ""))


def comment_of(key: str, text: str) -> Json | None:
    """None for a field that is no comment."""
    match key.split(_APART, 3):
        case ["comment", on, where, quote]:
            return {"on": on, "where": where, "text": text, "quote": quote or None}
    return None


def typed_text(fields: Fields) -> list[str]:
    """All that was typed, as people read it."""
    texts = {key: text for key, text in fields.items() if text.strip() and not key.startswith(CHOICE)}
    return [f"On {c['where']}: {text}" if (c := comment_of(key, text)) else text for key, text in texts.items()]


def _merged(held: str, value: str, bases: Sequence[str]) -> str:
    if held in bases or value.startswith(held):
        return value
    # After an earlier merge, the writer's own text is the last part.
    for base in sorted(filter(None, bases), key=len, reverse=True):
        if held.endswith(f"\n{base}"):
            held = held.removesuffix(f"\n{base}")
            break
    return f"{held}\n{value}" if value else held


def _stored(person: str, fields: Fields) -> Json:
    stored: Json = {"by": person, "words": "", "note": "", "comments": [], "others": {}}
    for key, value in fields.items():
        if key in ("words", "note"):
            stored[key] = value
        elif value and (comment := comment_of(key, value)):
            stored["comments"].append(comment)
        elif value:
            stored["others"][key] = value
    return stored


def _fields(stored: Json | None) -> Fields:
    if stored is None:
        return {}
    comments = {comment_key(comment): comment["text"] for comment in stored["comments"]}
    fields = {"words": stored["words"], "note": stored["note"], **comments, **stored.get("others", {})}
    return {key: value for key, value in fields.items() if value}


def _file_name(person: str) -> str:
    return f"{hashlib.sha256(ascii(person).encode()).hexdigest()[:32]}.json"


def _read(path: Path) -> Json | None:
    """A file that a power cut left unfinished counts as no draft."""
    try:
        stored: Json = json.loads(path.read_text())
    except (FileNotFoundError, ValueError):
        return None
    except OSError as error:
        raise disk_error(path.parent, error) from error
    return stored
