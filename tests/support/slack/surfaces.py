"""What people see. These are live: a Message that a test holds shows each later update."""

import copy
from dataclasses import dataclass, field

from tests.support.slack.reading import Reading, nodes, stored


def stored_blocks(blocks):
    """Slack escapes the text, and makes up the ids that were left out."""
    blocks = copy.deepcopy(blocks)
    for index, block in enumerate(blocks):
        block.setdefault("block_id", f"auto{index}")
    for index, node in enumerate(nodes(blocks)):
        if node.get("type") == "mrkdwn":
            node["text"] = stored(node["text"])
        elif "options" in node or node.get("type") in {"button", "plain_text_input"}:
            node.setdefault("action_id", f"auto{index}")
    return blocks


class Surface:
    @property
    def visible(self):
        """The words on screen, with mentions as @id."""
        return self.reading.visible

    @property
    def pings(self):
        """The ids of users and groups, and "here", "channel" or "everyone"."""
        return self.reading.pings

    @property
    def links(self):
        """(address, label) pairs."""
        return self.reading.links

    @property
    def buttons(self):
        """Their labels, in order."""
        return [control["text"]["text"] for _, control in self.controls() if control["type"] == "button"]

    @property
    def options(self):
        """The labels in all menus, in order."""
        return [option["text"]["text"] for _, control in self.controls() for option in control.get("options", ())]

    @property
    def pictures(self):
        """File ids or addresses. As a card's picture, an upload is accepted but drawn blank."""
        heroes = [node["hero_image"] for node in nodes(self.blocks) if "slack_file" in node.get("hero_image", ())]
        images = [node for node in nodes(self.blocks) if node.get("type") == "image"]
        images = [image for image in images if not any(image is blank for blank in heroes)]
        return [image.get("image_url") or next(iter(image["slack_file"].values())) for image in images]

    def controls(self):
        parts = [
            part for block in self.blocks for part in (block["elements"] if block["type"] == "carousel" else [block])
        ]
        return [(part, node) for part in parts for node in nodes(part) if "action_id" in node]


@dataclass(eq=False)
class Message(Surface):
    """`text` is as Slack stores it; `only_for` is an ephemeral message's reader; `updates` counts its edits."""

    channel: str
    ts: str
    user: str
    text: str = ""
    blocks: list = field(default_factory=list, repr=False)
    thread_ts: str | None = None
    only_for: str | None = None
    metadata: dict | None = None
    extra: dict = field(default_factory=dict, repr=False)
    reactions: list = field(default_factory=list)
    link_names: bool = False
    link_urls: bool = False
    updates: int = 0
    deleted: bool = False
    _read: tuple = field(default=(None, None, None), repr=False)

    @property
    def reading(self):
        """Kept until the content is replaced, since tests ask many times a second."""
        blocks, text = self.blocks, self.text
        if self._read[0] is not blocks or self._read[1] != text:
            self._read = blocks, text, Reading(blocks, text, link_names=self.link_names, link_urls=self.link_urls)
        return self._read[2]

    @property
    def notification(self):
        """What a phone's lock screen shows."""
        return self.reading.notification


@dataclass(eq=False)
class View(Surface):
    """A modal or a Home tab. `errors` are those shown after the last submission, by block id."""

    id: str
    user: str
    json: dict = field(repr=False)
    hash: str = ""
    errors: dict = field(default_factory=dict)

    @property
    def blocks(self):
        return self.json["blocks"]

    @property
    def title(self):
        return self.json["title"]["text"]

    @property
    def reading(self):
        return Reading(self.blocks)
