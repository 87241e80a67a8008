"""Models the file system as one run sees it: nothing but what a rule shows. The nearest path's rule holds."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

_MOST_LINKS = 40


@dataclass(frozen=True)
class PathRule:
    """How a path shows. `private` is an empty folder; `overlay` shows the real one, and writes to `source`."""

    kind: Literal["read", "write", "hide", "private", "overlay"]
    source: Path | None = None
    """What the run finds in the path's place."""

    @property
    def shows_the_original(self) -> bool:
        return self.kind == "overlay" or (self.kind in ("read", "write") and self.source is None)


HIDE, READ, WRITE = PathRule("hide"), PathRule("read"), PathRule("write")


class View:
    def __init__(self) -> None:
        self._rules: dict[Path, PathRule] = {}
        self._links: set[Path] = set()
        self.env: dict[str, str] = {}
        self.never: tuple[Path, ...] = ()
        """Folders that no setting can show."""
        self.images_own: tuple[Path, ...] = ()
        """Folders where the run has an image's files, so that this machine's are not what it lacks."""
        self.logins: list[Path] = []
        """The files with a registry's login that the run does not get."""

    def show(self, path: Path, *, writable: bool = False) -> None:
        if os.path.exists(path):
            self.put(path, WRITE if writable else READ)

    def hide(self, path: Path) -> None:
        if os.path.exists(path):
            self._rules[trace(path)[0]] = HIDE

    def put(self, path: Path, rule: PathRule) -> None:
        """Set a path's rule. The links on the way come along, so that it is found under the name given."""
        real, links = trace(path)
        self._rules[real] = rule
        self._links.update(links)

    def rule_for(self, path: Path) -> PathRule:
        real = trace(path)[0]
        return self._rules.get(real) or self.above(real)[1]

    def shows(self, path: Path) -> bool:
        return self.rule_for(path).shows_the_original

    def above(self, real: Path) -> tuple[Path, PathRule]:
        """The nearest folder with a rule, and that rule."""
        return next(((each, self._rules[each]) for each in real.parents if each in self._rules), (Path("/"), HIDE))

    def rules(self) -> Iterator[tuple[Path, PathRule]]:
        """Outer paths first, without the rules that change nothing."""
        for path, rule in sorted(self._rules.items(), key=lambda item: len(item[0].parts)):
            if rule.source or rule != self.above(path)[1]:
                yield path, rule

    def is_outdated(self) -> bool:
        """Whether something that it hides or shows has gone since, as passing files do. No mount can be made of it."""
        return any(rule in (HIDE, READ) and not os.path.exists(path) for path, rule in self._rules.items())

    def clear_the_way(self, path: Path) -> None:
        """Remove the links that a run left in its caches on the way to a mount point: mounting would follow them."""
        outer, rule = self.above(path)
        if step := rule.source:
            for name in path.relative_to(outer).parts:
                if (step := step / name).is_symlink():
                    step.unlink(missing_ok=True)

    def links(self) -> list[Path]:
        """The links that lie in no folder that is shown."""
        return sorted(link for link in self._links if not self.above(link)[1].shows_the_original)

    def lacks(self, path: Path) -> Path | None:
        """The file or link that exists, is needed to open this path, and is not shown."""
        real, links = trace(path)
        if any(map(real.is_relative_to, (*self.never, *self.images_own))):
            return None
        if not os.path.exists(real) or any(each.is_relative_to(real) and each != real for each in self._shown()):
            return None
        for link in links:
            if link not in self._links and not self.above(link)[1].shows_the_original:
                return path
        rule = self.rule_for(real)
        return None if rule.shows_the_original or (real in self._rules and rule != HIDE) else real

    def _shown(self) -> Iterator[Path]:
        return (path for path, rule in self._rules.items() if rule != HIDE)


def trace(path: Path) -> tuple[Path, list[Path]]:
    """The real path, and each symbolic link that is followed on the way there."""
    real, links = "/", list[Path]()
    left = list(reversed(path.absolute().parts[1:]))
    while left and len(links) < _MOST_LINKS:
        name = left.pop()
        step = os.path.dirname(real) if name == ".." else os.path.join(real, name)
        try:
            target = os.readlink(step)
        except OSError:
            real = step
            continue
        links.append(Path(step))
        left += reversed([part for part in target.split("/") if part not in ("", ".")])
        real = "/" if target.startswith("/") else real
    return Path(real), links
