"""Reads the lines of a CODEOWNERS file, as GitHub or as GitLab does."""

import json
import re
from dataclasses import dataclass, field

from owners.directory import unique
from owners.patterns import compile_pattern

_EMAIL = r"[^@\s#]+@[\w-]+(?:\.[\w-]+)*"
_ROLE = r"@@(?i:developer|maintainer|owner)s?"
_GITHUB_OWNER = re.compile(rf"@\w[\w.-]*(?:/[\w.-]+)?|{_EMAIL}")
_GITLAB_OWNER = re.compile(rf"@\w[\w.-]*(?:/[\w.-]+)*|{_ROLE}|{_EMAIL}")
_GITLAB_ONLY_OWNER = re.compile(rf"{_ROLE}|@[\w.-]+(?:/[\w.-]+){{2,}}")
_HEADING = re.compile(r"(?P<optional>\^)?\[(?P<name>[^\]]+)\](?:\[(?P<count>[^\]]*)\])?(?P<owners>\s.*)?")
_ENTRY = re.compile(r"((?:\\.?|[^\s\\])+)(.*)")


@dataclass(frozen=True)
class LineWarning:
    """Something in the file that has no effect, or not the one that its writer meant."""

    line: int
    message: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"


@dataclass(frozen=True)
class OwnersLine:
    """A pattern and its owners."""

    regex: re.Pattern[str]
    handles: tuple[str, ...]
    catch_all: bool


@dataclass
class OwnersSection:
    """Entries of which the last to match wins. Those above the first heading have no name."""

    name: str | None = None
    approvals: int = 1
    optional: bool = False
    entries: list[OwnersLine] = field(default_factory=list)
    exclusions: list[re.Pattern[str]] = field(default_factory=list)


def read_lines(content: bytes) -> list[tuple[int, str]]:
    """The lines that are neither blank nor comments, with their numbers."""
    lines = re.split(r"\r\n|\r|\n", content.decode(json.detect_encoding(content), errors="replace"))
    stripped = ((number, line.removeprefix("\ufeff").strip()) for number, line in enumerate(lines, 1))
    return [(number, line) for number, line in stripped if line and not line.startswith("#")]


def unreadable(lines: list[tuple[int, str]]) -> list[LineWarning]:
    """A pattern saved in a legacy encoding would match nothing, and nobody would see why."""
    advice = "This is not UTF-8 text, so its pattern matches nothing. Save the file as UTF-8."
    return [LineWarning(number, advice) for number, line in lines if "\ufffd" in _split(line)[0]]


def looks_like_gitlab(lines: list[tuple[int, str]]) -> bool:
    """Whether there is a heading, a role or a nested group, none of which GitHub has."""
    return any(
        _HEADING.fullmatch(line) or any(map(_GITLAB_ONLY_OWNER.fullmatch, line.partition("#")[0].split()[1:]))
        for _, line in lines
    )


def parse_github(lines: list[tuple[int, str]]) -> tuple[list[OwnersSection], list[LineWarning]]:
    """One section. A line with any fault is skipped whole."""
    section, warnings = OwnersSection(), []
    for number, line in lines:
        pattern, rest = _split(line)
        words = rest.partition("#")[0].split()
        if pattern.startswith(("!", "\\#")):
            warnings.append(LineWarning(number, "GitHub has no patterns that start with ! or \\#. It is skipped."))
        elif bad := [word for word in words if not _GITHUB_OWNER.fullmatch(word)]:
            warnings.append(LineWarning(number, f"{bad[0]!r} is no @user, @org/team or e-mail. The line is skipped."))
        else:
            section.entries.append(OwnersLine(compile_pattern(pattern, ranges=False), unique(words), pattern == "*"))
    return [section], warnings


def parse_gitlab(lines: list[tuple[int, str]]) -> tuple[list[OwnersSection], list[LineWarning]]:
    """Sections, with those of one name merged. A bad owner is dropped and the rest of its line counts."""
    section = OwnersSection()
    sections: dict[str | None, OwnersSection] = {None: section}
    warnings: list[LineWarning] = []
    defaults: tuple[str, ...] = ()
    for number, line in lines:
        pattern, rest = _split(line)
        if heading := _HEADING.fullmatch(line):
            section = _open_section(sections, heading)
            defaults = _gitlab_owners(heading["owners"] or "", number, warnings)
        elif pattern == "!" or (line.startswith(("[", "^[")) and "]" not in pattern):
            warnings.append(LineWarning(number, "This is neither a [heading] nor a pattern. It is skipped."))
        elif pattern.startswith("!"):
            section.exclusions.append(_gitlab_pattern(pattern[1:]))
        else:
            handles = _gitlab_owners(rest, number, warnings) or defaults
            section.entries.append(OwnersLine(_gitlab_pattern(pattern), handles, pattern == "*"))
    return list(sections.values()), warnings


def _split(line: str) -> tuple[str, str]:
    """The pattern, which ends at the first unescaped space, and what follows it."""
    entry = _ENTRY.match(line)
    assert entry, "blank lines were dropped"
    return entry[1], entry[2]


def _open_section(sections: dict[str | None, OwnersSection], heading: re.Match[str]) -> OwnersSection:
    name, optional = heading["name"].strip(), bool(heading["optional"])
    count = (heading["count"] or "").strip()
    section = sections.setdefault(name.casefold(), OwnersSection(name, optional=optional))
    section.optional &= optional
    if re.fullmatch(r"[0-9]{1,9}", count):
        section.approvals = max(section.approvals, int(count))
    return section


def _gitlab_owners(text: str, number: int, warnings: list[LineWarning]) -> tuple[str, ...]:
    """GitLab knows no comment at the end of a line: an owner named in one counts."""
    listed, _, remark = text.partition("#")
    for word in listed.replace(",", " ").split():
        if not _GITLAB_OWNER.fullmatch(word):
            warnings.append(LineWarning(number, f"{word!r} is no @user, @group, @@role or e-mail. It is ignored."))
    return unique(filter(_GITLAB_OWNER.fullmatch, f"{listed} {remark}".replace(",", " ").split()))


def _gitlab_pattern(pattern: str) -> re.Pattern[str]:
    return compile_pattern(pattern if pattern.startswith("/") else f"**/{pattern}", ranges=True)
