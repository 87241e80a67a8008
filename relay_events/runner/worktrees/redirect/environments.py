"""Builds stand-ins for the person's installed packages, in which whatever led to their checkout leads to a worktree.

A stand-in holds links and a few rewritten files, so it is cheap at any size, and what is installed into it leaves the
original alone.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path

from relay_events.runner.worktrees.redirect.paths import PathMap

_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py", "_*editable*.py")
"""The files of a site-packages folder by which editable installs find their code."""
_LARGEST_SCRIPT = 1_000_000
_LONGEST_SHEBANG = 127


def holds_paths(path: Path) -> bool:
    """Whether installers write absolute paths into such a file."""
    return path.parent.name in ("bin", ".bin") or any(fnmatch(path.name, pattern) for pattern in _POINTERS)


def rewritten(path: Path, change: Callable[[Path], Path], paths: PathMap) -> bytes | None:
    """A script or pointer with its paths changed. None if that changes nothing."""
    if not path.is_file() or path.stat().st_size > _LARGEST_SCRIPT or b"\0" in (content := path.read_bytes()):
        return None
    old = os.fsdecode(content)
    if (new := paths.replace(old, change)) == old:
        return None
    first, _, rest = new.partition("\n")
    python = re.fullmatch(r"#!(/.*/python[\d.]*)( -\w+)?", first)
    if python and (" " in python[1] or len(first) > _LONGEST_SHEBANG):
        new = f"""#!/bin/sh\n'''exec' "{python[1]}"{python[2] or ""} "$0" "$@"\n' '''\n{rest}"""
    return os.fsencode(new)


def leads_to_code(venv: Path, paths: PathMap) -> bool:
    """Whether a virtual environment has an editable install of a checkout."""
    return any(
        links_to_code(site, paths) or any(rewritten(file, _code_moved(paths), paths) for file in _pointers(site))
        for site in _sites(venv)
    )


def stand_in_venv(venv: Path, target: Path, paths: PathMap) -> None:
    """Make a virtual environment that sees the packages of `venv`. What `target` holds already is kept."""

    def change(path: Path) -> Path:
        return target / path.relative_to(venv) if path.is_relative_to(venv) else _code_moved(paths)(path)

    _add(target / "pyvenv.cfg", (venv / "pyvenv.cfg").read_bytes())
    for program in (venv / "bin").glob("*"):
        copy = target / "bin" / program.name
        if not program.is_symlink() and (content := rewritten(program, change, paths)):
            _add(copy, content, like=program)
        else:
            _link(copy, _code_moved(paths)(program.resolve()))
    for site in _sites(venv):
        own = target / site.relative_to(venv)
        # Python reads these files in order of name, and none of those in a folder that one of them adds.
        _add(own / "!relay.pth", os.fsencode(f"{site}\n"))
        for file in _pointers(site):
            _add(own / file.name, rewritten(file, _code_moved(paths), paths) or file.read_bytes())
        for info in egg_infos(venv):
            _link(own / info.name, info)
        for name, code in links_to_code(site, paths).items():
            _link(own / name, code)
    if (venv / "lib64").is_symlink():
        _link(target / "lib64", Path("lib"))


def egg_infos(venv: Path) -> Iterator[Path]:
    """Find the versions and entry points that `setup.py develop` keeps beside a project's code."""
    for link in (link for site in _sites(venv) for link in site.glob("*.egg-link")):
        yield from (link.parent / os.fsdecode(link.read_bytes()).partition("\n")[0]).glob("*.egg-info")


def links_to_code(folder: Path, paths: PathMap) -> dict[str, Path]:
    """The links in a folder of packages or programs that lead to a checkout's code, each with its new target."""
    inner = [*folder.glob("@*"), folder / ".bin"] if folder.name == "node_modules" else []
    roots = (*map(str, paths.checkouts), str(paths.worktree.parent))
    return {
        os.path.relpath(link, folder): paths.moved(Path(real))
        for each in (folder, *inner)
        if os.path.isdir(each) and os.access(each, os.R_OK)
        for link, real in _links(each, each.stat().st_mtime_ns)
        if real.startswith(roots) and paths.is_code(Path(real))
    }


def stand_in_folder(folder: Path, target: Path, links: dict[str, Path]) -> None:
    """Make a folder of links to the entries of `folder`, but for `links`."""
    for name, code in links.items():
        _link(target / name, code)
    for inner in {"", *(os.path.dirname(name) for name in links)}:
        for entry in (folder / inner).iterdir():
            _link(target / inner / entry.name, entry)


def interpreter_of(venv: Path) -> list[Path]:
    """The Python installation that a virtual environment was made from."""
    prefix = (venv / "bin/python").resolve().parent.parent
    return [prefix] if any(prefix.glob("lib/python*/os.py")) else []


@lru_cache(maxsize=256)
def _links(folder: Path, _changed: int) -> list[tuple[str, str]]:
    with os.scandir(folder) as entries:
        return [(entry.path, os.path.realpath(entry.path)) for entry in entries if entry.is_symlink()]


def _code_moved(paths: PathMap) -> Callable[[Path], Path]:
    return lambda path: paths.moved(path) if paths.is_code(path) else path


def _sites(venv: Path) -> Iterator[Path]:
    return (site for site in venv.glob("lib*/*/site-packages") if not site.parent.parent.is_symlink())


def _pointers(site: Path) -> list[Path]:
    names = {name for name in os.listdir(site) if name.endswith((".pth", ".egg-link", ".py"))}
    return [site / name for name in sorted(names) if holds_paths(site / name) and (site / name).is_file()]


def _add(path: Path, content: bytes, like: Path | None = None) -> None:
    if _make_room(path):
        path.write_bytes(content)
        if like:
            shutil.copymode(like, path)


def _link(path: Path, target: Path) -> None:
    if _make_room(path):
        path.symlink_to(target)


def _make_room(path: Path) -> bool:
    """Make a path's folders. False if something is there, or if a command has put a link in place of one."""
    if os.path.lexists(path) or path.parent.resolve() != path.parent:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    return True
