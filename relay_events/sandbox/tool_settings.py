"""Copies of tools' settings that say where to fetch from, and hold no login.

Such files mix mirrors, which a run needs, with tokens. Only the keys that are known to be harmless are copied.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

_URL_LOGIN = re.compile(r"(?<=://)[^/\s\"']*@")
_SECTION = re.compile(r"\s*\[+\s*([\w-]+)[^=]*\]\s*(?:[#;].*)?")
_KEY = re.compile(r"\s*([^\s=]+?)\s*(?:=|:\s)")
_SECRET_KEY = re.compile(r"token|passw|secret|credential|auth|header|cookie|askpass|sshcommand|[._-]key\b", re.I)
_SECRET_INLINE = re.compile(r"""([\w-]*(?:token|passw|secret)[\w-]*\s*=\s*)("[^"]*"|'[^']*')""", re.I)
_LOGIN = re.compile(r"token|passw|_auth|://[^/\s]*@", re.I)
_CERTIFICATE = re.compile(r"""(?:cafile|cainfo|(?<![\w-])cert)\s*[=:]\s*["']?(/[^"'\r\n]*[^"'\s])""", re.I)
_GIT = re.compile(
    r"""(core|extensions|init|safe|index|feature|filter|diff|merge|pull|protocol|branch|submodule|remote)\..*
    | user\.(name|email) | url\.insteadof | http\.(proxy|sslcainfo|sslverify)""",
    re.VERBOSE | re.I,
)
_GIT_LOGIN = re.compile(
    r"https?://[^/\s]*@|://[^/\s]*:[^/\s]*@|^\s*\[credential|^\s*[\w-]*(token|pass|header|key)", re.I | re.M
)
_FETCHING = re.compile(
    r""".*(registry|registries|index|index-url|find-links|proxy|proxy(host|port|hosts)|mirror|cafile|cainfo|cert
    | trusted-host|strict-ssl|native-tls|timeout|retries|offline|constraint|legacy-peer-deps|ignore-scripts|jvmargs)
    | (source|registries|index|build|target|net|alias)\..*
    | \.GO(PRIVATE|NOPROXY|NOSUMDB|SUMDB|FLAGS|TOOLCHAIN|INSECURE)""",
    re.VERBOSE | re.I,
)
_MAVEN = {
    *("offline", "mirrors", "mirror", "mirrorOf", "id", "name", "url", "layout", "blocked", "pluginGroups"),
    *("pluginGroup", "proxies", "proxy", "active", "protocol", "host", "port", "nonProxyHosts", "profiles", "profile"),
    *("activation", "activeByDefault", "activeProfiles", "activeProfile", "repositories", "repository", "releases"),
    *("pluginRepositories", "pluginRepository", "snapshots", "enabled", "updatePolicy"),
}


@dataclass(frozen=True)
class Copy:
    path: Path
    text: str
    variable: str | None = None
    """Tells the tool of the copy, where it cannot take the file's place."""
    lost_login: bool = False

    def certificates(self) -> list[Path]:
        """The files of authorities that it trusts, as for a company's mirror."""
        return [Path(name) for name in _CERTIFICATE.findall(self.text)]


def of_the_person(env: Mapping[str, str], home: Path) -> Iterator[Copy]:
    config = Path(env.get("XDG_CONFIG_HOME") or home / ".config")
    cargo = Path(env.get("CARGO_HOME") or home / ".cargo")
    nvm = Path(env.get("NVM_DIR") or home / ".nvm")
    git, fetching = partial(_only_keys, _GIT), partial(_only_keys, _FETCHING)
    files: list[tuple[Path, Callable[[str], str], str | None]] = [
        (config / "git/config", git, "GIT_CONFIG_GLOBAL"),
        (home / ".gitconfig", git, "GIT_CONFIG_GLOBAL"),
        (home / ".npmrc", fetching, "NPM_CONFIG_USERCONFIG"),
        *((path, fetching, None) for path in (nvm / ".npmrc", *nvm.glob("versions/*/*/etc/npmrc"))),
        (home / ".pip/pip.conf", fetching, "PIP_CONFIG_FILE"),
        (config / "pip/pip.conf", fetching, "PIP_CONFIG_FILE"),
        (config / "uv/uv.toml", fetching, "UV_CONFIG_FILE"),
        (config / "go/env", fetching, "GOENV"),
        (cargo / "config.toml", fetching, None),
        (cargo / "config", fetching, None),
        (Path(env.get("GRADLE_USER_HOME") or home / ".gradle") / "gradle.properties", fetching, None),
        (home / ".m2/settings.xml", _maven, None),
    ]
    for usual, cleaned, variable in files:
        path = Path(env.get(variable or "") or usual)
        if (text := _read(path)) is not None:
            yield Copy(path, cleaned(text), variable, cleaned is not git and bool(_LOGIN.search(text)))


def of_the_repository(git_dir: Path) -> Iterator[Copy]:
    """Copy only the git files that hold a login, such as a token in a remote's URL or CI's header."""
    for path in (git_dir / "config", git_dir / "config.worktree", *git_dir.glob("worktrees/*/config.worktree")):
        if _GIT_LOGIN.search(text := _read(path) or ""):
            yield Copy(path, _only_keys(_GIT, text))
    folders = [*git_dir.glob("modules/*"), *git_dir.glob("worktrees/*/modules/*")]
    for folder in folders:
        if os.path.exists(folder / "HEAD"):
            yield from of_the_repository(folder)
        elif os.path.isdir(folder):
            folders += folder.iterdir()


def _only_keys(wanted: re.Pattern[str], text: str) -> str:
    """Filter an INI, TOML or properties file by key. An indented line with no key goes with the line above."""
    kept, section, keeping = [], "", False
    for line in text.splitlines():
        if header := _SECTION.fullmatch(line):
            section, keeping = header[1], False
            kept.append(line[: line.rindex("]") + 1])
            continue
        if key := _KEY.match(line):
            keeping = bool(wanted.fullmatch(f"{section}.{key[1]}")) and not _SECRET_KEY.search(key[1])
        if keeping and (key or line.startswith((" ", "\t", "]"))) and not line.lstrip().startswith(("#", ";")):
            kept.append(_SECRET_INLINE.sub(r'\1""', line))
    return "".join(f"{_URL_LOGIN.sub('', line)}\n" for line in kept)


def _maven(text: str) -> str:
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError:
        root = ElementTree.Element("settings")
    for element in root.iter():
        element.tag, element.attrib = element.tag.rpartition("}")[2], {}
        element[:] = [child for child in element if child.tag.rpartition("}")[2] in _MAVEN]
    return _URL_LOGIN.sub("", ElementTree.tostring(root, encoding="unicode"))


def _read(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():
            return path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    return None
