"""Slack's text format: reading what people wrote, and making any text safe and short enough to send."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass

Measure = Callable[[str], int]
ELLIPSIS = "…"

_TOKEN = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_MENTION = re.compile(r"<(?:@|!subteam\^)[^<>]*>")
_BROADCASTS = {"!here", "!channel", "!everyone"}
_ADDED_SCHEMES = ("", "http://", "https://", "mailto:", "tel:")
_TYPED = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "—": "--"})
# Control codes, overrides that reverse what a reader sees, and lone surrogates, which have no UTF-8 form.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Written:
    """What a person wrote. `users` and `groups` are the ids that they mentioned, in order, once each."""

    words: str
    without_mentions: str
    users: tuple[str, ...]
    groups: tuple[str, ...]


def read(text: str, names: Mapping[str, str] | None = None) -> Written:
    """Turn the `text` of a message or command into plain words. `names` gives the name to show for an id."""
    targets = list(dict.fromkeys(match[1] for match in _TOKEN.finditer(text)))
    return Written(
        words=_words(text, names or {}),
        without_mentions=_words(_MENTION.sub("", text), names or {}),
        users=tuple(target[1:] for target in targets if target.startswith("@")),
        groups=tuple(target.partition("^")[2] for target in targets if target.startswith("!subteam^")),
    )


def as_typed(words: str) -> str:
    """Undo a client's curled quotes and long dashes, for words that are parsed as a command."""
    return words.translate(_TYPED)


def _words(text: str, names: Mapping[str, str]) -> str:
    # Tokens first and `&amp;` last, or text that merely looks like a token or an entity would become one.
    spelt = _TOKEN.sub(lambda match: _spell(match[1], match[2] or "", names), text)
    return spelt.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").replace("\xa0", " ").strip()


def _spell(target: str, label: str, names: Mapping[str, str]) -> str:
    if target.startswith(("@", "#", "!subteam^")):
        identity = target.rpartition("^")[2].lstrip("@#")
        sign = "#" if target.startswith("#") else "@"
        return sign + (escape(names.get(identity, "")) or label.lstrip("@#") or identity)
    if target in _BROADCASTS:
        return "@" + target[1:]
    if target.startswith("!") or target in (scheme + label for scheme in _ADDED_SCHEMES):
        return label
    return f"{label} ({target})" if label else target.removeprefix("mailto:")


def clean(text: str) -> str:
    """Replace what cannot be sent or would mislead the eye."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def escape(text: str) -> str:
    """Disarm pings and links. It is enough only beside `verbatim` or `parse="none"`, which the builders set."""
    return _with_entities(clean(text))


def _with_entities(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def utf16_units(text: str) -> int:
    """Slack does not say how block limits count emoji; this is the larger of the two likely counts."""
    return len(text.encode("utf-16-le")) // 2


def utf8_bytes(text: str) -> int:
    return len(text.encode())


def cut(text: str, limit: int, measure: Measure = utf16_units) -> str:
    """Shorten `text` so that it is within `limit` once escaped. It comes back unescaped, so no entity is split.

    `measure` is `utf16_units`, `utf8_bytes`, or `len` for characters.
    """
    text = clean(text)
    if len(text) <= limit and measure(_with_entities(text)) <= limit:
        return text
    ends = range(min(len(text), limit) + 1)
    fitting = bisect_right(ends, limit, key=lambda end: measure(_with_entities(text[:end]) + ELLIPSIS))
    return text[: fitting - 1] + ELLIPSIS if fitting else ""
