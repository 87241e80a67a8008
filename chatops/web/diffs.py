"""A unified diff as files and numbered lines. It may come from an outside agent, so nothing in it is relied on."""

import codecs
import re
import textwrap
from dataclasses import dataclass, field
from typing import Literal

from markupsafe import Markup
from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from chatops.web.highlight import highlight

MOST_LINES = 3000
Kind = Literal["same", "added", "removed", "gap"]
_KINDS: dict[str, Kind] = {" ": "same", "+": "added", "-": "removed"}
_NOT_SHOWN = ("diff --git ", "index ", "similarity ")
_GITS_HEADING = re.compile(r"\Adiff --git .*\n(?:[a-z].*\n)*(?=--- )")


@dataclass
class DiffLine:
    kind: Kind
    text: str
    old: int | None = None
    new: int | None = None


@dataclass
class File:
    path: str = ""
    lines: list[DiffLine] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def marked(self) -> list[tuple[DiffLine, Markup]]:
        code = highlight(self.path, ["" if line.kind == "gap" else line.text for line in self.lines])
        return list(zip(self.lines, code, strict=True))

    def tally(self, kind: str) -> int:
        return sum(line.kind == kind for line in self.lines)


@dataclass
class Diff:
    files: list[File]
    left_out: int


def parse(patch: str) -> Diff:
    """Each of git's files is read by itself, so that a fault in one leaves the others whole."""
    patch = patch.removesuffix("\n") + "\n"
    files, room = list[File](), MOST_LINES
    for part in re.split(r"(?m)^(?=diff --git )", patch):
        if part.strip("\n") and room > 0:
            files += _well_formed(part, room) or [_loose(part.split("\n")[:-1][:room])]
        room -= part.count("\n")
    return Diff(files, max(-room, 0))


def _well_formed(part: str, room: int) -> list[File]:
    """The files in the first `room` lines. No files, if unidiff refuses the text or would pass over some of it."""
    # unidiff splits git's first line wrongly for `plan b/notes`. Indented, git's heading is mere remarks.
    part = _GITS_HEADING.sub(lambda heading: textwrap.indent(heading[0], " "), part)
    try:
        patched = PatchSet(part)
    except (UnidiffParseError, ValueError):
        return []
    if str(patched).count("\n") < part.rstrip("\n").count("\n") + 1:
        return []
    return [_file(each, room) for each in patched if (each.diff_line_no or 0) <= room]


def _file(patched: PatchedFile, room: int) -> File:
    name = patched.source_file if patched.target_file == "/dev/null" else patched.target_file
    remarks = [text for text in map(str.strip, patched.patch_info or ()) if text and not text.startswith(_NOT_SHOWN)]
    file = File(_path(name), remarks=remarks)
    for hunk in patched:
        shown = [line for line in hunk if line.line_type in _KINDS and (line.diff_line_no or 0) <= room]
        if shown and (file.lines or hunk.section_header.strip()):
            file.lines.append(DiffLine("gap", hunk.section_header.strip()))
        for line in shown:
            text = line.value.removesuffix("\n")
            file.lines.append(DiffLine(_KINDS[line.line_type], text, line.source_line_no, line.target_line_no))
    return file


def _loose(texts: list[str]) -> File:
    """A diff that was typed without headings, or with wrong counts. Every line shows, numbered by its place in it."""
    file = File()
    for number, text in enumerate(texts, 1):
        kind = None if text.startswith(("--- a/", "+++ b/")) else _KINDS.get(text[:1])
        file.lines.append(DiffLine(kind or "same", text[1:] if kind else text, number, number))
    return file


def _path(name: str) -> str:
    """Git quotes an unusual name as C would."""
    name = name.removesuffix("\r")
    if len(name) > 1 and name[0] == name[-1] == '"':
        name = codecs.decode(name[1:-1].encode(), "unicode_escape", "replace")
        name = name.encode("latin-1", "replace").decode(errors="replace")
    return re.sub("^[ab]/", "", name)
