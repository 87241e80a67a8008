"""Changes a person's TOML file in place, and keeps its comments, order, encoding and line ends."""

import json
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from relay_events.errors import Refused
from relay_events.log.disk import replace_file
from relay_events.text import toml_value

Changes = Mapping[tuple[str, ...], str | int | list[str]]
"""By the path of each key. A list's items are added to what is there, and anything else is set."""


def edit(path: Path, changes: Changes, check: Callable[[bytes], object]) -> None:
    """Write all the changes or none. `check` may refuse the new content."""
    raw = path.read_bytes()
    encoding = json.detect_encoding(raw)
    text = raw.decode(encoding)
    line_end = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    text = re.sub(r"\r\n?", "\n", text)
    wanted = tomllib.loads(text)
    try:
        document = tomlkit.parse(text if text.endswith("\n") or not text else f"{text}\n")
        for place, value in changes.items():
            _change(wanted, place, value, lambda plain: plain)
            _change(document, place, value, lambda plain: tomlkit.value(toml_value(plain)))
        written = tomlkit.dumps(document)
        is_right = tomllib.loads(written) == wanted
    except (TOMLKitError, ValueError):
        is_right = False
    if not is_right:
        keys = ", ".join(".".join(place) for place in [*changes][:5])
        raise Refused("cannot_edit", f"Relay cannot change {path} as it is laid out. Set {keys} there yourself.")
    check(content := written.replace("\n", line_end).encode(encoding))
    replace_file(path.resolve(), content, path.stat().st_mode & 0o777)


def _change(table: Any, place: tuple[str, ...], value: str | int | list[str], item: Callable[[Any], Any]) -> None:
    key, *below = place
    if key not in table:
        nested: Any = item(value)
        for inner in reversed(below):
            nested = {inner: nested}
        table[key] = nested
    elif below:
        _change(table[key], tuple(below), value, item)
    elif not isinstance(value, list):
        table[key] = item(value)
    elif isinstance(table[key], list):
        table[key].extend(map(item, value))
    else:
        table[key] = item([str(table[key]), *value])
