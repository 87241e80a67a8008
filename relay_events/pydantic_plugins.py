"""Switches pydantic's plugins off in Relay, and leaves them on in the programs that Relay starts."""

import os

_VARIABLE = "PYDANTIC_DISABLE_PLUGINS"
_AT_START = {name: value for name, value in os.environ.items() if name == _VARIABLE}


def disable() -> None:
    """A plugin would see every text before it is masked."""
    os.environ[_VARIABLE] = "__all__"


def original_environment() -> dict[str, str]:
    """The environment as it would be without `disable`, since a project's own tests may need its plugins."""
    return {name: value for name, value in os.environ.items() if name != _VARIABLE} | _AT_START
