"""Reads a devcontainer.json for its image and its variables. Nothing else in it is ever acted on."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from relay_events.errors import Refused
from relay_events.git.repo import Repo
from relay_events.sandbox.container.context import files_taken, instructions
from relay_events.setting_values import is_image_name
from relay_events.text import decode

PLACES = (".devcontainer/devcontainer.json", ".devcontainer.json")
_INSTEAD = "or name an image as `image` under [container] in relay.toml."
_FOR_EDITORS = (
    *("$schema", "name", "customizations", "extensions", "settings", "forwardPorts", "appPort", "portsAttributes"),
    *("otherPortsAttributes", "shutdownAction", "overrideCommand", "waitFor", "userEnvProbe", "hostRequirements"),
)
_PERSONS_VARIABLE = re.compile(r"\$\{(?:localEnv|env):[^:}]*:([^}]*)\}")
_UNKNOWN = re.compile(r"\$\{(?!containerEnv:)")
_WIDENS = re.compile(r"--network=[\"']?host|--security=[\"']?insecure|^\s*FROM\s.*\S:/", re.I | re.M)


@dataclass(frozen=True)
class Build:
    """Says how to build an image. Of the tree `context`, the build gets only `files`; it is None if there are none."""

    repo: Repo
    dockerfile: str
    context: str | None
    files: tuple[str, ...]
    args: tuple[tuple[str, str], ...]
    target: str | None


@dataclass(frozen=True)
class Recipe:
    """An image's name, or how to build it. `unused` names the keys of `file` that Relay leaves out."""

    source: str | Build
    env: Mapping[str, str] = field(default_factory=dict)
    file: str | None = None
    unused: tuple[str, ...] = ()


class _BuildKeys(BaseModel, extra="allow", coerce_numbers_to_str=True):
    dockerfile: str | None = None
    context: str | None = None
    args: dict[str, str | bool] = {}
    target: str | None = None


class _Keys(BaseModel, extra="allow", coerce_numbers_to_str=True):
    image: str | None = None
    build: _BuildKeys = _BuildKeys()
    dockerFile: str | None = None
    context: str | None = None
    containerEnv: dict[str, str | bool | None] = {}
    remoteEnv: dict[str, str | bool | None] = {}

    @property
    def dockerfile(self) -> str | None:
        return self.build.dockerfile or self.dockerFile

    @property
    def folder(self) -> str:
        return self.build.context or self.context or "."


def read(repo: Repo, commit: str) -> Recipe:
    """Read the file of that commit, which must be the base's."""
    file, keys = _find(repo, commit)
    unused = [*_set(keys.model_extra, _FOR_EDITORS), *(f"build.{key}" for key in _set(keys.build.model_extra))]
    env = dict(_values("containerEnv", keys.containerEnv, unused)) | dict(_values("remoteEnv", keys.remoteEnv, unused))
    source: str | Build
    if dockerfile := keys.dockerfile:
        args = tuple(_values("build.args", keys.build.args, unused))
        text, context = _files(repo, commit, file, dockerfile, keys.folder)
        files = files_taken(repo, context, text)
        source = Build(repo, text, context if files else None, files, args, keys.build.target)
    elif keys.image:
        if not is_image_name(source := _PERSONS_VARIABLE.sub(r"\1", keys.image.strip())):
            raise _refusal(file, f"has an `image` that is no image's name ({source!r})")
    elif "dockerComposeFile" in unused:
        raise _refusal(file, "uses Docker Compose, which Relay does not support")
    else:
        raise _refusal(file, "has neither `image` nor `build.dockerfile`")
    return Recipe(source, env, file, tuple(unused))


def image_files(repo: Repo, tree: str) -> set[str]:
    """List the tree's Dockerfile and the files that it takes. A tree that would be refused gives runs no image."""
    paths = set()
    with suppress(Refused):
        file, keys = _find(repo, tree)
        if keys.dockerfile:
            paths.add(_place(file, keys.dockerfile))
            text, context = _files(repo, tree, file, keys.dockerfile, keys.folder)
            folder = _place(file, keys.folder)
            paths |= {posixpath.join(folder, path) for path in files_taken(repo, context, text)}
    return paths


def _find(repo: Repo, commit: str) -> tuple[str, _Keys]:
    for file in PLACES:
        if (content := repo.read(commit, file)) is not None:
            return file, _parse(file, content)
    cause = f'sandbox = "container" needs an image, and the base has no {PLACES[0]}.'
    raise Refused("no_image", f"{cause} Commit one, {_INSTEAD}")


def _parse(file: str, content: bytes) -> _Keys:
    import json5

    try:
        return _Keys.model_validate(json5.loads(decode(content, "replace"), strict=False))
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"][:3]))
        raise _refusal(file, f"has a `{key}` of the wrong type" if key else "is no JSON object") from None
    except (ValueError, RecursionError) as error:
        raise _refusal(file, f"cannot be read ({str(error).replace('<string>:', 'line ')})") from None


def _set(table: Mapping[str, Any] | None, harmless: tuple[str, ...] = ()) -> list[str]:
    return [key for key, value in (table or {}).items() if value and key not in harmless and key.isprintable()]


def _values(table: str, values: Mapping[str, str | bool | None], unused: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the values that need nothing of the person's machine. Their variables count as unset."""
    for name, value in values.items():
        text = str(value).lower() if isinstance(value, bool) else _PERSONS_VARIABLE.sub(r"\1", value or "")
        if value is None or _UNKNOWN.search(text) or "\0" in text or not re.fullmatch(r"[A-Za-z_][\w.-]*", name):
            unused.append(f"{table}.{ascii(name)[1:-1]}")
        else:
            yield name, text


def _files(repo: Repo, commit: str, file: str, dockerfile: str, context: str) -> tuple[str, str]:
    """Return the Dockerfile's text and the context's tree. Both come from git, so neither can lie outside."""
    dockerfile, context = _place(file, dockerfile), _place(file, context)
    if (content := repo.read(commit, dockerfile)) is None:
        raise _refusal(file, f"names {dockerfile}, which is not on the base")
    text = decode(content, "replace")
    if wide := _WIDENS.search(instructions(text)):
        raise _refusal(file, f"names a Dockerfile that would reach your machine, by {wide[0].strip()!r}")
    tree = repo.git.ask("rev-parse", "-q", "--verify", f"{commit}:{context}")
    if not tree or repo.git("cat-file", "-t", tree) != "tree":
        raise _refusal(file, f"names the context {context}, which is no folder on the base")
    return text, tree


def _place(file: str, name: str) -> str:
    """Turn a path that `file` names into one from the repository's root."""
    root = ".." if "/" in file else "."
    path = posixpath.join(posixpath.dirname(file), name.replace("${localWorkspaceFolder}", root))
    if (path := posixpath.normpath(path)).partition("/")[0] in ("", "..") or not path.isprintable():
        raise _refusal(file, f"names {name!r}, which is outside the repository")
    return "" if path == "." else path


def _refusal(file: str, fault: str) -> Refused:
    return Refused("no_image", f"The base's {file} {fault}. Mend it there, {_INSTEAD}")
