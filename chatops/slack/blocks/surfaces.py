"""Messages, modals and Home: blocks put together within Slack's limits on their number and total size.

When there is too much, long texts are shortened first. Then blocks are left out from the end, those without
controls before those with, and a last line says how many.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from chatops.slack.blocks.elements import identifier
from chatops.slack.blocks.layout import Block, context
from chatops.slack.blocks.markup import Json, Text, join, plain_object
from chatops.slack.text import ELLIPSIS, Measure, escape, utf8_bytes, utf16_units

Change = Callable[[list[Block]], Iterable[Block | None]]
_EVENT_TYPE = "relay_post"
_ROOMS = (10_000, 7000, 5000, 3000, 2000, 1400, 1000, 700, 500, 300)


@dataclass(frozen=True)
class _Limits:
    blocks: int
    size: int
    measure: Measure


# Messages have been refused near 13,200 characters and views are at 250 kB. The rest is for ids and the last line.
_MESSAGE = _Limits(50, 12_000, utf16_units)
_VIEW = _Limits(100, 200_000, utf8_bytes)


@dataclass(frozen=True)
class Message:
    """What `SlackClient` sends. Equal messages look the same, so an update between them can be skipped."""

    text: str
    blocks: list[Json]
    key: str = ""

    def arguments(self) -> Json:
        """`chat.update` forgets `parse` and `link_names`, so they go with every call."""
        arguments = {"text": self.text, "blocks": self.blocks, "parse": "none", "link_names": False}
        metadata = {"event_type": _EVENT_TYPE, "event_payload": {"key": self.key}}
        return arguments | ({"metadata": metadata} if self.key else {})


def message(text: Text, blocks: Iterable[Block | None] = (), *, key: str = "") -> Message:
    """`text` is the notification, and the whole message if there are no blocks.

    `key` (up to 100 characters) marks the post for `key_of`. The whole workspace can read it.
    """
    written = join([text]).within(4000, utf8_bytes).mrkdwn()
    drawn = _identified(_fit(blocks, _MESSAGE), key and identifier(key, 100))
    return Message(written if written.strip() else ELLIPSIS, drawn, key)


def key_of(posted: Json) -> str | None:
    """The key of a message that Slack gave back. Check its `bot_id` too: another app could copy a key."""
    metadata = posted.get("metadata") or {}
    if metadata.get("event_type") == _EVENT_TYPE and (key := metadata.get("event_payload", {}).get("key")):
        return str(key)
    first: Json = next(iter(posted.get("blocks") or ()), {})
    return str(first.get("block_id", "")).rpartition("~")[0] or None


def modal(
    title: str,
    blocks: Iterable[Block | None],
    *,
    callback: str = "",
    submit: str = "",
    close: str = "Close",
    private: str = "",
) -> Json:
    """Listen with `app.view(callback)`. `private` (up to 3,000 characters) comes back as `private_metadata`."""
    drawn = _identified(_fit(blocks, _VIEW), "")
    view: Json = {"type": "modal", "title": plain_object(title, 24), "close": plain_object(close, 24), "blocks": drawn}
    if submit or any(block["type"] == "input" for block in drawn):
        view["submit"] = plain_object(submit or "Send", 24)
    if callback:
        view["callback_id"] = identifier(callback, 255)
    if private:
        view["private_metadata"] = identifier(private, 3000)
    return view


def home(blocks: Iterable[Block | None]) -> Json:
    return {"type": "home", "blocks": _identified(_fit(blocks, _VIEW), "")}


def refitted(posted: Message, change: Change) -> Message:
    return replace(posted, blocks=_identified(_fit(change(_taken_apart(posted.blocks)), _MESSAGE), posted.key))


def refitted_view(view: Json, change: Change) -> Json:
    return view | {"blocks": _identified(_fit(change(_taken_apart(view["blocks"])), _VIEW), "")}


def submitted(view: Json) -> dict[str, str | None]:
    """What a person put into each `layout.field` of a view, by the field's name. Typed text arrives unescaped."""
    states = {name: state for name, inputs in view["state"]["values"].items() for state in inputs.values()}
    return {name: (state.get("selected_option") or state).get("value") for name, state in states.items()}


def _taken_apart(drawn: list[Json]) -> list[Block]:
    def again(block: Json) -> Block:
        bare = {key: each for key, each in block.items() if key != "block_id" or block["type"] == "input"}
        return Block(lambda room: [bare])

    return list(map(again, drawn))


def _fit(blocks: Iterable[Block | None], limits: _Limits) -> list[Json]:
    present = [block for block in blocks if block]
    for room in _ROOMS:
        drawn = [each for block in present for each in block.draw(room)]
        kept = list(drawn)
        while len(kept) > limits.blocks - (len(drawn) > limits.blocks):
            del kept[_least_needed(kept)]
        sizes = [limits.measure(escape(json.dumps(block, ensure_ascii=False))) + 40 for block in kept]
        if sum(sizes) <= limits.size:
            break
    while sum(sizes) > limits.size:
        index = sizes.index(max(sizes)) if max(sizes) > limits.size else _least_needed(kept)
        del kept[index], sizes[index]
    if missing := len(drawn) - len(kept):
        kept += context(f"{missing} more {'part does' if missing == 1 else 'parts do'} not fit here.").draw(100)
    return kept


def _least_needed(blocks: list[Json]) -> int:
    def need(index: int) -> tuple[bool, int]:
        block = blocks[index]
        return index == 0 or block["type"] in {"actions", "input"} or "accessory" in block, -index

    return min(range(len(blocks)), key=need)


def _identified(blocks: list[Json], key: str) -> list[Json]:
    """Ids change with the content, as Slack asks. Inputs keep their names, and with them what was typed."""
    names = [block["block_id"] for block in blocks if "block_id" in block]
    if len(names) != len(set(names)):
        raise ValueError(f"Each field needs a name of its own: {names}")
    version = hashlib.sha256(json.dumps(blocks).encode()).hexdigest()[:8]
    ids = (f"{key}~{version}" if key and n == 0 else f"{version}.{n}" for n in range(len(blocks)))
    return [{"block_id": own} | block for own, block in zip(ids, blocks, strict=True)]
