"""Finds the programs that a run may start, and the files that each needs, wherever they are installed."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from relay_events.sandbox.view import trace

_IN_HOME = (
    *(".pyenv", ".virtualenvs", ".conda/envs", "miniconda3", "anaconda3", "miniforge3", "micromamba", ".pixi/envs"),
    *(".nvm", ".volta", ".fnm", ".nodenv", ".bun/bin", ".deno/bin", ".rustup", ".cargo/bin", ".cargo/env"),
    *("sdk", "go/bin", ".goenv", ".sdkman", ".jenv", ".jdks", ".rbenv", ".rvm", ".dotnet/sdk", ".ghcup", ".opam"),
    *(".asdf", ".nix-profile", ".local/bin", ".local/lib", ".local/pipx", ".tool-versions", ".python-version"),
    *(f".local/share/{name}" for name in ("uv/python", "uv/tools", "pipx", "mise", "fnm", "virtualenvs", "gem/ruby")),
    *(".config/git/ignore", ".config/git/attributes", ".m2/toolchains.xml"),
)
_VARIABLES = re.compile(
    r"""(PY|RB|NOD|GO)ENV_ROOT | (NVM|FNM|ASDF|ASDF_DATA|MISE_DATA|SDKMAN|UV_TOOL)_DIR | GOROOT | DOTNET_ROOT
    | (RUSTUP|JAVA|M2|MAVEN|GRADLE|VOLTA|PNPM|PIPX|GEM|ANDROID|CUDA)_HOME | VIRTUAL_ENV | CONDA_PREFIX
    | (NODE|GEM|LD_LIBRARY|LIBRARY|PKG_CONFIG|PLAYWRIGHT_BROWSERS)_PATH | CLASSPATH | CPATH | PERL5LIB | RUBYLIB
    | (PIP|UV)_(FIND_LINKS|CONSTRAINT)""",
    re.VERBOSE,
)
_CERTIFICATES = re.compile(
    r"SSL_CERT_(FILE|DIR)|\w+_CA_(BUNDLE|CERTS?|CERTIFICATE)|\w+_CAINFO|(?i:npm_config_cafile)|(PIP|UV)_CERT"
)
_OTHER_TOOLS = re.compile(r"(PYTHON|MAN|INFO|LOC)?PATH|PYTHONHOME|SHELL|BASH_ENV|LD_PRELOAD|CC|CXX|(NVM|CONDA)_\w+")
# A folder with one of these is an installation, and nothing else.
_MARKS = ("pyvenv.cfg", "conda-meta", "pkg/tool", "lib/jvm.cfg", "bin/m2.conf", "bin/cache/dart-sdk")
_BESIDE_BIN = ("lib", "lib64", "libexec", "include")
_SCRIPT = re.compile(r".+\.(py|sh|bash|[cm]?js|ts|rb|pl|jar)")

Trusted = Callable[[Path], bool]
"""Whether a path may be shown, and believed about what else is needed."""


def installed(env: Mapping[str, str], home: Path, trusted: Trusted) -> Iterator[Path]:
    """The usual version managers, and whatever `PATH` and the tools' own variables lead to."""
    yield from (home / name for name in _IN_HOME)
    for name, value in env.items():
        if _VARIABLES.fullmatch(name):
            yield from _entries(value)
    for folder in filter(trusted, _entries(env.get("PYTHONPATH", ""))):
        yield from _modules(folder, home)
    for folder in filter(trusted, _entries(env.get("PATH", ""))):
        yield from _installation(folder, home, trusted)
        for link in _links_out(folder, folder.stat().st_mtime_ns):
            yield from program(link, home, trusted)


def certificates(env: Mapping[str, str]) -> Iterator[Path]:
    """The authorities that the person's tools trust, as for a company's mirror."""
    return (path for name, value in env.items() if _CERTIFICATES.fullmatch(name) for path in _entries(value))


def leads_to_tools(name: str, value: str) -> bool:
    """Whether a variable says where this machine's tools are, which would mislead those of an image."""
    return bool((_VARIABLES.fullmatch(name) or _OTHER_TOOLS.fullmatch(name)) and _entries(value))


def is_program(path: Path) -> bool:
    return os.path.isfile(path) and (os.access(path, os.X_OK) or bool(_SCRIPT.fullmatch(path.name)))


def program(path: Path, home: Path, trusted: Trusted) -> Iterator[Path]:
    """A program or script, the installation that it belongs to, and a script's interpreter."""
    if not trusted(path):
        return
    yield path
    real, links = trace(path)
    for folder in {each.parent for each in (real, *links) if each.is_file()}:
        if "node_modules" in folder.parts:
            yield Path(*folder.parts[: folder.parts.index("node_modules") + 1])
        elif folder.name in ("bin", "sbin"):
            yield from _installation(folder, home, trusted)
    if _SCRIPT.fullmatch(real.name):
        yield from _modules(real.parent, home, real.suffix)
    with suppress(OSError), real.open("rb") as file:
        if (line := re.match(rb"#! ?(/\S+)", file.read(256))) and trusted(interpreter := Path(os.fsdecode(line[1]))):
            yield interpreter
            yield from _installation(interpreter.parent, home, trusted)


def _installation(programs: Path, home: Path, trusted: Trusted) -> Iterator[Path]:
    """Of a folder that may be anything, such as another project, only what programs load."""
    yield programs
    prefix = programs.parent
    if prefix.name == "node_modules" or any(os.path.exists(prefix / mark) for mark in _MARKS):
        yield prefix
    elif programs.name in ("bin", "sbin") and prefix != home:
        yield from (prefix / name for name in _BESIDE_BIN)
        if prefix.name != ".local":
            yield prefix / "share"
    elif programs.name == "shims":
        yield from (prefix / name for name in ("bin", "libexec", "versions", "version", "installs", "plugins"))
    if os.path.exists(prefix / "pyvenv.cfg") and trusted(prefix):
        yield (python := programs / "python")
        if (base := python.resolve().parent) != programs.resolve():
            yield from _installation(base, home, trusted)
        for source in filter(trusted, _editable_sources(prefix)):
            yield from _modules(source, home)


def _modules(folder: Path, home: Path, suffix: str = ".py") -> Iterator[Path]:
    """What a script can import from a folder. A project, or a folder of the person's, holds private files too."""
    if not (folder.is_relative_to(home) or home.is_relative_to(folder) or os.path.exists(folder / ".git")):
        yield folder
    yield from folder.glob(f"*{suffix}")
    if suffix == ".py":
        yield from (marker.parent for marker in folder.glob("*/__init__.py"))
    elif suffix.endswith(("js", "ts")):
        yield from (folder / "node_modules", folder / "package.json")


def _editable_sources(venv: Path) -> Iterator[Path]:
    for pointer in venv.glob("lib/*/site-packages/*.pth"):
        with suppress(OSError):
            yield from {Path(line) for line in os.fsdecode(pointer.read_bytes()).splitlines() if line.startswith("/")}


@lru_cache(maxsize=256)
def _links_out(folder: Path, _changed: int) -> list[Path]:
    """The programs in a folder that are links to another installation, as pipx, uv and npm make them."""
    own = (f"{folder.resolve()}/", "/usr/", "/etc/", "/opt/", "/nix/")
    with suppress(OSError), os.scandir(folder) as entries:
        links = [Path(entry.path) for entry in entries if entry.is_symlink()]
        return [link for link in links if not os.path.realpath(link).startswith(own) and is_program(link)]
    return []


def _entries(value: str) -> list[Path]:
    return [Path(entry) for entry in value.split(os.pathsep) if entry.startswith("/")]
