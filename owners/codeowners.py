"""Who owns a path, according to a CODEOWNERS file."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, Self

from owners.directory import unique
from owners.patterns import normalise
from owners.syntax import (
    LineWarning,
    OwnersSection,
    looks_like_gitlab,
    parse_github,
    parse_gitlab,
    read_lines,
    unreadable,
)

Dialect = Literal["auto", "github", "gitlab"]

# One order serves both forges: each looks in three of these places, and the first file found counts.
LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_SEARCHED = {"auto": LOCATIONS, "github": LOCATIONS[:3], "gitlab": LOCATIONS[1:]}
_GITHUB_LIMIT = 3 * 1024 * 1024


@dataclass(frozen=True)
class Ownership:
    """What one section asks for: so many approvals from holders of these handles."""

    handles: tuple[str, ...]
    approvals: int = 1
    optional: bool = False
    catch_all: bool = False


class CodeOwners:
    """A parsed file. A look-up scans every entry, so load once for each base commit."""

    def __init__(
        self, path: str | None = None, sections: Iterable[OwnersSection] = (), warnings: Iterable[LineWarning] = ()
    ) -> None:
        self.path = path
        self.warnings = tuple(warnings)
        self.sections = tuple(sections)
        self.handles = unique(name for part in self.sections for entry in part.entries for name in entry.handles)

    @classmethod
    def load(cls, read: Callable[[str], bytes | None], dialect: Dialect = "auto") -> Self:
        """Find the file with `read`, which gives a path's content or None. Without a file nothing is owned."""
        for path in _SEARCHED[dialect]:
            if (content := read(path)) is not None:
                return cls._parse(path, content, dialect)
        return cls()

    @classmethod
    def _parse(cls, path: str, content: bytes, dialect: Dialect) -> Self:
        lines = read_lines(content)
        if dialect == "auto" and path in _SEARCHED["gitlab"]:
            dialect = "gitlab" if path not in _SEARCHED["github"] or looks_like_gitlab(lines) else "github"
        if dialect != "gitlab" and len(content) >= _GITHUB_LIMIT:
            return cls(path, warnings=[LineWarning(1, "GitHub loads no file of 3 MB or more. Shorten it.")])
        sections, warnings = parse_gitlab(lines) if dialect == "gitlab" else parse_github(lines)
        return cls(path, sections, [*unreadable(lines), *warnings])

    def of(self, path: str) -> tuple[Ownership, ...]:
        """One ownership for each section that gives the path an owner."""
        path = normalise(path)
        found = []
        for section in self.sections:
            entry = next((entry for entry in reversed(section.entries) if entry.regex.search(path)), None)
            if entry and entry.handles and not any(regex.search(path) for regex in section.exclusions):
                found.append(Ownership(entry.handles, section.approvals, section.optional, entry.catch_all))
        return tuple(found)
