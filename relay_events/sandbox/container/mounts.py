"""Turns a view into a container's mounts.

Each is a plain bind of something of the person's, and every mount point in one is made here first: an engine that runs
as root would otherwise leave root's files in the person's folders.
"""

import csv
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from relay_events.sandbox.layout import in_system
from relay_events.sandbox.view import HIDE, READ, View, trace

_ENGINES_OWN = ("/sys", "/proc", "/dev")


class Mount(NamedTuple):
    source: Path
    writable: bool = False


def mounts_of(view: View, blanks: Path, *, on_machine: bool) -> dict[Path, Mount]:
    """`blanks` is an empty folder, for the empty files and folders that stand in for what is hidden or private."""
    mounts: dict[Path, Mount] = {}
    for number, (path, rule) in enumerate(view.rules()):
        source = rule.source or path
        if rule.kind in ("hide", "private"):
            _make(source := blanks / str(number), like=path)
        if os.path.exists(source) and not any(map(path.is_relative_to, _ENGINES_OWN)):
            view.clear_the_way(path)
            if point := _in_stand_in(mounts, path):
                _make(point, like=source)
            mounts[path] = Mount(source, rule.kind in ("write", "private"))
    # A read-only bind leaves the file systems that are mounted below it writable.
    for path in (Path(each.mountpoint) for each in psutil.disk_partitions(all=True)):
        if view.rule_for(path) == READ and os.path.exists(path) and not any(map(path.is_relative_to, _ENGINES_OWN)):
            mounts.setdefault(path, Mount(path))
    aliases: dict[Path, Mount] = {}
    for link in view.links():
        view.clear_the_way(link)
        if point := _in_stand_in(mounts, link):
            point.parent.mkdir(parents=True, exist_ok=True)
            point.unlink(missing_ok=True)
            point.symlink_to(os.readlink(link))
        elif not link.is_relative_to("/var/run") and (on_machine or not in_system(link)):
            aliases.update(_in_place_of(link, view, mounts))
    return aliases | mounts


def options(mounts: dict[Path, Mount]) -> Iterator[str]:
    """Both engines read a mount as a row of CSV, so a name may hold commas and quotes."""
    for at, (source, writable) in sorted(mounts.items()):
        row = io.StringIO()
        csv.writer(row).writerow(["type=bind", f"source={source}", f"target={at}", *([] if writable else ["readonly"])])
        yield "--mount=" + row.getvalue().removesuffix("\r\n")


def _in_stand_in(mounts: dict[Path, Mount], path: Path) -> Path | None:
    """Where a path lies on this machine, if that is in a folder that stands in for another."""
    outer = next((each for each in path.parents if each in mounts), None)
    return mounts[outer].source / path.relative_to(outer) if outer and mounts[outer].source != outer else None


def _in_place_of(link: Path, view: View, mounts: dict[Path, Mount]) -> Iterator[tuple[Path, Mount]]:
    """No link can be made in the image's own folders, so mount there again what it leads to."""
    real = trace(link)[0]
    if (rule := view.rule_for(real)) != HIDE and os.path.exists(source := _in_stand_in(mounts, real) or real):
        yield link, Mount(source, rule.kind in ("write", "private"))
    yield from ((link / at.relative_to(real), mount) for at, mount in mounts.items() if at.is_relative_to(real))


def _make(path: Path, like: Path) -> None:
    if os.path.isdir(like):
        path.mkdir(parents=True, exist_ok=True)
    elif not os.path.lexists(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
