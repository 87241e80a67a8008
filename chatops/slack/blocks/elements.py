"""Things to click, pick and type in.

Slack refuses a repeated `action_id`, so each is sent as `action#n`. Listen with `app.action(named("answer"))`
and read the payload with `chosen`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from chatops.slack.blocks.markup import Json, plain_object, web_address
from chatops.slack.text import clean, cut, escape, utf16_units


@dataclass(frozen=True)
class Button:
    json: Json


@dataclass(frozen=True)
class Select:
    json: Json


@dataclass(frozen=True)
class TextBox:
    json: Json


@dataclass(frozen=True)
class Option:
    """`value` comes back when it is chosen: 1 to 75 characters."""

    label: str
    value: str
    detail: str = ""


def identifier(value: str, limit: int) -> str:
    """A value that must come back exactly as it was sent, so it cannot be cut."""
    if not value.strip() or clean(value) != value or utf16_units(escape(value)) > limit:
        raise ValueError(f"Slack takes 1 to {limit} printable characters here, not {value[:80]!r}: send an id.")
    return value


def named(action: str) -> re.Pattern[str]:
    """Matches the `action_id` of every element that was built with this action."""
    return re.compile(rf"^{re.escape(action)}#\d+$")


def chosen(state: Json) -> Any:
    """The value in an action or an input's state: a string, a list of them for checkboxes, or None."""
    if "selected_options" in state:
        return [option["value"] for option in state["selected_options"]]
    return (state.get("selected_option") or state).get("value") or state.get("selected_user")


def button(
    label: str, action: str, *, value: str = "", style: Literal["primary", "danger"] | None = None, url: str = ""
) -> Button:
    """Slack may show only about 30 characters of the label. `url` must be Relay's own, never an agent's."""
    optional = {"value": value and identifier(value, 2000), "style": style, "url": web_address(url)}
    json = {"type": "button", "text": plain_object(label, 75), "action_id": identifier(action, 240)}
    return Button(json | {key: given for key, given in optional.items() if given})


def select(placeholder: str, action: str, options: Sequence[Option], *, initial: str | None = None) -> Select | None:
    """A menu of the first 100 options. With no options it is None, which every block skips."""
    menu = _choice("static_select", action, options, 100, initial)
    return menu and Select(menu.json | {"placeholder": plain_object(placeholder, 150)})


def radio_buttons(action: str, options: Sequence[Option], *, initial: str | None = None) -> Select | None:
    """More than ten become a menu."""
    if len(options) > 10:
        return select("Choose one", action, options, initial=initial)
    return _choice("radio_buttons", action, options, 10, initial)


def text_box(*, placeholder: str = "", initial: str = "", multiline: bool = False) -> TextBox:
    """For `layout.field`."""
    json: Json = {"type": "plain_text_input", "action_id": "text", "multiline": multiline}
    if placeholder:
        json["placeholder"] = plain_object(placeholder, 150)
    if initial.strip():
        json["initial_value"] = cut(initial, 3000)
    return TextBox(json)


def _choice(kind: str, action: str, options: Sequence[Option], most: int, initial: str | None) -> Select | None:
    distinct: dict[str, Json] = {}
    for option in options:
        drawn = {"text": plain_object(option.label, 75), "value": identifier(option.value, 75)}
        detail = {"description": plain_object(option.detail, 75)} if option.detail.strip() else {}
        if len(distinct) < most:
            distinct.setdefault(option.value, drawn | detail)
    json: Json = {"type": kind, "action_id": identifier(action, 240), "options": list(distinct.values())}
    if initial is not None and initial in distinct:
        json["initial_option"] = distinct[initial]
    return Select(json) if distinct else None
