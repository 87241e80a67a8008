"""Reads `relay.toml` as people save it, and says in one sentence what is wrong with it."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from relay_events.agents.registry import USE_CHOICES
from relay_events.errors import Refused
from relay_events.settings import Member, PeopleList, Settings
from relay_events.text import decode

FILE_NAME = "relay.toml"
PEOPLE_FILE = "relay-people.toml"
M = TypeVar("M", bound=BaseModel)
_GUARDS = ("checks", "owners", "people", "team", "strict", "specs", "land", "ask", "sandbox", "access", "container")
_EXAMPLES = {
    "checks": 'Add [checks] with test = "your test command"',
    "checks.test": 'Add test = "your test command" under [checks]',
    "agents": f"Add [agents.default] with use = {USE_CHOICES}",
}
_PASTED = {
    "^```": "Remove the code fence",
    "[“”‘’]": "Put straight quotes for the curled ones",
    "[\xa0\u2000-\u200b\u3000]": "That line has a no-break or other special space. Type a plain one",
}


def load_settings(path: Path) -> Settings:
    try:
        raw = path.read_bytes()
    except FileNotFoundError:
        raise Refused("no_settings", f"There is no {FILE_NAME} in {path.parent}. Run `relay init`.") from None
    except OSError as error:
        raise Refused("bad_settings", f"{path} cannot be read: {error.strerror}. Check its permissions.") from None
    return parse_settings(raw, os.environ.get("RELAY_STORE"))


def parse_settings(raw: bytes, store: str | None = None) -> Settings:
    settings = _validated(Settings, {**_table(raw), "store": store} if store else _table(raw))
    _check_store(settings)
    return settings


def parse_guards(raw: bytes, own: Settings) -> Settings:
    """The part of a committed file that guards the base. It may leave the agents and the tests to each checkout."""
    table = _table(raw)
    guards = {key: table[key] for key in _GUARDS if key in table}
    agents = table.get("agents")
    if not (isinstance(agents, dict) and "second" in agents):
        agents = own.agents.model_copy(update={"second": None})
    return _completed({**guards, "agents": agents}, own)


def parse_committed(raw: bytes, own: Settings) -> Settings:
    """All of a committed file, which may leave the agents and the tests to each checkout."""
    return _completed({"agents": own.agents, **_table(raw)}, own)


def parse_people(raw: bytes) -> dict[str, Member]:
    return _validated(PeopleList, _table(raw, PEOPLE_FILE), PEOPLE_FILE).people


def logged_people(entries: Mapping[str, Mapping[str, Any]]) -> dict[str, Member]:
    """Read people as the log has them."""
    try:
        return {
            name: Member(**{key: entry[key] for key in Member.model_fields if key in entry})
            for name, entry in entries.items()
        }
    except ValidationError:
        raise Refused(
            "settings_unknown", "The log lists people in a way that this Relay does not know. Upgrade it."
        ) from None


def _completed(table: dict[str, Any], own: Settings) -> Settings:
    if isinstance(checks := table.get("checks", {}), dict):
        table = {**table, "checks": {"test": own.checks.test, **checks}}
    return _validated(Settings, table)


def _table(raw: bytes, file: str = FILE_NAME) -> dict[str, Any]:
    try:
        text = re.sub(r"\r\n?", "\n", decode(raw))
        return tomllib.loads(text)
    except UnicodeError:
        raise _bad("it is not UTF-8 or UTF-16 text. Save it as UTF-8", file) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise _bad(f"it is not valid TOML: {error}. {_mend(text, str(error))}", file) from None


def _validated(shape: type[M], table: dict[str, Any], file: str = FILE_NAME) -> M:
    try:
        return shape.model_validate(table)
    except ValidationError as invalid:
        # A misspelt key also makes the right one missing, and is the better thing to report.
        raise _bad(_explain(min(invalid.errors(), key=lambda e: e["type"] != "extra_forbidden"), shape), file) from None


def _check_store(settings: Settings) -> None:
    if settings.store == "local":
        return
    if not all(url.strip().startswith(("nats://", "tls://")) for url in settings.store.split(",")):
        raise _bad('store (or RELAY_STORE) must be "local" or a list of addresses such as "nats://host:4222"')
    if settings.project is None:
        raise _bad('a log on NATS needs a name. Add a line such as project = "shop-3fa9" at the top')


def _bad(problem: str, file: str = FILE_NAME) -> Refused:
    return Refused("bad_settings", f"{file}: {problem}.")


def _mend(text: str, error: str) -> str:
    """Names what pasting brings along and the eye misses. The line is not repeated, as it may hold a password."""
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    return next((mend for marks, mend in _PASTED.items() if re.search(marks, line)), "Mend that line")


def _explain(error: Mapping[str, Any], shape: type[BaseModel]) -> str:
    place = [str(part) for part in error["loc"] if isinstance(part, str)]
    name = ".".join(place)
    match error["type"]:
        case "extra_forbidden":
            return f"{name} is not a setting. {_suggest(place, shape)}"
        case "missing":
            return f"{name} is missing. {_EXAMPLES.get(name, 'Add it')}"
        case "value_error":
            return f"in [{name}], {error['ctx']['error']}" if name else str(error["ctx"]["error"])
        case "model_type" | "dict_type":
            return f"{name} must be a table. Write it as [{name}], with its keys on the lines below"
    return f"{name} cannot be {error['input']!r}. {error['msg'].replace('Input', 'It')}"


def _suggest(place: list[str], shape: type[BaseModel]) -> str:
    import difflib

    known = _keys(shape)
    section = ".".join("NAME" if n == 1 and _has_names(shape, place[0]) else part for n, part in enumerate(place[:-1]))
    beside = [key.rpartition(".")[2] for key in known if key.rpartition(".")[0] == section]
    word = place[-1].lower()
    # TOML puts a key under the last heading above it, which is easy to overlook.
    if word not in beside and (homes := [key.rpartition(".")[0] for key in known if key.rpartition(".")[2] == word]):
        return f"Move it under [{homes[0]}]" if homes[0] else "Move it above the first [heading]"
    return f"Did you mean {difflib.get_close_matches(word, beside, n=1, cutoff=0)[0]}? Mend or remove it"


def _keys(model: type[BaseModel], prefix: str = "") -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        keys.append(key)
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                keys += _keys(inner, f"{key}.NAME." if _has_names(model, name) else f"{key}.")
    return keys


def _has_names(model: type[BaseModel], name: str) -> bool:
    """Whether the user names this table's entries, as in [people.NAME]."""
    return name in model.model_fields and get_origin(model.model_fields[name].annotation) is dict
