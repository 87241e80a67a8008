"""FAIL_FILE_UNCHANGED: the builder names a file that it did not change."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from fnmatch import fnmatchcase

from relay_events.aggregates.terms import Finding
from relay_events.checks.claims.parsed_diff import ParsedDiff

_REMARK = re.compile(r"(::.*|:\d+([-:]\d+)?|#L\d+.*| \(.*\))$")


def file_unchanged(work: ParsedDiff) -> Iterator[Finding]:
    changed = [path for edit in work.edits for path in edit.change.paths]
    for claim in dict.fromkeys(work.claims.files):
        if claim.strip() and not any(names_path(claim, path) for path in changed):
            yield Finding(
                code="FAIL_FILE_UNCHANGED",
                path=claim,
                message=f"{claim} is claimed as changed, but the diff does not touch it. Change it, or claim only "
                "changed files, by their paths from the repository's root.",
            )


def names_path(spelling: str, path: str) -> bool:
    """Whether someone means this file: by its path (relative or absolute), its folder or a glob."""
    path = unicodedata.normalize("NFC", path)
    spelling = unicodedata.normalize("NFC", spelling)
    bare = _REMARK.sub("", spelling.strip().replace("`", "")).replace("\\", "/")
    return any(
        f"{path}/".startswith(f"{name}/") or fnmatchcase(path, name) or (name[0] == "/" and name.endswith(f"/{path}"))
        for name in map(posixpath.normpath, (spelling, bare))
    )
