"""Cuts a person's AWS settings down to the one login that a run needs."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from relay_events.sandbox.layout import paths_in
from relay_events.sandbox.tool_settings import Copy

_SECTION = re.compile(r"^[ \t]*\[([^\]\n]*)\].*(?:\n(?![ \t]*\[).*)*\n?", re.MULTILINE)
_SETTING = re.compile(r"^[ \t]*(\w+)[ \t]*=[ \t]*(.*?)(?:[ \t]+[#;].*)?\s*?$", re.MULTILINE)
_REFERS_TO = {"source_profile": "profile", "sso_session": "sso-session", "services": "services"}
_FILES = {"AWS_CONFIG_FILE": "config", "AWS_SHARED_CREDENTIALS_FILE": "credentials"}


class AwsProfile:
    """The selected profile, and those that it gets its keys from."""

    def __init__(self, env: Mapping[str, str], home: Path) -> None:
        self._home, self._folder = home, home / ".aws"
        paths = {name: home / (env.get(name) or f".aws/{usual}").removeprefix("~/") for name, usual in _FILES.items()}
        if not env.get("AWS_PROFILE") and (env.get("AWS_ACCESS_KEY_ID") or env.get("AWS_BEARER_TOKEN_BEDROCK")):
            del paths["AWS_SHARED_CREDENTIALS_FILE"]
        self._files = {name: (path, _sections(path)) for name, path in paths.items() if path.is_file()}
        self._needed: dict[tuple[str, str], list[tuple[str, str]]] = {}
        self._add(("profile", env.get("AWS_PROFILE") or "default"))

    def copies(self) -> Iterator[Copy]:
        for variable, (path, sections) in self._files.items():
            yield Copy(path, "".join(text for name, text in sections if name in self._needed), variable)

    def files(self) -> Iterator[Path]:
        """What else of `~/.aws` it uses: the token of its sign-in, and the scripts and certificates that it names."""
        for key, value in (setting for settings in self._needed.values() for setting in settings):
            if key in ("sso_session", "sso_start_url"):
                yield self._folder / "sso/cache" / f"{hashlib.sha1(value.encode()).hexdigest()}.json"
            elif key == "login_session":
                yield self._folder / "login/cache" / f"{hashlib.sha256(value.encode()).hexdigest()}.json"
            named = set(paths_in(value, self._home)) - {self._folder / name for name in _FILES.values()}
            yield from (path for path in named if self._folder in path.parents)

    def _add(self, wanted: tuple[str, str]) -> None:
        if wanted in self._needed:
            return
        texts = (text for _, sections in self._files.values() for name, text in sections if name == wanted)
        self._needed[wanted] = [(key.lower(), value) for text in texts for key, value in _SETTING.findall(text)]
        for key, value in self._needed[wanted]:
            if key in _REFERS_TO:
                self._add((_REFERS_TO[key], value))
            elif key == "credential_process":
                for word in re.findall(r"[^\s=\"']+", value):
                    self._add(("profile", word))


def _sections(path: Path) -> list[tuple[tuple[str, str], str]]:
    """Each section's kind, name and text. The file of credentials leaves the kind out."""
    found = []
    for section in _SECTION.finditer(path.read_text(encoding="utf-8-sig", errors="surrogateescape")):
        header = re.fullmatch(r"(?:(profile|sso-session|services)\s+)?(.*)", section[1].strip())
        assert header
        found.append(((header[1] or "profile", header[2].strip("\"'")), section[0]))
    return found
