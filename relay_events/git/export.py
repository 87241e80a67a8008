"""Writes files of a commit into a plain folder."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from relay_events.git import disk
from relay_events.git.program import operand, records
from relay_events.git.repo import Repo


def export(repo: Repo, commit: str, tops: Collection[str], target: Path) -> None:
    """Write these of the commit's top entries, and what their links lead to. A link that leads out of it is dropped."""
    if not tops:
        return
    left = set(repo.files(commit))
    names = {name for name in left if name.partition("/")[0] in tops}
    with disk.scratch(target) as index:
        git = replace(repo.git, index=index)
        git("read-tree", operand(commit))
        while names:
            git("checkout-index", f"--prefix={target}/", "-z", "--stdin", stdin=records(names))
            left -= names
            ends = {link: os.path.relpath(os.path.realpath(link), target.resolve()) for link in _links(target)}
            names = {name for name in left for end in ends.values() if _on_one_path(name, end)}
    for link, end in ends.items():
        if end.split("/")[0] == ".." or not link.exists():
            link.unlink()


def _links(folder: Path) -> list[Path]:
    return [folder / name for name in disk.files_below(folder) if (folder / name).is_symlink()]


def _on_one_path(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")
