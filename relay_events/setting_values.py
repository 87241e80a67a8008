"""The kinds of value that settings take, and how each is checked."""

import re
import shlex
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, GetPydanticSchema
from pydantic_core.core_schema import literal_schema


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def one_of(*names: str) -> GetPydanticSchema:
    """Check a value as `Literal` would, against a registry's names."""
    return GetPydanticSchema(lambda *_: literal_schema(list(names)))


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _split(value: Any) -> Any:
    return shlex.split(_typed(value)) if isinstance(value, str) else value


def _typed(line: str) -> str:
    """A shell takes a no-break space for part of a word, and its complaint would look like nonsense."""
    if re.search("[\xa0\u2000-\u200b]", re.sub(r"'[^']*'|\"[^\"]*\"", "", line)):
        raise ValueError("there is a no-break or other special space. Type a plain one")
    return line


def _store(value: Any) -> Any:
    return "local" if _lower(value) == "local" else value


def is_image_name(name: str) -> bool:
    """Whether it is a name in a registry, and so neither an option nor a file of this machine's."""
    named = re.fullmatch(r"\w[\w.-]*(:\d+)?(/\w[\w.-]*)*(:\w[\w.-]*)?(@\w+:\w+)?", name, re.ASCII)
    return bool(named) and not re.match(r"(dir|oci|(oci|docker)-archive|sif|tarball):", name)


def _image(name: str) -> str:
    if not is_image_name(name):
        raise ValueError(f"{name!r} is no image's name. Write it as for `podman pull`, such as python:3.13")
    return name


def _limit(least: float, value: Any) -> Any:
    if value not in (None, "off") and not (type(value) in (int, float) and least <= value <= 100_000):
        raise ValueError(f'{value!r} is no limit. Give a number from {least} to 100,000, or "off"')
    return value


def _path(name: str) -> str:
    if not name.isprintable():
        raise ValueError(f"{name!r} holds a character that cannot be printed. Type the path again")
    return name


def _host(entry: str) -> str:
    """As `host`, `host:port` or `*.host`. A pasted address of a whole site means its host."""
    found = re.fullmatch(
        r"(?:https?://)?((?:(?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[\da-f:]+\])(?::(\d+))?)/?", entry.lower(), re.A
    )
    if not found or not 0 < int(found[2] or 1) < 65536:
        raise ValueError(f'{entry!r} is no host. Write it as "example.com", "*.example.com" or "localhost:5432"')
    return found[1]


def _title(template: str) -> str:
    if "{subject}" not in template or set(re.findall(r"\{\w*\}", template)) - {"{subject}", "{lane}"}:
        raise ValueError('a title needs {subject}, and may have {lane}, as in "Lane {lane}: {subject}"')
    return template


def _repository(address: str) -> str:
    if re.match(r"https?://[^/]*@", address):
        raise ValueError("the address holds a login, which anyone could read. Leave logins to git")
    if not re.fullmatch(r"(\.\./|/|\w+://|[\w.@-]+:(?!:))[^#]*(#[^\s#:*]+)?", address) or address.startswith("-"):
        raise ValueError('people names a git repository and its branch, such as "../platform.git#main"')
    return address


OneOrMany = BeforeValidator(_listed)
AsInAShell = BeforeValidator(_split)
AnyCase = BeforeValidator(_lower)
Words = Annotated[tuple[str, ...], OneOrMany]
Line = Annotated[str, Field(min_length=1)]
PathName = Annotated[Line, AfterValidator(_path)]
Paths = Annotated[tuple[PathName, ...], OneOrMany]
ShellLine = Annotated[Line, AfterValidator(_typed)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]
Minutes = Annotated[float, Field(gt=0, le=100_000)]
Limit = float | Literal["off"] | None
Image = Annotated[str, AfterValidator(_image)]
Host = Annotated[str, AfterValidator(_host)]
Title = Annotated[str, AfterValidator(_title)]
Repository = Annotated[PathName, AfterValidator(_repository)]
Store = Annotated[Line, BeforeValidator(_store)]
Gigabytes = Annotated[Limit, BeforeValidator(partial(_limit, 0.05)), AnyCase]
Processors = Annotated[Limit, BeforeValidator(partial(_limit, 0.1)), AnyCase]
