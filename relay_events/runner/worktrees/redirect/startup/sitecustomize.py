"""Makes a Python program import from the worktree whatever it would have imported from the person's checkout.

The project's own interpreter loads this at start-up, so it uses old syntax and imports next to nothing.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from types import ModuleType


class WorktreeFinder:
    """Asks the other finders, and corrects an answer that lies in a checkout or was installed from one."""

    def __init__(self, worktree: str, checkouts: Sequence[str]) -> None:
        self._worktree, self._checkouts = worktree, checkouts
        spared = (worktree, sys.prefix, sys.base_prefix, os.environ.get("TMPDIR", worktree), os.path.dirname(__file__))
        self._spared = [path for path in map(os.path.realpath, spared) if not any(_in(c, path) for c in checkouts)]
        self._asking: set[str] = set()
        self._installed = dict(self._installed_from_checkouts())

    def moved(self, path: str) -> str | None:
        """The same path in the worktree, for one among a checkout's code."""
        real = os.path.realpath(path)
        if any(_in(real, spared) for spared in self._spared) or "-packages/" in real + "/":
            return None
        root = next((checkout for checkout in self._checkouts if _in(real, checkout)), None)
        return root and self._worktree + real[len(root) :]

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in self._asking:
            return None
        self._asking.add(name)
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self._asking.discard(name)
        origin = spec.origin if spec and spec.has_location else None
        if spec and origin and (moved := self.moved(origin)):
            folder = os.path.dirname(moved)
            own = PathFinder.find_spec(name, [os.path.dirname(folder) if spec.submodule_search_locations else folder])
            if own is None and os.path.isfile(moved):
                from importlib.util import spec_from_file_location

                own = spec_from_file_location(name, moved)
            if own is None:
                raise ModuleNotFoundError(f"No module named {name!r}: only your checkout has {origin}", name=name)
            return own
        if name in self._installed and (spec is None or "-packages/" in os.path.realpath(origin or "/")):
            return self._from_source(name, spec)
        return spec

    def _from_source(self, name: str, installed: ModuleSpec | None) -> ModuleSpec | None:
        project, above = self._installed[name], name.split(".")[:-1]
        own = PathFinder.find_spec(name, [os.path.join(project, root, *above) for root in ("src", "", "lib", "python")])
        if installed and installed.origin and not (own and own.origin):
            raise ImportError(
                f"Relay cannot run the lane's own {name}: {installed.origin} is a copy that was installed from your "
                "checkout. Install the project with `setup` under [checks], or as an editable install."
            )
        return own

    def _installed_from_checkouts(self) -> Iterator[tuple[str, str]]:
        """The names that an installer took from a checkout, each with its project's folder here."""
        for site in (entry for entry in sys.path if entry.endswith("-packages") and os.path.isdir(entry)):
            for info in (os.path.join(site, name) for name in os.listdir(site) if name.endswith(".dist-info")):
                url = _read(info, "direct_url.json").partition('"file://')[2].partition('"')[0]
                if "%" in url:
                    from urllib.parse import unquote

                    url = unquote(url)
                if url and not url.endswith((".whl", ".gz", ".zip")) and (project := self.moved(url)):
                    files = (line.split(",")[0] for line in _read(info, "RECORD").splitlines())
                    names = _outermost({file for file in files if file.endswith((".py", ".so"))})
                    for name in {*names, *_read(info, "top_level.txt").split()}:
                        if name and not (name.startswith("_") and "editable" in name):
                            yield name, project


def _outermost(files: set[str]) -> Iterator[str]:
    """The package or module of each file, below any namespace that it shares with other projects."""
    for parts in (file.split("/") for file in files if not file.startswith("..")):
        depths = (depth for depth in range(1, len(parts)) if "/".join([*parts[:depth], "__init__.py"]) in files)
        yield ".".join(part.partition(".")[0] for part in parts[: next(depths, len(parts))])


def _hidden_entries() -> Iterator[str]:
    """The folders that .pth files name and Python left off its path, since the sandbox hides the checkout."""
    for site in [entry for entry in sys.path if entry.endswith("-packages") and os.path.isdir(entry)]:
        for name in sorted(name for name in os.listdir(site) if name.endswith(".pth")):
            lines = (line for line in _read(site, name).splitlines() if not line.startswith(("#", "import")))
            yield from (path for path in (os.path.join(site, line) for line in lines) if not os.path.exists(path))


def _in(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def _read(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    if places := os.environ.get("RELAY_REDIRECT"):
        worktree, *checkouts = places.split("\n")
        finder = WorktreeFinder(worktree, checkouts)
        sys.path[:] = [(os.path.isabs(entry) and finder.moved(entry)) or entry for entry in sys.path]
        sys.path += [moved for moved in map(finder.moved, _hidden_entries()) if moved and moved not in sys.path]
        sys.meta_path.insert(0, finder)
    # This file hides the interpreter's own of that name.
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    _start()
