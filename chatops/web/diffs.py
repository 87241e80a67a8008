"""A unified diff as files and numbered lines. It may come from an outside agent, so nothing in it is relied on."""

import codecs
import re
from dataclasses import dataclass, field
from typing import Literal

from markupsafe import Markup

from chatops.web.highlight import highlight

MOST_LINES = 3000
_GITS_REMARKS = ("new ", "old mode", "deleted ", "rename ", "copy ", "dissimilarity ", "Binary files")
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")


@dataclass
class Line:
    kind: Literal["same", "added", "removed", "gap"]
    text: str
    old: int | None = None
    new: int | None = None


@dataclass
class File:
    path: str = ""
    lines: list[Line] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def marked(self) -> list[tuple[Line, Markup]]:
        code = highlight(self.path, ["" if line.kind == "gap" else line.text for line in self.lines])
        return list(zip(self.lines, code, strict=True))

    def tally(self, kind: str) -> int:
        return sum(line.kind == kind for line in self.lines)


@dataclass
class Diff:
    files: list[File]
    left_out: int


def parse(patch: str) -> Diff:
    lines = patch.removesuffix("\n").split("\n")
    reader = _Reader()
    for text in lines[:MOST_LINES]:
        reader.read(text)
    return Diff(reader.files, max(len(lines) - MOST_LINES, 0))


class _Reader:
    """A hunk's counts say where it ends: a removed line may itself begin with `--`."""

    def __init__(self) -> None:
        self.files: list[File] = []
        self._old = self._new = 1
        self._to_come = 0

    def read(self, text: str) -> None:
        if hunk := _HUNK.match(text):
            self._old, self._new = int(hunk[1]), int(hunk[3])
            self._to_come = int(hunk[2] or 1) + int(hunk[4] or 1)
            if (within := text[hunk.end() :].strip()) or self._file().lines:
                self._file().lines.append(Line("gap", within))
        elif text.startswith("diff --git "):
            self.files.append(File(_path(re.split(r' (?="?b/)', text)[-1])))
            self._to_come = 0
        elif self._to_come <= 0 and text.startswith(("--- ", "+++ ")):
            if text[0] == "-" and self._file().lines:
                self.files.append(File())
            if (path := _path(text[4:])) != "/dev/null":
                self._file().path = path
        elif text[:1] in ("+", "-", " ") or (self._to_come > 0 and not text):
            self._add(text[:1], text[1:])
        elif text.startswith(_GITS_REMARKS):
            self._file().remarks.append(text)
        elif text and not text.startswith(("index ", "similarity ", "\\ No newline")):
            self._add(" ", text)

    def _add(self, sign: str, text: str) -> None:
        in_old, in_new = sign != "+", sign != "-"
        line = Line("added" if sign == "+" else "removed" if sign == "-" else "same", text)
        line.old, line.new = self._old if in_old else None, self._new if in_new else None
        self._file().lines.append(line)
        self._old, self._new, self._to_come = self._old + in_old, self._new + in_new, self._to_come - in_old - in_new

    def _file(self) -> File:
        if not self.files:
            self.files.append(File())
        return self.files[-1]


def _path(name: str) -> str:
    """Git quotes an unusual name as C would."""
    name = name.partition("\t")[0].removesuffix("\r")
    if len(name) > 1 and name[0] == name[-1] == '"':
        name = codecs.decode(name[1:-1].encode(), "unicode_escape", "replace")
        name = name.encode("latin-1", "replace").decode(errors="replace")
    return re.sub("^[ab]/", "", name)
