"""The blocks of a message or view. One with nothing to show draws nothing, and None is skipped everywhere."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from chatops.slack.blocks.elements import Button, Input, identifier
from chatops.slack.blocks.markup import Json, Markup, Text, join, mrkdwn_object, plain_object

Item = TypeVar("Item")


@dataclass(frozen=True)
class Block:
    """`draw(room)` gives Slack's blocks with no text longer than `room`, so that a surface can make all fit."""

    draw: Callable[[int], list[Json]]


def header(text: str) -> Block:
    return Block(lambda room: [{"type": "header", "text": plain_object(text, 150)}] if text.strip() else [])


def divider() -> Block:
    return Block(lambda room: [{"type": "divider"}])


def section(text: Text, *, beside: Button | None = None) -> Block:
    """Up to 3,000 characters. Slack formats `*` and `_` in it, so use `paragraph` where each character matters."""

    def draw(room: int) -> list[Json]:
        block = {"type": "section", "text": mrkdwn_object(text, min(room, 3000))}
        if beside:
            return [block | {"accessory": _numbered([beside])[0]}]
        return [block] if join([text]) else []

    return Block(draw)


def context(*parts: Text | None) -> Block:
    """Small grey print."""
    rows = _batches(_present(parts), 10)

    def draw(room: int) -> list[Json]:
        return [{"type": "context", "elements": [mrkdwn_object(text, min(room, 3000)) for text in row]} for row in rows]

    return Block(draw)


def actions(*buttons: Button | None) -> Block:
    rows = _batches([button for button in buttons if button], 25)
    return Block(lambda room: [{"type": "actions", "elements": _numbered(row)} for row in rows])


def field(name: str, label: str, element: Input | None, *, hint: str = "", optional: bool = False) -> Block:
    """An input of a modal. `name` is its key in `surfaces.submitted` and in the `errors` of an ack."""
    if element is None:
        return Block(lambda room: [])
    block = {"type": "input", "block_id": identifier(name, 255), "label": plain_object(label, 2000)}
    hinted = {"hint": plain_object(hint, 2000)} if hint.strip() else {}
    return Block(lambda room: [{**block, **hinted, "element": _numbered([element])[0], "optional": optional}])


def paragraph(text: Text) -> Block:
    """Rich text, shown exactly as written: the best place for an agent's words."""
    return _rich("rich_text_section", text)


def quote(text: Text) -> Block:
    return _rich("rich_text_quote", text)


def preformatted(text: str) -> Block:
    """For diffs and output. The end is cut, so pass only the tail if that is what matters."""
    return _rich("rich_text_preformatted", text)


def bullets(items: Iterable[Text]) -> Block:
    shown = _present(items)

    def draw(room: int) -> list[Json]:
        each = max(room // len(shown), 40)
        lines = [{"type": "rich_text_section", "elements": item.within(each).rich()} for item in shown]
        listing = {"type": "rich_text_list", "style": "bullet", "elements": lines}
        return [{"type": "rich_text", "elements": [listing]}]

    return Block(draw if shown else lambda room: [])


def image(picture: str, description: str, *, title: str = "") -> Block:
    """`picture` is the id of an uploaded file. With none, the description stands in.

    An upload shows only in this block. As the picture of a carousel's card, Slack accepts it and draws a blank.
    """
    if not re.fullmatch(r"F[A-Z0-9]{1,30}", picture):
        return context(description)
    block = {"type": "image", "alt_text": plain_object(description, 500)["text"], "slack_file": {"id": picture}}
    return Block(lambda room: [block | ({"title": plain_object(title, min(room, 2000))} if title.strip() else {})])


def _rich(kind: str, text: Text) -> Block:
    def draw(room: int) -> list[Json]:
        parts = [{"type": kind, "elements": shown.within(room).rich()} for shown in _present([text])]
        return [{"type": "rich_text", "elements": parts}] if parts else []

    return Block(draw)


def _present(texts: Iterable[Text | None]) -> list[Markup]:
    return [shown for text in texts if text is not None and (shown := join([text]))]


def _numbered(elements: Sequence[Button | Input]) -> list[Json]:
    return [each.json | {"action_id": f"{each.json['action_id']}#{n}"} for n, each in enumerate(elements)]


def _batches(items: list[Item], size: int) -> list[list[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
