"""Copies the `checks.copy` files from the person's checkout into a worktree, where they lead to the worktree's code."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from relay_events.errors import Refused
from relay_events.git import disk
from relay_events.git.program import Git
from relay_events.runner.worktrees.redirect import environments
from relay_events.runner.worktrees.redirect.paths import PathMap, located


def to_copy(checkout: Path, patterns: Iterable[str], commit: str) -> list[str]:
    """List the top-most files and folders that the globs name, less what the checkout or the commit tracks."""
    names = {name for pattern in patterns for name in _matching(checkout, pattern)}
    tops = sorted(name for name in names if names.isdisjoint(disk.parents(name)))
    if not tops:
        return []
    # A file that the lane has deleted must not come back as a copy.
    git, within = Git(checkout), sorted({name.partition("/")[0] for name in tops})
    tracked = set(git.fields("ls-files", "-z", f"--with-tree={commit}", "--", *within))
    mixed = {parent for name in tracked for parent in disk.parents(name)}

    def untracked(name: str) -> Iterator[str]:
        if name in mixed and disk.is_folder(checkout / name):
            for entry in sorted(os.listdir(checkout / name)):
                yield from untracked(f"{name}/{entry}")
        elif name not in mixed and tracked.isdisjoint((name, *disk.parents(name))) and not _is_git(name):
            yield name

    return [name for top in tops for name in untracked(top)]


class Copier:
    def __init__(self, checkout: Path, names: Sequence[str], paths: PathMap) -> None:
        self._checkout, self._names, self._paths = checkout, set(names), paths

    def copy(self) -> None:
        """Make each name in the worktree the same as in the checkout, writing only what differs."""
        for name in sorted(self._names):
            if not any(disk.is_file_or_link(self._paths.worktree / parent) for parent in disk.parents(name)):
                (self._paths.worktree / name).parent.mkdir(parents=True, exist_ok=True)
                self._mirror(self._checkout / name, self._paths.worktree / name)

    def _mirror(self, source: Path, target: Path) -> None:
        if source.is_symlink() and (link := self._link_text(source)):
            if not (target.is_symlink() and os.readlink(target) == link):
                disk.delete(target)
                target.symlink_to(link)
        elif source.is_dir():
            disk.make_folder(target)
            names = {name for name in os.listdir(source) if not _is_git(name)}
            for extra in (entry for entry in disk.entries(target) if entry.name not in names):
                disk.delete(extra)
            for name in names:
                self._mirror(source / name, target / name)
        elif source.is_file():
            self._copy_file(source, target)

    def _copy_file(self, source: Path, target: Path) -> None:
        content = None
        if environments.holds_paths(source):
            content = environments.rewritten(source, self._paths.moved, self._paths)
        elif source.name.startswith(".env"):
            content = environments.rewritten(source, self._present, self._paths)
        if content:
            disk.put(target, content)
            shutil.copymode(source, target)
        elif not os.path.lexists(target) or _version(target.lstat()) != _version(source.stat()):
            disk.put(target, source)

    def _present(self, path: Path) -> Path:
        """Move a path only if the worktree has it. A setting may name a database that only the checkout has."""
        return self._paths.moved(path) if os.path.exists(self._paths.moved(path)) else path

    def _link_text(self, link: Path) -> str | None:
        """Where the copy of a link points. None if the content is copied, as for a `.env` linked to an ignored file."""
        text = os.readlink(link)
        first, last = located(os.path.join(link.parent, text)), Path(os.path.realpath(link))
        if not first.is_relative_to(self._checkout):
            # It may come back, as a link of `npm link` does.
            return str(self._paths.moved(last) if self._paths.is_code(last) else first)
        name, own = (path.relative_to(self._checkout).as_posix() for path in (first, link))
        alone = own in self._names and self._names.isdisjoint((name, *disk.parents(name)))
        if alone and last.is_file() and last.is_relative_to(self._checkout) and not self._is_tracked(name):
            return None
        return os.path.relpath(first, link.parent)

    def _is_tracked(self, name: str) -> bool:
        return bool(Git(self._checkout).fields("ls-files", "-z", "--", name))


def _version(found: os.stat_result) -> tuple[int, int, int]:
    return found.st_mode if stat.S_ISREG(found.st_mode) else 0, found.st_size, found.st_mtime_ns


def _is_git(name: str) -> bool:
    return ".git" in name.lower().split("/")


def _matching(root: Path, pattern: str) -> Iterator[str]:
    """Expand a glob. Nothing is reached through a link that leaves the checkout."""
    glob = PurePosixPath(pattern)
    if glob.is_absolute() or ".." in glob.parts or not glob.parts or any("**" in p != "**" for p in glob.parts):
        advice = "Give a path below the repository's root, with ** only as a whole folder name."
        raise Refused("bad_copy_pattern", f"checks.copy cannot take {pattern!r}. {advice}")
    for match in {root / glob, *root.glob(str(glob))} - {root}:
        inside = match if match.parent == root else match.parent
        if os.path.lexists(match) and inside.resolve().is_relative_to(root):
            yield match.relative_to(root).as_posix()
