"""Relay's own messages are written for a terminal. On the page they name its buttons and pages instead."""

import re

_PLACES = {
    "start": "the Start button",
    "retry": "the Retry button",
    "give": "the “Give back” button",
    "cancel": "the “Hold to cancel” button",
    "tell": "“Tell the lane” on its page",
    "undo": "the Undo button",
    "overturn": "“Overturn it” on the card's page",
    "show": "the card's page",
    "hand": "your hand",
    "lanes": "the board",
    "lane": "the lane's page",
    "rules accept": "accept it on the Rules page.",
    "rules restore": "the Restore button",
    "rules": "the Rules page",
    "log": "the Replay page",
}
_COMMAND = re.compile(rf"(^|[.!?] )?`relay ({'|'.join(_PLACES)})(?: [^`]*)?`")
_OPTIONS = {"out of --after": "out of the lanes to wait for", "with --rule": "with “Make it a rule” ticked"}
_FOLDERS = {"{junit_dir}": "‹report folder›", "{out}": "‹output folder›"}


def for_page(message: str) -> str:
    """A command that no button stands for, such as `relay worker`, stays."""
    for option, words in _OPTIONS.items():
        message = message.replace(option, words)
    return as_run(_COMMAND.sub(_place, message))


def as_run(command: str) -> str:
    """A command line, with words in place of the folders that Relay fills in."""
    for placeholder, words in _FOLDERS.items():
        command = command.replace(placeholder, words)
    return command


def _place(found: re.Match[str]) -> str:
    opening, place = found[1], _PLACES[found[2]]
    return place if opening is None else f"{opening}{place[0].upper()}{place[1:]}"
