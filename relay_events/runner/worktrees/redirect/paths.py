"""Maps paths in the person's checkout to the same paths in a worktree."""

import os
import re
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path

_PATH_CHARACTER = r"""[^\s'":;&|()<>=,$`*\\]"""
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_PACKAGE_FOLDERS = {"node_modules", "site-packages", "dist-packages"}


class PathMap:
    """Maps checkouts to a worktree. Relay's other worktrees count too: an install may have left a pointer to one."""

    def __init__(self, checkouts: Iterable[Path], worktree: Path) -> None:
        self.checkouts = sorted({path.resolve() for path in checkouts}, key=lambda path: -len(path.parts))
        self.worktree = worktree
        # A checkout's name may hold characters that end any other path.
        starts = "|".join((*(re.escape(str(path)) for path in self.checkouts), r"~(?=/)", r"\$HOME", r"\$\{HOME\}"))
        self._paths = re.compile(rf"(?<![\w.~}}/)])(?:(?:{starts})|(?=/))(?:/{_PATH_CHARACTER}*)?(?!{_PATH_CHARACTER})")

    def checkout_of(self, path: Path) -> Path | None:
        """The checkout, or the other worktree, that holds a resolved path."""
        pool = self.worktree.parent
        if path.is_relative_to(pool.parent) and not any(root.is_relative_to(pool.parent) for root in self.checkouts):
            other = path != pool and path.is_relative_to(pool) and not path.is_relative_to(self.worktree)
            return pool / path.relative_to(pool).parts[0] if other else None
        return next((root for root in self.checkouts if path.is_relative_to(root)), None)

    def moved(self, path: Path) -> Path:
        """The same path in the worktree, or the path itself if it lies in no checkout."""
        root = self.checkout_of(path)
        return self.worktree / path.relative_to(root) if root else path

    def is_code(self, path: Path) -> bool:
        """Whether a resolved path lies in a checkout, and outside the packages that are installed there."""
        return self.checkout_of(path) is not None and self.environment_of(path) is None

    def environment_of(self, path: Path) -> Path | None:
        """The virtual environment that holds the path or, in a checkout, any other folder of installed packages."""
        root, above = self.checkout_of(path), [*reversed(path.parents), path]
        if root:
            above = above[len(root.parts) :]
        for folder in above:
            if os.path.isfile(folder / "pyvenv.cfg"):
                return folder
            if root and (folder.name in _PACKAGE_FOLDERS or os.path.isdir(folder / "conda-meta")):
                return folder
        return None

    def replace(self, text: str, change: Callable[[Path], Path], *, shell: bool = False) -> str:
        """The text with each absolute path in it changed. In a `shell` line, new paths are quoted as they need."""

        def one(found: re.Match[str]) -> str:
            old = located(re.sub(r"^(\$HOME|\$\{HOME\})", "~", found[0]))
            if (new := change(old)) == old:
                return found[0]
            name = f"{new}/" if found[0].endswith("/") else str(new)
            return spelt(name, text, found.start()) if shell else name

        return self._paths.sub(one, text)


def located(name: str) -> Path:
    """Resolve a path, but keep a link to a file: `.venv/bin/python` is not the program that it leads to."""
    folder, last = os.path.split(name := os.path.expanduser(name))
    return Path(os.path.realpath(name)) if os.path.isdir(name) else Path(os.path.realpath(folder), last)


def spelt(word: str, line: str, position: int) -> str:
    """Quote a word as it must be written at that place in a shell line."""
    quote = next((found[0][0] for found in _QUOTED.finditer(line) if found.start() < position < found.end()), None)
    if quote == "'":
        return word.replace("'", "'\\''")
    return re.sub(r'([$`"\\])', r"\\\1", word) if quote == '"' else shlex.quote(word)
