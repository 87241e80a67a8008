"""The mark by which each message, button and form names its project.

A button's `action_id` and a form's `callback_id` are `LOG:PROJECT/ACTION`. The log's id decides where it goes, so
nothing from an earlier log of the same project counts for the new one.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.elements import Button
from chatops.slack.blocks.layout import Block
from chatops.slack.blocks.markup import Json, Text, bold, join
from chatops.slack.blocks.surfaces import Message
from chatops.slack.text import escape

LOOKING = {"open", "evidence", "choose"}
"""The actions that change nothing by themselves."""
_VIEWER = "You are a viewer here, so you have no buttons that change anything."


@dataclass(frozen=True)
class Mark:
    """`name` is what people see: nothing, where there is only one project. A `viewer` gets no button that steers."""

    log: str
    project: str = ""
    name: str = ""
    viewer: bool = False

    def before(self, text: Text) -> Text:
        """A row of a list that spans projects."""
        return join([bold(self.name), text], " · ") if self.name else text

    def on_button(self, button: Button | None) -> Button | None:
        return next(map(Button, self._on_elements([button.json])), None) if button else None

    def on_buttons(self, blocks: Iterable[Block | None]) -> list[Block | None]:
        """Buttons that have a mark already keep it."""
        return [self._on_block(block) for block in blocks if block]

    def on_blocks(self, blocks: Iterable[Block | None]) -> list[Block | None]:
        return [layout.context(bold(self.name), _VIEWER if self.viewer else None), *self.on_buttons(blocks)]

    def on_message(self, message: Message) -> Message:
        text = f"{escape(self.name)} · {message.text}" if self.name else message.text
        return replace(surfaces.refitted(message, self.on_blocks) if message.blocks else message, text=text)

    def on_view(self, view: Json) -> Json:
        form = {"callback_id": self._on_action(view["callback_id"])} if "callback_id" in view else {}
        return surfaces.refitted_view(view, self.on_blocks) | form

    def _on_block(self, block: Block) -> Block:
        return Block(lambda room: [marked for each in block.draw(room) if (marked := self._on_drawn(each))])

    def _on_drawn(self, block: Json) -> Json | None:
        if block["type"] == "actions":
            buttons = self._on_elements(block["elements"])
            return block | {"elements": buttons} if buttons else None
        if "accessory" in block:
            bare = {key: each for key, each in block.items() if key != "accessory"}
            buttons = self._on_elements([block["accessory"]])
            return bare | {"accessory": buttons[0]} if buttons else bare
        return block

    def _on_elements(self, buttons: list[Json]) -> list[Json]:
        kept = (each for each in buttons if not self.viewer or read(each["action_id"])[1] in LOOKING)
        return [each | {"action_id": self._on_action(each["action_id"])} for each in kept]

    def _on_action(self, action: str) -> str:
        return action if "/" in action or not self.log else f"{self.log}:{self.project}/{action}"


LATER = Mark("")
"""For the rows of a message that is about one project, and gets its mark as a whole."""


def read(action_id: str) -> tuple[Mark | None, str]:
    """The mark and the action. What an earlier release drew has no mark."""
    mark, _, action = action_id.partition("#")[0].rpartition("/")
    log, _, project = mark.partition(":")
    return Mark(log, project) if mark else None, action


def of_post(message: Json) -> tuple[Mark, str] | None:
    """The mark of a message from a project's outbox, and its delivery's key."""
    log, _, key = (surfaces.key_of(message) or "").partition(":")
    return (Mark(log), key) if key else None
