"""Between an envelope and the JSON that the log holds."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from relay_events.aggregates.base import Actor, Envelope, Event
from relay_events.errors import RelayError
from relay_events.log.commit import Entry, storable

if TYPE_CHECKING:
    from relay_events.secrets.masking import Masker

M = TypeVar("M", bound=BaseModel)

# Fields that Relay, git or Slack fills with a name or an id. Masking one would make it another person or commit.
_NAMES = frozenset(
    {"name", "typed_by", "author", "authors", "owners", "lane_owners", "people", "handles", "watchers", "teachers"}
    | {"commit", "parent", "tree", "head", "base", "old", "new", "branch", "run", "worker", "host"}
    | {"hash", "digest", "fingerprint", "footprint", "transcript", "report", "output", "diff", "pictures"}
    | {"workspace", "thread", "sender", "signer", "signature"}
)


def decode(entry: Entry | dict[str, Any], events: Mapping[str, type[Event]]) -> Envelope:
    kind, version, data = _kind(entry, events), entry["version"], entry["data"]
    try:
        if version < kind.schema_version:
            data = deepcopy(data)  # An upcaster may change what it is given.
            for old in range(version, kind.schema_version):
                data = kind.upcast(old, data)
        return Envelope(
            entry["stream"],
            entry["index"],
            datetime.fromisoformat(entry["at"]),
            _actor(tuple(entry["actor"].items())),
            tuple(entry["lanes"]),
            kind.__pydantic_validator__.validate_python(data),  # `model_validate` would take half as long again.
        )
    except (ValueError, TypeError, LookupError, NotImplementedError) as error:
        raise RelayError(
            "bad_event",
            f"Event {entry['index']} of {entry['stream']!r} ({entry['type']}) cannot be read: {_cause(error)}. "
            "Run `relay audit verify`; if the log is whole, upgrade Relay.",
        ) from error


def encode(envelope: Envelope, masker: "Masker") -> dict[str, Any]:
    """The fields of an entry from `version` on, with secrets masked."""
    if envelope.at.tzinfo is None:
        raise ValueError("an event's time needs a time zone")
    return {
        "version": envelope.data.schema_version,
        "at": envelope.at.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z"),
        "actor": dict(_dump_actor(envelope.actor, masker)),
        "lanes": list(envelope.lanes),
        "data": _dump(envelope.data, masker),
    }


def as_stored(model: M, masker: "Masker") -> M:
    """As it will be read back, so that it can be compared with what the log holds."""
    return type(model).model_validate(_dump(model, masker))


def masked_again(entry: Entry, events: Mapping[str, type[Event]], masker: "Masker") -> Entry:
    """A stored event without the secrets that Relay has learnt of since it was stored."""
    return {**entry, "data": _masked(entry["data"], _kind(entry, events), masker)}


def _kind(entry: Entry | dict[str, Any], events: Mapping[str, type[Event]]) -> type[Event]:
    kind, version = events.get(entry["type"]), entry["version"]
    if kind is None or version > kind.schema_version:
        raise RelayError(
            "upgrade_needed",
            f"The log holds an event that this Relay does not know ({entry['type']!r}, version {version}). "
            "A newer one wrote it: upgrade Relay.",
        )
    return kind


def _masked(data: dict[str, Any], kind: type[BaseModel], masker: "Masker") -> Any:
    def clean(text: str, field: str) -> str:
        if masker.suspects(text) and text not in _vocabulary(kind):
            text = masker.mask_name(text) if field in _NAMES else masker.mask(text)
        return text if text.isascii() else storable(text)

    return _rewrite(data, clean)


def _dump(model: BaseModel, masker: "Masker") -> Any:
    kind = type(model)
    try:
        data = _masked(kind.__pydantic_serializer__.to_python(model, mode="json"), kind, masker)
        # An event that could not be read back would stop every reader for good.
        kind.__pydantic_validator__.validate_python(data)
    except ValueError as error:
        raise RelayError(
            "bad_event",
            f"A {kind.__name__} could not be read back once masked ({_cause(error)}), so nothing was stored. "
            "Take any secret or unusual character out of the input, and try again.",
        ) from None
    return data


# An actor holds only names and fixed words, whose masking does not change with the secrets that Relay learns.
_dump_actor = lru_cache(maxsize=256)(_dump)


def _rewrite(value: Any, change: Callable[[str, str], str], field: str = "") -> Any:
    """Changes every string, keys too. `change` is also told the name of the field that holds it."""
    if isinstance(value, str):
        return change(value, field)
    if isinstance(value, dict):
        return {change(name, field): _rewrite(item, change, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_rewrite(item, change, field) for item in value]
    return value


@cache
def _vocabulary(kind: type[BaseModel]) -> set[str]:
    """A model's field names and fixed choices: they stay, even if someone's password is the same word."""
    words: set[str] = set()

    def note(word: str, _field: str) -> str:
        words.add(word)
        return word

    _rewrite(kind.model_json_schema(), note)
    return words


@lru_cache(maxsize=1024)
def _actor(fields: tuple[tuple[str, Any], ...]) -> Actor:
    return Actor.model_validate(dict(fields))


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return str(error)
