"""Text with formatting, mentions and links. Combine with `+` or `join`; every `str` in it stays mere text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal
from urllib.parse import quote

from chatops.slack.text import ELLIPSIS, Measure, clean, cut, escape, utf16_units

Json = dict[str, Any]
Style = Literal["bold", "italic", "strike", "code"]
_MARKS: dict[Style, str] = {"bold": "*", "italic": "_", "strike": "~", "code": "`"}
_ID = re.compile(r"[UWSCG][A-Z0-9]{1,30}")
_MENTIONS = {
    "U": ("<@{}>", "user"),
    "W": ("<@{}>", "user"),
    "S": ("<!subteam^{}>", "usergroup"),
    "C": ("<#{}>", "channel"),
    "G": ("<#{}>", "channel"),
}
_TOKEN_START = re.compile(r"<(?=[@#!]|[\w+.-]+:)")


@dataclass(frozen=True)
class _Words:
    text: str
    style: Style | None = None

    @cached_property
    def written(self) -> str:
        """As mrkdwn. Kept, as fitting a message measures the same words many times."""
        if self.style is None:
            return escape(self.text)
        # Slack formats neither across lines nor with a space inside the marks, and has no escape for a mark.
        mark = _MARKS[self.style]
        text = self.text.replace("`", "ˋ") if self.style == "code" else self.text
        return re.sub(r"\S(?:.*\S)?", lambda line: mark + line[0] + mark, escape(text))

    def rich(self) -> Json:
        return {"type": "text", "text": clean(self.text)} | ({"style": {self.style: True}} if self.style else {})


@dataclass(frozen=True)
class _Token:
    written: str
    element: Json

    def rich(self) -> Json:
        return dict(self.element)


@dataclass(frozen=True)
class Markup:
    """Made by the functions of this module, and drawn either as mrkdwn or as rich text."""

    spans: tuple[_Words | _Token, ...] = ()

    def __add__(self, other: "Text") -> "Markup":
        return join([self, other])

    def __radd__(self, other: str) -> "Markup":
        return join([other, self])

    def __bool__(self) -> bool:
        return any(span.written.strip() for span in self.spans)

    def __format__(self, spec: str) -> str:
        raise TypeError("Markup would lose its meaning in an f-string: combine it with + or join().")

    def within(self, limit: int, measure: Measure = utf16_units) -> "Markup":
        """Cut to `limit` as mrkdwn. A mention or link is kept whole or left out."""
        if all(size <= limit for size in accumulate(measure(span.written) for span in self.spans)):
            return self
        kept: list[_Words | _Token] = []
        room = limit - measure(ELLIPSIS)
        for span in self.spans:
            if (size := measure(span.written)) > room:
                if isinstance(span, _Words):
                    kept.append(_head(span, room, measure))
                break
            kept.append(span)
            room -= size
        return Markup((*kept, _Words(ELLIPSIS)))

    def mrkdwn(self) -> str:
        return "".join(span.written for span in self.spans)

    def rich(self) -> list[Json]:
        return [span.rich() for span in self.spans if span.written]


Text = str | Markup


def _head(words: _Words, room: int, measure: Measure) -> _Words:
    limit = room
    while True:
        head = replace(words, text=cut(words.text, limit, measure).removesuffix(ELLIPSIS))
        if (size := measure(head.written)) <= room:
            return head
        limit = limit * room // size  # the marks took room too


def join(parts: Iterable[Text], between: str = "") -> Markup:
    """The parts in a row, with `between` between them. Empty strings are skipped."""
    spans: list[_Words | _Token] = []
    for part in parts:
        if more := part.spans if isinstance(part, Markup) else (_Words(part),) if part else ():
            spans += [_Words(between), *more] if spans and between else more
    return Markup(tuple(spans))


def bold(text: str) -> Markup:
    return Markup((_Words(text, "bold"),))


def italic(text: str) -> Markup:
    return Markup((_Words(text, "italic"),))


def strike(text: str) -> Markup:
    return Markup((_Words(text, "strike"),))


def code(text: str) -> Markup:
    return Markup((_Words(text, "code"),))


def mention(slack_id: str) -> Markup:
    """Ping a person (U, W) or user group (S), or point to a channel (C, G). Anything else is shown as text."""
    if not _ID.fullmatch(slack_id):
        return join([slack_id])
    form, kind = _MENTIONS[slack_id[0]]
    return Markup((_Token(form.format(slack_id), {"type": kind, f"{kind}_id": slack_id}),))


def link(url: str, label: str = "") -> Markup:
    """A link to an address that Relay made, never an agent's. With anything but a web address, only the label."""
    if (address := _web_address(url)) is None:
        return join([label or url])
    shown = cut(" ".join(label.split()) or address, 200)
    return Markup((_Token(f"<{escape(address)}|{escape(shown)}>", {"type": "link", "url": address, "text": shown}),))


def moment(when: datetime) -> Markup:
    """A day and time, which each reader sees in their own time zone."""
    seconds, form, fallback = int(when.timestamp()), "{date_short_pretty} {time}", f"{when:%Y-%m-%d %H:%M %Z}".strip()
    element = {"type": "date", "timestamp": seconds, "format": form, "fallback": fallback}
    return Markup((_Token(f"<!date^{seconds}^{form}|{escape(fallback)}>", element),))


def _web_address(url: str) -> str | None:
    """`url` with nothing in it that could end a token, or None if Slack would not take it."""
    address = quote(clean(url), safe="%/:?#[]@!$&'()*+,;=")
    return address if re.match(r"https?://[^/]", address) and len(escape(address)) <= 3000 else None


def mrkdwn_object(text: Text, limit: int) -> Json:
    """Without `verbatim`, Slack would turn a bare @here into a ping."""
    written = join([text]).within(limit).mrkdwn()
    return {"type": "mrkdwn", "text": written if written.strip() else ELLIPSIS, "verbatim": True}


def plain_object(text: str, limit: int) -> Json:
    """One line. Slack may show entities here as they are, so whatever looks like a token is bent, not escaped."""
    line = _TOKEN_START.sub("‹", " ".join(text.split()))
    return {"type": "plain_text", "text": cut(line, limit) or ELLIPSIS, "emoji": False}
