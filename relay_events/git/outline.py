"""The paths in a tree. Listing a large one takes long, so a tree near a known one is worked out from what differs."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from relay_events.git import compare, disk
from relay_events.git.compare import ABSENT, LINK, SUBMODULE, Edit, Version
from relay_events.git.program import Git

_ATTRIBUTES = ".gitattributes"
_SPECIAL_MODES = (LINK, SUBMODULE)
_REMEMBERED = 32


@dataclass(frozen=True)
class Outline:
    """Every path of a tree, in order. `special` are its links, submodules and files of attributes."""

    files: tuple[str, ...]
    special: tuple[Version, ...]

    @cached_property
    def names(self) -> frozenset[str]:
        """The same paths, to look one up."""
        return frozenset(self.files)

    @cached_property
    def tops(self) -> frozenset[str]:
        """The files and folders at its root."""
        return frozenset(name for name in (*self.files, *self.folders) if "/" not in name)

    @cached_property
    def folders(self) -> frozenset[str]:
        innermost = {name.rpartition("/")[0] for name in self.files} - {""}
        return frozenset({parent for folder in innermost for parent in disk.parents(f"{folder}/")})

    @cached_property
    def submodules(self) -> dict[str, str]:
        """The commit of each."""
        return {entry.path: entry.id for entry in self.special if entry.mode == SUBMODULE}

    @property
    def links(self) -> set[str]:
        return {entry.path for entry in self.special if entry.mode == LINK}

    @property
    def attributes(self) -> list[str]:
        """A line for each .gitattributes, as `ls-tree` prints it."""
        return [f"{each.mode} blob {each.id}\t{each.path}" for each in self.special if each.path.endswith(_ATTRIBUTES)]

    def after(self, edits: list[Edit]) -> "Outline":
        edited, written = {edit.new.path for edit in edits}, [edit.new for edit in edits if edit.new.mode != ABSENT]
        files = [name for name in self.files if name not in edited] + [entry.path for entry in written]
        return _outline(files, [entry for entry in self.special if entry.path not in edited] + written)


class Outlines:
    """Remembers the outlines of the latest trees. Threads may share it."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._known: dict[str, Outline] = {}

    def of(self, tree: str, near: str | None = None) -> Outline:
        """The outline of a tree, given by its id. `near` is a tree that differs little from it."""
        if (outline := self._known.get(tree)) is None:
            outline = self.of(near).after(compare.edits(self._git, near, tree)) if near else self._listed(tree)
            self._known = dict([*self._known.items(), (tree, outline)][-_REMEMBERED:])
        return outline

    def _listed(self, tree: str) -> Outline:
        listing = "\0" + os.fsdecode(self._git.raw("ls-tree", "-r", "-z", tree))
        # Two searches for fixed text are far quicker than one look at each entry.
        starts = {found.start() for found in re.finditer(f"\0(?:{'|'.join(_SPECIAL_MODES)}) ", listing)}
        ending = re.escape(f"{_ATTRIBUTES}\0")
        starts |= {listing.rindex("\0", 0, found.start()) for found in re.finditer(ending, listing)}
        entries = (listing[start + 1 : listing.index("\0", start + 1)].split("\t", 1) for start in starts)
        special = (Version(path, about.split()[0], about.split()[2]) for about, path in entries)
        return _outline(re.findall(r"\t([^\0]+)", listing), special)


def _outline(files: list[str], entries: Iterable[Version]) -> Outline:
    """Put the paths in order, and keep those of the entries that are special."""
    special = (entry for entry in entries if entry.mode in _SPECIAL_MODES or entry.path.endswith(_ATTRIBUTES))
    return Outline(tuple(sorted(files)), tuple(sorted(special, key=lambda entry: entry.path)))
