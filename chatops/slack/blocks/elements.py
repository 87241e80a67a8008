"""Things to click, pick and type in.

Slack refuses a repeated `action_id`, so each is sent as `action#n`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from chatops.slack.blocks.markup import Json, plain_object
from chatops.slack.text import clean, cut, escape, utf16_units


@dataclass(frozen=True)
class Button:
    json: Json


@dataclass(frozen=True)
class Input:
    """For `layout.field`."""

    json: Json


@dataclass(frozen=True)
class SelectOption:
    """One choice of a menu. `value` comes back when it is chosen: 1 to 75 characters."""

    label: str
    value: str
    detail: str = ""


def identifier(value: str, limit: int) -> str:
    """A value that must come back exactly as it was sent, so it cannot be cut."""
    if not value.strip() or clean(value) != value or utf16_units(escape(value)) > limit:
        raise ValueError(f"Slack takes 1 to {limit} printable characters here, not {value[:80]!r}: send an id.")
    return value


def button(label: str, action: str, *, value: str = "", style: Literal["primary", "danger"] | None = None) -> Button:
    """Slack may show only about 30 characters of the label."""
    optional = {"value": value and identifier(value, 2000), "style": style}
    json = {"type": "button", "text": plain_object(label, 75), "action_id": identifier(action, 240)}
    return Button(json | {key: given for key, given in optional.items() if given})


def menu(placeholder: str, options: Sequence[SelectOption]) -> Input | None:
    """The first 100 options. With none it is None, which `layout.field` skips."""
    json = {"type": "static_select", "action_id": "choice", "placeholder": plain_object(placeholder, 150)}
    return Input(json | {"options": _drawn(options)[:100]}) if options else None


def radio_buttons(options: Sequence[SelectOption]) -> Input | None:
    """More than ten become a menu. One alone is chosen already."""
    if not 0 < len(drawn := _drawn(options)) <= 10:
        return menu("Choose one", options)
    json = {"type": "radio_buttons", "action_id": "choice", "options": drawn}
    return Input(json if drawn[1:] else json | {"initial_option": drawn[0]})


def text_box(*, initial: str = "", multiline: bool = False) -> Input:
    json: Json = {"type": "plain_text_input", "action_id": "text", "multiline": multiline}
    return Input(json | {"initial_value": cut(initial, 3000)} if initial.strip() else json)


def _drawn(options: Sequence[SelectOption]) -> list[Json]:
    """Slack refuses two options with one value."""
    distinct: dict[str, Json] = {}
    for option in options:
        drawn = {"text": plain_object(option.label, 75), "value": identifier(option.value, 75)}
        detail = {"description": plain_object(option.detail, 75)} if option.detail.strip() else {}
        distinct.setdefault(option.value, drawn | detail)
    return list(distinct.values())
