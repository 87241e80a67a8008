"""Keeps tool caches that a lane can write without touching the person's, another lane's or the gate's.

Each worktree has its own, kept from run to run, so that the tests find what set-up fetched. They go by the worktree's
path, which holds its lane's number. Where overlays work they lie over the person's and start warm. Elsewhere they start
as a copy of the seed: the caches that the base's own tree last filled.
"""

import hashlib
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock

from relay_events.sandbox import scratch
from relay_events.sandbox.view import WRITE, PathRule, View

Placing = Literal["overlay", "mount", "variable"]
"""How a run finds its caches: over the person's, in their place, or elsewhere, by each tool's variable."""

_BROWSERS = ("ms-playwright", "puppeteer", "Cypress")
_IN_XDG = (
    *("pip", "uv", "pypoetry/artifacts", "pypoetry/cache", "pypoetry/virtualenvs", "pipenv", "pdm", "pre-commit"),
    *("go-build", "golangci-lint", "yarn", "pnpm", "node", "node-gyp", "deno", "composer", "coursier", "ccache"),
    *("sccache", "bazelisk", "zig", "prisma", "torch", "huggingface/hub", *_BROWSERS),
)
_ALL = (".",)
# A tool's variable, its folder below HOME when that is unset, and the parts that hold downloads, not logins or notes.
_CACHES = (
    ("XDG_CACHE_HOME", ".cache", _IN_XDG),
    ("npm_config_cache", ".npm", ("_cacache", "_npx")),
    ("CARGO_HOME", ".cargo", ("registry", "git")),
    ("GOPATH", "go", ("pkg",)),
    ("GRADLE_USER_HOME", ".gradle", ("caches", "wrapper", "jdks")),
    ("MAVEN_USER_HOME", ".m2", ("repository", "wrapper")),
    ("BUN_INSTALL_CACHE_DIR", ".bun/install/cache", _ALL),
    ("YARN_GLOBAL_FOLDER", ".yarn/berry", _ALL),
    ("npm_config_store_dir", ".local/share/pnpm/store", _ALL),
    ("NUGET_PACKAGES", ".nuget/packages", _ALL),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", _ALL),
    *((variable, None, _ALL) for variable in ("UV_CACHE_DIR", "PIP_CACHE_DIR", "GOCACHE", "GOMODCACHE")),
)
VARIABLES = tuple(variable for variable, _, _ in _CACHES)
# Installed programs that live among the caches. A tool cannot always fetch them again.
_PROGRAMS = (*_BROWSERS, "cpython-*", "pypy-*")


def add(
    view: View, own: Path, worktree: Path, env: Mapping[str, str], home: Path, placing: Placing
) -> dict[Path, Path]:
    """Returns the person's folders that the run does not find in their place, each with the one that it uses."""
    moved = {}
    for variable, usual, parts in _CACHES:
        place = env.get(variable, "").partition(os.pathsep)[0] or (usual and home / usual)
        if not place:
            continue
        theirs, ours = (worktree / place).resolve(), own / variable
        if theirs.is_relative_to(worktree) or view.rule_for(theirs) == WRITE:
            continue
        ours.mkdir(exist_ok=True)
        # Nothing can be mounted where a folder of the person's lacks the place for it.
        no_place = view.shows(theirs) and not os.path.isdir(theirs)
        if placing == "variable" or no_place or any(each.is_relative_to(theirs) for each in (own, worktree, home)):
            view.show(ours, writable=True)
            view.env[variable], moved[theirs] = str(ours), ours
        else:
            view.put(worktree / place, PathRule("write", ours))
        if placing == "overlay" and theirs not in moved:
            for part in (part for part in parts if os.path.isdir(theirs / part)):
                (upper := own / f"{variable}-{part.replace('/', '-')}-upper").mkdir(exist_ok=True)
                view.put(theirs / part, PathRule("overlay", upper))
        else:
            for program in (found for pattern in _PROGRAMS for found in theirs.glob(pattern)):
                view.show(program)
                if theirs in moved and not os.path.lexists(ours / program.name):
                    (ours / program.name).symlink_to(program)
        if variable == "MAVEN_USER_HOME":
            # Java takes the home folder from the account, not from HOME.
            local = f"-Dmaven.repo.local={moved.get(theirs, theirs)}/repository"
            options = env.get("MAVEN_OPTS", "")
            view.env["MAVEN_OPTS"] = options if " " in local else f"{options} {local}"
    return moved


def add_installs(view: View, own: Path, temp: Path, env: Mapping[str, str], home: Path, placing: Placing) -> None:
    """Add the parts of toolchains that a set-up writes, as `pip install` does outside a virtual environment."""
    if placing == "variable":
        return
    for name in ("pyenv", "rbenv", "nodenv"):
        # These fail a whole install if they cannot rewrite their shims afterwards.
        if os.path.isdir(shims := Path(env.get(f"{name.upper()}_ROOT") or home / f".{name}", "shims")):
            with suppress(OSError):
                view.put(shims, PathRule("write", shutil.copytree(shims, temp / name, symlinks=True)))
    folders = (home / ".local/bin", home / ".local/lib", Path(env.get("RUSTUP_HOME") or home / ".rustup"))
    for number, folder in enumerate(folders if placing == "overlay" else ()):
        if os.path.isdir(folder) and view.shows(folder):
            (upper := own / f"installs-{number}").mkdir(exist_ok=True)
            view.put(folder, PathRule("overlay", upper))


def folder_for(store: Path, worktree: Path) -> Path:
    """Return a worktree's caches. Making new ones drops those whose worktree has gone or has another name."""
    own = store / f"for-{hashlib.sha256(os.fsencode(worktree)).hexdigest()[:16]}"
    if not (own / "worktree").is_symlink():
        scratch.sweep(store)
        for link in [other / "worktree" for other in store.iterdir()]:
            if link.is_symlink() and not link.exists():
                scratch.remove(link.parent)
        own.mkdir(exist_ok=True)
        if (store / "seed").is_dir():
            # What cannot be copied is fetched again. Poetry keeps whole environments among its downloads.
            with FileLock(store / "seed.lock"), suppress(OSError):
                no_environments = shutil.ignore_patterns("virtualenvs")
                shutil.copytree(store / "seed", own, symlinks=True, ignore=no_environments, dirs_exist_ok=True)
        with suppress(FileExistsError):
            (own / "worktree").symlink_to(worktree)
    return own


def reserve(store: Path, worktree: Path, user: str, trusted: str | None) -> None:
    """Start a worktree's caches again, unless the same user had them last. The `trusted` user's become the seed."""
    mark = folder_for(store, worktree) / "user"
    last = mark.read_text() if mark.exists() else ""
    if last == user:
        return
    if last == trusted:
        with FileLock(store / "seed.lock"):
            scratch.remove(store / "seed")
            (store / "seed").mkdir(exist_ok=True)
            for variable in VARIABLES:
                with suppress(OSError):
                    (mark.parent / variable).rename(store / "seed" / variable)
    scratch.remove(mark.parent)
    (folder_for(store, worktree) / mark.name).write_text(user)
