"""Tool caches that a lane can write without touching the person's or another lane's.

Each worktree has its own, kept from run to run, so that the tests find what set-up fetched. Where overlays work it lies
over the person's cache and starts warm; elsewhere the tool is pointed at an empty folder.
"""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from relay_events.process import scratch
from relay_events.process.mounts import Mount, bind

# A tool's variable, and its folder below HOME when that is unset (None: inside one of the others).
_CACHES = {
    "XDG_CACHE_HOME": ".cache",
    "npm_config_cache": ".npm",
    "CARGO_HOME": ".cargo",
    "GOPATH": "go",
    "GRADLE_USER_HOME": ".gradle",
    "MAVEN_USER_HOME": ".m2",
    "BUN_INSTALL_CACHE_DIR": ".bun/install/cache",
    "YARN_GLOBAL_FOLDER": ".yarn/berry",
    "NUGET_PACKAGES": ".nuget/packages",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
    "UV_CACHE_DIR": None,
    "PIP_CACHE_DIR": None,
    "GOCACHE": None,
    "GOMODCACHE": None,
}
# Settings and installed programs that live among the caches; a tool fails without them.
_NEEDED = ("config.toml", "config", "gradle.properties", "ms-playwright", "puppeteer", "Cypress", "cpython-*")


def mounts(store: Path, worktree: Path, env: Mapping[str, str], home: Path, *, overlays: bool) -> Iterator[Mount]:
    own = _folder_for(store, worktree)
    for variable, usual in _CACHES.items():
        place = env.get(variable) or (usual and home / usual)
        if not place:
            continue
        theirs, ours = (worktree / place).resolve(), own / variable
        if theirs.is_relative_to(worktree):
            continue
        ours.mkdir(exist_ok=True)
        if overlays and theirs.is_dir() and not own.is_relative_to(theirs) and not worktree.is_relative_to(theirs):
            work = own / f"{variable}.work"
            work.mkdir(exist_ok=True)
            yield Mount(theirs, ("--overlay-src", str(theirs), "--overlay", str(ours), str(work), str(theirs)))
            continue
        yield Mount(ours, ("--bind", str(ours), str(ours), "--setenv", variable, str(ours)))
        if variable == "MAVEN_USER_HOME":
            options = f"{env.get('MAVEN_OPTS', '')} -Dmaven.repo.local={ours}/repository"
            yield Mount(ours, ("--setenv", "MAVEN_OPTS", options))
        for needed in (found for pattern in _NEEDED for found in theirs.glob(pattern)):
            if not (ours / needed.name).is_symlink():
                yield bind(needed, at=ours / needed.name)


def _folder_for(store: Path, worktree: Path) -> Path:
    """Making a new one is the moment to drop those whose worktree has gone."""
    own = store / hashlib.sha256(os.fsencode(worktree)).hexdigest()[:16]
    if not (own / "worktree").is_symlink():
        for link in [other / "worktree" for other in store.iterdir()]:
            if link.is_symlink() and not link.exists():
                scratch.remove(link.parent)
        own.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            (own / "worktree").symlink_to(worktree)
    return own
